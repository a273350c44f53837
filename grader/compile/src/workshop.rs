//! A folder in which compilers work on one submission, inside a sandbox if builds are confined.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, os, private};
use parlab_sandbox::{Confinement, Ended, Sandbox};

pub(crate) const COMPILER_MEMORY_BYTES: u64 = 4 << 30;
const UNWRITABLE: &str = "write to the temporary folder";

enum Place {
    Confined(Arc<Sandbox>),
    Open(private::TempDir),
}

pub(crate) struct Workshop {
    place: Place,
    /// For all of its commands together.
    deadline: Instant,
}

impl Workshop {
    /// `tools` are what may be read and run beside the system's own C compiler and headers.
    pub fn new(
        confinement: Option<&Confinement>,
        mut tools: Vec<PathBuf>,
        time_limit: Duration,
    ) -> Result<Self> {
        let place = match confinement {
            None => private::temporary_folder().map(Place::Open),
            Some(confinement) => {
                let programs = ["sh", "gcc", "g++", "as"].into_iter();
                tools.extend(programs.filter_map(|name| os::find_program(name)?.canonicalize().ok()));
                tools.push("/usr/include".into());
                confinement.for_compiler(tools, COMPILER_MEMORY_BYTES).map(Arc::new).map(Place::Confined)
            }
        };
        Ok(Self {
            place: place.or_machine("make a folder for the build")?,
            deadline: Instant::now() + time_limit,
        })
    }

    pub fn folder(&self) -> &Path {
        match &self.place {
            Place::Confined(sandbox) => sandbox.scratch(),
            Place::Open(folder) => folder.path(),
        }
    }

    pub fn add(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        files::write(&self.folder().join(name), contents)
    }

    /// Adds a copy of `file`, and returns its path.
    pub fn bring(&self, file: &Path, name: &str) -> Result<PathBuf> {
        let copy = self.folder().join(name);
        fs::copy(file, &copy).or_machine(UNWRITABLE).map(|_| copy)
    }

    /// Returns what it printed too.
    pub fn run(&self, mut command: Command) -> Result<(Ended, String)> {
        command.current_dir(self.folder()).env("TMPDIR", self.folder()).env("LC_ALL", "C");
        let sandbox = match &self.place {
            Place::Confined(sandbox) => Some(Arc::clone(sandbox)),
            Place::Open(_) => None,
        };
        sandbox.iter().try_for_each(|sandbox| hand_over(sandbox, self.folder())).or_machine(UNWRITABLE)?;
        let time = self.deadline.saturating_duration_since(Instant::now());
        parlab_sandbox::run_to_end(command, sandbox, time, COMPILER_MEMORY_BYTES)
    }
}

/// Another command may be at work there, and its files come and go.
pub(crate) fn hand_over(sandbox: &Sandbox, folder: &Path) -> io::Result<()> {
    let give = || {
        let folders =
            fs::read_dir(folder)?.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.into_iter().try_for_each(|entry| hand_over(sandbox, &entry.path()))?;
        sandbox.hand_over(folder)
    };
    give().or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Copies a built program. It follows no link, since the sandbox's user chose what lies at `from`.
pub(crate) fn copy_out(from: &Path, to: &Path) -> io::Result<()> {
    let mut program =
        File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(from)?;
    io::copy(&mut program, &mut File::create(to)?)?;
    fs::set_permissions(to, fs::Permissions::from_mode(0o755))
}
