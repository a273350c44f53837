//! Rust: the crates that a solution may use, the `main` that calls it, rustc, and what rustc says.

mod api;
mod confined;
mod dependencies;
pub(crate) mod glue;
mod messages;
mod mpi;
pub(crate) mod rustc;
pub mod stubs;
pub mod workspace;
