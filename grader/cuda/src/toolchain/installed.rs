//! A compiler that is on this machine, and the cards that it suits.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::search::{CHOICE_VARIABLE, ToolchainError};
use crate::DeviceInfo;

/// NVRTC 13 makes no code for cards before Turing.
pub(super) const OLDEST_CARD_OF_13: (u32, u32) = (7, 5);

/// A compiler on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toolchain {
    /// NVIDIA's run-time compiler, which serves cards and the simulator.
    Nvrtc {
        /// The shared library.
        library: PathBuf,
        /// The library of built-ins beside it, which it loads by bare name.
        builtins: PathBuf,
        /// As (major, minor).
        version: (u32, u32),
    },
    /// clang, which serves only the simulator. It runs as a child process, in a temporary folder.
    Clang {
        /// The executable.
        program: PathBuf,
        /// Its major version.
        version: u32,
    },
}

impl Toolchain {
    /// The folders that compiling reads, beside the system's libraries. clang is also executed from its
    /// folder, and writes to the temporary folder.
    pub fn readable_paths(&self) -> Vec<PathBuf> {
        let folder = match self {
            Self::Nvrtc { library, .. } => library.parent(),
            Self::Clang { program, .. } => program.parent().and_then(Path::parent),
        };
        folder.map(Path::to_owned).into_iter().collect()
    }

    /// Whether this is NVRTC. Counters from clang's code are not comparable with those from NVRTC's.
    pub fn is_nvrtc(&self) -> bool {
        matches!(self, Self::Nvrtc { .. })
    }

    /// The library or the executable.
    pub fn path(&self) -> &Path {
        match self {
            Self::Nvrtc { library: path, .. } | Self::Clang { program: path, .. } => path,
        }
    }

    /// Whether this compiler's code runs on a card. The error names both versions and the fix.
    pub fn check_suits(&self, card: &DeviceInfo) -> Result<(), ToolchainError> {
        match self.mismatch(card.driver_version, Some(card.capability)) {
            None => Ok(()),
            Some(reason) => Err(ToolchainError(format!(
                "{self} {reason}; unset {CHOICE_VARIABLE} and run `parlab setup` on this machine, to fetch a \
                 compiler that suits it"
            ))),
        }
    }

    pub(super) fn mismatch(
        &self,
        driver: Option<(u32, u32)>,
        capability: Option<(u32, u32)>,
    ) -> Option<String> {
        mismatch(
            if let Self::Nvrtc { version, .. } = self { Some(*version) } else { None },
            driver,
            capability,
        )
    }
}

/// Why the code of NVIDIA's compiler of this `version`, or of clang, does not suit a driver and a card. A CUBIN loads on
/// any driver of its own major version or a later one.
pub(super) fn mismatch(
    version: Option<(u32, u32)>,
    driver: Option<(u32, u32)>,
    capability: Option<(u32, u32)>,
) -> Option<String> {
    let Some(version) = version else { return Some("compiles only for the simulator".to_owned()) };
    if let Some((major, minor)) = driver.filter(|driver| driver.0 < version.0) {
        return Some(format!("is newer than the driver, which supports CUDA {major}.{minor}"));
    }
    let (major, minor) = capability?;
    let too_old = version.0 >= 13 && (major, minor) < OLDEST_CARD_OF_13;
    // Blackwell, capability 10 and up, came with CUDA 12.8.
    let too_new = version < (12, 8) && major >= 10;
    (too_old || too_new).then(|| format!("makes no code for a card of capability {major}.{minor}"))
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvrtc { version: (major, minor), .. } => write!(f, "NVRTC {major}.{minor}"),
            Self::Clang { version, .. } => write!(f, "clang {version}"),
        }
    }
}
