//! Block-wide barriers. Arrivals are counted by thread, and threads that have exited are not waited for.

use super::Setup;
use super::context::{Pause, Step, WarpContext};
use super::report::{Fault, MessageParts, who};
use super::state::{BARRIERS, BlockState, Stop};
use super::unset::Decision;
use super::warp::{Path, State, Warp};
use crate::FindingKind;
use crate::alu::{LANES, Row, first_lane};
use crate::memory::Global;
use crate::program::{Barrier, BarrierReduction, OpKind, ZERO};
use crate::race::SyncEvent;

impl WarpContext<'_> {
    pub(super) fn arrive(&mut self, barrier: &Barrier) -> Step {
        self.block.extra_effort += 8;
        if let Some(counters) = self.counters() {
            counters.barriers += 1;
        }
        if let Some((_, vote, _)) = barrier.reduction {
            self.require_set(vote, Decision::Branch);
        }
        if barrier.waits {
            return Err(Pause::Wait(State::AtBarrier));
        }
        let id = self.warp.registers.row(barrier.id).low[first_lane(self.path.mask)] as usize % BARRIERS;
        self.block.arrivals[id] +=
            if self.path.mask == self.warp.live { 32 } else { self.path.mask.count_ones() };
        self.made_progress();
        self.advance()
    }
}

/// Lanes of one warp that wait at a barrier.
#[derive(Clone, Copy)]
struct Waiter<'a> {
    warp: &'a Warp,
    path: &'a Path,
    barrier: &'a Barrier,
}

impl<'a> Waiter<'a> {
    fn all(setup: &'a Setup, warps: &'a [Warp]) -> impl Iterator<Item = Self> + Clone {
        let paths = warps.iter().flat_map(|warp| warp.paths.iter().map(move |path| (warp, path)));
        paths.filter_map(|(warp, path)| match &setup.program.ops[path.pc].kind {
            OpKind::Barrier(barrier) if path.state == State::AtBarrier => Some(Self { warp, path, barrier }),
            _ => None,
        })
    }

    fn operand(self, register: u32) -> u32 {
        self.warp.registers.row(register).low[first_lane(self.path.mask)]
    }

    fn id(self) -> usize {
        self.operand(self.barrier.id) as usize % BARRIERS
    }

    fn fault(self, setup: &Setup, block: u64) -> Fault {
        let thread = self.warp.index * 32 + first_lane(self.path.mask) as u32;
        Fault::new(FindingKind::DivergentBarrier, self.path.site(setup.program), block, thread)
    }
}

/// The usual case: no thread has ended, and each warp waits as one at a `__syncthreads()` of the same place.
fn is_plain_meeting(setup: &Setup, warps: &[Warp]) -> bool {
    let Some(pc) = warps[0].paths.first().map(|path| path.pc) else { return false };
    let OpKind::Barrier(Barrier { id: ZERO, threads: None, reduction: None, .. }) =
        setup.program.ops[pc].kind
    else {
        return false;
    };
    let waiting = warps.iter().map(|warp| match &warp.paths[..] {
        [path] if path.state == State::AtBarrier && path.pc == pc => path.mask.count_ones(),
        _ => 0,
    });
    waiting.sum::<u32>() == setup.threads
}

impl BlockState {
    /// Opens a barrier at which all its threads have arrived. Returns whether there was one.
    pub(super) fn open_barrier(
        &mut self,
        setup: &Setup,
        global: &Global,
        warps: &mut [Warp],
    ) -> Result<bool, Stop> {
        if !setup.checks() && is_plain_meeting(setup, warps) {
            warps.iter_mut().flat_map(|warp| &mut warp.paths).for_each(Path::pass_barrier);
            self.arrivals[0] = 0;
            return Ok(true);
        }
        let waiters = Waiter::all(setup, warps);
        let mut tried = [false; BARRIERS];
        let mut untried = |waiter: Waiter| !std::mem::replace(&mut tried[waiter.id()], true);
        let complete =
            waiters.clone().find(|&waiter| untried(waiter) && self.is_complete(setup, warps, waiter));
        let Some(first) = complete else { return Ok(false) };
        let id = first.id();
        let group = waiters.filter(|waiter| waiter.id() == id);
        if setup.checks() && first.barrier.threads.is_none() {
            if let Some(other) = group.clone().find(|other| !other.path.same_place(first.path)) {
                return Err(self.report_mismatch(setup, global, first, Some(other)));
            }
            self.check_bypass(setup, global, warps, first)?;
        }
        if first.barrier.threads.is_none() {
            self.note_ended_threads(setup, global, warps, first);
        }
        let (mut threads, mut votes) = (0, 0);
        for Waiter { warp, path, barrier } in group.clone() {
            threads += path.mask.count_ones();
            votes += barrier
                .reduction
                .map_or(0, |(_, vote, _)| (warp.registers.row(vote).true_lanes() & path.mask).count_ones());
        }
        let opened: Vec<_> = group
            .map(|waiter| (waiter.warp.index as usize, waiter.path.mask, waiter.barrier.reduction))
            .collect();
        for (warp, mask, reduction) in opened {
            let result = reduction.map(|(how, _, to)| match how {
                BarrierReduction::All => (to, u32::from(votes == threads).wrapping_neg()),
                BarrierReduction::Any => (to, u32::from(votes != 0).wrapping_neg()),
                BarrierReduction::Count => (to, votes),
            });
            warps[warp].pass_barrier(mask, result);
        }
        warps.iter_mut().for_each(|warp| warp.last_store = [0; LANES]);
        self.arrivals[id] = 0;
        self.synchronize(setup, SyncEvent::Barrier);
        Ok(true)
    }

    fn is_complete(&self, setup: &Setup, warps: &[Warp], waiter: Waiter) -> bool {
        let arrived = |warp: &Warp| {
            let here =
                Waiter::all(setup, std::slice::from_ref(warp)).filter(|other| other.id() == waiter.id());
            here.fold(0, |mask, other| mask | other.path.mask) == warp.live
        };
        match waiter.barrier.threads {
            None => warps.iter().all(arrived),
            Some(threads) => {
                let whole_warps = warps.iter().filter(|warp| warp.live != 0 && arrived(warp)).count() as u32;
                whole_warps * 32 + self.arrivals[waiter.id()] >= waiter.operand(threads)
            }
        }
    }

    /// A thread may leave the kernel before a barrier, but not go round it and carry on.
    fn check_bypass(
        &mut self,
        setup: &Setup,
        global: &Global,
        warps: &[Warp],
        waiter: Waiter,
    ) -> Result<(), Stop> {
        let mut cleared = Vec::new();
        for warp in warps.iter().filter(|warp| warp.live != u32::MAX) {
            for lane in (0..LANES).filter(|&lane| warp.live >> lane & 1 == 0 && warp.last_store[lane] != 0) {
                let pc = warp.last_store[lane] as usize - 1;
                if cleared.contains(&pc) {
                    continue;
                }
                if setup.program.bypasses(waiter.path.kernel_pc(), pc) {
                    let other = who(setup, self.number, warp.index * 32 + lane as u32);
                    self.report.add(setup, global, waiter.fault(setup, self.number), |MessageParts { who, .. }| {
                        format!("{who} waits at this barrier, but {other} goes round it and carries on. {ADVICE}")
                    });
                    return Err(Stop::Aborted);
                }
                cleared.push(pc);
            }
        }
        Ok(())
    }

    /// Raises a caution at the first barrier that opens without threads which have ended.
    fn note_ended_threads(&mut self, setup: &Setup, global: &Global, warps: &[Warp], waiter: Waiter) {
        let ended = setup.threads - warps.iter().map(|warp| warp.live.count_ones()).sum::<u32>();
        if std::mem::replace(&mut self.ended, ended) == ended {
            return;
        }
        let threads = setup.threads;
        self.cautions.add(setup, global, waiter.fault(setup, self.number), |MessageParts { who, .. }| {
            let have = if ended == 1 { "has" } else { "have" };
            format!(
                "{who} waits at this barrier, but {ended} of the block's {threads} threads {have} ended without \
                 reaching it. Today's cards go on without them, but CUDA does not promise to, and their share of \
                 the work is not done. Let every thread reach each __syncthreads(), and guard only the work."
            )
        });
    }

    /// Reports a block in which every thread waits and no barrier can open.
    pub(super) fn report_deadlock(&mut self, setup: &Setup, global: &Global, warps: &[Warp]) -> Stop {
        let mut waiters = Waiter::all(setup, warps);
        let Some(first) = waiters.next() else { return Stop::Finished };
        self.report_mismatch(setup, global, first, waiters.find(|other| other.id() != first.id()))
    }

    fn report_mismatch(
        &mut self,
        setup: &Setup,
        global: &Global,
        first: Waiter,
        second: Option<Waiter>,
    ) -> Stop {
        // The barrier that comes first in the code is the one that was skipped.
        let (first, second) = match second {
            Some(second) if second.path.kernel_pc() < first.path.kernel_pc() => (second, Some(first)),
            _ => (first, second),
        };
        let second = second.map(|second| second.fault(setup, self.number));
        let fault =
            Fault { other_site: second.map_or(0, |second| second.site), ..first.fault(setup, self.number) };
        let others = second.map_or("the threads that it counts on never come".to_owned(), |second| {
            let place = setup
                .program
                .place(second.site, fault.site)
                .map(|place| format!(", on {place}"))
                .unwrap_or_default();
            format!("{} waits at another{place}", who(setup, second.block, second.thread))
        });
        self.report.add(setup, global, fault, |MessageParts { who, .. }| {
            format!("{who} waits at this barrier, but {others}. {ADVICE}")
        });
        Stop::Aborted
    }
}

const ADVICE: &str = "All threads of a block must reach the same __syncthreads(): move it out of any `if` or loop \
                      whose condition differs between threads.";

impl Path {
    fn pass_barrier(&mut self) {
        (self.state, self.pc) = (State::Ready, self.pc + 1);
    }
}

impl Warp {
    fn pass_barrier(&mut self, mask: u32, result: Option<(u32, u32)>) {
        if let Some((to, value)) = result {
            self.registers.write(to, &Row::splat(value.into()), mask, false);
        }
        self.paths.iter_mut().filter(|path| path.mask == mask).for_each(Path::pass_barrier);
        self.merge(State::Ready);
    }
}
