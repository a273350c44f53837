//! A kernel and the functions that it calls, translated once into operations that need no more decoding.

mod allocate;
mod analysis;
mod arithmetic;
mod builder;
mod calls;
mod control;
mod flow;
mod layout;
mod op;
mod transfers;

use std::ops::Range;

pub(crate) use builder::translate;
pub(crate) use layout::{CallGraph, parameter_offsets, shared_arrays};
pub(crate) use op::*;

use crate::ptx::Type;

/// A row of a warp's register file.
pub(crate) type Register = u32;
/// An index into [`Program::lines`]; 0 where the code is not the user's.
pub(crate) type Site = u32;
/// The register that always holds zero.
pub(crate) const ZERO: Register = 0;

#[derive(Default)]
pub(crate) struct Program {
    pub ops: Vec<Op>,
    /// The kernel first, then what it calls.
    pub routines: Vec<Routine>,
    /// What the first registers hold. No operation writes them.
    pub inputs: Vec<Input>,
    /// Registers in all. Each routine has its own, so a call moves nothing but its arguments.
    pub register_count: usize,
    pub lines: Vec<u32>,
    pub shared: Vec<Array>,
    pub locals: Vec<Array>,
    /// The inputs from which a stored-to address may derive, or `None` if that cannot be told.
    pub written_inputs: Option<Vec<Register>>,
    pub has_fence: bool,
    /// Present if the build is unoptimised and has a barrier: each kernel operation's post-dominator.
    post_dominators: Option<Vec<Option<usize>>>,
}

#[derive(Default)]
pub(crate) struct Routine {
    pub ops: Range<usize>,
    pub params: Vec<Register>,
    pub results: Vec<Register>,
    pub registers: Range<Register>,
    /// The registers that might be read before they are written, and so start as unset.
    pub lasting: Range<Register>,
    /// Local memory for one call, a multiple of 16.
    pub frame_bytes: u32,
}

/// A value that is fixed for a thread's whole life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    Value(u64),
    /// The address of a module's variable, plus an offset.
    Variable(usize, i64),
    /// What the kernel's arguments hold at this offset.
    Argument(u32, Type),
    GridSize(usize),
    BlockSize(usize),
    DynamicSharedBytes,
    BlockIndex(usize),
    ThreadIndex(usize),
    Lane,
    Warp,
    /// The lanes below, equal to and above this one, as chosen.
    LaneMask([bool; 3]),
}

/// An array or variable in shared memory, or in a routine's frame.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    /// Empty for a whole frame.
    pub name: String,
    pub start: u32,
    /// `None` for dynamic shared memory, whose size the launch gives.
    pub bytes: Option<u32>,
}

impl Program {
    /// True if a thread that ran the kernel's operation `pc` had gone round the barrier at `barrier`, as
    /// opposed to leaving the kernel before it. Only unoptimised code keeps the two apart.
    pub fn bypasses(&self, barrier: usize, pc: usize) -> bool {
        let Some(post_dominators) = &self.post_dominators else { return false };
        let kernel = &self.ops[self.routines[0].ops.clone()];
        let returning = flow::reaching(kernel, &[barrier], |_| true);
        let mut chain = std::iter::successors(post_dominators[barrier], |&op| post_dominators[op]);
        chain.find(|&op| !returning[op]).is_some_and(|beyond| flow::reaching(kernel, &[pc], |_| true)[beyond])
    }

    pub fn watches_bypasses(&self) -> bool {
        self.post_dominators.is_some()
    }

    pub fn line(&self, site: Site) -> Option<u32> {
        self.lines.get(site as usize).copied().filter(|&line| line != 0)
    }
}
