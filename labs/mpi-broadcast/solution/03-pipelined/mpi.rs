//! A pipeline: the ranks form a chain, and the message flows along it in pieces.
//!
//! Changed: a rank passes a piece on while the pieces behind it are still arriving.
//! Limit relieved: waiting for the whole message. Once the chain is full every link is busy, so a long message takes
//! about one transfer, for any number of ranks. A short one is worse off than in the tree: it makes p - 1 hops.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

/// Large enough to hide a message's latency, and small enough to be in the cache when it is passed on.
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
        if let Some(after) = &after {
            after.send(&*piece);
        }
    }
}
