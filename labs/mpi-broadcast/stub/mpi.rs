//! A broadcast from sends and receives. README.md has the definition and the tasks.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
#[allow(unused_imports)]
use mpi::traits::*;

/// Every rank of `world` calls this. Afterwards, each holds the root's message in `buffer[..*length]`.
///
/// On `root`, `buffer[..*length]` is the message. On the other ranks `*length` starts as 0, and `buffer` is junk.
/// Every `buffer` is longer than the message, and what lies past the message must stay as it is.
pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    // TODO: replace these two lines.
    let _ = (world, buffer, length, root);
    todo!()
}
