//! Keeps code that is not the user's own from reading secrets or disturbing anything.
//!
//! Each process that touches a submission gets a [`Cell`] of its own. `docs/confinement.md` says what the
//! layers stop, and what they do not.

pub mod blame;
mod cell;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod system;
mod workspace;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cell::Role;
pub use cell::{Cell, Rules};
use parlab_cuda::Toolchain;
use serde::{Deserialize, Serialize};
use workspace::Workspace;

use crate::error::{Error, OrMachine, Result};
use crate::run::device::DeviceSpec;
use crate::words;

/// Names layers to do without, for a machine on which one breaks the compiler or the driver.
const SKIP_VARIABLE: &str = "PARLAB_SKIP_LAYERS";
/// A device holds the compiler, and the simulator's record of who touched what, beside the solution's data.
const DEVICE_EXTRA_BYTES: u64 = 2 << 30;

/// One means of confinement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    /// No variable and no open file is inherited.
    Environment,
    /// The kernel refuses all files but a few.
    Landlock,
    /// The kernel refuses all system calls but a few.
    Seccomp,
    /// Limits on memory, the size of files and their number.
    Limits,
    /// Each process has a user of its own, who owns nothing else.
    User,
    /// The grader ends a process that takes too much of anything.
    Watchdog,
}

impl Layer {
    fn words(self) -> &'static str {
        match self {
            Self::Environment => "a cleared environment",
            Self::Landlock => "Landlock",
            Self::Seccomp => "seccomp",
            Self::Limits => "resource limits",
            Self::User => "a user of its own",
            Self::Watchdog => "the watchdog",
        }
    }
}

/// A sentence on the layers in force, and what the lack of any leaves open.
pub fn describe(layers: &[Layer]) -> String {
    let names: Vec<_> = layers.iter().map(|layer| layer.words()).collect();
    let files = match (layers.contains(&Layer::Landlock), layers.contains(&Layer::User)) {
        (true, _) => "",
        (false, true) => " Without Landlock, it can read whatever every user can.",
        (false, false) => " Nothing keeps it from your files.",
    };
    let calls = if layers.contains(&Layer::Seccomp) {
        ""
    } else {
        " Without seccomp, it can start processes and use the network."
    };
    format!("Each submission is confined by {}.{files}{calls}", words::listed(&names))
}

/// The layers that this machine offers, and the folder in which cells are made.
#[derive(Debug, Clone)]
pub struct Confinement {
    layers: Vec<Layer>,
    workspace: Arc<Workspace>,
    cache: PathBuf,
}

impl Confinement {
    /// Tries each layer, and keeps those that work.
    pub fn new(cache: &Path) -> Result<Self> {
        let skipped = skipped_layers()?;
        let mut layers = [vec![Layer::Environment], system::layers(), vec![Layer::Watchdog]].concat();
        layers.retain(|layer| !skipped.contains(layer));
        let workspace = Workspace::new(layers.contains(&Layer::User)).or_machine(
            "make a temporary folder for confined programs; set TMPDIR to one that every user can enter",
        )?;
        if layers.contains(&Layer::User) && !layers.contains(&Layer::Landlock) {
            // It holds the sources of whatever was built, and only its mode can guard them.
            workspace::close_to_others(cache).or_machine("close the cache to other users")?;
        }
        Ok(Self { layers, workspace: Arc::new(workspace), cache: cache.to_owned() })
    }

    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// Refuses if a submission could read any of `secrets`, the cache, or this program, which holds the solutions.
    pub fn check_protects(&self, secrets: &[&Path]) -> Result<()> {
        let refuse = |why: String| {
            Err(Error::machine(format!(
                "{why}. To trust every submission instead, pass --unconfined to `parlab class grade` or `parlab package`"
            )))
        };
        let own = std::env::current_exe().into_iter().chain([self.cache.clone()]);
        let all: Vec<_> = secrets
            .iter()
            .map(|path| workspace::resolve(path))
            .chain(own.map(|path| workspace::resolve(&path)))
            .collect();
        let listed =
            |paths: Vec<&PathBuf>| paths.into_iter().map(words::shell_word).collect::<Vec<_>>().join(" ");
        if self.layers.contains(&Layer::Landlock) {
            let open: Vec<_> = system::libraries()
                .iter()
                .chain(&system::linker())
                .filter_map(|path| path.canonicalize().ok())
                .collect();
            let exposed: Vec<_> =
                all.iter().filter(|path| open.iter().any(|open| path.starts_with(open))).collect();
            if !exposed.is_empty() {
                return refuse(format!(
                    "every submission may read the system's libraries, so move these from among them: {}",
                    listed(exposed)
                ));
            }
        } else if self.layers.contains(&Layer::User) {
            let exposed: Vec<_> = all.iter().filter(|path| workspace::is_open_to_others(path)).collect();
            if !exposed.is_empty() {
                return refuse(format!(
                    "without Landlock, a submission could read whatever every user can; put these in a folder that only root can enter: {}",
                    listed(exposed)
                ));
            }
        } else {
            return refuse(
                "nothing here would keep a submission from your files; that takes Linux 5.13 or later with Landlock, or root on Linux".to_owned(),
            );
        }
        Ok(())
    }

    /// `root`, if a cell's user can read its `parts`; otherwise a folder that holds just those.
    pub fn lend(&self, root: &Path, parts: &[PathBuf]) -> io::Result<PathBuf> {
        let is_reachable =
            || parts.iter().all(|part| workspace::is_open_to_others(&workspace::resolve(&root.join(part))));
        if !self.layers.contains(&Layer::User) || is_reachable() {
            Ok(root.to_owned())
        } else {
            self.workspace.mirror(root, parts)
        }
    }

    /// A cell for rustc and its linker, which may read and run `tools`.
    pub fn for_compiler(&self, tools: Vec<PathBuf>, memory_bytes: u64) -> io::Result<Cell> {
        Cell::new(self, Role::Compiler, [tools, system::linker()].concat(), memory_bytes)
    }

    pub fn for_solution(&self, program: &Path, memory_bytes: u64) -> io::Result<Cell> {
        Cell::new(self, Role::Solution, vec![program.to_owned()], memory_bytes)
    }

    /// A cell for MPI's launcher and all that it starts. It holds a copy of `program`, and may write in `shared`.
    pub fn for_ranks(
        &self,
        program: &Path,
        mpi: Vec<PathBuf>,
        shared: Vec<PathBuf>,
        memory_bytes: u64,
    ) -> io::Result<Cell> {
        let mut cell = Cell::new(self, Role::Ranks, mpi, memory_bytes)?;
        std::fs::copy(program, cell.program())?;
        cell.hand_over(cell.scratch())?;
        cell.rules.tools.push(cell.program());
        cell.rules.shared = shared;
        Ok(cell)
    }

    pub fn for_device(&self, spec: &DeviceSpec, memory_bytes: u64) -> io::Result<Cell> {
        let (role, tools) = match &spec.toolchain {
            Toolchain::Clang { program, .. } => {
                let libraries = spec.toolchain.readable_paths().into_iter().map(|prefix| prefix.join("lib"));
                (Role::SimulatorWithClang, libraries.chain([program.clone()]).collect())
            }
            Toolchain::Nvrtc { .. } if spec.simulator.is_some() => (Role::Simulator, Vec::new()),
            Toolchain::Nvrtc { .. } => (Role::Card, Vec::new()),
        };
        Cell::new(self, role, tools, memory_bytes + DEVICE_EXTRA_BYTES)
    }
}

fn skipped_layers() -> Result<Vec<Layer>> {
    let names = std::env::var_os(SKIP_VARIABLE).unwrap_or_default();
    let layer = |name: &str| match name {
        "landlock" => Ok(Layer::Landlock),
        "seccomp" => Ok(Layer::Seccomp),
        "limits" => Ok(Layer::Limits),
        "user" => Ok(Layer::User),
        _ => Err(Error::usage(format!(
            "{SKIP_VARIABLE} names `{name}`; it takes landlock, seccomp, limits and user, with commas between"
        ))),
    };
    names.to_string_lossy().split(',').map(str::trim).filter(|name| !name.is_empty()).map(layer).collect()
}
