//! A translated program: its routines, and the arrays that they use.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::op::Op;
use super::{Input, Register};
use crate::site::Site;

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
    /// True if a block may have to wait for its turn: to read a flag, to use an atomic's result, or for the heap.
    pub takes_turns: bool,
    /// What a block took lately, without checks and with them. It decides how many cores are used, and no result.
    pub usual_effort: [AtomicU64; 2],
    /// Present if the build is unoptimised and has a barrier: each kernel operation's post-dominator.
    pub(super) post_dominators: Option<Vec<Option<usize>>>,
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

/// An array or variable in shared memory, or in a routine's frame.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    /// `None` for a whole frame.
    pub name: Option<String>,
    pub start: u32,
    /// `None` for dynamic shared memory, whose size the launch gives.
    pub bytes: Option<u32>,
}

impl Program {
    pub fn watches_bypasses(&self) -> bool {
        self.post_dominators.is_some()
    }

    pub fn line(&self, site: Site) -> Option<u32> {
        self.lines.get(site as usize).copied().filter(|&line| line != 0)
    }
}
