//! Why a launch takes its time, and what would shorten it. Both are found by solving the model again with less work.

use std::collections::BTreeMap;

use parlab_sim::listing::Listing;
use parlab_sim::recording::RequestSpace;

use crate::card::CardModel;
use crate::code::{Code, Kind};
use crate::demand::{Demand, Resource};
use crate::estimate::{LaunchEstimate, Limit, LineTime, Remedy, Saving};
use crate::queueing::Work;
use crate::replay::Tally;

/// How much of a resource's work is added, to see what the time depends on.
const NUDGE: f64 = 0.02;

pub(crate) struct Analysis<'a> {
    pub card: &'a CardModel,
    pub listing: &'a Listing,
    pub code: &'a Code,
    /// For each instruction, in the mean block.
    pub tallies: &'a [Tally],
    pub work: Work,
    pub spills: Demand,
    /// In a block.
    pub threads: u32,
}

impl Analysis<'_> {
    pub fn explain(&self) -> LaunchEstimate {
        let (work, card) = (&self.work, self.card);
        let (seconds, running) = (work.seconds(card), work.cycles(card) / card.clock_hz);
        let effect = |changed: Work| (changed.seconds(card) - seconds).max(0.0);
        let effects = Resource::ALL.map(|resource| {
            let mut more = Demand::default();
            more[resource] = -NUDGE * work.demand[resource];
            effect(self.without(more))
        });
        let dispatch = effect(Work { dispatch: work.dispatch * (1.0 + NUDGE), ..*work });
        let scale = running / (effects.iter().sum::<f64>() + dispatch).max(f64::MIN_POSITIVE);
        let mut limits = BTreeMap::from([
            (Limit::LaunchOverhead, seconds - running),
            (Limit::BlockStarts, dispatch * scale),
        ]);
        let mut lines: BTreeMap<u32, f64> = BTreeMap::new();
        let line_of = self.lines();
        for (resource, effect) in Resource::ALL.into_iter().zip(effects).filter(|&(_, effect)| effect > 0.0) {
            *limits.entry(self.limit_of(resource)).or_default() += effect * scale;
            for (tally, line) in
                self.tallies.iter().zip(&line_of).filter(|(tally, _)| tally.demand[resource] > 0.0)
            {
                let share = tally.demand[resource] / work.demand[resource];
                line.iter().for_each(|&line| *lines.entry(line).or_default() += effect * scale * share);
            }
        }
        limits.retain(|_, seconds| *seconds > 0.0);
        LaunchEstimate {
            seconds,
            limits,
            lines: lines.into_iter().map(|(line, seconds)| LineTime { line, seconds }).collect(),
            savings: self.savings(&line_of),
            blocks: work.blocks as u64,
            instructions: self
                .tallies
                .iter()
                .zip(&self.code.ops)
                .map(|(tally, op)| tally.runs * op.slots)
                .sum::<f64>()
                * work.blocks,
            ..LaunchEstimate::default()
        }
    }

    /// The line of each instruction. A library's functions go to the line that calls most.
    fn lines(&self) -> Vec<Option<u32>> {
        let instructions = &self.listing.instructions;
        let calls = instructions
            .iter()
            .zip(self.tallies)
            .filter(|(it, _)| it.opcode() == "call" && it.line.is_some());
        let caller = calls.max_by(|a, b| a.1.runs.total_cmp(&b.1.runs)).and_then(|(call, _)| call.line);
        instructions.iter().map(|instruction| instruction.line.or(caller)).collect()
    }

    fn fills_card(&self) -> bool {
        self.work.blocks >= self.work.resident * f64::from(self.card.chip.multiprocessors)
    }

    fn limit_of(&self, resource: Resource) -> Limit {
        match resource {
            Resource::Issue => Limit::InstructionIssue,
            Resource::Single => Limit::SinglePrecision,
            Resource::Double => Limit::DoublePrecision,
            Resource::Logic | Resource::Multiply => Limit::IntegerArithmetic,
            Resource::Special => Limit::SpecialFunctions,
            Resource::L1 => Limit::L1Cache,
            Resource::Shared => Limit::SharedMemory,
            Resource::SharedAtomics | Resource::Atomics => Limit::Atomics,
            Resource::Constant => Limit::ConstantCache,
            Resource::Barrier => Limit::Barriers,
            Resource::ReadPort | Resource::WritePort | Resource::L2Reads | Resource::L2Writes => {
                Limit::L2Cache
            }
            Resource::Dram => Limit::MemoryBandwidth,
            Resource::Latency if self.fills_card() => Limit::Latency,
            Resource::Latency => Limit::TooFewBlocks,
        }
    }

    /// The launch with this much less demand. A block's delay shrinks with the waits of its warps.
    fn without(&self, removed: Demand) -> Work {
        let mut work = self.work;
        let waits = work.demand[Resource::Latency].max(f64::MIN_POSITIVE);
        work.delay *= (1.0 - removed[Resource::Latency] / waits).max(0.0);
        for resource in Resource::ALL {
            work.demand[resource] = (work.demand[resource] - removed[resource]).max(0.0);
        }
        work
    }

    fn savings(&self, line_of: &[Option<u32>]) -> Vec<Saving> {
        let saved = |work: Work| self.work.seconds(self.card) - work.seconds(self.card);
        let mut savings = Vec::new();
        for remedy in Remedy::OF_LINES {
            let mut all = if remedy == Remedy::AvoidLocalMemory { self.spills } else { Demand::default() };
            let mut by_line: BTreeMap<Option<u32>, Demand> = BTreeMap::new();
            for (at, waste) in self.waste(remedy, line_of) {
                all += waste;
                *by_line.entry(line_of[at]).or_default() += waste;
            }
            // Where no single line makes a difference, the one with most waste is named.
            let worth = |waste: Demand| (saved(self.without(waste)), waste.of_multiprocessor());
            let worst = by_line.into_iter().map(|(line, waste)| (worth(waste), line));
            let line = worst
                .max_by(|a, b| a.0.0.total_cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)))
                .and_then(|(_, line)| line);
            savings.push(Saving { remedy, line, seconds: saved(self.without(all)) });
        }
        savings.extend(self.other_launches().map(|(remedy, work)| Saving {
            remedy,
            line: None,
            seconds: saved(work),
        }));
        savings.retain(|saving| saving.seconds > 0.0);
        savings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        savings
    }

    /// What `remedy` would take from each instruction.
    fn waste(&self, remedy: Remedy, line_of: &[Option<u32>]) -> Vec<(usize, Demand)> {
        let instructions = &self.listing.instructions;
        let ran = || (0..instructions.len()).filter(|&at| self.tallies[at].runs > 0.0);
        let lines_with = |test: &dyn Fn(usize) -> bool| {
            ran().filter(|&at| test(at)).map(|at| line_of[at]).collect::<Vec<_>>()
        };
        let is_costly = |at: usize| {
            let op = &self.code.ops[at];
            op.demand[Resource::Special] > 0.0
                && (op.slots > 1.0
                    || instructions[at].name.starts_with("rcp")
                    || instructions[at].opcode() == "cvt" && instructions[at].has("rni"))
        };
        let costly_lines =
            if remedy == Remedy::CheaperFunctions { lines_with(&is_costly) } else { Vec::new() };
        // Doubles are taken for an oversight only in a kernel that keeps none in global memory.
        let keeps_doubles = ran().any(|at| {
            instructions[at].has("global") && instructions[at].has("f64") && !instructions[at].has("nc")
        });
        let filled = f64::from(self.threads) / f64::from(self.threads.next_multiple_of(32));
        let waste = |at: usize| {
            let (tally, op) = (&self.tallies[at], &self.code.ops[at]);
            let spare_passes = 1.0 - tally.ideal_passes / tally.passes.max(f64::MIN_POSITIVE);
            let is_access = matches!(op.kind, Kind::Load | Kind::Store);
            let only = |shares: &[(Resource, f64)]| {
                let mut waste = Demand::default();
                shares
                    .iter()
                    .for_each(|&(resource, share)| waste[resource] = tally.demand[resource] * share.max(0.0));
                Some(waste)
            };
            match (remedy, tally.space) {
                (Remedy::Coalesce, Some(RequestSpace::Global)) if is_access => {
                    let spare_sectors =
                        1.0 - tally.bytes / 32.0 / tally.missed_sectors.max(f64::MIN_POSITIVE);
                    let spare_dram = tally.wasted_dram / tally.demand[Resource::Dram].max(f64::MIN_POSITIVE);
                    let beyond =
                        [Resource::ReadPort, Resource::WritePort, Resource::L2Reads, Resource::L2Writes]
                            .map(|it| (it, spare_sectors));
                    let shares =
                        [&[(Resource::L1, spare_passes), (Resource::Dram, spare_dram)], &beyond[..]].concat();
                    only(&shares).filter(|_| spare_passes > 0.25 || spare_sectors > 0.25)
                }
                (Remedy::AvoidBankConflicts, Some(RequestSpace::Shared)) if is_access => {
                    only(&[(Resource::Shared, spare_passes), (Resource::Latency, spare_passes / 2.0)])
                }
                (Remedy::ReuseLoads, Some(RequestSpace::Global | RequestSpace::Shared))
                    if op.kind == Kind::Load =>
                {
                    let reread = if tally.missed_sectors * 64.0 < tally.bytes { 0.5 } else { 0.0 };
                    let halved = [Resource::L1, Resource::Shared, Resource::Issue]
                        .map(|it| (it, reread * (1.0 - spare_passes)));
                    only(&halved)
                }
                (Remedy::CombineAtomics, _) if op.kind == Kind::Atomic => Some(tally.demand * (31.0 / 32.0)),
                (Remedy::AvoidLocalMemory, Some(RequestSpace::Local)) => Some(tally.demand),
                (Remedy::Converge, None) => {
                    Some(tally.demand * (1.0 - tally.lanes / tally.runs / 32.0 / filled).max(0.0))
                }
                (Remedy::AvoidDoubles, None) if instructions[at].has("f64") && !keeps_doubles => only(&[
                    (Resource::Double, 1.0),
                    (Resource::Special, 1.0),
                    (Resource::Issue, 0.5),
                    (Resource::Latency, 0.5),
                ]),
                (Remedy::CheaperFunctions, None) if costly_lines.contains(&line_of[at]) => {
                    Some(tally.demand * 0.75)
                }
                _ => None,
            }
        };
        ran().filter_map(|at| Some((at, waste(at)?))).collect()
    }

    /// The same work in other shapes.
    fn other_launches(&self) -> impl Iterator<Item = (Remedy, Work)> {
        let (work, chip) = (self.work, &self.card.chip);
        let lanes = f64::from(self.threads.next_multiple_of(32));
        let room = (f64::from(chip.threads) / lanes).floor();
        // Each block is cut into this many.
        let cut =
            |parts: f64| Work { blocks: work.blocks * parts, demand: work.demand * (1.0 / parts), ..work };
        let parts = (room * f64::from(chip.multiprocessors) / work.blocks).max(1.0);
        let start = self.card.launches.block.latency;
        let shorter = Work {
            delay: (work.delay / parts).max((start + self.card.dram.latency).min(work.delay)),
            ..cut(parts)
        };
        let filled = f64::from(self.threads) / lanes;
        let mut denser = Work { blocks: (work.blocks * filled).ceil(), ..work };
        [Resource::L2Reads, Resource::L2Writes, Resource::Dram, Resource::Atomics]
            .into_iter()
            .for_each(|it| denser.demand[it] *= work.blocks / denser.blocks);
        // Only the waits of a thread's first loads and of the block's start are shared by its elements.
        let shared_wait = work.delay.min(start + self.card.dram.latency + self.card.l2.latency);
        let coarser = Work { delay: 4.0 * work.delay - 3.0 * shared_wait, ..cut(0.25) };
        [
            (
                Remedy::MoreBlocks,
                (work.blocks < f64::from(chip.multiprocessors) * work.resident / 2.0).then_some(shorter),
            ),
            (Remedy::FillWarps, Some(denser)),
            (
                Remedy::MoreResidentWarps,
                self.fills_card().then_some(Work { resident: room.max(work.resident), ..work }),
            ),
            (Remedy::MoreWorkAThread, self.fills_card().then_some(coarser)),
        ]
        .into_iter()
        .filter_map(|(remedy, work)| Some((remedy, work?)))
    }
}

impl Remedy {
    const OF_LINES: [Self; 8] = [
        Self::Coalesce,
        Self::AvoidBankConflicts,
        Self::ReuseLoads,
        Self::CombineAtomics,
        Self::AvoidLocalMemory,
        Self::Converge,
        Self::AvoidDoubles,
        Self::CheaperFunctions,
    ];
}
