//! Takes a submission from its files to its report: judging, diagnosis, counters and timing. `selftest`, `diverge`,
//! `bench` and streams of items are built from the same stages.

pub mod advice;
pub mod bench;
mod cases;
mod context;
pub mod debug;
pub mod diverge;
pub mod estimate;
pub mod grade;
pub mod handout;
pub mod hint;
pub mod judge;
pub mod launch;
mod oracle;
pub mod profile;
pub mod program;
pub mod selftest;
pub mod sharing;
mod solution;
pub mod status;
pub mod stream;
#[cfg(test)]
mod testing;
pub mod timing;
mod trial;

pub use cases::Selection;
pub use context::{Context, Kit};
pub use solution::Solution;
