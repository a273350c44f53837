//! A pipeline in which every receive is posted first, and the sends are awaited together at the end.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

const PIECE_BYTES: usize = 1 << 17;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // Counting from the root makes it place 0, whichever rank it is.
    let size = world.size();
    let place = (world.rank() - root).rem_euclid(size);
    let at = |place: Rank| world.process_at_rank((place + root) % size);
    let before = (place > 0).then(|| at(place - 1));
    let after = (place + 1 < size).then(|| at(place + 1));

    if let Some(before) = &before {
        before.receive_into(length);
    }
    if let Some(after) = &after {
        after.send(&*length);
    }
    let count = length.div_ceil(PIECE_BYTES);
    let pieces = buffer[..*length].chunks_mut(PIECE_BYTES);
    mpi::request::multiple_scope(count, |scope, sends| {
        let mut pass_on =
            |piece| after.iter().for_each(|after| _ = sends.add(after.immediate_send(scope, piece)));
        match &before {
            None => pieces.for_each(|piece| pass_on(&*piece)),
            Some(before) => {
                let receives: Vec<_> =
                    pieces.map(|piece| before.immediate_receive_into(scope, piece)).collect();
                receives.into_iter().for_each(|receive| pass_on(receive.wait_for_data()));
            }
        }
        sends.wait_all(&mut Vec::new());
    });
}
