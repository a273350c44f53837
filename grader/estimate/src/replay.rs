//! Times one block as if it had a multiprocessor to itself, and tallies what each instruction asks of the card.
//!
//! A warp issues in order, and waits for each operand. Between two barriers, the block takes as long as its slowest
//! warp, and longer as its warps queue for their busiest resource.

use parlab_sim::listing::Listing;
use parlab_sim::recording::{Recording, Request, RequestSpace, Step};

use crate::card::CardModel;
use crate::code::{Code, Kind, Schedule};
use crate::demand::{Demand, Resource, SCHEDULERS};
use crate::memory::{BlockMemory, Served};
use crate::streams::Streams;
use crate::{queueing, requests};

/// Neighbouring lines come from one bank of device memory, and are late together.
const LINES_THAT_COME_TOGETHER: u8 = 4;

/// What one instruction did, summed over the sample.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub runs: f64,
    pub lanes: f64,
    pub demand: Demand,
    /// Of its requests: what they touched, and the least that would have done.
    pub space: Option<RequestSpace>,
    pub passes: f64,
    pub ideal_passes: f64,
    pub missed_sectors: f64,
    pub bytes: f64,
    /// The cycles of device memory that went on bytes which the kernel does not want.
    pub wasted_dram: f64,
}

/// The stretch between two barriers.
#[derive(Clone, Copy, Default)]
struct Phase {
    longest_warp: f64,
    demand: Demand,
    /// How often it stands for a barrier, and the warps that run in it.
    barriers: f64,
    warps: u32,
    /// How often those wait for device memory.
    dram_waits: f64,
    /// The sum of their waits for each other's fetches.
    following: f64,
}

pub(crate) struct Replay<'a> {
    pub card: &'a CardModel,
    pub listing: &'a Listing,
    pub code: &'a Code,
    pub streams: &'a Streams,
    pub tallies: Vec<Tally>,
}

#[derive(Clone, Copy, Default)]
struct Cause {
    instruction: usize,
    /// It is a load of what another warp is already fetching.
    follows: bool,
}

/// One warp under way.
struct Warp<'a> {
    steps: &'a [Step],
    weights: &'a [f32],
    served: &'a [Served],
    /// When each register and each result of the trace in hand is ready, and what it waits for.
    ready: Vec<(f64, Cause)>,
    /// Of its time so far, what it has waited for lines that other warps had asked for.
    following: f64,
    pipes: [f64; Resource::PIPES.len()],
    memory_pipe: f64,
    now: f64,
    /// For each copy of the trace in hand and each instruction, its step.
    requests: Vec<Option<usize>>,
    /// When its last write has reached the second-level cache.
    drained: f64,
    /// The loads from device memory that are under way together, and until when another joins them.
    from_dram: (f64, f64),
    /// The odds that it has waited for device memory since the last barrier.
    waits_for_dram: f64,
}

impl Replay<'_> {
    /// Its cycles. `share` is what the block counts for in the tallies.
    pub fn block(&mut self, recording: &Recording, memory: &BlockMemory, share: f64) -> f64 {
        let mut phases = Vec::new();
        let mut warp = Warp {
            steps: &[],
            weights: &[],
            served: &[],
            ready: Vec::new(),
            following: 0.0,
            pipes: Default::default(),
            memory_pipe: 0.0,
            now: 0.0,
            requests: vec![None; 4 * self.listing.instructions.len()],
            drained: 0.0,
            from_dram: (0.0, 0.0),
            waits_for_dram: 0.0,
        };
        for (index, steps) in recording.warps.iter().enumerate() {
            (warp.steps, warp.weights, warp.served) = (steps, &memory.weights[index], &memory.served[index]);
            (warp.pipes, warp.memory_pipe, warp.now, warp.drained, warp.from_dram) = Default::default();
            warp.ready.clear();
            self.warp(&mut warp, &mut phases, share);
        }
        let (launches, warps) = (&self.card.launches, recording.warps.len() as f64);
        let start = launches.block.latency + launches.warp_latency * warps;
        let mut time = start;
        for phase in phases {
            // Warps are dealt to the schedulers in turn, so one may have more than its share.
            let dealt =
                (f64::from(phase.warps) / SCHEDULERS).ceil() * SCHEDULERS / f64::from(phase.warps.max(1));
            let busy = phase.demand.of_multiprocessor().max(phase.demand.of_schedulers() * dealt);
            let barrier = self.card.on_chip.barrier;
            let meeting = phase.barriers * (barrier.latency + barrier.interval * warps);
            let active = f64::from(phase.warps.max(1));
            let groups = (active / f64::from(LINES_THAT_COME_TOGETHER)).max(1.0);
            let last_load = phase.dram_waits / active * self.card.dram.latency_spread * groups.ln();
            let rivals = if busy > phase.demand.of_schedulers() * dealt {
                active
            } else {
                (active / SCHEDULERS).ceil()
            };
            // Warps that wait for the same lines wait at the same time, so none has work to hide that with.
            let together = phase.following / (active - 1.0).max(1.0);
            let delay = (phase.longest_warp - together - busy / rivals).max(0.0);
            time += queueing::round(rivals, busy / rivals, delay) + together + meeting + last_load;
        }
        time
    }

    fn warp(&mut self, warp: &mut Warp, phases: &mut Vec<Phase>, share: f64) {
        let (code, instructions) = (self.code, self.listing.instructions.len());
        let (mut at, mut phase, mut elapsed, mut falls_into) = (0, 0, 0.0, 0);
        while let Some(&Step::Enter { block, mask }) = warp.steps.get(at) {
            let head = block as usize;
            let (mut copies, mut weight, first) = (0, 0.0, at);
            let most = code.traces[head].as_ref().map_or(1, |trace| trace.copies);
            while let Some(step) = warp.steps.get(at) {
                match *step {
                    Step::Enter { block: next, .. }
                        if at == first || code.traces[next as usize].is_some() =>
                    {
                        if next != block || copies == most {
                            break;
                        }
                        copies += 1;
                        weight += f64::from(warp.weights[at]);
                    }
                    Step::Request(request) => {
                        warp.requests[(copies - 1) * instructions + request.instruction as usize] = Some(at)
                    }
                    _ => {}
                }
                at += 1;
            }
            let weight = weight / copies as f64;
            if phases.len() == phase {
                phases.push(Phase::default());
            }
            let schedule = code.schedule(self.listing, head, copies);
            let started = warp.now;
            warp.now += if head == falls_into { 0.0 } else { self.card.pipes.branch_latency };
            phases[phase].demand += self.run(warp, schedule, weight * share, mask) * weight;
            elapsed += (warp.now - started) * weight;
            phases[phase].following += std::mem::take(&mut warp.following) * weight;
            falls_into = code.traces[head].as_ref().map_or(head + 1, |trace| trace.falls_into);
            let meets =
                schedule.items.last().is_some_and(|last| code.ops[last.instruction].kind == Kind::Barrier);
            if meets || at == warp.steps.len() {
                let own = &mut phases[phase];
                let draining = if meets { 0.0 } else { (warp.drained - warp.now).max(0.0) };
                own.longest_warp = own.longest_warp.max(std::mem::take(&mut elapsed) + draining);
                own.barriers = own.barriers.max(weight * f64::from(meets));
                own.warps += 1;
                own.dram_waits += std::mem::take(&mut warp.waits_for_dram) * weight;
                phase += 1;
            }
        }
    }

    /// Issues a trace, and returns what it demands.
    fn run(&mut self, warp: &mut Warp, schedule: &Schedule, share: f64, mask: u32) -> Demand {
        let (registers, instructions) = (self.listing.register_bits.len(), self.listing.instructions.len());
        if warp.ready.len() < registers + schedule.items.len() {
            warp.ready.resize(registers + schedule.items.len(), Default::default());
        }
        let mut demand = schedule.demand;
        let lanes = share * f64::from(mask.count_ones());
        for item in &schedule.items {
            let (at, op) = (item.instruction, &self.code.ops[item.instruction]);
            let itself = Cause { instruction: at, follows: false };
            let inputs = item.inputs.iter().map(|&input| warp.ready[input as usize]);
            let (mut ready, mut culprit) =
                inputs.fold((0.0, itself), |latest, next| if next.0 > latest.0 { next } else { latest });
            let step = warp.requests[item.copy * instructions + at].take();
            if item.is_dropped || op.slots == 0.0 {
                warp.ready[registers + item.position] = (ready, culprit);
                continue;
            }
            let mut latency = op.latency;
            if op.kind == Kind::Branch && !item.inputs.is_empty() {
                ready += self.card.pipes.branch_latency;
            }
            let pipe = if op.pipe.1 > 0.0 { warp.pipes[op.pipe.0] } else { 0.0 };
            if pipe > ready {
                (ready, culprit) = (pipe, itself);
            }
            let mut follows = false;
            let mut issued = ready.max(warp.now);
            if let Some(step) = step.filter(|_| op.kind != Kind::Plain)
                && let Step::Request(request) = &warp.steps[step]
            {
                let cost = self.request(request, &warp.served[step], share);
                demand += cost.demand;
                follows = warp.served[step].awaited_sectors > warp.served[step].missed_sectors;
                if warp.memory_pipe > issued {
                    (issued, culprit) = (warp.memory_pipe, itself);
                }
                (warp.memory_pipe, latency) = (issued + cost.interval, cost.latency);
                if cost.waits_for_dram > 0.0 {
                    let (others, until) = warp.from_dram;
                    let loads = cost.waits_for_dram
                        * f64::from(warp.served[step].lines.div_ceil(LINES_THAT_COME_TOGETHER));
                    let loads = loads + if issued < until { others } else { 0.0 };
                    latency += cost.waits_for_dram * self.card.dram.latency_spread * loads.max(1.0).ln();
                    warp.from_dram =
                        (loads, if issued < until { until } else { issued + self.card.l2.latency });
                    warp.waits_for_dram = warp.waits_for_dram.max(cost.waits_for_dram);
                }
                if request.writes && request.space == RequestSpace::Global {
                    warp.drained = issued + self.card.l2.latency;
                }
            } else if matches!(op.kind, Kind::Load | Kind::Store) {
                // No lane wanted it, but it goes down the pipe.
                let mut idle = Demand::default();
                idle[Resource::Shared] = self.card.on_chip.shared.interval;
                self.tallies[at].demand += idle * share;
                demand += idle;
                latency = 0.0;
            }
            if op.pipe.1 > 0.0 {
                warp.pipes[op.pipe.0] = issued + op.pipe.1;
            }
            let busy = if op.kind == Kind::Routine { latency } else { op.issue };
            self.tallies[culprit.instruction].demand[Resource::Latency] += (issued - warp.now) * share;
            warp.following += if culprit.follows { issued - warp.now } else { 0.0 };
            let tally = &mut self.tallies[at];
            tally.demand[Resource::Latency] += busy * share;
            tally.runs += share;
            tally.lanes += lanes;
            warp.now = issued + busy;
            warp.ready[registers + item.position] = (issued + latency, Cause { follows, ..itself });
        }
        for &(register, position) in &schedule.outputs {
            warp.ready[register as usize] = warp.ready[registers + position];
        }
        demand
    }

    fn request(&mut self, request: &Request, served: &Served, share: f64) -> requests::Cost {
        let op = &self.code.ops[request.instruction as usize];
        let dram = self.streams.share_of(op, request, served);
        let mut cost = requests::cost(self.card, op, request, served, dram.miss_rate);
        cost.demand[Resource::Dram] = dram.cycles;
        let tally = &mut self.tallies[request.instruction as usize];
        tally.demand += cost.demand * share;
        tally.space = Some(request.space);
        tally.passes += share
            * f64::from(
                served.passes.max(served.lines.div_ceil(4) * u8::from(request.space != RequestSpace::Shared)),
            );
        tally.ideal_passes += share * f64::from(served.ideal_passes);
        tally.missed_sectors += share * f64::from(served.missed_sectors);
        tally.bytes += share * f64::from(served.bytes);
        tally.wasted_dram += share * dram.wasted_cycles;
        cost
    }
}
