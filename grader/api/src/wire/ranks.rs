//! What the grader and the ranks of an mpi solution say to each other.
//!
//! A launcher hands no descriptor on, so each rank has files in one folder. They lose their names once every
//! rank has opened them.

use std::path::{Path, PathBuf};

use super::codec::message;
use super::{Argument, CallBatch, Wire};

/// The file of a rank's arrays.
pub const ARENA: &str = "arena";
/// The pipe of a rank's [`RankCommand`]s. The rank ends when the grader closes it.
pub const COMMANDS: &str = "commands";
/// The pipe of a rank's [`RankEvent`]s.
pub const EVENTS: &str = "events";
/// The pipe that a rank prints to.
pub const PRINTS: &str = "prints";
/// A pipe that nobody writes to, and that only the grader holds open. It hangs up when the grader has gone.
pub const LIFELINE: &str = "lifeline";
/// The file, one for all ranks, through which they keep to a [`Schedule`]. Each such job starts with it zeroed.
pub const BOARD: &str = "board";
/// The length of that file.
pub const BOARD_BYTES: u64 = 4096;
/// The pipe on which the launcher's command for the daemon of another host comes back. It has that host's number.
pub const DAEMON: &str = "daemon";
/// With this first argument, a rank's program stands in for `ssh`, and writes the command to that pipe.
pub const RELAY: &str = "relay";
/// The variable that gives such a program the folder of the pipes.
pub const FOLDER_VARIABLE: &str = "PARLAB_RANKS_FOLDER";
/// The variable that gives the ranks of a host the network on which they reach the others.
pub const NETWORK_VARIABLE: &str = "PARLAB_RANKS_NETWORK";
/// The launcher knows each other host as this, and its number.
pub const HOST_PREFIX: &str = "parlab-host";
/// The tunable that asks each rank for its processor time outside MPI.
pub const OWN_TIME: &str = "parlab-own-time";
/// Stands for any rank, or any tag.
pub const ANY: u32 = u32::MAX;

/// The path of one of those files.
pub fn path(folder: &Path, file: &str, rank: usize) -> PathBuf {
    folder.join(format!("{file}-{rank}"))
}

impl CallBatch {
    /// The part of the arena that this job's arrays lie in.
    pub fn array_bytes(&self) -> u64 {
        let end = |argument: &Argument| {
            if let Argument::Array { offset, bytes } = argument { offset + bytes } else { 0 }
        };
        self.calls.iter().flatten().map(end).max().unwrap_or(0)
    }
}

message! {
    /// From the grader to a rank.
    enum RankCommand {
        /// Run `job` on the first `ranks` ranks. Unless it is `timed`, every MPI call is checked.
        Run { job: CallBatch, ranks: u32, repeats: u32, timed: bool, schedule: Option<Schedule> },
        /// Answered with [`RankEvent::Place`], by a rank that is waiting.
        Locate,
        /// Send a message of each of these sizes to `peer` and back. [`RankEvent::Done`] has the best times one way.
        Echo { peer: u32, sizes: Vec<u32> },
    }
}

message! {
    /// An order for a job's messages. Each rank in `slow` holds its sends back until no other rank can move, and the
    /// earlier in the list go first: with `in_rounds`, one send each at a time. After `patience_ms`, nothing is held.
    /// If it `is_traced`, each [`Wildcard`] comes with its place.
    struct Schedule { slow: Vec<u32>, in_rounds: bool, is_traced: bool, patience_ms: u64 }
}

message! {
    /// A call whose outcome may depend on the order of messages. `overtaker` is the sender of what it took, if that
    /// rank was already in a later call of the solution.
    struct Wildcard { call: String, from_any_rank: bool, place: Option<String>, overtaker: Option<u32> }
}

message! {
    /// From a rank to the grader. `at` is the time of day in nanoseconds.
    enum RankEvent {
        Ready { pid: u32, library: String },
        /// Sent every few milliseconds for as long as one wait lasts. Each wait has a new `serial`.
        Waiting { serial: u64, wait: BlockedCall },
        /// A file and a line, if the rank can tell. It also follows a fault or a panic.
        Place { place: Option<String> },
        /// For the first such call of a checked job, and for the first that has an overtaker.
        Wildcard { wildcard: Wildcard },
        Repeated { count: u32, peak_bytes: u64 },
        Done { nanoseconds: Vec<u64>, summary: CallSummary },
        /// It broke a rule of MPI, or the library reported an error.
        Fault { at: u64, diagnosis: String, message: String },
        /// `file` is where the panic was raised, which may be inside a crate.
        Panicked { at: u64, message: String, file: String },
        /// From the process that watches the rank: its wait status.
        Ended { at: u64, status: u32 },
    }
}

message! {
    /// The MPI call that a rank is in, and what it has yet to finish: nothing, if that is sure to come.
    /// `pending` is all that the rank has started and not seen finish, which may be moving meanwhile.
    struct BlockedCall { call: String, needs: Vec<PendingOperation>, pending: Vec<PendingOperation> }
}

message! {
    /// One thing that a call waits for. Ranks are those of the solution's `world`.
    enum PendingOperation {
        Send { to: u32, tag: u32, bytes: u64 },
        Receive { from: u32, tag: u32 },
        Collective { call: String },
    }
}

message! {
    /// What a rank asked of MPI during a job. `collective` is the first that moved data. `own_nanoseconds` is its
    /// processor time outside MPI, if the job has [`OWN_TIME`].
    struct CallSummary { messages: u64, sent_bytes: u64, collective: Option<String>, sent: Vec<PeerDatatype>, received: Vec<PeerDatatype>, partitions: Vec<Partition>, own_nanoseconds: u64 }
}

message! {
    /// The counts and displacements that the root gave a scatter or a gather, as the bits of MPI's signed numbers.
    struct Partition { call: String, counts: Vec<u32>, starts: Vec<u32> }
}

message! {
    /// A datatype that was used with one peer. A derived type has no name.
    struct PeerDatatype { peer: u32, datatype: Option<String> }
}
