//! What a block's warps share while they run.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Setup;
use super::patterns::Patterns;
use super::profile::Profile;
use super::recorder::Recorder;
use super::registers::Origin;
use super::report::{Fault, FindingLog};
use crate::LineStep;
use crate::alu::Row;
use crate::memory::{Bytes, Journal};
use crate::race::{HappensBefore, Shadow, SyncEvent};
use crate::site::Site;

/// Barriers that a block has.
pub(super) const BARRIERS: usize = 16;

/// Why a block is not running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    NotStarted,
    /// It must see what other blocks wrote, or commit its journal, so it goes on only while no other runs.
    WantsTurn,
    /// A warp is at `malloc` or `free`.
    WantsHeap {
        warp: usize,
    },
    /// Every warp that can run is polling memory in vain.
    Spinning,
    Finished,
    /// It is one of a sample, and cannot go on or has gone on long enough.
    GivenUp,
    /// A finding ends the kernel.
    Aborted,
    Unsupported {
        pc: usize,
        site: Site,
    },
}

#[derive(Default)]
pub(super) struct Shared {
    pub bytes: Bytes,
    /// Where the unset values that were copied here came from, by word.
    pub origins: FxHashMap<u32, Origin>,
    pub shadow: Shadow,
}

/// What operations work in. No result depends on what it holds beforehand.
#[derive(Default)]
pub(super) struct Workbench {
    pub scratch: Row,
    /// The bytes of the store in hand, lane after lane.
    pub staging: Vec<u8>,
    pub patterns: Patterns,
}

/// The search for the outermost loop still turning in a block that is over its limit.
pub(super) struct LoopSearch {
    /// The effort at which the search ends.
    pub until: u64,
    /// Of the best so far: whether it is a call, its depth of calls, and its first pc. The least is outermost.
    pub rank: (bool, usize, usize),
    pub fault: Fault,
}

#[derive(Default)]
pub(super) struct BlockState {
    pub number: u64,
    pub has_turn: bool,
    pub journal: Journal,
    /// The order as its threads see it now, for shared memory.
    pub order: HappensBefore,
    /// The addresses that its threads have polled.
    pub flags: FxHashSet<u64>,
    pub report: FindingLog,
    pub cautions: FindingLog,
    /// Threads that had ended when the last barrier opened.
    pub ended: u32,
    pub profile: Profile,
    pub recorder: Option<Box<Recorder>>,
    pub printed: Vec<u8>,
    /// Those of the followed thread, if it is one of this block.
    pub steps: Vec<LineStep>,
    pub instructions: u64,
    /// The longest chain of any of its warps.
    pub chain: u64,
    /// The host's work beyond one unit an instruction.
    pub extra_effort: u64,
    /// Counts whatever could end another thread's wait.
    pub progress: u64,
    /// Threads that have passed `bar.arrive`, by barrier.
    pub arrivals: [u32; BARRIERS],
    /// The first thread seen polling in the latest sweep over the warps.
    pub waiting: Option<Fault>,
    pub watch: Option<LoopSearch>,
}

impl BlockState {
    #[inline]
    pub fn effort(&self) -> u64 {
        self.instructions + self.extra_effort
    }

    pub fn synchronize(&mut self, setup: &Setup, sync: SyncEvent) {
        if setup.checks() {
            self.order.apply(sync, None);
            self.journal.record_sync(sync);
        }
    }
}
