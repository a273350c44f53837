//! Rust: the crates that a solution may use, the `main` that calls it, rustc, and what rustc says.

mod api;
mod confined;
mod dependencies;
pub(crate) mod glue;
pub(crate) mod hazards;
mod libraries;
pub mod linked;
mod messages;
mod mpi;
pub(crate) mod rustc;
pub mod stubs;
pub mod workspace;

pub use glue::CALLER;
