//! The root computes straight into the planes.
//!
//! Changed: the root's part of each gather is empty, since its rows are already where they belong.
//! Limit relieved: memory. The root no longer takes fresh pages for its own results, only to copy them.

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
        root.scatter_varcount_into(&mut strip[width..][..pixels]);
    }
    if pixels > 0 {
        exchange_halos(world, &mut strip, width, rank + 1 < size.min(height));
    }

    if rank == 0 {
        filter(&strip, &mut magnitude[..pixels], &mut gradient[..pixels], width);
        let others = [&[0], &counts[1..]].concat();
        root.gather_varcount_into_root(
            &Vec::<Real>::new()[..],
            &mut PartitionMut::new(magnitude, &others[..], &starts[..]),
        );
        root.gather_varcount_into_root(
            &Vec::<Complex<Real>>::new()[..],
            &mut PartitionMut::new(gradient, &others[..], &starts[..]),
        );
    } else {
        let (mut own_magnitude, mut own_gradient) = (vec![0.0; pixels], vec![Complex::new(0.0, 0.0); pixels]);
        filter(&strip, &mut own_magnitude, &mut own_gradient, width);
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
        filter_row([y, y + 1, y + 2].map(|y| &strip[y * width..][..width]), magnitude, gradient);
    });
}

/// One row of both planes, from the rows above, at and below it. Only its two ends need clamping.
fn filter_row(rows: [&[u8]; 3], magnitude: &mut [Real], gradient: &mut [Complex<Real>]) {
    let last = magnitude.len() - 1;
    (magnitude[0], gradient[0]) = filter_pixel(rows, [0, 0, last.min(1)]);
    (magnitude[last], gradient[last]) = filter_pixel(rows, [last.saturating_sub(1), last, last]);
    let windows = rows[0].windows(3).zip(rows[1].windows(3)).zip(rows[2].windows(3));
    for ((magnitude, gradient), ((above, centre), below)) in
        magnitude[1..].iter_mut().zip(&mut gradient[1..]).zip(windows)
    {
        (*magnitude, *gradient) = filter_pixel([above, centre, below], [0, 1, 2]);
    }
}

#[inline(always)]
fn filter_pixel([above, centre, below]: [&[u8]; 3], [left, x, right]: [usize; 3]) -> (Real, Complex<Real>) {
    let at = |row: &[u8], x: usize| i16::from(row[x]);
    let column = |x: usize| at(above, x) + 2 * at(centre, x) + at(below, x);
    let line = |row: &[u8]| at(row, left) + 2 * at(row, x) + at(row, right);
    let g = Complex::new(Real::from(column(right) - column(left)), Real::from(line(below) - line(above)));
    (g.norm_sqr().sqrt(), g)
}
