//! The sequential baseline: rank 0 works through the definition on one thread, and the other ranks do nothing.

use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use num_complex::Complex;

use super::Real;

pub fn sobel(
    world: &SimpleCommunicator,
    input: &[u8],
    magnitude: &mut [Real],
    gradient: &mut [Complex<Real>],
    width: usize,
    height: usize,
) {
    if world.rank() != 0 {
        return;
    }
    for y in 0..height {
        let (up, down) = (y.saturating_sub(1), (y + 1).min(height - 1));
        for x in 0..width {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let at = |x: usize, y: usize| Real::from(input[y * width + x]);
            let column = |x| at(x, up) + 2.0 * at(x, y) + at(x, down);
            let line = |y| at(left, y) + 2.0 * at(x, y) + at(right, y);
            let g = Complex::new(column(right) - column(left), line(down) - line(up));
            (magnitude[y * width + x], gradient[y * width + x]) = (g.norm_sqr().sqrt(), g);
        }
    }
}
