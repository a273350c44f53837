//! Runs a solution on several ranks, under this machine's MPI launcher.
//!
//! `grader/mpi/` is the ranks' side of this, and `docs/mpi.md` says what is checked.

mod deadlock;
mod death;
pub mod executor;
pub mod launcher;
mod monitor;
mod network;
mod orders;
mod session;
