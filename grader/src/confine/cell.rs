//! What one confined process may do.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parlab_cuda::{Compiler, Toolchain};
use serde::{Deserialize, Serialize};

use super::workspace::Workspace;
use super::{Confinement, Layer, system};
use crate::os;

/// Far more than any core count, and few enough to leave process numbers for a whole class.
pub(super) const MAX_THREADS: u64 = 1024;
const MAX_SCRATCH_FILES: usize = 256;
const MAX_SCRATCH_BYTES: u64 = 64 << 20;
/// What the driver needs to find itself and the card that it was given.
const CARD_VARIABLES: [&str; 3] = ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Role {
    Compiler,
    Solution,
    Simulator,
    /// clang is a program of its own, where NVRTC is a library.
    SimulatorWithClang,
    Card,
    /// MPI's launcher, and the ranks that it starts.
    Ranks,
}

impl Role {
    pub fn starts_programs(self) -> bool {
        matches!(self, Self::Compiler | Self::SimulatorWithClang | Self::Ranks)
    }
}

/// The terms of a cell. A device process is sent them, and imposes them on itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rules {
    pub(super) role: Role,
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
}

/// A scratch folder, and the rules for the one process that works in it. The folder goes when this does.
#[derive(Debug)]
pub struct Cell {
    pub rules: Rules,
    folder: tempfile::TempDir,
    _workspace: Arc<Workspace>,
}

impl Cell {
    pub(super) fn new(
        all: &Confinement,
        role: Role,
        tools: Vec<PathBuf>,
        memory_bytes: u64,
    ) -> io::Result<Self> {
        let folder = all.workspace.private_folder()?;
        let user = all.layers.contains(&Layer::User).then(system::next_user);
        if user.is_some() {
            std::os::unix::fs::chown(folder.path(), user, user)?;
        }
        let rules = Rules {
            role,
            layers: all.layers.clone(),
            user,
            scratch: folder.path().to_owned(),
            shared: Vec::new(),
            tools,
            memory_bytes,
        };
        Ok(Self { rules, folder, _workspace: Arc::clone(&all.workspace) })
    }

    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// Where a cell for ranks holds their program.
    pub fn program(&self) -> PathBuf {
        self.scratch().join("solution")
    }

    /// Makes `folder` and its files the property of the cell's user, before the process starts.
    pub fn hand_over(&self, folder: &Path) -> io::Result<()> {
        let give = |path: &Path| std::os::unix::fs::chown(path, self.rules.user, self.rules.user);
        fs::read_dir(folder)?.try_for_each(|entry| give(&entry?.path()))?;
        give(folder)
    }

    /// Puts a file in the scratch folder, before the process starts.
    pub fn add_file(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.scratch().join(name);
        fs::write(&path, contents)?;
        fs::set_permissions(path, fs::Permissions::from_mode(0o644))
    }
}

impl Rules {
    /// Keeps the grader's variables, folder and open files from `command`. Call it before handing any file on.
    pub fn inherit_nothing(&self, command: &mut Command) {
        let set = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let set: Vec<_> = set.collect();
        command.env_clear().current_dir(&self.scratch);
        if self.role == Role::Ranks {
            let libraries = std::env::var_os("LD_LIBRARY_PATH").map(|folders| ("LD_LIBRARY_PATH", folders));
            command.envs(set).envs(libraries).env("HOME", &self.scratch);
        }
        if self.role.starts_programs() {
            command.env("TMPDIR", &self.scratch).env("PATH", system::search_path());
        }
        if self.role == Role::Card {
            let kept = CARD_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.envs(kept).env("CUDA_CACHE_DISABLE", "1");
        }
        system::close_inherited_files(command);
    }

    /// Has `command` enter the cell as its last step before it becomes its program.
    pub fn impose(&self, command: &mut Command) -> io::Result<()> {
        match self.role {
            Role::Compiler | Role::Solution | Role::Ranks => system::enter_on_start(self, command),
            // Confined any sooner, it would need leave to read this program, which holds the solutions.
            Role::Simulator | Role::SimulatorWithClang | Role::Card => Ok(()),
        }
    }

    /// Confines this process, which must have one thread and must not have looked at a kernel yet.
    pub fn open_device<T>(
        &self,
        toolchain: &Toolchain,
        open: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, String> {
        let cannot = |error: io::Error| format!("cannot confine the device process: {error}");
        // The library stays loaded, so its folder need not be within reach afterwards.
        Compiler::load(toolchain).map_err(|error| error.to_string())?;
        system::enter_now(self).map_err(cannot)?;
        // The driver's threads inherit all of that. It makes calls while it starts that it never needs again.
        let device = open()?;
        system::filter_all_threads(self).map_err(cannot)?;
        Ok(device)
    }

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
