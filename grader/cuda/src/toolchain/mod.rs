//! Finding a compiler, or fetching one. This runs in the grader; [`Compiler`](crate::Compiler) runs where
//! the device is, and needs nothing from the environment.

mod fetch;
mod installed;
mod locate;
mod program;
mod search;

use std::path::Path;

use fetch::Package;
pub use installed::Toolchain;
pub use program::ProgramCompiler;
use search::{CHOICE_VARIABLE, INSTALL_CLANG};
pub use search::{ToolchainError, ToolchainSearch};

impl Toolchain {
    /// Finds NVRTC in the cache, a CUDA toolkit or a Python environment. Failing that it fetches NVRTC,
    /// telling `notify` first, and failing that too it takes clang.
    pub fn find(search: &ToolchainSearch, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        // nvcc is chosen for whole programs only.
        match search.choice.as_deref().filter(|choice| !choice.ends_with("nvcc")) {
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
    pub fn refetch(search: &ToolchainSearch, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        Package::suiting(search).fetch(search, fetch::Existing::Replace, notify, locate::in_packages)
    }

    /// An NVRTC that is on this machine, whether or not it suits the driver.
    pub fn any_nvrtc(cache: &Path) -> Option<Self> {
        let cached = [fetch::NVRTC_13, fetch::NVRTC_12]
            .iter()
            .find_map(|package| locate::in_packages(&package.folder(cache)));
        cached.or_else(|| locate::installed_nvrtc().next())
    }

    fn find_nvrtc(search: &ToolchainSearch, notify: &mut dyn FnMut(&str)) -> Result<Self, ToolchainError> {
        let package = Package::suiting(search);
        let driver = search.driver_version();
        let suits = |toolchain: &Self| toolchain.mismatch(driver, search.capability()).is_none();
        match locate::in_packages(&package.folder(&search.cache))
            .or_else(|| locate::installed_nvrtc().find(suits))
        {
            Some(toolchain) => Ok(toolchain),
            None => package.fetch(search, fetch::Existing::Keep, notify, locate::in_packages),
        }
    }
}
