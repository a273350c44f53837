//! Runs a solution on several ranks, under an MPI launcher: on this machine, or spread over several hosts.
//!
//! `grader/mpi/` is the ranks' side of this, and `docs/mpi.md` says what is checked.

mod deadlock;
mod death;
pub mod executor;
mod launch;
pub mod launcher;
mod links;
mod monitor;
mod network;
mod node;
mod orders;
mod session;
pub mod spread;
