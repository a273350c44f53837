//! The root sends to the ranks from 1 up, so rank 0 waits in vain when it is not the root.
//!
//! Diagnosis: unmatched-receive

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        for rank in (1..world.size()).filter(|&rank| rank != root) {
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
