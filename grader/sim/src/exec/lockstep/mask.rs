//! Sets of a group's threads.

use crate::alu::{LANE_BITS, LANES, lanes, low_bits};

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
        let (mut both, mut others, mut warps, mut lanes) = ([0; WARPS], 0, 0, 0);
        for warp in 0..WARPS {
            both[warp] = mask[warp] & live[warp];
            others |= live[warp] & !mask[warp];
        }
        for (&mask, bit) in both.iter().zip(&LANE_BITS) {
            warps |= u32::from(mask != 0).wrapping_neg() & bit;
            lanes |= mask;
        }
        Self { mask: both, warps, lanes, is_everyone: others == 0 }
    }

    /// Each of its warps, with its lanes.
    #[inline(always)]
    pub fn each(&self) -> impl Iterator<Item = (usize, u32)> {
        lanes(self.warps).map(|warp| (warp, self.mask[warp]))
    }
}
