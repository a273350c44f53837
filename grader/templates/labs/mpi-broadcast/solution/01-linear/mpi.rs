//! The root sends to each rank in turn.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, message: &[u8], copy: &mut [u8], root: Rank) {
    if world.rank() != root {
        world.process_at_rank(root).receive_into(copy);
        return;
    }
    copy.copy_from_slice(message);
    for rank in (0..world.size()).filter(|&rank| rank != root) {
        world.process_at_rank(rank).send(message);
    }
}
