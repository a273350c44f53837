//! The CUDA runtime for whole programs, on the simulator.
//!
//! A program is linked with [`library`] in place of NVIDIA's runtime. That library forwards each call over a socket to
//! a device process, in which [`serve`] carries it out, and notes the mistakes of host and kernels in a [`Log`].

mod channel;
mod code;
pub mod library;
mod log;
mod places;
mod session;
mod source;
mod status;

pub use code::{DeviceCode, users_file};
pub use log::Log;
pub use session::{Lab, Parting, Settings, SolutionRuntime, serve};
