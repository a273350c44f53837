//! Estimated times, which are kept while the simulator works.

mod summary;
mod timekeeper;

pub use summary::{Estimate, KernelEstimate};
pub use timekeeper::Timekeeper;
