//! The other ranks count their halos as part of what the scatter brings.
//!
//! Diagnosis: count-mismatch

use mpi::Count;
use mpi::datatype::{Partition, PartitionMut};
use mpi::point_to_point::send_receive_into;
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
    let counts: Vec<Count> = (0..size).map(|rank| (rows(rank) * width) as Count).collect();
    let starts: Vec<Count> = (0..size).map(|rank| (first_row(rank) * width) as Count).collect();
    let (root, pixels) = (world.process_at_rank(0), rows(rank) * width);

    // The strip has room for a halo row above and below.
    let mut strip = vec![0_u8; pixels + 2 * width];
    if rank == 0 {
        root.scatter_varcount_into_root(
            &Partition::new(input, &counts[..], &starts[..]),
            &mut strip[width..][..pixels],
        );
    } else {
        root.scatter_varcount_into(&mut strip[..]);
    }
    if pixels > 0 {
        exchange_halos(world, &mut strip, width, rank + 1 < size.min(height));
    }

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

/// Fills the first and last row of `strip`: from the neighbours, or at the image's edge with the strip's own rows.
fn exchange_halos(world: &SimpleCommunicator, strip: &mut [u8], width: usize, has_next: bool) {
    let (above, rest) = strip.split_at_mut(width);
    let (own, below) = rest.split_at_mut(rest.len() - width);
    let (top, bottom) = (&own[..width], &own[own.len() - width..]);
    above.copy_from_slice(top);
    below.copy_from_slice(bottom);
    if world.rank() > 0 {
        let previous = world.process_at_rank(world.rank() - 1);
        send_receive_into(top, &previous, above, &previous);
    }
    if has_next {
        let next = world.process_at_rank(world.rank() + 1);
        send_receive_into(bottom, &next, below, &next);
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
