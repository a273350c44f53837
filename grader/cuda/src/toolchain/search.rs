//! How a compiler is looked for, and why none was found.

use std::ffi::OsStr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{DeviceInfo, driver};

/// The environment variable that picks the compiler: `nvrtc`, `clang`, or the path of either.
pub(super) const CHOICE_VARIABLE: &str = "PARLAB_CUDA_COMPILER";
pub(super) const INSTALL_CLANG: &str = "install clang 14 or newer (`brew install llvm` on a Mac, whose own clang lacks CUDA; `apt install clang`)";

/// Where and how to look for a compiler.
#[derive(Clone, Debug)]
pub struct ToolchainSearch {
    /// The kit's cache. A fetched compiler goes into its folder `nvrtc`.
    pub cache: PathBuf,
    /// Never fetch.
    pub offline: bool,
    /// The card that the compiler must suit, if it is known. Otherwise the driver's version decides.
    pub card: Option<DeviceInfo>,
    /// `nvrtc`, `clang`, or the path of NVRTC's library, its folder, or a clang.
    pub choice: Option<PathBuf>,
}

impl ToolchainSearch {
    /// A search that follows `PARLAB_CUDA_COMPILER` and `PARLAB_OFFLINE`.
    pub fn new(cache: impl Into<PathBuf>) -> Self {
        let set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        Self {
            cache: cache.into(),
            offline: set("PARLAB_OFFLINE").is_some_and(|value| !means_no(&value)),
            card: None,
            choice: set(CHOICE_VARIABLE).map(PathBuf::from),
        }
    }

    pub(super) fn driver_version(&self) -> Option<(u32, u32)> {
        self.card.as_ref().and_then(|card| card.driver_version).or_else(|| driver::load_driver().ok())
    }

    pub(super) fn capability(&self) -> Option<(u32, u32)> {
        self.card.as_ref().map(|card| card.capability)
    }
}

/// The spellings that the command line's own reading of `PARLAB_OFFLINE` takes for "no".
fn means_no(value: &OsStr) -> bool {
    ["0", "n", "no", "f", "false", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Why there is no compiler: always the machine's fault. `Display` gives the cause and the next step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct ToolchainError(pub String);

#[cfg(test)]
mod tests {
    #[test]
    fn offline_can_be_denied_in_words() {
        let means_no = |value: &str| super::means_no(value.as_ref());
        assert_eq!(["0", "false", "No", "1", "yes"].map(means_no), [true, true, true, false, false]);
    }
}
