//! What a machine must have to count as healthy.

use std::time::Duration;

/// The checks that `--require` can name.
pub const OPTIONAL_CHECKS: [&str; 9] =
    ["timing", "rust", "c", "race-detector", "cuda-compiler", "confinement", "mpi", "slurm", "java"];

#[derive(Debug, Clone)]
pub struct Requirements {
    /// Those of [`OPTIONAL_CHECKS`] that must be ok.
    pub checks: Vec<String>,
    /// The fewest working cards.
    pub cards: u32,
    /// How long the driver, a card or a tool may take to answer.
    pub time_limit: Duration,
}
