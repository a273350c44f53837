//! CUDA C++ with host code: whole programs, and the kernels of a file that has both.

mod builder;
mod cached;
mod flags;
mod headers;
mod kernels;
mod linking;
mod messages;
mod objects;
mod reach;
mod request;
mod solution;

pub use builder::{BuildLog, ProgramBuilder};
pub use kernels::KernelsOfProgram;
pub use request::Request;
pub(crate) use solution::{SolutionCompiler, write_headers_for_editors};
