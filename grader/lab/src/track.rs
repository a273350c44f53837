//! Where a solution runs.

use serde::{Deserialize, Serialize};

/// Where a solution runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Track {
    /// Threads on the processor
    Cpu,
    /// CUDA, on a card or the simulator
    Gpu,
    /// Message passing
    Mpi,
}

impl Track {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Mpi => "mpi",
        }
    }
}

impl std::fmt::Display for Track {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.name())
    }
}
