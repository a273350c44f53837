//! No message carries the length: a probe reads it off the envelope.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() == root {
        let others = (0..world.size()).filter(|&rank| rank != root);
        others.for_each(|rank| world.process_at_rank(rank).send(&buffer[..*length]));
    } else {
        let root = world.process_at_rank(root);
        *length = root.probe().count(u8::equivalent_datatype()) as usize;
        root.receive_into(&mut buffer[..*length]);
    }
}
