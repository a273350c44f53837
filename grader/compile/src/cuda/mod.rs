//! CUDA C++ with host code: whole programs, and the kernels of a file that has both.

mod builder;
mod cached;
mod flags;
mod headers;
mod kernels;
mod linking;
mod messages;
mod objects;
mod request;

pub use builder::{BuildLog, ProgramBuilder};
pub use kernels::KernelsOfProgram;
pub use request::Request;
