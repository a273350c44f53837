//! What has been checked of the launches of one kernel in one shape, and so which shortcuts the next may take.

use crate::Outcome;

/// The first launch follows a block with shared memory this far, in the hope of seeing its end.
const FIRST_BLOCK_EFFORT: u64 = 32_000_000;
/// Once the launches have spent this much on checks, a block of a sample is followed only as far as the next says.
const AMPLE_EFFORT: u64 = 20_000_000;
const ABRIDGED_BLOCK_EFFORT: u64 = 100_000;

/// A module, a kernel, a grid and a block.
pub(super) type LaunchKind = (u32, String, [u32; 3], [u32; 3]);

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct History {
    effort: u64,
    has_whole_block: bool,
}

impl History {
    pub fn is_ample(self) -> bool {
        self.effort > AMPLE_EFFORT
    }

    /// The effort after which a block of the next sample is given up.
    pub fn block_effort(self, usual: u64, has_shared_memory: bool) -> u64 {
        match self.effort {
            0 if has_shared_memory => FIRST_BLOCK_EFFORT,
            _ if self.is_ample() => ABRIDGED_BLOCK_EFFORT,
            _ => usual,
        }
    }

    pub fn add(&mut self, checked: &Outcome) {
        self.effort += checked.checking_effort;
        self.has_whole_block |= checked.sampled_blocks != Some(0);
    }

    /// In lockstep, a missing barrier does no harm. So until the checks have seen a block's end, shared memory is used
    /// warp by warp, where one at least gives a wrong answer.
    pub fn allows_lockstep(self, has_shared_memory: bool) -> bool {
        self.has_whole_block || !has_shared_memory
    }
}
