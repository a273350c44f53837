//! The receive is cut to the length before the length has arrived.
//!
//! Diagnosis: count-mismatch

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        for rank in (0..world.size()).filter(|&rank| rank != root) {
            let peer = world.process_at_rank(rank);
            peer.send(&*length);
            peer.send(&buffer[..*length]);
        }
    } else {
        let root = world.process_at_rank(root);
        let room = *length;
        root.receive_into(length);
        root.receive_into(&mut buffer[..room]);
    }
}
