//! The compilers that take host code too, and so can build a whole program.

use std::fmt;
use std::path::{Path, PathBuf};

use super::fetch::{self, Existing};
use super::search::{CHOICE_VARIABLE, INSTALL_CLANG};
use super::{Toolchain, ToolchainError, ToolchainSearch, locate};

const OLDEST_NVCC: u32 = 12;
/// Where NVIDIA's Python packages put a toolkit.
const IN_PACKAGES: &str = "nvidia/cu13";

/// A compiler of whole CUDA programs on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProgramCompiler {
    /// NVIDIA's compiler, which serves cards and the simulator.
    Nvcc {
        /// The executable, in its toolkit's `bin`.
        program: PathBuf,
        /// As (major, minor).
        version: (u32, u32),
    },
    /// clang with the kit's own headers, which serves only the simulator.
    Clang {
        /// The executable.
        program: PathBuf,
        /// Its major version.
        version: u32,
    },
}

impl ProgramCompiler {
    /// Finds nvcc in the cache or a toolkit. Failing that it fetches nvcc, telling `notify` first, and failing that
    /// too it takes clang.
    pub fn find(search: &ToolchainSearch, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        let chosen = match search.choice.as_deref() {
            Some(choice) if choice == Path::new("nvcc") => return Self::find_nvcc(search, notify),
            Some(choice) if choice == Path::new("clang") => Some(Toolchain::find(search, notify)?),
            Some(path) if path.ends_with("nvcc") => {
                let wrong =
                    || ToolchainError(format!("{CHOICE_VARIABLE} is {path:?}, which is no nvcc 12 or newer"));
                return Self::nvcc_at(path).ok_or_else(wrong);
            }
            choice => choice.and_then(locate::at),
        };
        if let Some(clang) = chosen.as_ref().and_then(Self::of_clang) {
            return Ok(clang);
        }
        Self::find_nvcc(search, notify).or_else(|error| {
            let clang = locate::clang().as_ref().and_then(Self::of_clang).ok_or_else(|| error.clone())?;
            if fetch::is_published() {
                notify(&format!("Using {clang} for the simulator, since {error}"));
            }
            Ok(clang)
        })
    }

    /// The same clang, if `toolchain` is one.
    pub fn of_clang(toolchain: &Toolchain) -> Option<Self> {
        match toolchain.clone() {
            Toolchain::Clang { program, version } => Some(Self::Clang { program, version }),
            Toolchain::Nvrtc { .. } => None,
        }
    }

    /// As [`find`](Self::find), but never clang.
    pub fn find_nvcc(search: &ToolchainSearch, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        if !fetch::is_published() {
            return Err(ToolchainError(format!(
                "NVIDIA makes no CUDA compiler for this system; {INSTALL_CLANG}"
            )));
        }
        if locate::on_path("g++").next().is_none() {
            return Err(ToolchainError(
                "nvcc needs the C++ compiler g++; install it (`sudo apt install g++`)".into(),
            ));
        }
        let fetched = |folder: &Path| Self::nvcc_at(&folder.join(IN_PACKAGES).join("bin/nvcc"));
        let cached = fetched(&fetch::NVCC.folder(&search.cache));
        let mut found =
            cached.into_iter().chain(locate::installed_nvcc().filter_map(|path| Self::nvcc_at(&path)));
        let Some(first) = found.next() else {
            return fetch::NVCC.fetch(search, Existing::Keep, notify, fetched);
        };
        Ok(if first.mismatch(search).is_none() {
            first
        } else {
            found.find(|other| other.mismatch(search).is_none()).unwrap_or(first)
        })
    }

    /// A script of that name, which may well run parlab, has no profile beside it.
    fn nvcc_at(path: &Path) -> Option<Self> {
        let program =
            path.canonicalize().ok().filter(|program| program.with_file_name("nvcc.profile").is_file())?;
        let said = locate::ask(&program, "--version")?;
        let (major, minor) = said.split_once("release ")?.1.split(',').next()?.split_once('.')?;
        let version = (major.parse().ok()?, minor.parse().ok()?);
        (version.0 >= OLDEST_NVCC).then_some(Self::Nvcc { program, version })
    }

    /// Why its code would not run on the card of `search`, if there is one.
    pub fn mismatch(&self, search: &ToolchainSearch) -> Option<String> {
        let card = search.card.as_ref()?;
        let version = if let Self::Nvcc { version, .. } = self { Some(*version) } else { None };
        let reason = super::installed::mismatch(version, card.driver_version, Some(card.capability))?;
        Some(format!("{self} {reason}"))
    }

    /// The executable.
    pub fn path(&self) -> &Path {
        match self {
            Self::Nvcc { program, .. } | Self::Clang { program, .. } => program,
        }
    }

    /// The folder that it is installed in.
    pub fn root(&self) -> &Path {
        self.path().ancestors().nth(2).unwrap_or(Path::new("/"))
    }

    /// Where [`fetch_curand`](Self::fetch_curand) puts cuRAND's headers.
    pub fn curand_headers(cache: &Path) -> PathBuf {
        fetch::CURAND.folder(cache).join(IN_PACKAGES).join("include")
    }

    /// Fetches cuRAND, which is large, and which few programs need.
    pub fn fetch_curand(
        search: &ToolchainSearch,
        notify: &mut dyn FnMut(&str),
    ) -> Result<(), ToolchainError> {
        let has_headers =
            |folder: &Path| folder.join(IN_PACKAGES).join("include/curand_kernel.h").is_file().then_some(());
        fetch::CURAND.fetch(search, Existing::Keep, notify, has_headers)
    }
}

impl fmt::Display for ProgramCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvcc { version: (major, minor), .. } => write!(f, "nvcc {major}.{minor}"),
            Self::Clang { version, .. } => write!(f, "clang {version}"),
        }
    }
}
