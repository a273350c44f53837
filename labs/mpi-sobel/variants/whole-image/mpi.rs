//! Every rank gets the whole image, and the last takes all the rows that are left over.

use mpi::Count;
use mpi::datatype::PartitionMut;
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
    let first_row = |rank: usize| if rank == size { height } else { rank * (height / size) };
    let rows = |rank: usize| first_row(rank + 1) - first_row(rank);
    let counts: Vec<Count> = (0..size).map(|rank| (rows(rank) * width) as Count).collect();
    let starts: Vec<Count> = (0..size).map(|rank| (first_row(rank) * width) as Count).collect();
    let (root, pixels) = (world.process_at_rank(0), rows(rank) * width);
    let mut image = if rank == 0 { input.to_vec() } else { vec![0; width * height] };
    root.broadcast_into(&mut image[..]);
    let padded = |image: &[u8], rank: usize| -> Vec<u8> {
        let row = |y: usize| &image[y.saturating_sub(1).min(height - 1) * width..][..width];
        (first_row(rank)..first_row(rank + 1) + 2).flat_map(row).copied().collect()
    };
    let strip = padded(&image, rank);

    let (mut own_magnitude, mut own_gradient) = (vec![0.0; pixels], vec![Complex::new(0.0, 0.0); pixels]);
    filter(&strip, &mut own_magnitude, &mut own_gradient, width);

    if rank == 0 {
        root.gather_varcount_into_root(
            &own_magnitude[..],
            &mut PartitionMut::new(magnitude, &counts[..], &starts[..]),
        );
        root.gather_varcount_into_root(
            &own_gradient[..],
            &mut PartitionMut::new(gradient, &counts[..], &starts[..]),
        );
    } else {
        root.gather_varcount_into(&own_magnitude[..]);
        root.gather_varcount_into(&own_gradient[..]);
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
