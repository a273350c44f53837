//! The library's own broadcast does the work.
//!
//! Diagnosis: used-collective

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    world.process_at_rank(root).broadcast_into(length);
    world.process_at_rank(root).broadcast_into(&mut buffer[..*length]);
}
