//! The last rank of the chain passes the bytes on to the root.
//!
//! Diagnosis: unmatched-send

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

const PIECE_BYTES: usize = 1 << 17;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // Counting from the root makes it place 0, whichever rank it is.
    let size = world.size();
    let place = (world.rank() - root).rem_euclid(size);
    let at = |place: Rank| world.process_at_rank((place + root) % size);
    let before = (place > 0).then(|| at(place - 1));
    let after = (place + 1 < size).then(|| at(place + 1));

    if let Some(before) = &before {
        before.receive_into(length);
    }
    if let Some(after) = &after {
        after.send(&*length);
    }
    for piece in buffer[..*length].chunks_mut(PIECE_BYTES) {
        if let Some(before) = &before {
            before.receive_into(piece);
        }
        if size > 1 {
            at(place + 1).send(&*piece);
        }
    }
}
