//! The tree or the pipeline, whichever suits the message.
//!
//! Changed: the length goes down the tree, and a short message rides in the same packet. Only a long one takes the
//! chain, in pieces that grow with it.
//! Limit relieved: latency, which a short message paid twice at each hop, and which filling the chain costs.

use mpi::Rank;
use mpi::topology::Process;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

const HEADER_BYTES: usize = size_of::<usize>();
/// Libraries send a packet of this size at once, without first asking whether the receiver is ready.
const PACKET_BYTES: usize = 2048;
/// Up to here, filling the chain would take longer than the tree's extra transfers do.
const TREE_BYTES: usize = 1 << 17;
/// About what a link could move in the time that starting a transfer takes.
const LATENCY_BYTES: usize = 1 << 14;
/// A larger piece would have left the cache before it was passed on.
const MAX_PIECE_BYTES: usize = 1 << 18;

/// The ranks, counted from the root.
struct Ranks<'a> {
    world: &'a SimpleCommunicator,
    root: Rank,
    size: Rank,
    place: Rank,
}

impl Ranks<'_> {
    fn at(&self, place: Rank) -> Option<Process<'_>> {
        (0..self.size).contains(&place).then(|| self.world.process_at_rank((place + self.root) % self.size))
    }

    /// In a binomial tree, the parent's place is this one without its highest bit.
    fn parent(&self) -> Option<Process<'_>> {
        self.at(self.place - (1 << self.place.checked_ilog2()?))
    }

    /// The first has the largest subtree.
    fn children(&self) -> impl Iterator<Item = Process<'_>> {
        (self.place.checked_ilog2().map_or(0, |bit| bit + 1)..)
            .map_while(|bit| self.at(self.place + (1 << bit)))
    }
}

pub fn broadcast(world: &SimpleCommunicator, buffer: &mut [u8], length: &mut usize, root: Rank) {
    let ranks =
        Ranks { world, root, size: world.size(), place: (world.rank() - root).rem_euclid(world.size()) };
    let mut packet = [0; PACKET_BYTES];
    let riding = |length: usize| if length <= PACKET_BYTES - HEADER_BYTES { length } else { 0 };
    match ranks.parent() {
        None => {
            packet[..HEADER_BYTES].copy_from_slice(&length.to_ne_bytes());
            packet[HEADER_BYTES..][..riding(*length)].copy_from_slice(&buffer[..riding(*length)]);
        }
        // A receive may have more room than the message needs.
        Some(parent) => {
            parent.receive_into(&mut packet[..]);
            *length = bytemuck::pod_read_unaligned(&packet[..HEADER_BYTES]);
        }
    }
    let packet = &packet[..HEADER_BYTES + riding(*length)];
    ranks.children().for_each(|child| child.send(packet));

    let message = &mut buffer[..*length];
    if message.len() == riding(message.len()) {
        message.copy_from_slice(&packet[HEADER_BYTES..]);
    } else if message.len() <= TREE_BYTES || ranks.size == 2 {
        ranks.parent().iter().for_each(|parent| _ = parent.receive_into(message));
        ranks.children().for_each(|child| child.send(&*message));
    } else {
        along_the_chain(&ranks, message);
    }
}

fn along_the_chain(ranks: &Ranks, message: &mut [u8]) {
    // Small pieces fill the chain sooner and large ones pay fewer latencies; this size balances the two.
    let piece_bytes = (message.len() * LATENCY_BYTES / ranks.size as usize).isqrt().min(MAX_PIECE_BYTES);
    let (before, after) = (ranks.at(ranks.place - 1), ranks.at(ranks.place + 1));
    for piece in message.chunks_mut(piece_bytes.next_multiple_of(4096)) {
        before.iter().for_each(|before| _ = before.receive_into(piece));
        after.iter().for_each(|after| after.send(&*piece));
    }
}
