//! The layers that a machine offers, and a sandbox for each kind of process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::layer::Layer;
use parlab_base::{files, format};

use crate::policy::ProcessKind;
use crate::sandbox::Sandbox;
use crate::system;
use crate::workspace::{self, Workspace};

/// Names layers to do without, for a machine on which one breaks the compiler or the driver.
const SKIP_VARIABLE: &str = "PARLAB_SKIP_LAYERS";
/// A device holds the compiler, and the simulator's record of who touched what, beside the solution's data.
const DEVICE_EXTRA_BYTES: u64 = 2 << 30;

/// What a device process holds, which decides what it may do.
pub enum DeviceKind {
    Card,
    Simulator,
    /// clang is a program of its own, which needs these files.
    SimulatorWithClang {
        files: Vec<PathBuf>,
    },
}

/// The layers that this machine offers, and the folder in which sandboxes are made.
#[derive(Debug, Clone)]
pub struct Confinement {
    layers: Vec<Layer>,
    workspace: Arc<Workspace>,
    cache: PathBuf,
    is_waived: bool,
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
        Ok(Self { layers, workspace: Arc::new(workspace), cache: cache.to_owned(), is_waived: false })
    }

    /// The same, for a user who may have chosen to go ahead with whatever layers there are.
    pub fn waived(self, is_waived: bool) -> Self {
        Self { is_waived, ..self }
    }

    pub fn is_waived(&self) -> bool {
        self.is_waived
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
            .map(|path| files::resolve(path))
            .chain(own.map(|path| files::resolve(&path)))
            .collect();
        let listed =
            |paths: Vec<&PathBuf>| paths.into_iter().map(format::shell_word).collect::<Vec<_>>().join(" ");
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

    /// `root`, if a sandbox's user can read its `parts`; otherwise a folder that holds just those.
    pub fn lend(&self, root: &Path, parts: &[PathBuf]) -> io::Result<PathBuf> {
        let is_reachable =
            || parts.iter().all(|part| workspace::is_open_to_others(&files::resolve(&root.join(part))));
        if !self.layers.contains(&Layer::User) || is_reachable() {
            Ok(root.to_owned())
        } else {
            self.workspace.mirror(root, parts)
        }
    }

    /// A sandbox for a compiler and its linker, which may read and run `tools`.
    pub fn for_compiler(&self, tools: Vec<PathBuf>, memory_bytes: u64) -> io::Result<Sandbox> {
        self.sandbox(ProcessKind::Compiler, [tools, system::linker()].concat(), memory_bytes)
    }

    pub fn for_solution(&self, program: &Path, memory_bytes: u64) -> io::Result<Sandbox> {
        self.sandbox(ProcessKind::Solution, vec![program.to_owned()], memory_bytes)
    }

    /// A sandbox for MPI's launcher and all that it starts. It holds a copy of `program`, and may write in `shared`.
    pub fn for_ranks(
        &self,
        program: &Path,
        mpi: Vec<PathBuf>,
        shared: Vec<PathBuf>,
        memory_bytes: u64,
    ) -> io::Result<Sandbox> {
        let mut sandbox = self.sandbox(ProcessKind::Ranks, mpi, memory_bytes)?;
        std::fs::copy(program, sandbox.program())?;
        sandbox.hand_over(sandbox.scratch())?;
        sandbox.policy.tools.push(sandbox.program());
        sandbox.policy.shared = shared;
        Ok(sandbox)
    }

    /// A sandbox for a device process, beside a solution that may use `memory_bytes`.
    pub fn for_device(&self, kind: DeviceKind, memory_bytes: u64) -> io::Result<Sandbox> {
        let (kind, tools) = match kind {
            DeviceKind::Card => (ProcessKind::Card, Vec::new()),
            DeviceKind::Simulator => (ProcessKind::Simulator, Vec::new()),
            DeviceKind::SimulatorWithClang { files } => (ProcessKind::SimulatorWithClang, files),
        };
        self.sandbox(kind, tools, memory_bytes + DEVICE_EXTRA_BYTES)
    }

    fn sandbox(&self, kind: ProcessKind, tools: Vec<PathBuf>, memory_bytes: u64) -> io::Result<Sandbox> {
        Sandbox::new(&self.workspace, &self.layers, kind, tools, memory_bytes)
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
