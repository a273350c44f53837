//! The length travels in 16 bits.
//!
//! Diagnosis: length-too-narrow

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let short = *length as u16;
    if world.rank() == root {
        for rank in (0..world.size()).filter(|&rank| rank != root) {
            let peer = world.process_at_rank(rank);
            peer.send(&short);
            peer.send(&buffer[..short.into()]);
        }
    } else {
        let root = world.process_at_rank(root);
        *length = root.receive::<u16>().0.into();
        root.receive_into(&mut buffer[..*length]);
    }
}
