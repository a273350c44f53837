//! Each rank fills its rows of planes that are otherwise zero, and a reduction adds them up.

use mpi::collective::SystemOperation;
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
    let (rank, size) = (world.rank() as usize, world.size() as usize);
    // The first `height % size` ranks get a row more, so any rank without rows comes after all that have some.
    let first_row = |rank: usize| rank * (height / size) + rank.min(height % size);
    let rows = |rank: usize| first_row(rank + 1) - first_row(rank);
    let root = world.process_at_rank(0);
    let mut image = if rank == 0 { input.to_vec() } else { vec![0; width * height] };
    root.broadcast_into(&mut image[..]);
    let padded = |image: &[u8], rank: usize| -> Vec<u8> {
        let row = |y: usize| &image[y.saturating_sub(1).min(height - 1) * width..][..width];
        (first_row(rank)..first_row(rank + 1) + 2).flat_map(row).copied().collect()
    };
    let strip = padded(&image, rank);
    let (mut real, mut complex) = (vec![0.0; image.len()], vec![Complex::ZERO; image.len()]);
    let own = first_row(rank) * width..(first_row(rank) + rows(rank)) * width;
    filter(&strip, &mut real[own.clone()], &mut complex[own], width);
    if rank == 0 {
        root.reduce_into_root(&real[..], magnitude, SystemOperation::sum());
        root.reduce_into_root(&complex[..], gradient, SystemOperation::sum());
    } else {
        root.reduce_into(&real[..], SystemOperation::sum());
        root.reduce_into(&complex[..], SystemOperation::sum());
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
