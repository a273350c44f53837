//! What can go wrong on a device, sorted by whose fault it is.

use serde::{Deserialize, Serialize};

use crate::BuildFailure;

/// The result of an operation on a [`Device`](crate::Device).
pub type Result<T> = std::result::Result<T, DeviceError>;

/// Why an operation failed. `Display` gives a sentence that a student can act on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum DeviceError {
    /// The solution's fault: its kernels do not compile.
    #[error("{0}")]
    Build(BuildFailure),
    /// The solution's fault, at run time.
    #[error("{message}")]
    Solution {
        /// Which rule was broken.
        fault: Fault,
        /// What happened and what to try.
        message: String,
        /// The line of the kernel source, where it is known.
        line: Option<u32>,
    },
    /// Nobody's fault: the simulator lacks an instruction, or the launch is too large for it. The work is skipped.
    #[error("{0}")]
    Unsupported(String),
    /// The machine's fault: the driver, the card or the compiler.
    #[error("{0}")]
    Machine(String),
}

/// The ways in which a solution can misuse a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// No kernel or `__constant__` variable has the name asked for.
    UnknownName,
    /// Arguments that do not match the kernel, a copy past a buffer's end, or an unknown handle.
    BadArguments,
    /// A buffer was used, or freed again, after it was freed.
    UseAfterFree,
    /// Something is freed that no allocation returned.
    NeverAllocated,
    /// Pinned host memory is used while a copy that conflicts with that use may still be under way.
    PinnedRace,
    /// More contexts are set up than the caller allows.
    TooManyContexts,
    /// The launch asks for more threads, registers or shared memory than a block can have.
    LaunchLimit,
    /// The card stopped a kernel: an illegal or misaligned address, a failed `assert` or a trap.
    /// The device is unusable afterwards.
    KernelCrashed,
    /// An allocation does not fit.
    OutOfMemory,
    /// The kernel never ends: the simulator's budget or the card's watchdog ran out.
    Endless,
    /// The simulator stopped the kernel at a finding, which the [`Trace`](crate::Trace) holds.
    Finding,
}

impl Fault {
    /// An error of this kind, with no source line.
    pub fn error(self, message: impl Into<String>) -> DeviceError {
        DeviceError::Solution { fault: self, message: message.into(), line: None }
    }
}
