//! A new communicator makes the root rank 0, and each rank asks it for the message.

use mpi::Rank;
use mpi::topology::Color;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let team = world.split_by_color_with_key(Color::with_value(0), Rank::from(world.rank() != root));
    let team = team.expect("every rank gave a colour");
    if team.rank() == 0 {
        for _ in 1..team.size() {
            let (asker, _) = team.any_process().receive::<Rank>();
            team.process_at_rank(asker).send(&*length);
            team.process_at_rank(asker).send(&buffer[..*length]);
        }
    } else {
        let root = team.process_at_rank(0);
        root.send(&team.rank());
        root.receive_into(length);
        root.receive_into(&mut buffer[..*length]);
    }
}
