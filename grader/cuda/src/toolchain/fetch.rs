//! Fetching NVIDIA's own packages through the user's pip or uv, so that their mirror settings apply.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::installed::OLDEST_CARD_OF_13;
use super::locate;
use super::search::{INSTALL_CLANG, ToolchainError, ToolchainSearch};

/// A pinned package. The pin keeps the simulator's counters the same on every machine.
pub(super) struct Package {
    /// What it holds. In lower case, this is also its folder in the cache.
    title: &'static str,
    /// Ends the words "NVIDIA's".
    purpose: &'static str,
    name: &'static str,
    version: &'static str,
    /// The packages that go with it.
    companions: &'static [&'static str],
    megabytes: u32,
}

pub(super) const NVRTC_13: Package = Package {
    title: "NVRTC",
    purpose: "CUDA compiler",
    name: "nvidia-cuda-nvrtc",
    version: "13.0.88",
    companions: &[],
    megabytes: 90,
};
pub(super) const NVRTC_12: Package =
    Package { name: "nvidia-cuda-nvrtc-cu12", version: "12.9.86", ..NVRTC_13 };
pub(super) const NVCC: Package = Package {
    title: "nvcc",
    purpose: "compiler of whole CUDA programs",
    name: "nvidia-cuda-nvcc",
    version: "13.0.88",
    companions: &[
        "nvidia-nvvm==13.0.88",
        "nvidia-cuda-crt==13.0.88",
        "nvidia-cuda-runtime==13.0.96",
        "nvidia-cuda-cccl==13.0.85",
        "nvidia-cuda-profiler-api==13.0.85",
        "nvidia-nvtx==13.0.85",
    ],
    megabytes: 105,
};
pub(super) const CURAND: Package = Package {
    title: "cuRAND",
    purpose: "library of random numbers",
    name: "nvidia-curand",
    version: "10.4.0.35",
    companions: &[],
    megabytes: 60,
};

/// Each installer's program and the words that start its install command.
const INSTALLERS: [(&str, &[&str]); 4] = [
    ("python3", &["-m", "pip", "install", "--no-input", "--no-user", "--no-compile"]),
    ("uv", &["pip", "install", "--link-mode=copy"]),
    ("pip3", &["install", "--no-input", "--no-user", "--no-compile"]),
    ("pip", &["install", "--no-input", "--no-user", "--no-compile"]),
];

/// What to do with a copy that is already in the cache.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Existing {
    Keep,
    Replace,
}

/// Why one installer did not install the package.
enum InstallerError {
    /// This Python has no pip, so nothing was tried.
    NoPip,
    /// With the installer's last line, or why it could not be run.
    Failed(String),
}

/// Whether NVIDIA publishes the package for this system.
pub(super) fn is_published() -> bool {
    cfg!(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))
}

impl Package {
    /// The pinned package that suits this machine.
    pub fn suiting(search: &ToolchainSearch) -> &'static Self {
        let old_driver = search.driver_version().is_some_and(|(major, _)| major < 13);
        let old_card = search.capability().is_some_and(|capability| capability < OLDEST_CARD_OF_13);
        if old_driver || old_card { &NVRTC_12 } else { &NVRTC_13 }
    }
    pub fn folder(&self, cache: &Path) -> PathBuf {
        cache.join(self.title.to_lowercase()).join(self.version)
    }

    /// Installs the package beside its folder and renames it, under a lock that dies with its holder. `find` looks
    /// in that folder for what the package is fetched for.
    pub fn fetch<T>(
        &self,
        search: &ToolchainSearch,
        existing: Existing,
        notify: &mut dyn FnMut(&str),
        find: impl Fn(&Path) -> Option<T>,
    ) -> Result<T, ToolchainError> {
        let title = self.title;
        check_possible(search, &format!("{title}, the {},", self.purpose))?;
        let folder = self.folder(&search.cache);
        let unwritable = |error: io::Error| {
            ToolchainError(format!(
                "{title} cannot be stored in {}: {error}; free some space or set PARLAB_CACHE",
                folder.display()
            ))
        };
        let _lock = lock(folder.parent().unwrap_or(&folder), notify).map_err(unwritable)?;
        if let Some(found) = find(&folder).filter(|_| existing == Existing::Keep) {
            return Ok(found);
        }
        notify(&format!(
            "Fetching NVIDIA's {}, once: the Python package {} {}{} ({} MB, under NVIDIA's licence) into {}",
            self.purpose,
            self.name,
            self.version,
            if self.companions.is_empty() { "" } else { " and those that it needs" },
            self.megabytes,
            folder.display()
        ));
        let staging = folder.with_file_name("partial");
        self.install(&staging)?;
        remove_alternates(&staging);
        remove_folder(&folder).and_then(|()| fs::rename(&staging, &folder)).map_err(unwritable)?;
        find(&folder).ok_or_else(|| ToolchainError(format!("the package {} holds no {title}", self.name)))
    }

    /// Tries the installers until one works. One that ran and failed stands for the others of its kind.
    fn install(&self, target: &Path) -> Result<(), ToolchainError> {
        let mut failure = None;
        for (name, words) in INSTALLERS {
            let Some(program) = locate::on_path(name).next() else { continue };
            if failure.is_some() && name != "uv" {
                continue;
            }
            match self.run_installer(&program, words, target) {
                Ok(()) => return Ok(()),
                Err(InstallerError::NoPip) => {}
                Err(InstallerError::Failed(reason)) => failure = failure.or(Some(reason)),
            }
        }
        // A failed install has nothing worth keeping, and the next one clears the folder anyway.
        let _ = remove_folder(target);
        Err(ToolchainError(match failure {
            Some(reason) => format!(
                "fetching {} {} failed ({reason}); check the network and pip's settings, then run `parlab setup`",
                self.name, self.version
            ),
            None => format!(
                "{}, the {}, is fetched with pip or uv, and neither is installed; install \
                     one (`apt install python3-pip`), then run `parlab setup`",
                self.title, self.purpose
            ),
        }))
    }

    fn run_installer(&self, program: &Path, words: &[&str], target: &Path) -> Result<(), InstallerError> {
        remove_folder(target)
            .and_then(|()| fs::create_dir(target))
            .map_err(|error| InstallerError::Failed(error.to_string()))?;
        let output = Command::new(program)
            .args(words)
            .args(["--quiet", "--no-deps", "--only-binary=:all:", "--target", "."])
            .arg(format!("{}=={}", self.name, self.version))
            .args(self.companions)
            // `python3 -m` imports from the current folder, which must not be a student's.
            .current_dir(target)
            .env("PIP_REQUIRE_VIRTUALENV", "0")
            .env("PIP_DISABLE_PIP_VERSION_CHECK", "1")
            .stdin(Stdio::null())
            .output()
            .map_err(|error| InstallerError::Failed(format!("{}: {error}", program.display())))?;
        if output.status.success() {
            return Ok(());
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        Err(match errors.lines().map(str::trim).rfind(|line| !line.is_empty()) {
            Some(last) if last.contains("No module named pip") => InstallerError::NoPip,
            Some(last) => InstallerError::Failed(last.to_owned()),
            None => InstallerError::Failed(output.status.to_string()),
        })
    }
}

fn check_possible(search: &ToolchainSearch, what: &str) -> Result<(), ToolchainError> {
    if !is_published() {
        return Err(ToolchainError(format!(
            "NVIDIA makes no CUDA compiler for this system; {INSTALL_CLANG}"
        )));
    }
    if search.offline {
        let reason = format!("{what} must be fetched, and fetching is turned off");
        return Err(ToolchainError(format!("{reason}; run `parlab setup` once with a network")));
    }
    Ok(())
}

fn lock(folder: &Path, notify: &mut dyn FnMut(&str)) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::create(folder.join("lock"))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            notify("Waiting for another parlab, which is fetching the CUDA compiler");
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// The package carries a second, unused build of each library (`libnvrtc.alt.so.13`): half of its size.
fn remove_alternates(site: &Path) {
    let Some(folder) = locate::in_packages(site).and_then(|found| found.readable_paths().pop()) else {
        return;
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().contains(".alt.so") {
            // Leaving it costs only space.
            let _ = fs::remove_file(entry.path());
        }
    }
}
