//! Divides each buffer's traffic to device memory among the requests that cause it.

use parlab_sim::recording::{Recording, Request, RequestSpace, Step};
use rustc_hash::FxHashMap;

use crate::code::{Kind, Op};
use crate::memory::{BlockMemory, Served, Traffic};

#[derive(Clone, Copy, Default)]
pub(crate) struct DramShare {
    pub cycles: f64,
    pub wasted_cycles: f64,
    /// The odds that a sector which it waits for is not in the second-level cache.
    pub miss_rate: f64,
}

/// For each buffer's reads and writes, the share of one sector that reaches the second-level cache.
pub(crate) struct Streams(FxHashMap<(u64, bool), DramShare>);

fn directions(op: &Op, request: &Request) -> impl Iterator<Item = (u64, bool)> {
    let (buffer, is_global) =
        (request.address >> Request::BUFFER_SHIFT, request.space == RequestSpace::Global);
    let reads = (!request.writes || op.kind == Kind::Atomic).then_some((buffer, false));
    reads.into_iter().chain(request.writes.then_some((buffer, true))).filter(move |_| is_global)
}

impl Streams {
    /// Each block of the sample comes with the number of the launch's blocks that it stands for.
    pub fn new<'a>(
        ops: &[Op],
        blocks: impl Iterator<Item = (&'a Recording, &'a BlockMemory, f64)>,
        traffic: &Traffic,
    ) -> Self {
        let mut sectors: FxHashMap<(u64, bool), f64> = FxHashMap::default();
        for (recording, memory, count) in blocks {
            for (warp, steps) in recording.warps.iter().enumerate() {
                for ((step, served), &weight) in
                    steps.iter().zip(&memory.served[warp]).zip(&memory.weights[warp])
                {
                    if let Step::Request(request) = step {
                        for key in directions(&ops[request.instruction as usize], request) {
                            *sectors.entry(key).or_default() +=
                                count * f64::from(weight * served.missed_sectors);
                        }
                    }
                }
            }
        }
        let share = |(key, sectors): ((u64, bool), f64)| {
            let stream = traffic.streams.get(&key).filter(|_| sectors > 0.0)?;
            let (cycles, miss_rate) = (stream.cycles / sectors, (stream.bytes / (32.0 * sectors)).min(1.0));
            Some((key, DramShare { cycles, wasted_cycles: cycles * (1.0 - stream.useful), miss_rate }))
        };
        Self(sectors.into_iter().filter_map(share).collect())
    }

    pub fn share_of(&self, op: &Op, request: &Request, served: &Served) -> DramShare {
        let mut sum = DramShare::default();
        for (writes, share) in directions(op, request).filter_map(|key| Some((key.1, self.0.get(&key)?))) {
            sum.cycles += share.cycles * f64::from(served.missed_sectors);
            sum.wasted_cycles += share.wasted_cycles * f64::from(served.missed_sectors);
            sum.miss_rate += if writes { 0.0 } else { share.miss_rate };
        }
        sum
    }
}
