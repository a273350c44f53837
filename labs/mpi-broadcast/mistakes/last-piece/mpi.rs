//! The pipeline leaves out the piece that is not whole.
//!
//! Diagnosis: last-piece-lost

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
    for piece in buffer[..*length].chunks_exact_mut(PIECE_BYTES.min(*length).max(1)) {
        if let Some(before) = &before {
            before.receive_into(piece);
        }
        if let Some(after) = &after {
            after.send(&*piece);
        }
    }
}
