//! How the addresses of a request lie relative to each other. A kernel repeats a few such patterns, and
//! recognising one is far quicker than finding its extent, its shape and its cost again.

use super::costs;
use crate::MemorySpace;
use crate::alu::{LANES, first_lane};

/// Lanes that are moved together, where they can be.
pub(super) const GROUP: usize = 8;
const REMEMBERED_BITS: u32 = 7;

/// What the lanes of each group touch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// One address.
    Same,
    /// Bytes that lie side by side.
    Run,
    #[default]
    Scattered,
}

#[derive(Clone, Default)]
pub(super) struct Pattern {
    /// From the first active lane's address; 0 in a lane that is not active.
    steps: [u32; LANES],
    mask: u32,
    size: u32,
    /// From the lowest address.
    pub offsets: [u32; LANES],
    /// How far the highest address lies above the lowest.
    pub spread: u32,
    /// True if the addresses differ by multiples of the size.
    pub is_aligned: bool,
    pub shape: Shape,
    /// True if the bytes of all 32 lanes lie side by side, in their order.
    pub is_one_run: bool,
    /// For global memory by the lowest address's place in its sector, and the same for loads and for stores in
    /// shared memory: the cost and the least possible, or zeros if they have not been needed.
    costs: [[(u8, u8); costs::SECTOR_BYTES as usize]; 3],
}

/// Recent patterns, each in a slot of its own.
#[derive(Default)]
pub(super) struct Patterns(Vec<Option<Box<Pattern>>>);

impl Patterns {
    /// The pattern of a request of `size` bytes for each lane of `mask`.
    #[inline(always)]
    pub fn find(&mut self, steps: &[u32; LANES], mask: u32, size: u32) -> &mut Pattern {
        if self.0.is_empty() {
            self.0.resize(1 << REMEMBERED_BITS, None);
        }
        let mixed =
            (steps[1] ^ steps[LANES - 1].rotate_left(9) ^ size << 24).wrapping_add(mask.rotate_left(19));
        let slot = mixed.wrapping_mul(0x9e37_79b9) >> (32 - REMEMBERED_BITS);
        let pattern = self.0[slot as usize].get_or_insert_default();
        let mut differing = 0;
        for (known, step) in pattern.steps.iter().zip(steps) {
            differing |= known ^ step;
        }
        if differing != 0 || pattern.mask != mask || pattern.size != size {
            pattern.work_out(steps, mask, size);
        }
        pattern
    }
}

impl Pattern {
    #[inline(never)]
    fn work_out(&mut self, steps: &[u32; LANES], mask: u32, size: u32) {
        let lowest = steps.iter().map(|step| step.cast_signed()).min().unwrap_or(0).cast_unsigned();
        let offsets: [u32; LANES] = std::array::from_fn(|lane| steps[lane].wrapping_sub(lowest));
        let has_stride = |stride: u32| {
            let expected =
                |lane: usize| offsets[lane - lane % GROUP].wrapping_add((lane % GROUP) as u32 * stride);
            (0..LANES).all(|lane| offsets[lane] == expected(lane))
        };
        let shape = match (has_stride(0), mask == u32::MAX && has_stride(size)) {
            (true, _) => Shape::Same,
            (_, true) => Shape::Run,
            _ => Shape::Scattered,
        };
        let is_one_run = shape == Shape::Run && (0..LANES).all(|lane| offsets[lane] == lane as u32 * size);
        let spread = offsets.iter().copied().max().unwrap_or(0);
        let is_aligned = steps.iter().fold(0, |bits, step| bits | step) & (size - 1) == 0;
        *self = Self {
            steps: *steps,
            mask,
            size,
            offsets,
            spread,
            is_aligned,
            shape,
            is_one_run,
            costs: Default::default(),
        };
    }

    /// How far the first active lane's address lies above the lowest.
    #[inline(always)]
    pub fn first_offset(&self) -> u32 {
        self.offsets[first_lane(self.mask)]
    }

    /// The cost and the least possible, with the lowest address at `offset` in its buffer or array.
    #[inline(always)]
    pub fn cost(&mut self, offset: u32, space: MemorySpace, store: bool) -> (u32, u32) {
        // Moving a request by whole sectors changes neither of its costs.
        let shift = offset % costs::SECTOR_BYTES;
        let table = if space == MemorySpace::Global { 0 } else { 1 + usize::from(store) };
        let known = &mut self.costs[table][shift as usize];
        if known.0 == 0 {
            let (cost, ideal) = costs::of(&self.offsets, shift, self.mask, self.size, space, store);
            *known = (cost as u8, ideal as u8);
        }
        (known.0.into(), known.1.into())
    }
}
