//! What threads have published, by a fence and then a write to a flag, for others to acquire.
//!
//! Releases are numbered in order, and what a thread knows of them is one number. Reading a flag takes in the
//! last release on that flag and all before it. That may be more than the memory model promises and is never
//! less, so a chain of flags needs no search and raises no false alarm.

use rustc_hash::FxHashMap;

use crate::alu::{LANES, lanes};

/// The number of the last release that is known, within the block and across the device.
#[derive(Clone, Copy, Default)]
pub(super) struct Known {
    pub block: u32,
    pub device: u32,
}

impl Known {
    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { block: self.block.max(other.block), device: self.device.max(other.device) }
    }
}

/// A fence by some lanes of a warp. Each time is the first that the fence does *not* stand after.
#[derive(Clone)]
pub(super) struct Fence {
    pub warp: u32,
    pub mask: u32,
    /// For the lanes' own accesses.
    pub time: u32,
    /// For those of the whole block.
    pub block_time: u32,
    /// For those of each lane of the warp.
    pub lane_times: [u32; LANES],
}

/// Stands for every thread of a block.
const WHOLE_BLOCK: u32 = u32::MAX;

/// The releases of one scope.
#[derive(Default)]
pub(crate) struct Releases {
    pub(super) latest: u32,
    /// By block and thread: the time up to which accesses are published, and by which release. Both ascend.
    covered: FxHashMap<(u32, u32), Vec<(u32, u32)>>,
    /// By address, what a reader of that flag comes to know.
    flags: FxHashMap<u64, Known>,
}

impl Releases {
    /// Makes the latest release publish what stands before `fence` in the lanes of `mask`.
    pub(super) fn publish(&mut self, block: u32, fence: &Fence, mask: u32) {
        self.cover(block, WHOLE_BLOCK, fence.block_time);
        for lane in lanes(u32::MAX) {
            let time = if mask >> lane & 1 != 0 { fence.time } else { fence.lane_times[lane] };
            if time > fence.block_time {
                self.cover(block, fence.warp * 32 + lane as u32, time);
            }
        }
    }

    fn cover(&mut self, block: u32, thread: u32, time: u32) {
        let covered = self.covered.entry((block, thread)).or_default();
        if covered.last().is_none_or(|&(last, _)| last < time) {
            covered.push((time, self.latest));
        }
    }

    pub(super) fn raise(&mut self, flag: u64, known: Known) {
        if known.block != 0 || known.device != 0 {
            let held = self.flags.entry(flag).or_default();
            *held = held.join(known);
        }
    }

    pub(super) fn read(&self, flag: u64) -> Known {
        self.flags.get(&flag).copied().unwrap_or_default()
    }

    /// True if the releases up to number `known` publish what a thread did at `time`.
    #[inline]
    pub(super) fn cover_up_to(&self, known: u32, block: u32, thread: u32, time: u32) -> bool {
        let covers = |thread| {
            self.covered.get(&(block, thread)).is_some_and(|covered| {
                let first = covered.partition_point(|&(until, _)| until <= time);
                covered.get(first).is_some_and(|&(_, release)| release <= known)
            })
        };
        known != 0 && (covers(thread) || covers(WHOLE_BLOCK))
    }
}
