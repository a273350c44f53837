//! Which earlier accesses happen before a thread's next one.
//!
//! A block has one clock, which ticks at each synchronisation; "ordered" is then a comparison of times.
//! Barriers and `__syncwarp` are modelled exactly. Fences are modelled generously: a fence covers all that
//! its block did before, and an acquire takes in all that has been released, on whatever address.

use rustc_hash::FxHashMap;

use super::AccessRecord;
use crate::alu::{LANES, lanes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SyncEvent {
    Barrier,
    /// `whole` if `mask` holds every lane that has not exited.
    Warp {
        warp: u32,
        mask: u32,
        whole: bool,
    },
    Fence {
        device_wide: bool,
    },
    /// An atomic or volatile write, which publishes what was fenced.
    Release {
        global: bool,
    },
    /// An atomic or volatile read.
    Acquire {
        warp: u32,
        mask: u32,
        global: bool,
    },
}

/// What a warp's lanes know. Each time is the first that is *not* ordered before them.
#[derive(Clone, Default)]
struct WarpOrder {
    whole: u32,
    /// After a `__syncwarp` on part of the warp: what each lane knows of each other.
    pairs: Option<Box<[[u32; LANES]; LANES]>>,
    /// What each lane has acquired of its own block.
    acquired: [u32; LANES],
}

#[derive(Default)]
pub(crate) struct HappensBefore {
    /// The block's number, from 1.
    pub block: u32,
    pub now: u32,
    barrier: u32,
    warps: Vec<WarpOrder>,
    fenced: u32,
    fenced_device_wide: u32,
    released: u32,
    /// How many of the launch's [`Releases`] this block has acquired.
    acquired: u64,
}

/// What blocks have published to each other.
#[derive(Default)]
pub(crate) struct Releases {
    count: u64,
    /// For each block: the time that a release covers, and how many came before it. Both ascend.
    by_block: FxHashMap<u32, Vec<(u32, u64)>>,
}

impl HappensBefore {
    pub fn new(block: u32, warps: usize) -> Self {
        Self { block, warps: vec![WarpOrder::default(); warps], ..Self::default() }
    }

    pub fn apply(&mut self, sync: SyncEvent) {
        self.now = self.now.saturating_add(1);
        match sync {
            SyncEvent::Barrier => self.barrier = self.now,
            SyncEvent::Warp { warp, mask, whole } => {
                self.warps[warp as usize].synchronize(mask, whole, self.now)
            }
            SyncEvent::Fence { device_wide: true } => {
                (self.fenced, self.fenced_device_wide) = (self.now, self.now)
            }
            SyncEvent::Fence { device_wide: false } => self.fenced = self.now,
            SyncEvent::Release { .. } => self.released = self.fenced,
            SyncEvent::Acquire { warp, mask, .. } => {
                lanes(mask).for_each(|lane| self.warps[warp as usize].acquired[lane] = self.released);
            }
        }
    }

    /// True if `earlier`, an access by this block, happens before what `thread` does now.
    #[inline]
    pub fn follows(&self, thread: u32, earlier: AccessRecord) -> bool {
        if earlier.time < self.barrier || earlier.thread() == thread {
            return true;
        }
        let warp = &self.warps[thread as usize / LANES];
        let lane = thread as usize % LANES;
        let mut known = warp.acquired[lane];
        if earlier.thread() / 32 == thread / 32 {
            let pair = warp.pairs.as_ref().map_or(0, |pairs| pairs[lane][earlier.thread() as usize % LANES]);
            known = known.max(warp.whole).max(pair);
        }
        earlier.time < known
    }
}

impl WarpOrder {
    fn synchronize(&mut self, mask: u32, whole: bool, now: u32) {
        let acquired = lanes(mask).map(|lane| self.acquired[lane]).max().unwrap_or(0);
        lanes(mask).for_each(|lane| self.acquired[lane] = acquired);
        if whole {
            self.whole = now;
            return;
        }
        let pairs = self.pairs.get_or_insert_default();
        let mut pooled = [0; LANES];
        for lane in lanes(mask) {
            pooled = std::array::from_fn(|other| pooled[other].max(pairs[lane][other]));
            pooled[lane] = now;
        }
        lanes(mask).for_each(|lane| pairs[lane] = pooled);
    }
}

impl Releases {
    /// Applies `sync` to its block's order, and to what passes between blocks.
    pub fn apply(&mut self, order: &mut HappensBefore, sync: SyncEvent) {
        order.apply(sync);
        match sync {
            SyncEvent::Release { global: true } if order.fenced_device_wide > 0 => {
                let releases = self.by_block.entry(order.block).or_default();
                if releases.last().is_none_or(|&(covered, _)| covered < order.fenced_device_wide) {
                    releases.push((order.fenced_device_wide, self.count));
                    self.count += 1;
                }
            }
            SyncEvent::Acquire { global: true, .. } => order.acquired = self.count,
            _ => {}
        }
    }

    /// True if `earlier`, an access by any block, happens before what `thread` of `order`'s block does now.
    #[inline]
    pub fn follows(&self, order: &HappensBefore, thread: u32, earlier: AccessRecord) -> bool {
        if earlier.block == order.block {
            return order.follows(thread, earlier);
        }
        order.acquired > 0
            && self.by_block.get(&earlier.block).is_some_and(|releases| {
                let covering = releases.partition_point(|&(covered, _)| covered <= earlier.time);
                releases.get(covering).is_some_and(|&(_, before)| before < order.acquired)
            })
    }
}
