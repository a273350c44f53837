//! Runs one warp, a path at a time, until it has to wait.

use super::context::{Pause, Step, WarpContext};
use super::report::{MessageParts, Object};
use super::state::{LoopSearch, Stop};
use super::unset::Decision;
use super::warp::{Join, Path, State};
use crate::FindingKind;
use crate::alu::{LANES, Row, first_lane, vectorised};
use crate::memory::address;
use crate::program::{Op, OpKind, Register, RuntimeValue, Strength};

/// How long a block over its limit is watched, in effort, to see which loop is the outermost still turning.
const WATCH_EFFORT: u64 = 4_000_000;
/// What `clock()` gains for each unit of effort: enough that a wait of seconds is not taken as endless.
const CYCLES_PER_EFFORT: u64 = 64;

impl WarpContext<'_> {
    /// Returns `None` once every lane has exited or waits at a barrier.
    pub fn run_warp(&mut self) -> Option<Stop> {
        let (mut yields, mut all_yields) = (0, 0);
        loop {
            let Some(path) = self.warp.take_ready() else {
                if self.warp.paths.iter().all(|path| path.state == State::AtBarrier) {
                    return None;
                }
                if self.unblock() {
                    continue;
                }
                return self.stuck_collective();
            };
            self.path = path;
            let counts = self.setup.launch.options.counters;
            let pause = match self.followed_lane() {
                Some(lane) => self.run_followed(lane),
                None if counts => self.run_widest::<true>(),
                None => self.run_widest::<false>(),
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
                    // Lanes that part and meet again in a waiting loop are unblocked each time round.
                    all_yields += 1;
                    if yields >= self.warp.paths.len() || all_yields > 2 * LANES {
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

    /// Runs the path with the widest vectors that the processor has.
    fn run_widest<const COUNT: bool>(&mut self) -> Pause {
        vectorised(
            #[inline(always)]
            || self.run_path::<COUNT>(),
        )
    }

    #[inline(always)]
    fn run_path<const COUNT: bool>(&mut self) -> Pause {
        let ops = &self.setup.program.ops[..];
        loop {
            let join_pc = self.path.join_pc();
            if self.path.pc == join_pc {
                return Pause::Wait(State::AtJoin);
            }
            let stop_pc = if COUNT { self.show_recorder(join_pc) } else { join_pc };
            let op = &ops[self.path.pc];
            let (site, mask) = if COUNT { (self.path.resolve(op.site), self.path.mask) } else { (0, 0) };
            let mut instructions = u64::from(op.counted);
            let step = match &op.kind {
                OpKind::Move { .. } | OpKind::Compute { .. } => {
                    instructions = self.run_arithmetic::<COUNT>(stop_pc);
                    Ok(())
                }
                OpKind::Load(access) if access.strength == Strength::Plain => {
                    self.plain_access::<false, COUNT>(access)
                }
                OpKind::Store(access) if access.strength == Strength::Plain => {
                    self.plain_access::<true, COUNT>(access)
                }
                &OpKind::Jump { target } => self.jump(target),
                &OpKind::Branch { condition, when, target, join } => {
                    self.branch(COUNT && op.counted, condition, when, target, join)
                }
                _ => self.other(op),
            };
            if !matches!(step, Err(Pause::Before(_))) {
                self.block.instructions += instructions;
                if COUNT {
                    let counters = self.block.profile.at(site);
                    counters.warp_instructions += instructions;
                    counters.thread_instructions += instructions * u64::from(mask.count_ones());
                }
            }
            if let Err(pause) = step {
                return pause;
            }
        }
    }

    /// Runs the operations on registers that follow each other, if counting only those of one line. Returns how
    /// many instructions they are.
    #[inline(always)]
    pub(super) fn run_arithmetic<const COUNT: bool>(&mut self, join_pc: usize) -> u64 {
        let ops = &self.setup.program.ops[..];
        let (checks, lanes, mask) = (self.setup.checks(), self.writable_lanes(), self.path.mask);
        let (mut pc, mut instructions, mut effort) = (self.path.pc, 0, 0);
        let site = ops[pc].site;
        while let Some(op) = ops.get(pc).filter(|op| pc != join_pc && (!COUNT || op.site == site)) {
            let registers = &mut self.warp.registers;
            match op.kind {
                OpKind::Move { to, from, wide } => registers.copy(to, from, lanes, wide),
                OpKind::Compute { to, from, ref function } => {
                    effort += u64::from(function.compute.effort - 1);
                    let [a, b, c] = from;
                    let unset =
                        || registers.unset_lanes(a) | registers.unset_lanes(b) | registers.unset_lanes(c);
                    let spoilt = if checks { unset() & mask } else { 0 };
                    if lanes != u32::MAX
                        || spoilt != 0
                        || !registers.compute_in_place(to, from, function, mask)
                    {
                        let scratch = &mut self.workbench.scratch;
                        (function.compute.run)(
                            scratch,
                            registers.row(a),
                            registers.row(b),
                            registers.row(c),
                            mask,
                        );
                        if spoilt == 0 {
                            registers.write(to, scratch, lanes, function.result_bits > 32);
                        } else {
                            self.path.pc = pc;
                            self.write_spoilt(to, from, function, spoilt);
                        }
                    }
                }
                _ => break,
            }
            instructions += u64::from(op.counted);
            pc += 1;
        }
        self.path.pc = pc;
        self.block.extra_effort += effort;
        instructions
    }

    #[inline(never)]
    pub(super) fn other(&mut self, op: &Op) -> Step {
        match &op.kind {
            OpKind::Load(access) => self.load(access),
            OpKind::Store(access) => self.store(access),
            OpKind::Atomic(atomic) => self.atomic(atomic),
            OpKind::ReadRuntimeValue { to, what } => self.read_runtime_value(*to, *what),
            OpKind::Texel(op) => self.texel(op),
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

    #[inline(always)]
    pub(super) fn jump(&mut self, target: usize) -> Step {
        let outcome = if target <= self.path.pc { self.pace(target) } else { Ok(()) };
        self.path.pc = target;
        outcome
    }

    #[inline(always)]
    pub(super) fn branch(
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
        if counted && let Some(counters) = self.counters() {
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
        if self.setup.give_up_after.is_some_and(|most| self.block.effort() > most) {
            return Err(Pause::After(Stop::GivenUp));
        }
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
