//! What one block did, in the order in which each of its warps did it.

use std::ops::Range;

/// How much of a block is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abridgement {
    /// After this many iterations, a loop that only counts is wound forward. It must be at least 4.
    pub iterations: u32,
    /// A loop whose iterations may differ is watched at this many places along its range.
    pub places: u32,
    /// Whether a loop that may also end early, by its data, is taken to run to its count.
    pub ignores_early_exits: bool,
    /// The effort after which the block is given up.
    pub effort: u64,
}

/// The record of one block.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The steps of each warp.
    pub warps: Vec<Vec<Step>>,
    /// The patterns that requests refer to.
    pub patterns: Vec<Pattern>,
    /// What it cost to make, in warp instructions with memory accesses weighing extra.
    pub effort: u64,
    /// False if the effort ran out first.
    pub is_complete: bool,
}

/// For each active lane, how far its address lies from that of the first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The active lanes.
    pub mask: u32,
    /// Zero for the others.
    pub offsets: [i64; 32],
}

/// One thing that a warp did.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Some lanes ran a basic block of the [`Listing`](crate::listing::Listing). Its requests follow.
    Enter {
        /// Its number.
        block: u32,
        /// The active lanes.
        mask: u32,
    },
    /// A load, a store or an atomic.
    Request(Request),
    /// Iterations of a loop were left out here.
    Skip {
        /// The steps of the iterations that stand for them.
        like: Range<u32>,
        /// How many times as many were left out.
        times: f32,
    },
}

/// One warp's access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// Its place in the listing.
    pub instruction: u32,
    /// Which memory.
    pub space: RequestSpace,
    /// Whether it writes.
    pub writes: bool,
    /// What each lane moves.
    pub bytes: u8,
    /// Among [`Recording::patterns`].
    pub pattern: u32,
    /// Of the first active lane. In global memory, the bits from [`Request::BUFFER_SHIFT`] up tell the buffers apart.
    pub address: u64,
}

impl Request {
    /// See [`Request::address`].
    pub const BUFFER_SHIFT: u32 = 40;
}

/// The memory that a [`Request`] touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RequestSpace {
    /// Device memory.
    Global,
    /// The block's.
    Shared,
    /// Each thread's own.
    Local,
    /// `__constant__` variables and the kernel's arguments.
    Constant,
}
