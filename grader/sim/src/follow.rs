//! The path of one thread through one launch: the lines that it ran, and what it did to memory on each.

use serde::{Deserialize, Serialize};

/// The steps that are kept from the start of a path, and from its end.
pub const KEPT_STEPS: usize = 5000;

/// Which thread to follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Follow {
    /// Its `blockIdx`.
    pub block: [u32; 3],
    /// Its `threadIdx`.
    pub thread: [u32; 3],
    /// Counted from 1. Without it, the first launch that has a finding, or else the first of all.
    pub launch: Option<u32>,
}

/// What a followed thread did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadPath {
    /// The kernel's name in the source.
    pub kernel: String,
    /// Which launch it was, from 1.
    pub launch: u32,
    /// Of how many.
    pub launches: u32,
    /// Blocks in the grid.
    pub grid: [u32; 3],
    /// Threads in a block.
    pub block: [u32; 3],
    /// Whether the launch had a finding, of any thread.
    pub has_finding: bool,
    /// Empty if the launch has no such thread, or was stopped before it began.
    pub steps: Vec<LineStep>,
}

/// One visit to one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineStep {
    /// Counted from 1. Where it jumps, steps have been left out.
    pub number: u64,
    /// One of the user's files.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// In order.
    pub events: Vec<ThreadEvent>,
}

/// One thing that a thread did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadEvent {
    /// What.
    pub action: ThreadAction,
    /// Such as `input[17]`, counted in values of the size that was moved. A barrier has none.
    pub place: String,
    /// What was loaded or stored, or what an atomic found there. `None` if nothing had set it.
    pub value: Option<String>,
    /// What is wrong with the place, such as "outside the array, whose length is 16".
    pub fault: Option<String>,
}

/// The kinds of [`ThreadEvent`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThreadAction {
    /// It read memory.
    Load,
    /// It wrote memory.
    Store,
    /// It changed memory atomically.
    Atomic,
    /// It came to a barrier.
    Barrier,
}
