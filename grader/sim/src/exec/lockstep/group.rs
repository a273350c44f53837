//! Runs one group. Threads that part at a branch run one side after the other, and meet again at its join.

use std::ops::Range;

use super::locate::Locator;
use super::mask::{self, Active, Mask};
use super::shape::Shape;
use super::values::{Rows, Values};
use super::writes::Writes;
use crate::alu::vectorised;
use crate::exec::setup::Setup;
use crate::memory::{Bytes, Global};
use crate::program::{Barrier, Call, OpKind, Register, RuntimeValue, ZERO};

/// An operation is as much work as this many warps' at the least.
const LEAST_EFFORT: u32 = 8;
/// The operations within which blocks that do nothing are expected to end.
const GUARD_OPS: usize = 200;
/// The most registers that one operation fills.
const MAX_RESULTS: usize = 8;

pub(super) struct Group<'a> {
    pub setup: &'a Setup<'a>,
    pub shape: &'a Shape,
    pub values: Values<'a>,
    pub active: Active,
    /// The threads that there are, and those that have not ended.
    all: Mask,
    pub live: Mask,
    /// The last runs next.
    paths: Vec<Path>,
    effort: u64,
    instructions: u64,
    pub shared: Bytes,
    pub locator: Locator,
    /// Room to work in.
    pub results: [Rows; MAX_RESULTS],
    pub staging: Vec<u8>,
}

/// Threads that wait to run.
struct Path {
    pc: usize,
    /// Where it stops, since a path below it goes on from there.
    until: usize,
    mask: Mask,
    /// If it is at a routine's return, the pc of the call.
    call: Option<usize>,
}

impl<'a> Group<'a> {
    pub fn new(setup: &'a Setup<'a>, shape: &'a Shape) -> Self {
        Self {
            setup,
            shape,
            values: Values::new(setup, shape),
            active: Active::default(),
            all: Mask::default(),
            live: Mask::default(),
            paths: Vec::new(),
            effort: 0,
            instructions: 0,
            shared: Bytes::default(),
            locator: Locator::new(setup),
            results: Default::default(),
            staging: vec![0; crate::exec::direct::MAX_REQUEST_BYTES],
        }
    }

    /// True if every thread of these blocks, which may be any number of one row, leaves before it touches memory.
    pub fn does_nothing(&mut self, blocks: &Range<u64>) -> bool {
        let values = &mut self.values;
        values.reset(self.setup, blocks.start, blocks.end - blocks.start);
        let ops = &self.setup.program.ops;
        let next = |&pc: &usize| match ops[pc].kind {
            OpKind::Move { to, from, .. } => {
                values.affine(from).map(|value| values.replace(to, value)).map(|()| pc + 1)
            }
            OpKind::Compute { to, from, ref function } => {
                values.evaluate(from, function).map(|value| values.replace(to, value)).map(|()| pc + 1)
            }
            OpKind::Jump { target } => Some(target),
            OpKind::Branch { condition, when, target, .. } => {
                Some(if truth(values, condition)? == when { target } else { pc + 1 })
            }
            _ => None,
        };
        std::iter::successors(Some(0), next).take(GUARD_OPS).any(|pc| matches!(ops[pc].kind, OpKind::Exit))
    }

    /// Returns how many warp instructions it ran.
    pub fn run(&mut self, global: &Global, blocks: &Range<u64>, writes: &mut Writes) -> Option<u64> {
        let count = blocks.end - blocks.start;
        let threads = count as u32 * self.setup.threads;
        self.values.reset(self.setup, blocks.start, count);
        self.shared.refill(self.setup.shared_bytes as usize, false);
        self.locator.has_whole_warps = threads.is_multiple_of(32);
        self.all = mask::first_threads(threads);
        (self.live, self.effort, self.instructions) = (self.all, 0, 0);
        self.paths.clear();
        self.paths.push(Path { pc: 0, until: usize::MAX, mask: self.all, call: None });
        vectorised(
            #[inline(always)]
            || {
                while let Some(path) = self.paths.pop() {
                    self.active = Active::new(&path.mask, &self.live);
                    if self.active.warps != 0 {
                        self.run_path(global, writes, &path)?;
                    }
                }
                Some(self.instructions)
            },
        )
    }

    #[inline(always)]
    fn run_path(&mut self, global: &Global, writes: &mut Writes, path: &Path) -> Option<()> {
        let (ops, warps) = (&self.setup.program.ops[..], self.active.warps.count_ones());
        let mut pc = path.pc;
        while pc != path.until {
            let op = &ops[pc];
            self.effort += u64::from(warps.max(LEAST_EFFORT));
            self.instructions += u64::from(warps * u32::from(op.counted));
            if self.effort > self.setup.effort_limit {
                return None;
            }
            pc += 1;
            match &op.kind {
                &OpKind::Move { to, from, wide } => self.values.copy(to, from, &self.active, wide),
                OpKind::Compute { to, from, function } => {
                    self.values.compute(*to, *from, function, &self.active)
                }
                OpKind::Load(access) => self.load(global, writes, pc - 1, access)?,
                OpKind::Store(access) => self.store(global, writes, pc - 1, access)?,
                OpKind::Atomic(atomic) => self.update(global, writes, pc - 1, atomic)?,
                OpKind::Texel(texel) => self.sample(global, texel)?,
                OpKind::Collective(collective) => self.exchange(collective)?,
                &OpKind::ReadRuntimeValue { to, what: RuntimeValue::ActiveLanes } => {
                    self.read_active_lanes(to)
                }
                // No thread of such a kernel reads a flag.
                OpKind::Fence(_) => {}
                OpKind::Barrier(Barrier { id: ZERO, threads: None, waits: true, reduction: None })
                    if self.active.mask == self.all => {}
                &OpKind::Jump { target } => pc = target,
                &OpKind::Branch { condition, when, target, join } => {
                    let taken = self.threads_with(condition, when);
                    if taken == self.active.mask {
                        pc = target;
                    } else if taken != Mask::default() {
                        self.split(
                            path.until,
                            join,
                            [(target, taken), (pc, mask::without(self.active.mask, &taken))],
                        );
                        break;
                    }
                }
                OpKind::Call(call) => return self.call(call, pc - 1, path.until),
                OpKind::Return => return self.finish_call(path.call?),
                OpKind::Exit => {
                    self.live = mask::without(self.live, &self.active.mask);
                    break;
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// The active threads in which a predicate is `wanted`.
    #[inline(always)]
    fn threads_with(&mut self, condition: Register, wanted: bool) -> Mask {
        let mut threads = Mask::default();
        if let Some(truth) = truth(&self.values, condition) {
            return if truth == wanted { self.active.mask } else { threads };
        }
        self.values.spell_out(condition);
        for (warp, mask) in self.active.each() {
            let holds = self.values.rows(condition).of(warp).true_lanes();
            threads[warp] = mask & if wanted { holds } else { !holds };
        }
        threads
    }

    fn split(&mut self, until: usize, join: Option<usize>, mut sides: [(usize, Mask); 2]) {
        if let Some(pc) = join.filter(|&pc| pc != until) {
            self.paths.push(Path { pc, until, mask: self.active.mask, call: None });
        }
        // The later side runs first: it is the one that leaves a loop.
        if sides[0].0 > sides[1].0 {
            sides.swap(0, 1);
        }
        self.paths.extend(sides.map(|(pc, mask)| Path {
            pc,
            until: join.unwrap_or(until),
            mask,
            call: None,
        }));
    }

    fn call_at(&self, pc: usize) -> Option<&'a Call> {
        if let OpKind::Call(call) = &self.setup.program.ops[pc].kind { Some(call) } else { None }
    }

    /// Declines recursion.
    fn call(&mut self, call: &Call, pc: usize, until: usize) -> Option<()> {
        let mut unfinished = self.paths.iter().filter_map(|path| self.call_at(path.call?));
        if unfinished.any(|outer| outer.routine == call.routine) {
            return None;
        }
        let callee = &self.setup.program.routines[call.routine];
        self.pass(&callee.params, &call.args);
        let (end, mask) = (callee.ops.end - 1, self.active.mask);
        self.paths.push(Path { pc: pc + 1, until, mask, call: None });
        self.paths.push(Path { pc: end, until: usize::MAX, mask, call: Some(pc) });
        self.paths.push(Path { pc: callee.ops.start, until: end, mask, call: None });
        Some(())
    }

    fn finish_call(&mut self, pc: usize) -> Option<()> {
        let call = self.call_at(pc)?;
        self.pass(&call.results, &self.setup.program.routines[call.routine].results);
        Some(())
    }

    fn pass(&mut self, to: &[Register], from: &[Register]) {
        to.iter().zip(from).for_each(|(&to, &from)| self.values.copy(to, from, &self.active, true));
    }
}

/// A predicate that is the same in every thread.
#[inline(always)]
fn truth(values: &Values, condition: Register) -> Option<bool> {
    // As in `Row::true_lanes`, each lane would look at its own bit.
    match values.affine(condition)?.as_uniform()? as u32 {
        0 => Some(false),
        u32::MAX => Some(true),
        _ => None,
    }
}
