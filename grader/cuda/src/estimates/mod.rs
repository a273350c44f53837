//! Estimated times: keeping them while the simulator works, and measuring a card for them.

mod measure;
mod summary;
mod timekeeper;

pub use measure::{MeasuredCard, measure_card};
pub use summary::{Estimate, KernelEstimate};
pub use timekeeper::Timekeeper;
