//! What a lab may require of a solution, beside right answers.

use serde::Deserialize;

use crate::track::Track;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Technique {
    OneThread,
    SeveralThreads,
    NoLibrarySort,
    NoRayon,
    SharedMemory,
    NoAtomics,
    PinnedMemory,
    Streams,
    NoCollectives,
}

impl Technique {
    /// The one track on which it can be judged.
    pub fn track(self) -> Track {
        match self {
            Self::OneThread | Self::SeveralThreads | Self::NoLibrarySort | Self::NoRayon => Track::Cpu,
            Self::SharedMemory | Self::NoAtomics | Self::PinnedMemory | Self::Streams => Track::Gpu,
            Self::NoCollectives => Track::Mpi,
        }
    }

    /// Whether it is judged from the functions that a program links.
    pub fn is_of_linking(self) -> bool {
        matches!(self, Self::NoLibrarySort | Self::NoRayon)
    }

    /// Completes "This lab requires ...".
    pub fn words(self) -> &'static str {
        match self {
            Self::OneThread => "one thread only",
            Self::SeveralThreads => "several threads",
            Self::NoLibrarySort => "no library sort",
            Self::NoRayon => "no rayon",
            Self::SharedMemory => "shared memory",
            Self::NoAtomics => "no atomics",
            Self::PinnedMemory => "pinned memory",
            Self::Streams => "several streams",
            Self::NoCollectives => "no collective call",
        }
    }
}
