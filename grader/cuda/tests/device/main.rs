//! The crate through its public interface. Tests of a device run on the simulator and, where there is one,
//! on a card too.

#[path = "../common/mod.rs"]
mod common;
mod compiler;
mod contract;
mod driver;
mod kernels;
mod launch_limits;
mod support;
