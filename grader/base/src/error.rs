//! Exit codes, and the errors that end a command.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// How a command ended. Scripts depend on these numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Exit {
    Passed = 0,
    /// The work fell short.
    FellShort = 1,
    /// A wrong call, or input that cannot be read.
    Usage = 2,
    /// The machine is at fault.
    Machine = 3,
}

/// A sentence that names the cause and the next step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    pub exit: Exit,
    pub message: String,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn usage(message: impl Into<String>) -> Self {
        Self { exit: Exit::Usage, message: message.into() }
    }

    pub fn machine(message: impl Into<String>) -> Self {
        Self { exit: Exit::Machine, message: message.into() }
    }

    /// A fault in the contents of the user's file.
    pub fn in_file(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::usage(format!("{}: {cause}", path.display()))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Blames the machine for a failed operation.
pub trait OrMachine<T> {
    /// `attempt` completes "cannot ...".
    fn or_machine(self, attempt: &str) -> Result<T>;
}

impl<T, E: std::fmt::Display> OrMachine<T> for Result<T, E> {
    fn or_machine(self, attempt: &str) -> Result<T> {
        self.map_err(|error| Error::machine(format!("cannot {attempt}: {error}")))
    }
}
