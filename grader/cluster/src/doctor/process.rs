//! Runs another program for what it prints, under a time limit: on a broken machine any of them may hang.

use std::process::{Command, ExitStatus};
use std::time::Duration;

use parlab_sandbox::Ended;

const MEMORY_BYTES: u64 = 4 << 30;

#[derive(Debug, thiserror::Error)]
pub enum ProcessError {
    #[error("{program} was not found")]
    NotFound { program: String },
    #[error("{printed}")]
    Failed { printed: String },
    #[error("{0}")]
    FailedSilently(ExitStatus),
    #[error("no answer after {0:?}")]
    NoAnswer(Duration),
}

/// Its standard output and standard error together.
pub fn output_of(program: &str, arguments: &[&str], time_limit: Duration) -> Result<String, ProcessError> {
    let mut command = Command::new(program);
    command.args(arguments);
    let (ended, printed) = parlab_sandbox::run_to_end(command, None, time_limit, MEMORY_BYTES)
        .map_err(|_| ProcessError::NotFound { program: program.to_owned() })?;
    match ended {
        Ended::Exited(status) if status.success() => Ok(printed),
        Ended::Exited(status) if printed.trim().is_empty() => Err(ProcessError::FailedSilently(status)),
        Ended::Exited(_) => Err(ProcessError::Failed { printed }),
        _ => Err(ProcessError::NoAnswer(time_limit)),
    }
}
