//! Finding a compiler, or fetching one. This runs in the grader; [`Compiler`](crate::Compiler) runs where
//! the device is, and needs nothing from the environment.

mod fetch;
mod locate;

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Card, DeviceInfo};

/// The environment variable that picks the compiler: `nvrtc`, `clang`, or the path of either.
const CHOICE_VARIABLE: &str = "PARLAB_CUDA_COMPILER";
/// NVRTC 13 makes no code for cards before Turing.
const OLDEST_CARD_OF_13: (u32, u32) = (7, 5);
const INSTALL_CLANG: &str = "install clang 14 or newer (`brew install llvm` on a Mac, whose own clang lacks CUDA; `apt install clang`)";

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

/// Where and how to look for a compiler.
#[derive(Clone, Debug)]
pub struct Search {
    /// The kit's cache. A fetched compiler goes into its folder `nvrtc`.
    pub cache: PathBuf,
    /// Never fetch.
    pub offline: bool,
    /// The card that the compiler must suit, if it is known. Otherwise the driver's version decides.
    pub card: Option<DeviceInfo>,
    /// `nvrtc`, `clang`, or the path of NVRTC's library, its folder, or a clang.
    pub choice: Option<PathBuf>,
}

impl Search {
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

    fn driver_version(&self) -> Option<(u32, u32)> {
        self.card.as_ref().and_then(|card| card.driver_version).or_else(Card::driver_version)
    }

    fn capability(&self) -> Option<(u32, u32)> {
        self.card.as_ref().map(|card| card.capability)
    }

    /// The pinned package that suits this machine.
    fn package(&self) -> &'static fetch::Package {
        let old_driver = self.driver_version().is_some_and(|(major, _)| major < 13);
        let old_card = self.capability().is_some_and(|capability| capability < OLDEST_CARD_OF_13);
        if old_driver || old_card { &fetch::NVRTC_12 } else { &fetch::NVRTC_13 }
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

impl Toolchain {
    /// Finds NVRTC in the cache, a CUDA toolkit or a Python environment. Failing that it fetches NVRTC,
    /// telling `notify` first, and failing that too it takes clang.
    pub fn find(search: &Search, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        match search.choice.as_deref() {
            None => Self::find_nvrtc(search, notify).or_else(|error| {
                let clang = locate::clang().ok_or_else(|| error.clone())?;
                if fetch::is_published() {
                    notify(&format!("Using {clang} for the simulator, since {error}"));
                }
                Ok(clang)
            }),
            Some(choice) if choice == Path::new("nvrtc") => Self::find_nvrtc(search, notify),
            Some(choice) if choice == Path::new("clang") => {
                locate::clang().ok_or_else(|| ToolchainError(format!("no clang was found; {INSTALL_CLANG}")))
            }
            Some(path) => locate::at(path).ok_or_else(|| {
                ToolchainError(format!(
                    "{CHOICE_VARIABLE} is {path:?}, where there is neither NVRTC 12 or 13 nor a clang that \
                     compiles CUDA; set it to `nvrtc`, `clang` or the path of one, or unset it"
                ))
            }),
        }
    }

    /// Fetches the pinned NVRTC into the cache, whatever is installed, and replaces any copy there.
    pub fn refetch(search: &Search, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        search.package().fetch(search, fetch::Existing::Replace, notify)
    }

    /// An NVRTC that is on this machine, whether or not it suits the driver.
    pub fn any_nvrtc(cache: &Path) -> Option<Self> {
        let cached = [fetch::NVRTC_13, fetch::NVRTC_12].iter().find_map(|package| package.cached(cache));
        cached.or_else(|| locate::installed_nvrtc().next())
    }

    fn find_nvrtc(search: &Search, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        let (package, driver) = (search.package(), search.driver_version());
        let suits = |toolchain: &Self| toolchain.mismatch(driver, search.capability()).is_none();
        match package.cached(&search.cache).or_else(|| locate::installed_nvrtc().find(suits)) {
            Some(toolchain) => Ok(toolchain),
            None => package.fetch(search, fetch::Existing::Keep, notify),
        }
    }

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
    pub fn check_suits(&self, card: &DeviceInfo) -> Result<(), String> {
        match self.mismatch(card.driver_version, Some(card.capability)) {
            None => Ok(()),
            Some(reason) => Err(format!(
                "{self} {reason}; unset {CHOICE_VARIABLE} and run `parlab setup` on this machine, to fetch a \
                 compiler that suits it"
            )),
        }
    }

    /// A CUBIN loads on any driver of its own major version or a later one.
    fn mismatch(&self, driver: Option<(u32, u32)>, capability: Option<(u32, u32)>) -> Option<String> {
        let Self::Nvrtc { version, .. } = *self else {
            return Some("compiles only for the simulator".to_owned());
        };
        if let Some((major, minor)) = driver.filter(|driver| driver.0 < version.0) {
            return Some(format!("is newer than the driver, which supports CUDA {major}.{minor}"));
        }
        let (major, minor) = capability?;
        let too_old = version.0 >= 13 && (major, minor) < OLDEST_CARD_OF_13;
        // Blackwell, capability 10 and up, came with CUDA 12.8.
        let too_new = version < (12, 8) && major >= 10;
        (too_old || too_new).then(|| format!("makes no code for a card of capability {major}.{minor}"))
    }
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvrtc { version: (major, minor), .. } => write!(f, "NVRTC {major}.{minor}"),
            Self::Clang { version, .. } => write!(f, "clang {version}"),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn offline_can_be_denied_in_words() {
        let means_no = |value: &str| super::means_no(value.as_ref());
        assert_eq!(["0", "false", "No", "1", "yes"].map(means_no), [true, true, true, false, false]);
    }
}
