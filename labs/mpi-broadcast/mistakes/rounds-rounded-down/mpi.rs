//! The tree has log2 of the ranks for its rounds, rounded down.
//!
//! Diagnosis: ranks-not-a-power-of-two

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // Counting from the root makes it place 0, whichever rank it is.
    let size = world.size();
    let place = (world.rank() - root).rem_euclid(size);
    let at = |place: Rank| world.process_at_rank((place + root) % size);

    // Before each round the first `span` places have the message, and each passes it `span` further on.
    let mut span = 1;
    while 2 * span <= size {
        if place < span && place + span < size {
            at(place + span).send(&*length);
            at(place + span).send(&buffer[..*length]);
        } else if (span..2 * span).contains(&place) {
            at(place - span).receive_into(length);
            at(place - span).receive_into(&mut buffer[..*length]);
        }
        span *= 2;
    }
}
