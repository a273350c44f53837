//! The root deals out a share to each rank, and the shares then go round a ring.

use mpi::Rank;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // Counting from the root makes it place 0, whichever rank it is.
    let size = world.size();
    let place = (world.rank() - root).rem_euclid(size);
    let at = |place: Rank| world.process_at_rank((place + root) % size);
    if place == 0 {
        (1..size).for_each(|other| at(other).send(&*length));
    } else {
        at(0).receive_into(length);
    }
    let share = |place: Rank| {
        let place = place.rem_euclid(size) as usize;
        *length * place / size as usize..*length * (place + 1) / size as usize
    };
    if place == 0 {
        (1..size).for_each(|other| at(other).send(&buffer[share(other)]));
    } else {
        at(0).receive_into(&mut buffer[share(place)]);
    }
    for step in 0..size - 1 {
        let leaving = buffer[share(place - step)].to_vec();
        send_receive_into(
            &leaving[..],
            &at(place + 1),
            &mut buffer[share(place - step - 1)],
            &at(place + size - 1),
        );
    }
}
