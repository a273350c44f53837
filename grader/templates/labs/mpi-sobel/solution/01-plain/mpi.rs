//! Neighbours exchange one row each way. Keep the weights as in baseline/cpu.rs.

use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use super::Real;

/// Across the direction of each gradient. Sobel's are 1, 2, 1, and Scharr's are 3, 10, 3.
const WEIGHTS: [Real; 3] = [1.0, 2.0, 1.0];

fn edges_of_row(rows: [&[u8]; 3], magnitude: &mut [Real]) {
    let last = magnitude.len() - 1;
    for (x, magnitude) in magnitude.iter_mut().enumerate() {
        let columns = [x.saturating_sub(1), x, last.min(x + 1)];
        let at = |row: usize, column: usize| Real::from(rows[row][columns[column]]);
        let gx: Real = (0..3).map(|row| WEIGHTS[row] * (at(row, 2) - at(row, 0))).sum();
        let gy: Real = (0..3).map(|column| WEIGHTS[column] * (at(2, column) - at(0, column))).sum();
        *magnitude = (gx * gx + gy * gy).sqrt();
    }
}

pub fn sobel(world: &SimpleCommunicator, input: &[u8], magnitude: &mut [Real], width: usize, _height: usize) {
    let (first, last) = (&input[..width], &input[input.len() - width..]);
    let (mut above, mut below) = (first.to_vec(), last.to_vec());
    let mut sides = [(world.rank() - 1, first, &mut above), (world.rank() + 1, last, &mut below)];
    // Even ranks begin below and odd ones above, so that no rank waits for a chain of others.
    sides.rotate_left(1 - world.rank() as usize % 2);
    for (rank, own, theirs) in sides.into_iter().filter(|(rank, ..)| (0..world.size()).contains(rank)) {
        let neighbour = world.process_at_rank(rank);
        send_receive_into(own, &neighbour, &mut theirs[..], &neighbour);
    }

    let rows: Vec<_> = [&above[..]].into_iter().chain(input.chunks(width)).chain([&below[..]]).collect();
    magnitude.chunks_mut(width).enumerate().for_each(|(y, magnitude)| {
        edges_of_row([rows[y], rows[y + 1], rows[y + 2]], magnitude);
    });
}
