//! A built program, with all that is needed to start it.

use std::path::PathBuf;

use parlab_lab::manifest::Limits;
use parlab_lab::{Submission, Track};
use parlab_reference::Signature;
use parlab_sandbox::Confinement;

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
}

impl Program {
    /// The memory that it may touch, beside copies of its arrays.
    pub(crate) fn memory_bytes(&self) -> u64 {
        u64::from(self.limits.memory_mb) << 20
    }

    /// A line of one of the submission's files, by the path that its author would open.
    pub(crate) fn place(&self, file: &str, line: u32) -> Option<String> {
        self.submission.files.contains_key(file).then(|| format!("{}:{line}", self.submission.path(file)))
    }
}
