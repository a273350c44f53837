//! What one request costs in sectors or in passes through shared memory, as on the card.

use crate::MemorySpace;
use crate::alu::{LANES, lanes, low_bits};

pub(super) const SECTOR_BYTES: u32 = 32;
const BANKS: u32 = 32;

/// The cost of a request at `offsets` plus `shift` in its buffer or array, and the least that it could cost.
#[inline(never)]
pub(super) fn of(
    offsets: &[u32; LANES],
    shift: u32,
    mask: u32,
    size: u32,
    space: MemorySpace,
    store: bool,
) -> (u32, u32) {
    let offsets = offsets.map(|offset| offset.wrapping_add(shift));
    match space {
        MemorySpace::Global => sectors(&offsets, mask, size),
        MemorySpace::Shared => passes(&offsets, mask, size, store),
    }
}

/// The distinct offsets of some lanes in whole units, ascending, and how many they are.
pub(super) fn distinct(offsets: &[u32; LANES], mask: u32, unit: u32) -> ([u32; LANES], usize) {
    let mut values = [0; LANES];
    let mut count = 0;
    for lane in lanes(mask) {
        values[count] = offsets[lane] >> unit.trailing_zeros();
        count += 1;
    }
    values[..count].sort_unstable();
    let mut kept = 0;
    for index in 0..count {
        values[kept] = values[index];
        kept += usize::from(index + 1 == count || values[index] != values[index + 1]);
    }
    (values, kept)
}

/// Sectors touched, and the fewest that could hold the bytes wanted.
fn sectors(offsets: &[u32; LANES], mask: u32, size: u32) -> (u32, u32) {
    let count = |unit| distinct(offsets, mask, unit).1 as u32;
    (count(SECTOR_BYTES), (count(size) * size).div_ceil(SECTOR_BYTES))
}

/// Passes through shared memory, and the fewest for this size. A pass moves 128 bytes, so 8-byte requests
/// go by half warps and 16-byte ones by quarters, unless neighbouring lanes of a load pair up on one address.
fn passes(offsets: &[u32; LANES], mask: u32, size: u32, store: bool) -> (u32, u32) {
    let size = size.max(4);
    let paired = |distance: usize| {
        lanes(mask)
            .all(|lane| mask >> (lane ^ distance) & 1 == 0 || offsets[lane] == offsets[lane ^ distance])
    };
    let together = if size > 4 && !store && (paired(1) || paired(2)) { 2 } else { 1 };
    let group_lanes = BANKS * 4 / size * together;
    let groups =
        (0..32).step_by(group_lanes as usize).map(|first| mask & (low_bits(group_lanes) << first) as u32);
    groups.filter(|&group| group != 0).fold((0, 0), |(passes, ideal), group| {
        let (elements, count) = distinct(offsets, group, size);
        let mut depth = [0; BANKS as usize];
        elements[..count].iter().for_each(|element| depth[(element * (size / 4) % BANKS) as usize] += 1);
        (passes + depth.into_iter().max().unwrap_or(0), ideal + 1)
    })
}
