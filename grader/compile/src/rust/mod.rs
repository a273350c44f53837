//! Rust: the crates that a solution may use, the `main` that calls it, rustc, and what rustc says.

mod api;
mod confined;
mod crate_set;
pub(crate) mod dependencies;
pub(crate) mod glue;
pub(crate) mod hazards;
mod libraries;
pub(crate) mod linked;
mod messages;
pub(crate) mod mpi;
pub(crate) mod rustc;
pub(crate) mod stubs;
pub(crate) mod workspace;

pub use glue::CALLER;
