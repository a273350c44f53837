//! The right planes, and how far from them a solution's may lie.

use crate::mpi::RankLayout;
use crate::sobel::Image;
use crate::{Precision, Tolerance, Values};

/// In units of roundoff: a square root is within 1 of the truth, `hypot` within 2, and the oracle's own root 1.
const DEFAULT_UNITS: f64 = 3.0;

/// `[gx, gy]` at column `x` of the middle row, exactly.
#[inline]
pub(super) fn gradient([above, centre, below]: [&[u8]; 3], x: usize) -> [f64; 2] {
    let (left, right) = (x.saturating_sub(1), (x + 1).min(centre.len() - 1));
    let column = |x: usize| i32::from(above[x]) + 2 * i32::from(centre[x]) + i32::from(below[x]);
    let line = |row: &[u8]| i32::from(row[left]) + 2 * i32::from(row[x]) + i32::from(row[right]);
    [column(right) - column(left), line(below) - line(above)].map(f64::from)
}

pub(super) fn length([gx, gy]: [f64; 2]) -> f64 {
    (gx * gx + gy * gy).sqrt()
}

/// The gradient is exact in either precision, so only the magnitude has a limit.
pub(super) fn limit(tolerance: &Tolerance, expected: f64, precision: Precision) -> f64 {
    let derived = tolerance.units.unwrap_or(DEFAULT_UNITS) * precision.unit_roundoff() * expected;
    tolerance.flat_limit(expected, precision).unwrap_or(derived)
}

/// One call's planes beside the right ones, for diagnosis and pictures.
pub(super) struct Planes<'a> {
    pub image: Image<'a>,
    pub ranks: usize,
    pub precision: Precision,
    pub magnitude: Vec<f64>,
    pub gradient: Vec<[f64; 2]>,
    pub expected: Vec<[f64; 2]>,
}

impl<'a> Planes<'a> {
    pub fn new(inputs: &'a Values, outputs: &Values) -> Self {
        let image = Image::of(inputs);
        let row = |y| (0..image.width).map(move |x| gradient(image.around(y), x));
        Self {
            image,
            ranks: RankLayout::of(inputs).ranks,
            precision: inputs.precision().unwrap_or(Precision::F64),
            magnitude: outputs.array("magnitude").to_f64(),
            gradient: outputs.array("gradient").to_f64().as_chunks().0.to_vec(),
            expected: (0..image.height).flat_map(row).collect(),
        }
    }

    pub fn has_magnitude(&self, at: usize, tolerance: &Tolerance) -> bool {
        let expected = length(self.expected[at]);
        (self.magnitude[at] - expected).abs() <= limit(tolerance, expected, self.precision)
    }

    pub fn has_gradient(&self, at: usize) -> bool {
        self.gradient[at] == self.expected[at]
    }
}
