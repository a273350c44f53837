//! The bytes are sent with one tag and awaited with another.
//!
//! Diagnosis: tag-mismatch

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        for rank in (0..world.size()).filter(|&rank| rank != root) {
            let peer = world.process_at_rank(rank);
            peer.send(&*length);
            peer.send_with_tag(&buffer[..*length], 1);
        }
    } else {
        let root = world.process_at_rank(root);
        root.receive_into(length);
        root.receive_into_with_tag(&mut buffer[..*length], 2);
    }
}
