//! A binary tree: the rank at place `p`, counted from the root, passes the message on to `2p + 1` and `2p + 2`.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, message: &[u8], copy: &mut [u8], root: Rank) {
    let size = world.size();
    let process = |place: Rank| world.process_at_rank((place + root) % size);
    let place = (world.rank() - root).rem_euclid(size);
    match place {
        0 => copy.copy_from_slice(message),
        _ => _ = process((place - 1) / 2).receive_into(copy),
    }
    for child in (2 * place + 1..size).take(2) {
        process(child).send(&*copy);
    }
}
