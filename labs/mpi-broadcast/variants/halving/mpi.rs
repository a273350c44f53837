//! The holder of a range of ranks hands half of it to another, until each range is one rank.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let (me, mut holder, mut range) = (world.rank(), root, 0..world.size());
    while range.len() > 1 {
        let middle = (range.start + range.end) / 2;
        let other = if holder < middle { middle } else { range.start };
        if me == holder {
            world.process_at_rank(other).send(&*length);
            world.process_at_rank(other).send(&buffer[..*length]);
        } else if me == other {
            // Whoever sends the length also sends the bytes.
            let sender = world.any_process().receive_into(length).source_rank();
            world.process_at_rank(sender).receive_into(&mut buffer[..*length]);
        }
        range = if me < middle { range.start..middle } else { middle..range.end };
        holder = if range.contains(&holder) { holder } else { other };
    }
    // Without this, the next call's length could reach a wildcard that still waits for this one's.
    world.barrier();
}
