//! The length is sent as an `i32` and received as a `usize`, which happens to work on this kind of processor.
//!
//! Diagnosis: datatype-mismatch

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        for rank in (0..world.size()).filter(|&rank| rank != root) {
            let peer = world.process_at_rank(rank);
            peer.send(&(*length as i32));
            peer.send(&buffer[..*length]);
        }
    } else {
        let root = world.process_at_rank(root);
        root.receive_into(length);
        root.receive_into(&mut buffer[..*length]);
    }
}
