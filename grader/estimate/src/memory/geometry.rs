//! The lines, sectors and banks that one request touches.

use parlab_sim::recording::{Pattern, RequestSpace};

pub(crate) const LINE_BYTES: u64 = 128;
pub(crate) const SECTOR_BYTES: u64 = 32;
const BANKS: i64 = 32;

/// It is the same wherever the request lies, as long as its place within a line is.
#[derive(Debug, Default)]
pub(super) struct Geometry {
    /// Each line, counted from that of the first lane, and the bytes wanted of it.
    pub lines: Vec<(i64, u128)>,
    /// Passes through the banks, and the fewest that so many bytes need.
    pub passes: u32,
    pub ideal_passes: u32,
    /// The same if lanes that share a word cannot share a pass.
    pub serial_passes: u32,
    /// The different addresses.
    pub addresses: u32,
    /// Each sector, counted from the first lane's line, and the most lanes that share an address in it.
    pub sharers: Vec<(i64, u32)>,
    /// The lanes follow no pattern.
    pub is_scattered: bool,
}

/// Which of a line's four sectors hold any of these bytes.
pub(super) fn sectors_of(bytes: u128) -> u8 {
    (0..4).fold(0, |sectors, sector| sectors | u8::from((bytes >> (32 * sector)) as u32 != 0) << sector)
}

impl Geometry {
    /// `start` is the first lane's place within its line.
    pub fn new(pattern: &Pattern, start: u64, bytes: u8, space: RequestSpace, writes: bool) -> Self {
        let size = i64::from(bytes.clamp(1, 16));
        // The lanes' private memories are interleaved, so that equal offsets lie side by side.
        let place = |lane: usize| match space {
            RequestSpace::Local => pattern.offsets[lane].wrapping_mul(32).wrapping_add(lane as i64 * size),
            _ => pattern.offsets[lane],
        };
        let is_active = |lane: &usize| pattern.mask >> lane & 1 == 1;
        let lanes: Vec<_> = (0..32)
            .filter(is_active)
            .map(|lane| (lane, place(lane).wrapping_add(start as i64) & -size))
            .collect();
        let mut geometry = Self::default();
        let mut sorted: Vec<_> = lanes.iter().map(|&(_, address)| address).collect();
        let mut steps: Vec<_> = sorted.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
        steps.sort_unstable();
        steps.dedup();
        geometry.is_scattered = steps.len() > 4.max(lanes.len() / 2);
        sorted.sort_unstable();
        for same in sorted.chunk_by(|a, b| a == b) {
            let (line, sector, wanted) =
                (same[0] >> 7, same[0] >> 5, ((1u128 << size) - 1) << (same[0] & 127));
            geometry.addresses += 1;
            match geometry.lines.last_mut() {
                Some((last, known)) if *last == line => *known |= wanted,
                _ => geometry.lines.push((line, wanted)),
            }
            match geometry.sharers.last_mut() {
                Some((last, most)) if *last == sector => *most = (*most).max(same.len() as u32),
                _ => geometry.sharers.push((sector, same.len() as u32)),
            }
        }
        // A pass moves 128 bytes. Lanes of a wide load from shared memory may pair up on one address.
        let pairs_up = |distance: usize| {
            lanes
                .iter()
                .all(|&(lane, _)| !is_active(&(lane ^ distance)) || place(lane) == place(lane ^ distance))
        };
        let is_paired = space == RequestSpace::Shared && !writes && size > 4 && (pairs_up(1) || pairs_up(2));
        let together = (128 / size.max(4) as usize) << usize::from(is_paired);
        for group in lanes.chunk_by(|a, b| a.0 / together == b.0 / together) {
            let mut words: Vec<_> = group.iter().map(|&(_, address)| address >> 2).collect();
            geometry.serial_passes += deepest_bank(&words);
            words.sort_unstable();
            words.dedup();
            geometry.passes += deepest_bank(&words);
            geometry.ideal_passes += 1;
        }
        geometry
    }
}

fn deepest_bank(words: &[i64]) -> u32 {
    let mut depths = [0; BANKS as usize];
    words.iter().for_each(|word| depths[word.rem_euclid(BANKS) as usize] += 1);
    depths.into_iter().max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strided(stride: i64, bytes: u8, space: RequestSpace) -> Geometry {
        let pattern = Pattern { mask: u32::MAX, offsets: std::array::from_fn(|lane| lane as i64 * stride) };
        Geometry::new(&pattern, 0, bytes, space, false)
    }

    #[test]
    fn a_column_of_a_matrix_takes_a_line_a_lane_and_one_bank_unless_its_rows_are_odd() {
        let shape = |stride| strided(stride, 4, RequestSpace::Global);
        assert_eq!(
            [4, 4096, 4100].map(|stride| (shape(stride).lines.len(), shape(stride).passes)),
            [(1, 1), (32, 32), (32, 1)]
        );
    }

    #[test]
    fn a_wide_broadcast_is_cheaper_from_shared_memory_than_from_the_cache() {
        assert_eq!(
            [RequestSpace::Shared, RequestSpace::Global].map(|space| strided(0, 16, space).passes),
            [2, 4]
        );
    }

    #[test]
    fn the_same_element_of_every_lanes_local_array_lies_in_one_line() {
        assert_eq!(strided(0, 4, RequestSpace::Local).lines, [(0, u128::MAX)]);
        assert_eq!(strided(4, 4, RequestSpace::Local).lines.len(), 32);
    }
}
