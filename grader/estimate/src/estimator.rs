//! The way from a launch to its estimate.

use parlab_sim::Sampler;
use parlab_sim::recording::Recording;
use rustc_hash::FxHashMap;

use crate::card::CardModel;
use crate::code::{Code, Kind};
use crate::demand::{Demand, Resource, SCHEDULERS};
use crate::estimate::LaunchEstimate;
use crate::explain::Analysis;
use crate::memory::{BlockMemory, FirstLevel, Footprint, HotSpots};
use crate::queueing::Work;
use crate::replay::{Replay, Tally};
use crate::sample::{self, NoEstimate, Sample};
use crate::streams::Streams;

/// The first blocks of a sample only fill the cache: a third of them, up to this many.
const MOST_WARMING_BLOCKS: usize = 32;

/// What the compiler reports of a kernel, and what follows for one launch on the card.
#[derive(Clone, Copy, Debug)]
pub struct Resources {
    pub registers: u32,
    pub spill_bytes: u32,
    /// Static and dynamic.
    pub shared_bytes: u32,
    /// The most blocks that a multiprocessor holds.
    pub resident_blocks: u32,
}

/// Estimates a series of launches on one card. Each launch of a kernel may spend half of the effort that its earlier
/// ones have left, so a series of thousands costs little more than a few blocks for each.
pub struct Estimator {
    card: CardModel,
    kernels: FxHashMap<String, (Code, u64)>,
}

/// A recorded block, and how many of the launch's it stands for.
type Weighed<'a> = (&'a Recording, BlockMemory, f64);

impl Estimator {
    pub fn new(card: CardModel) -> Self {
        Self { card, kernels: FxHashMap::default() }
    }

    pub fn card(&self) -> &CardModel {
        &self.card
    }

    /// `key` tells the kernels of a series apart.
    pub fn estimate(
        &mut self,
        key: &str,
        sampler: &Sampler,
        resources: Resources,
    ) -> Result<LaunchEstimate, NoEstimate> {
        let (card, listing, launch) = (&self.card, sampler.listing(), sampler.launch());
        let new = || (Code::new(listing, resources.registers, card), 0);
        let (code, spent) = self.kernels.entry(key.to_owned()).or_insert_with(new);
        let sample = Sample::take(sampler, (2 * sample::EFFORT).saturating_sub(*spent) / 2)?;
        *spent += sample.effort;

        let blocks: f64 = launch.grid.map(f64::from).iter().product();
        let each = (blocks / f64::from(card.chip.multiprocessors)).ceil();
        let resident = f64::from(resources.resident_blocks.max(1));
        let crowd = resident.min(each);
        // The cache has what shared memory leaves of their common store, and a part that is always its own.
        let store = f64::from(card.chip.shared_bytes);
        let cache =
            || FirstLevel::new((store - crowd * f64::from(resources.shared_bytes)).max(store / 8.0), crowd);
        let weighed = weigh(&sample, code, cache(), blocks, each);
        let (mut footprint, mut hot_spots) = (Footprint::new(launch.grid, card), HotSpots::default());
        let (spread, ends) = weighed.split_at(weighed.len() - sample.ends.len());
        for (_, memory, _) in spread {
            footprint.add(memory);
            hot_spots.add(memory, &card.atomics);
        }
        ends.iter().for_each(|(_, memory, _)| footprint.add_extent(memory));
        for (own, neighbours) in &sample.probes {
            let neighbours: Vec<_> =
                neighbours.iter().map(|(axis, next)| (*axis, cache().run(code, next))).collect();
            footprint.add_sharing(&cache().run(code, own), &neighbours);
        }
        let traffic = footprint.traffic(blocks.min(resident * f64::from(card.chip.multiprocessors)), card);
        let streams = Streams::new(
            &code.ops,
            weighed.iter().map(|(block, memory, count)| (*block, memory, *count)),
            &traffic,
        );

        let mut replay = Replay {
            card,
            listing,
            code,
            streams: &streams,
            tallies: vec![Tally::default(); code.ops.len()],
        };
        let (mut mean, mut slowest) = (0.0, 0.0f64);
        for (recording, memory, count) in &weighed {
            let time = replay.block(recording, memory, count / blocks);
            mean += time * count / blocks;
            slowest = slowest.max(time);
        }
        let mut tallies = replay.tallies;
        let mut demand = Demand::default();
        for (tally, op) in tallies.iter_mut().zip(&code.ops) {
            tally.demand += op.demand * tally.runs;
            demand += tally.demand;
        }
        let spills = spills(code, &tallies, resources.spill_bytes, card);
        let delay = (mean - demand.of_multiprocessor()).max(0.0);
        demand += spills;
        let work = Work {
            blocks,
            resident,
            demand,
            delay,
            straggler: slowest / mean - 1.0,
            contention: hot_spots.busiest(blocks)
                / (demand[Resource::Atomics] * blocks).max(f64::MIN_POSITIVE),
            dispatch: card.launches.block.interval,
        };
        let threads = launch.block.iter().product();
        let analysis = Analysis { card, listing, code, tallies: &tallies, work, spills, threads };
        Ok(LaunchEstimate {
            sampled_blocks: (sample.spread.len() + sample.ends.len()) as u64,
            memory_bytes: traffic.streams.values().map(|stream| stream.bytes).sum(),
            assumes_counts: sample.assumes_counts,
            ..analysis.explain()
        })
    }
}

/// Passes the sample through the cache, `each` blocks to a multiprocessor. The ends of the grid come last.
fn weigh<'a>(
    sample: &'a Sample,
    code: &Code,
    mut cache: FirstLevel,
    blocks: f64,
    each: f64,
) -> Vec<Weighed<'a>> {
    let count = sample.spread.len();
    let warming = if each > count as f64 { (count / 3).min(MOST_WARMING_BLOCKS) } else { 0 };
    let stands_for = (blocks - sample.ends.len() as f64) / (count - warming) as f64;
    let all = sample
        .spread
        .iter()
        .map(|block| (block, stands_for))
        .chain(sample.ends.iter().map(|block| (block, 1.0)));
    let mut weighed = Vec::new();
    for (index, (recording, count)) in all.enumerate() {
        if index as f64 % each == 0.0 {
            cache.flush();
        }
        weighed.push((recording, cache.run(code, recording), count));
    }
    weighed.split_off(warming)
}

/// The assembler adds spills after the PTX. Each is taken to be stored and loaded once in the trace that does most.
fn spills(code: &Code, tallies: &[Tally], spill_bytes: u32, card: &CardModel) -> Demand {
    let real = |&&at: &&usize| code.ops[at].slots > 0.0 && code.ops[at].kind != Kind::Branch;
    let traces = code.traces.iter().flatten().map(|trace| {
        let runs = || trace.instructions.iter().filter(real).map(|&at| tallies[at].runs);
        (runs().sum::<f64>(), runs().fold(0.0, f64::max))
    });
    let words =
        traces.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, runs)| runs) * f64::from(spill_bytes / 4);
    let mut demand = Demand::default();
    demand[Resource::Issue] = 2.0 / SCHEDULERS;
    demand[Resource::L1] = 2.0 * card.on_chip.shared.interval;
    demand[Resource::WritePort] = card.on_chip.writes.of(4.0, 1.0);
    demand[Resource::L2Writes] = card.l2.writes.of(4.0, 1.0);
    demand * words
}
