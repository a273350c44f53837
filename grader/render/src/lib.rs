//! Shows the stored types: in the terminal, as pages that need no other file, and as plots.

pub mod bench;
pub mod canvas;
pub mod chart;
mod coverage;
pub mod divergence;
mod estimate;
mod finding;
pub mod html;
mod lanes;
pub mod launch;
pub mod profile;
pub mod program;
pub mod report;
pub mod selftest;
pub mod thread_path;
mod trajectory;
pub mod verdict;
