//! The root sends to every rank, and itself is one of them.
//!
//! Diagnosis: both-send-first

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        for rank in 0..world.size() {
            let peer = world.process_at_rank(rank);
            peer.send(&*length);
            peer.send(&buffer[..*length]);
        }
    } else {
        let root = world.process_at_rank(root);
        root.receive_into(length);
        root.receive_into(&mut buffer[..*length]);
    }
}
