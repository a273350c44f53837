//! A binary tree, laid out as a heap, in which each rank receives a vector and copies it.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // Counting from the root makes it place 0, whichever rank it is.
    let size = world.size();
    let place = (world.rank() - root).rem_euclid(size);
    let at = |place: Rank| world.process_at_rank((place + root) % size);
    if place > 0 {
        let (message, _) = at((place - 1) / 2).receive_vec::<u8>();
        *length = message.len();
        buffer[..*length].copy_from_slice(&message);
    }
    for child in [2 * place + 1, 2 * place + 2].into_iter().filter(|&child| child < size) {
        at(child).send(&buffer[..*length]);
    }
}
