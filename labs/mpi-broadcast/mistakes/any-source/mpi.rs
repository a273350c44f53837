//! A rank of the tree receives from any rank, and not from its parent.
//!
//! Diagnosis: calls-mix

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let size = world.size();
    let place = (world.rank() - root + size) % size;
    let mut step = 1;
    while step < size {
        if place < step {
            if place + step < size {
                let peer = world.process_at_rank((place + step + root) % size);
                peer.send(&*length);
                peer.send(&buffer[..*length]);
            }
        } else if place < 2 * step {
            let peer = world.any_process();
            *length = peer.receive::<usize>().0;
            peer.receive_into(&mut buffer[..*length]);
        }
        step *= 2;
    }
}
