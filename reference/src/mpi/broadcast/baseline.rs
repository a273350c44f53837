//! The baseline: the library's own broadcast, once for the length and once for the bytes.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let root = world.process_at_rank(root);
    root.broadcast_into(length);
    root.broadcast_into(&mut buffer[..*length]);
}
