//! A copy of the message is leaked to get it past the borrow checker.
//!
//! Diagnosis: memory-grows

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        for rank in (0..world.size()).filter(|&rank| rank != root) {
            let peer = world.process_at_rank(rank);
            peer.send(&*length);
            let copy: &'static [u8] = buffer[..*length].to_vec().leak();
            peer.immediate_send(mpi::request::StaticScope, copy).wait();
        }
    } else {
        let root = world.process_at_rank(root);
        root.receive_into(length);
        root.receive_into(&mut buffer[..*length]);
    }
}
