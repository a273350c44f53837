//! Why a request could not be carried out. Faults of the simulated program are findings, not errors.

/// PTX that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {ptx_line} of the PTX: {reason}")]
pub struct ParseError {
    /// The line of the PTX text, from 1.
    pub ptx_line: u32,
    /// What was wrong there.
    pub reason: String,
}

/// A request that the machine refused. Apart from the first two kinds, a card would refuse it too.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A thread reached an instruction or function that the simulator lacks. This is no fault of the program.
    #[error("the simulator does not have `{instruction}`{}; run this kernel on a card", on_line(*.line))]
    Unsupported {
        /// The instruction with its modifiers, or the function's name.
        instruction: String,
        /// The line in the user's file.
        line: Option<u32>,
    },
    /// The launch as a whole is more work than its budget, though no block is stuck. This is no fault of
    /// the program either.
    #[error(
        "the launch needs more than the {0} warp instructions that the simulator allows; use a smaller input or a card"
    )]
    OverBudget(u64),
    /// The module has no such kernel.
    #[error("there is no kernel `{name}`; the file has {}", listed(.known))]
    NoSuchKernel {
        /// The name asked for.
        name: String,
        /// The kernels that there are.
        known: Vec<String>,
    },
    /// The module has no such `__constant__` or `__device__` variable.
    #[error("there is no __constant__ or __device__ variable `{name}`; the file has {}", listed(.known))]
    NoSuchSymbol {
        /// The name asked for.
        name: String,
        /// The variables that there are.
        known: Vec<String>,
    },
    /// The grid, block, shared memory or arguments break the card's limits or the kernel's signature.
    #[error("{0}")]
    InvalidLaunch(String),
    /// A copy or free that names no live buffer, or runs past the end of one.
    #[error("{0}")]
    InvalidAddress(String),
    /// A stream or module that this machine did not create.
    #[error("this {0} belongs to another machine")]
    InvalidHandle(&'static str),
    /// An allocation beyond the machine's memory limit.
    #[error(
        "cannot allocate {requested} bytes: the simulator has {available} of {limit} left; use a smaller input"
    )]
    OutOfMemory {
        /// Bytes asked for.
        requested: u64,
        /// Bytes still free.
        available: u64,
        /// The machine's limit.
        limit: u64,
    },
}

fn on_line(line: Option<u32>) -> String {
    line.map(|line| format!(", which line {line} needs")).unwrap_or_default()
}

fn listed(names: &[String]) -> String {
    if names.is_empty() {
        return "none".to_owned();
    }
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
