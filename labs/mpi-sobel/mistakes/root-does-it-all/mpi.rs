//! Rank 0 computes the whole image, and the others do nothing.
//!
//! Diagnosis: work-not-shared

use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use num_complex::Complex;
use rayon::prelude::*;

use super::Real;

pub fn sobel(
    world: &SimpleCommunicator,
    input: &[u8],
    magnitude: &mut [Real],
    gradient: &mut [Complex<Real>],
    width: usize,
    height: usize,
) {
    if world.rank() == 0 {
        let strip = [&input[..width], input, &input[(height - 1) * width..]].concat();
        filter(&strip, magnitude, gradient, width);
    }
}

/// Both planes for all of `strip` but its first and last row.
fn filter(strip: &[u8], magnitude: &mut [Real], gradient: &mut [Complex<Real>], width: usize) {
    let rows = magnitude.par_chunks_mut(width).zip(gradient.par_chunks_mut(width));
    rows.enumerate().for_each(|(y, (magnitude, gradient))| {
        for x in 0..width {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let at = |x: usize, row: usize| Real::from(strip[(y + row) * width + x]);
            let column = |x| at(x, 0) + 2.0 * at(x, 1) + at(x, 2);
            let line = |row| at(left, row) + 2.0 * at(x, row) + at(right, row);
            let g = Complex::new(column(right) - column(left), line(2) - line(0));
            (magnitude[x], gradient[x]) = (g.norm_sqr().sqrt(), g);
        }
    });
}
