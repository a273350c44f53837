//! Puts a process under its policy.

use std::io;
use std::process::Command;

use parlab_base::error::{OrMachine, Result};

use crate::policy::{Policy, ProcessKind};
use crate::system;

/// What the driver needs to find itself and the card that it was given.
const CARD_VARIABLES: [&str; 3] = ["CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH"];

impl Policy {
    /// Keeps the grader's variables, folder and open files from `command`. Call it before handing any file on.
    pub fn inherit_nothing(&self, command: &mut Command) {
        let set = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let set: Vec<_> = set.collect();
        command.env_clear().current_dir(&self.scratch);
        if matches!(self.kind, ProcessKind::Solution | ProcessKind::Ranks) {
            command.envs(set);
        }
        if self.kind == ProcessKind::Ranks {
            let libraries = std::env::var_os("LD_LIBRARY_PATH").map(|folders| ("LD_LIBRARY_PATH", folders));
            command.envs(libraries).env("HOME", &self.scratch);
        }
        if self.kind.starts_programs() {
            command.env("TMPDIR", &self.scratch).env("PATH", system::search_path()).env("LC_ALL", "C");
        }
        if self.kind == ProcessKind::Card {
            let kept = CARD_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
            command.envs(kept).env("CUDA_CACHE_DISABLE", "1");
        }
        system::close_inherited_files(command);
    }

    /// Has `command` enter the sandbox as its last step before it becomes its program.
    pub fn impose(&self, command: &mut Command) -> io::Result<()> {
        match self.kind {
            ProcessKind::Compiler | ProcessKind::Solution | ProcessKind::Ranks => {
                system::enter_on_start(self, command)
            }
            // Confined any sooner, it would need leave to read this program, which holds the solutions.
            ProcessKind::Simulator | ProcessKind::SimulatorWithClang | ProcessKind::Card => Ok(()),
        }
    }

    /// Confines this process while `open` sets up its device. It must have one thread, and must not have looked at
    /// a kernel yet.
    pub fn open_device<T>(&self, open: impl FnOnce() -> T) -> Result<T> {
        const ATTEMPT: &str = "confine the device process";
        system::enter_now(self).or_machine(ATTEMPT)?;
        // The driver's threads inherit all of that. It makes calls while it starts that it never needs again.
        let device = open();
        system::filter_all_threads(self).or_machine(ATTEMPT)?;
        Ok(device)
    }
}
