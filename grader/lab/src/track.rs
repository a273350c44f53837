//! Where a solution runs, and what it is written in.

use serde::{Deserialize, Serialize};

/// Where a solution runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Track {
    /// Rust and rayon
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

/// What a solution is written in. The `compile` crate has a module for each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Rust,
}

impl Language {
    /// The file that holds the function of `track`.
    pub fn main_file(self, track: Track) -> String {
        match self {
            Self::Rust => format!("{track}.rs"),
        }
    }

    /// Whether this language's compiler takes the file. Kernels are the device process's to compile.
    pub fn compiles(self, file: &str) -> bool {
        match self {
            Self::Rust => file.ends_with(".rs"),
        }
    }
}
