//! An output seen as rows, to tell which part of it was written.

use std::ops::Range;

use parlab_reference::Array;

/// A stretch with fewer values than this may look unwritten by chance.
const ENOUGH_VALUES: usize = 4;

pub struct Plane<'a> {
    pub values: &'a Array,
    /// The length of a row, which is not 0.
    pub width: usize,
    pub junk: [u8; 4],
}

impl Plane<'_> {
    pub fn height(&self) -> usize {
        self.values.len() / self.width
    }

    /// Whether just the first `across` columns of the first `down` rows are written, and that is not everything.
    pub fn ends_at(&self, across: usize, down: usize) -> bool {
        let beside = self.count(across..self.width, 0..down);
        let below = self.count(0..self.width, down..self.height());
        let (unwritten, all) = (beside.0 + below.0, beside.1 + below.1);
        all > 0 && unwritten == all && self.is_written(0..across, 0..down)
    }

    /// Whether a first block of `wide` by `high` is written, and the one beside it or below it is not, though others are.
    pub fn has_gap_after(&self, wide: usize, high: usize) -> bool {
        let is_gap = |(unwritten, all)| all >= ENOUGH_VALUES && unwritten == all;
        let beside =
            is_gap(self.count(wide..2 * wide, 0..high)) && !is_gap(self.count(wide..self.width, 0..high));
        let below =
            is_gap(self.count(0..wide, high..2 * high)) && !is_gap(self.count(0..wide, high..self.height()));
        self.is_written(0..wide, 0..high) && (beside || below)
    }

    /// A few right values look like junk by chance.
    fn is_written(&self, columns: Range<usize>, rows: Range<usize>) -> bool {
        let (unwritten, all) = self.count(columns, rows);
        20 * unwritten < all
    }

    /// How many values of a rectangle hold junk, and how many it has. What lies outside the output does not count.
    fn count(&self, columns: Range<usize>, rows: Range<usize>) -> (usize, usize) {
        let columns = columns.start..columns.end.min(self.width);
        let rows = rows.start..rows.end.min(self.height());
        let all = columns.len() * rows.len();
        let indices = rows.flat_map(|y| columns.clone().map(move |x| y * self.width + x));
        (indices.filter(|&index| self.values.is_junk(index, self.junk)).count(), all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether 12 x 10 values end with a grid of 8 x 10 threads, and whether they have a gap after a block of 4 x 2.
    fn looks(is_written: fn(usize, usize) -> bool) -> (bool, bool) {
        let values =
            Array::U8((0..120).map(|at| if is_written(at % 12, at / 12) { 1 } else { 205 }).collect());
        let plane = Plane { values: &values, width: 12, junk: [205; 4] };
        (plane.ends_at(8, 10), plane.has_gap_after(4, 2))
    }

    #[test]
    fn a_short_grid_is_told_from_blocks_that_are_spread_too_far_and_from_other_holes() {
        assert_eq!(looks(|x, _| x < 8), (true, false));
        assert_eq!(looks(|_, y| y % 4 < 2), (false, true));
        assert_eq!(looks(|x, _| x < 7), (false, false));
        assert_eq!(looks(|x, y| x < 4 && y < 2), (false, false));
        assert_eq!(looks(|_, _| true), (false, false));
    }
}
