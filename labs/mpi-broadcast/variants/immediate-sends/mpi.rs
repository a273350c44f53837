//! The root starts every send at once, and then waits for them all.

use mpi::Rank;
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    if world.rank() != root {
        *length = world.process_at_rank(root).receive().0;
        world.process_at_rank(root).receive_into(&mut buffer[..*length]);
        return;
    }
    let (header, message) = ([*length], &buffer[..*length]);
    let others = || (0..world.size()).filter(|&rank| rank != root).map(|rank| world.process_at_rank(rank));
    mpi::request::scope(|scope| {
        let _headers: Vec<_> =
            others().map(|peer| WaitGuard::from(peer.immediate_send(scope, &header[..]))).collect();
        let _messages: Vec<_> =
            others().map(|peer| WaitGuard::from(peer.immediate_send(scope, message))).collect();
    });
}
