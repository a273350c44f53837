//! Memory that all ranks share, from which a rank that holds a send back can tell when the others have come to rest.
//!
//! That rank begins a round, and each waiting rank signs it after a try that got nowhere. The grader clears the board
//! before each job that has a schedule.

use std::fs::File;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use parlab_api::harness;
use parlab_api::wire::ranks::BOARD_BYTES;

/// The signature of a rank that is outside the checked calls, and counts as being at rest.
const AWAY: u64 = u64::MAX;
const MAX_RANKS: usize = 64;

#[repr(C)]
pub struct Entry {
    /// The last round that the rank has signed.
    signed: AtomicU64,
    /// While it holds a send back, its place in the queue, from 1. Otherwise 0.
    pub ticket: AtomicU64,
    /// How many calls of the solution it has begun.
    pub calls: AtomicU64,
}

#[repr(C)]
pub struct Board {
    round: AtomicU64,
    /// How many waits have ended.
    moves: AtomicU64,
    pub ranks: [Entry; MAX_RANKS],
}

const _: () = assert!(size_of::<Board>() as u64 <= BOARD_BYTES);

static SHARED: OnceLock<(&Board, usize)> = OnceLock::new();

thread_local! {
    static IS_IN_USE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

pub fn open(file: &File, rank: usize) -> io::Result<()> {
    let memory = harness::map_arena(file, Box::leak(Box::new(None)), BOARD_BYTES)?;
    if memory.len() < size_of::<Board>() || rank >= MAX_RANKS {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    // SAFETY: the mapping starts on a page, is long enough and is never undone, and any bytes are valid atomics.
    SHARED.get_or_init(|| (unsafe { &*memory.as_mut_ptr().cast() }, rank));
    Ok(())
}

/// The board and this rank's entry, during a job that has a schedule.
pub fn in_use() -> Option<(&'static Board, &'static Entry)> {
    SHARED.get().filter(|_| IS_IN_USE.get()).map(|&(board, rank)| (board, &board.ranks[rank]))
}

/// Runs a job that has a schedule.
pub fn during<T>(work: impl FnOnce() -> T) -> T {
    IS_IN_USE.set(true);
    let outcome = work();
    sign(AWAY);
    IS_IN_USE.set(false);
    outcome
}

fn sign(round: u64) {
    in_use().iter().for_each(|(_, own)| own.signed.store(round, SeqCst));
}

/// Runs a call that may wait for other ranks inside the library.
pub fn away<T>(call: impl FnOnce() -> T) -> T {
    sign(AWAY);
    let outcome = call();
    sign(0);
    outcome
}

/// Makes one try at something that this rank waits for, and records how it went.
pub fn attempt(is_done: impl FnOnce() -> bool) -> bool {
    let Some((board, own)) = in_use() else { return is_done() };
    let round = board.round.load(SeqCst);
    let is_done = is_done();
    if is_done {
        board.moves.fetch_add(1, SeqCst);
    } else {
        own.signed.store(round, SeqCst);
    }
    is_done
}

/// Counts the rounds in a row in which no rank has moved.
#[derive(Default)]
pub struct Calm {
    round: u64,
    moves: u64,
    rounds: u32,
}

impl Calm {
    /// Begins a new round if the first `ranks` ranks have signed the last, and returns the count.
    pub fn look(&mut self, board: &Board, ranks: usize) -> u32 {
        if board.ranks.iter().take(ranks).all(|entry| entry.signed.load(SeqCst) >= self.round) {
            let moves = board.moves.load(SeqCst);
            self.rounds = if self.round > 0 && moves == self.moves { self.rounds + 1 } else { 0 };
            (self.round, self.moves) = (board.round.fetch_add(1, SeqCst) + 1, moves);
        }
        self.rounds
    }
}
