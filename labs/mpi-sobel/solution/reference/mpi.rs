//! Results stream to the root in blocks, while its threads compute its own strip.
//!
//! Changed: the other ranks compute a block at a time into one small buffer, and send it while it is in the cache.
//! The root's calling thread receives those blocks while the rest of its threads compute.
//! Limit relieved: computing and gathering took turns, and every result went through fresh memory on the way.

use mpi::Rank;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use num_complex::Complex;
use rayon::prelude::*;

use super::Real;

/// Both planes of a block fit in a core's own cache.
const BLOCK_PIXELS: usize = 1 << 16;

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
    let block_rows = (BLOCK_PIXELS / width).max(1);
    let (root, pixels) = (world.process_at_rank(0), rows(rank) * width);
    let has_next = rank + 1 < size.min(height);

    if rank > 0 {
        if pixels == 0 {
            return;
        }
        let mut strip = vec![0_u8; pixels + 2 * width];
        root.receive_into(&mut strip[width..][..pixels]);
        exchange_halos(world, &mut strip, width, has_next);
        let room = pixels.min(block_rows * width);
        let (mut own_magnitude, mut own_gradient) = (vec![0.0; room], vec![Complex::ZERO; room]);
        for start in (0..pixels).step_by(room) {
            let count = room.min(pixels - start);
            filter(&strip[start..], &mut own_magnitude[..count], &mut own_gradient[..count], width);
            root.send(&own_magnitude[..count]);
            root.send(&own_gradient[..count]);
        }
        return;
    }

    let peer = |rank: usize| world.process_at_rank(rank as Rank);
    let span = |rank: usize| first_row(rank) * width..first_row(rank + 1) * width;
    (1..size.min(height)).for_each(|rank| peer(rank).send(&input[span(rank)]));
    // The root has the whole image, so it gives a halo and has no use for the one that it gets.
    if has_next {
        send_receive_into(&input[pixels - width..pixels], &peer(1), &mut vec![0_u8; width][..], &peer(1));
    }
    let ((own_magnitude, magnitude), (own_gradient, gradient)) =
        (magnitude.split_at_mut(pixels), gradient.split_at_mut(pixels));
    // `in_place_scope` keeps this closure on the calling thread, which alone may call MPI.
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| {
            let row = |y: usize| &input[y.min(height - 1) * width..][..width];
            let rows = own_magnitude.par_chunks_mut(width).zip(own_gradient.par_chunks_mut(width));
            rows.enumerate().for_each(|(y, (magnitude, gradient))| {
                filter_row([y.saturating_sub(1), y, y + 1].map(row), magnitude, gradient);
            });
        });
        // The ranks take turns, so each computes its next block while another's is received.
        for offset in (0..pixels).step_by(block_rows * width) {
            for rank in (1..size).filter(|&rank| offset < span(rank).len()) {
                let start = span(rank).start + offset - pixels;
                let block = start..(start + block_rows * width).min(span(rank).end - pixels);
                peer(rank).receive_into(&mut magnitude[block.clone()]);
                peer(rank).receive_into(&mut gradient[block]);
            }
        }
    });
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
