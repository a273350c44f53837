//! What one confined process may do.

use std::fs;
use std::path::PathBuf;

use parlab_base::layer::Layer;
use parlab_base::os;
use serde::{Deserialize, Serialize};

/// Far more than any core count, and few enough to leave process numbers for a whole class.
pub(super) const MAX_THREADS: u64 = 1024;

const MAX_SCRATCH_FILES: usize = 256;

const MAX_SCRATCH_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ProcessKind {
    Compiler,
    Solution,
    Simulator,
    /// clang is a program of its own, where NVRTC is a library.
    SimulatorWithClang,
    Card,
    /// MPI's launcher, and the ranks that it starts.
    Ranks,
}

impl ProcessKind {
    pub fn starts_programs(self) -> bool {
        matches!(self, Self::Compiler | Self::SimulatorWithClang | Self::Ranks)
    }
}

/// The terms of a sandbox. A device process is sent them, and imposes them on itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Policy {
    pub(super) kind: ProcessKind,
    pub(super) layers: Vec<Layer>,
    /// The number of its user and of its group.
    pub(super) user: Option<u32>,
    /// The folder that it works in, and may write.
    pub(super) scratch: PathBuf,
    /// Other folders that it may write, for memory that ranks share.
    pub(super) shared: Vec<PathBuf>,
    /// What it may read and run, beside the system's libraries.
    pub(super) tools: Vec<PathBuf>,
    /// The memory that it may touch, not counting copies of its arrays.
    pub memory_bytes: u64,
    /// Whether it runs under a sanitizer, which reserves terabytes of addresses. Only the watchdog then limits its memory.
    pub is_sanitized: bool,
}

impl Policy {
    /// What the process has too much of, beside memory. It completes "it ...".
    pub fn excess(&self, pid: u32) -> Option<&'static str> {
        if os::threads(pid).is_some_and(|threads| threads > MAX_THREADS) {
            return Some("had more than 1,024 threads at once");
        }
        let entries = fs::read_dir(&self.scratch).into_iter().flatten().flatten().take(MAX_SCRATCH_FILES + 1);
        let sizes: Vec<_> = entries.map(|entry| entry.metadata().map_or(0, |about| about.len())).collect();
        (sizes.len() > MAX_SCRATCH_FILES || sizes.iter().sum::<u64>() > MAX_SCRATCH_BYTES)
            .then_some("wrote more than 256 files or 64 MB")
    }
}
