//! The root sends each strip with its halos, and receives the results as they come. There is no collective call.

use mpi::Rank;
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
    let padded = |image: &[u8], rank: usize| -> Vec<u8> {
        let row = |y: usize| &image[y.saturating_sub(1).min(height - 1) * width..][..width];
        (first_row(rank)..first_row(rank + 1) + 2).flat_map(row).copied().collect()
    };
    let (root, pixels) = (world.process_at_rank(0), rows(rank) * width);
    if rank > 0 {
        let (strip, _) = root.receive_vec::<u8>();
        let (mut own_magnitude, mut own_gradient) = (vec![0.0; pixels], vec![Complex::new(0.0, 0.0); pixels]);
        filter(&strip, &mut own_magnitude, &mut own_gradient, width);
        root.send_with_tag(&own_magnitude[..], 1);
        root.send_with_tag(&own_gradient[..], 2);
        return;
    }
    (1..size).for_each(|rank| world.process_at_rank(rank as Rank).send(&padded(input, rank)[..]));
    filter(&padded(input, 0), &mut magnitude[..pixels], &mut gradient[..pixels], width);
    for _ in 1..size {
        let sender = world.any_process().probe_with_tag(1).source_rank();
        let span = first_row(sender as usize) * width..first_row(sender as usize + 1) * width;
        world.process_at_rank(sender).receive_into_with_tag(&mut magnitude[span.clone()], 1);
        world.process_at_rank(sender).receive_into_with_tag(&mut gradient[span], 2);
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
