//! Runs one warp, a path at a time, until it has to wait.

use super::context::{Pause, Step, WarpContext};
use super::report::{MessageParts, Object};
use super::state::{LoopSearch, Stop};
use super::unset::Decision;
use super::warp::{Join, Path, State};
use crate::FindingKind;
use crate::alu::{AluFunction, Row, first_lane};
use crate::memory::address;
use crate::program::{Op, OpKind, Register, RuntimeValue};

/// How long a block over its limit is watched, in effort, to see which loop is the outermost still turning.
const WATCH_EFFORT: u64 = 4_000_000;
/// What `clock()` gains for each unit of effort: enough that a wait of seconds is not taken as endless.
const CYCLES_PER_EFFORT: u64 = 64;

impl WarpContext<'_> {
    /// Returns `None` once every lane has exited or waits at a barrier.
    pub fn run_warp(&mut self) -> Option<Stop> {
        let mut yields = 0;
        loop {
            let Some(path) = self.warp.take_ready() else {
                if self.unblock() {
                    continue;
                }
                return self.stuck_collective();
            };
            self.path = path;
            let pause = if self.setup.launch.options.counters {
                self.run_path::<true>()
            } else {
                self.run_path::<false>()
            };
            let path = std::mem::take(&mut self.path);
            match pause {
                Pause::Exited => {
                    self.warp.live &= !path.mask;
                    self.block.progress += 1;
                }
                Pause::Wait(state) => self.warp.paths.push(Path { state, ..path }),
                Pause::Yield => {
                    self.warp.paths.push(path);
                    yields += usize::from(!self.unblock());
                    if yields >= self.warp.paths.len() {
                        return Some(Stop::Spinning);
                    }
                }
                Pause::Before(stop) | Pause::After(stop) => {
                    self.warp.paths.insert(0, path);
                    return Some(stop);
                }
            }
        }
    }

    fn unblock(&mut self) -> bool {
        self.warp.complete_joins() || self.complete_collectives() || self.warp.abandon_join()
    }

    fn run_path<const COUNT: bool>(&mut self) -> Pause {
        let ops = &self.setup.program.ops[..];
        let mut join_pc = self.path.join_pc();
        let mut lanes = self.writable_lanes();
        loop {
            if self.path.pc == join_pc {
                return Pause::Wait(State::AtJoin);
            }
            let op = &ops[self.path.pc];
            let (site, mask) = if COUNT { (self.path.resolve(op.site), self.path.mask) } else { (0, 0) };
            let step = match &op.kind {
                OpKind::Move { to, from, wide } => {
                    self.warp.registers.copy(*to, *from, lanes, *wide);
                    self.advance()
                }
                OpKind::Compute { to, from, function } => self.compute(*to, *from, function, lanes),
                _ => {
                    let step = self.other(op);
                    (join_pc, lanes) = (self.path.join_pc(), self.writable_lanes());
                    step
                }
            };
            if op.counted && !matches!(step, Err(Pause::Before(_))) {
                self.block.instructions += 1;
                if COUNT {
                    let counters = self.block.profile.at(site);
                    counters.warp_instructions += 1;
                    counters.thread_instructions += u64::from(mask.count_ones());
                }
            }
            if let Err(pause) = step {
                return pause;
            }
        }
    }

    #[inline(always)]
    fn compute(&mut self, to: Register, from: [Register; 3], function: &AluFunction, lanes: u32) -> Step {
        let registers = &mut self.warp.registers;
        let [a, b, c] = from;
        let mask = self.path.mask;
        (function.compute.run)(&mut self.scratch, registers.row(a), registers.row(b), registers.row(c), mask);
        self.block.extra_effort += u64::from(function.compute.effort - 1);
        match (registers.unset_lanes(a) | registers.unset_lanes(b) | registers.unset_lanes(c)) & mask {
            0 => registers.write(to, &self.scratch, lanes, function.result_bits > 32),
            spoilt => self.write_spoilt(to, from, function, spoilt),
        }
        self.advance()
    }

    #[inline(never)]
    fn other(&mut self, op: &Op) -> Step {
        match &op.kind {
            OpKind::Load(access) => self.load(access),
            OpKind::Store(access) => self.store(access),
            OpKind::Atomic(atomic) => self.atomic(atomic),
            OpKind::ReadRuntimeValue { to, what } => self.read_runtime_value(*to, *what),
            OpKind::Jump { target } => self.jump(*target),
            &OpKind::Branch { condition, when, target, join } => self.branch(op.counted, condition, when, target, join),
            OpKind::Call(call) => self.call(call),
            OpKind::Return => self.finish_call(),
            OpKind::Exit => Err(Pause::Exited),
            OpKind::Barrier(barrier) => self.arrive(barrier),
            OpKind::Collective(collective) => self.collective(collective),
            &OpKind::Fence(scope) => {
                self.fence(scope);
                self.advance()
            }
            OpKind::Service { service, args, result } => self.service(*service, args, *result),
            OpKind::Trap => self.abort(FindingKind::Trap, |MessageParts { who, .. }| {
                format!("{who} stops the kernel: it calls __trap(), or calls through a pointer that is no function.")
            }),
            _ => Err(Pause::Before(Stop::Unsupported { pc: self.path.pc, site: self.site() })),
        }
    }

    fn read_runtime_value(&mut self, to: Register, what: RuntimeValue) -> Step {
        let value = match what {
            RuntimeValue::ActiveLanes => self.path.mask.into(),
            RuntimeValue::Clock => self.block.effort() * CYCLES_PER_EFFORT,
            RuntimeValue::LocalAddress(lowest) => {
                address::in_frame(lowest, self.path.frames.last().map_or(0, |frame| frame.stack_start))
            }
        };
        let lanes = self.writable_lanes();
        self.warp.registers.write(to, &Row::splat(value), lanes, true);
        self.advance()
    }

    #[inline]
    fn jump(&mut self, target: usize) -> Step {
        let outcome = if target <= self.path.pc { self.pace(target) } else { Ok(()) };
        self.path.pc = target;
        outcome
    }

    #[inline]
    fn branch(
        &mut self,
        counted: bool,
        condition: Register,
        when: bool,
        target: usize,
        join: Option<usize>,
    ) -> Step {
        self.require_set(condition, Decision::Branch);
        let holds = self.warp.registers.row(condition).true_lanes();
        let taken = self.path.mask & if when { holds } else { !holds };
        let divergent = taken != 0 && taken != self.path.mask;
        if let Some(counters) = self.counters().filter(|_| counted) {
            counters.branches += 1;
            counters.divergent_branches += u64::from(divergent);
        }
        if divergent {
            self.split(taken, join);
        }
        if taken == 0 { self.advance() } else { self.jump(target) }
    }

    /// Leaves the lanes that are not `taken` to run later, from the next operation.
    fn split(&mut self, taken: u32, join: Option<usize>) {
        let path = &mut self.path;
        if let Some(pc) = join.filter(|&pc| pc != path.join_pc()) {
            path.joins.push(Join { pc, depth: path.frames.len(), mask: path.mask });
        }
        self.warp.paths.push(Path { pc: path.pc + 1, mask: path.mask & !taken, ..path.clone() });
        path.mask = taken;
        self.block.extra_effort += 8;
    }

    /// Runs at each backward jump and call, which every long computation passes through.
    #[inline]
    pub(super) fn pace(&mut self, target: usize) -> Step {
        let over_budget = self.block.instructions > self.setup.launch.options.instruction_budget;
        if over_budget || self.block.effort() > self.setup.effort_limit {
            self.watch_loop(target)?;
        }
        if self.block.journal.is_full() { Err(Pause::After(Stop::WantsTurn)) } else { Ok(()) }
    }

    #[cold]
    fn watch_loop(&mut self, target: usize) -> Step {
        let is_call = matches!(self.setup.program.ops[self.path.pc].kind, OpKind::Call(_));
        let rank = (is_call, self.path.frames.len(), target);
        let fault = self.fault(FindingKind::EndlessLoop, first_lane(self.path.mask), Object::Nothing);
        let effort = self.block.effort();
        let until = effort + WATCH_EFFORT.min(self.setup.launch.options.instruction_budget);
        let watch = self.block.watch.get_or_insert(LoopSearch { until, rank, fault });
        if rank < watch.rank {
            (watch.rank, watch.fault) = (rank, fault);
        }
        if effort < watch.until {
            return Ok(());
        }
        let fault = watch.fault;
        let millions = self.block.instructions / 1_000_000;
        self.report(fault, |MessageParts { who, .. }| {
            format!(
                "{who} is still in this loop after its block has run {millions} million instructions. Check \
                 that the loop's variable moves towards its end and cannot wrap round. If the loop is just \
                 that long, use a smaller input."
            )
        });
        Err(Pause::After(Stop::Aborted))
    }
}
