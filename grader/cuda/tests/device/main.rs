//! The crate through its public interface. Tests of a device run on the simulator and, where there is one,
//! on a card too.

mod compiler;
mod contract;
mod driver;
mod kernels;
mod launch_limits;
mod support;
