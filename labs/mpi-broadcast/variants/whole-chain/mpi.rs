//! Each rank passes the whole message to the next, with synchronous sends and a tag for each part.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // Counting from the root makes it place 0, whichever rank it is.
    let size = world.size();
    let place = (world.rank() - root).rem_euclid(size);
    let at = |place: Rank| world.process_at_rank((place + root) % size);
    if place > 0 {
        at(place - 1).receive_into_with_tag(length, 1);
        at(place - 1).receive_into_with_tag(&mut buffer[..*length], 2);
    }
    if place + 1 < size {
        at(place + 1).synchronous_send_with_tag(&*length, 1);
        at(place + 1).synchronous_send_with_tag(&buffer[..*length], 2);
    }
}
