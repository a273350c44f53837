//! Sets of a group's threads.

use crate::alu::{LANES, lanes, low_bits};

/// The warps of the largest group.
pub(super) const WARPS: usize = 32;

/// For each warp, its lanes.
pub(super) type Mask = [u32; WARPS];

pub(super) fn first_threads(count: u32) -> Mask {
    std::array::from_fn(|warp| low_bits(count.saturating_sub((warp * LANES) as u32).min(32)) as u32)
}

#[inline(always)]
pub(super) fn without(mut mask: Mask, other: &Mask) -> Mask {
    for warp in 0..WARPS {
        mask[warp] &= !other[warp];
    }
    mask
}

/// The threads that are running.
#[derive(Default)]
pub(super) struct Active {
    pub mask: Mask,
    /// A bit for each warp that has any.
    pub warps: u32,
    /// The lanes that any warp has.
    pub lanes: u32,
    /// True if all the other threads have ended.
    pub is_everyone: bool,
}

impl Active {
    #[inline(always)]
    pub fn new(mask: &Mask, live: &Mask) -> Self {
        let mut active = Self::default();
        for warp in 0..WARPS {
            active.mask[warp] = mask[warp] & live[warp];
            active.warps |= u32::from(active.mask[warp] != 0) << warp;
            active.lanes |= active.mask[warp];
        }
        active.is_everyone = active.mask == *live;
        active
    }

    /// Each of its warps, with its lanes.
    #[inline(always)]
    pub fn each(&self) -> impl Iterator<Item = (usize, u32)> {
        lanes(self.warps).map(|warp| (warp, self.mask[warp]))
    }
}
