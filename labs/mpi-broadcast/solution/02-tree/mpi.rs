//! A binomial tree: every rank that has the message passes it on.
//!
//! Changed: the number of senders doubles in each round.
//! Limit relieved: the root's one link. There are log2(p) rounds, where there were p - 1 transfers.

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
    while span < size {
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
