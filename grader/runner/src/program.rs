//! A built program, with all that is needed to start it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use parlab_api::wire;
use parlab_base::os;
use parlab_lab::manifest::Limits;
use parlab_lab::{Language, Submission, Track};
use parlab_reference::Signature;
use parlab_sandbox::{Confinement, Sandbox};

use crate::device::messages::Kernels;

#[derive(Debug, Clone)]
pub struct Program {
    pub path: PathBuf,
    pub signature: Signature,
    pub track: Track,
    /// What it was built from. Failures name these files, and a device compiles the kernels among them.
    pub submission: Submission,
    pub limits: Limits,
    /// `None` for the user's own code.
    pub confinement: Option<Confinement>,
    /// Whether it was built with a sanitizer.
    pub is_sanitized: bool,
}

impl Program {
    pub(crate) fn language(&self) -> Language {
        self.submission.language(self.track)
    }

    pub(crate) fn kernels(&self) -> Kernels {
        match self.language().holds_kernels() {
            true => Kernels::InProgram { path: self.path.clone(), sources: self.submission.files.clone() },
            false => Kernels::Source(self.submission.kernel_sources()),
        }
    }

    /// A sandbox that suits it.
    pub(crate) fn fit(&self, mut sandbox: Sandbox) -> Arc<Sandbox> {
        sandbox.policy.is_sanitized = self.is_sanitized;
        Arc::new(sandbox)
    }

    /// Tells its libraries what they need to know before they start.
    pub(crate) fn prepare(&self, command: &mut Command, is_timed: bool) {
        if self.is_sanitized {
            os::fix_addresses(command);
        }
        if self.language().holds_kernels() {
            command.env(parlab_cudart::library::CHANNEL_VARIABLE, wire::DEVICE_FD.to_string());
        } else if self.language().is_like_c() {
            // A thread that spins while it waits would count as working, and would hold up others on a busy machine.
            command.env("OMP_STACKSIZE", "8M").envs((!is_timed).then_some(("OMP_WAIT_POLICY", "passive")));
        }
    }

    /// The memory that it may touch, beside copies of its arrays.
    pub(crate) fn memory_bytes(&self) -> u64 {
        u64::from(self.limits.memory_mb) << 20
    }

    /// A line of one of the submission's files, by the path that its author would open.
    pub(crate) fn place(&self, file: &str, line: u32) -> Option<String> {
        self.submission.files.contains_key(file).then(|| format!("{}:{line}", self.submission.path(file)))
    }
}
