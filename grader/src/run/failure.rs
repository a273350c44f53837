//! Why a run gave no answer: a verdict, a name for the cause, and a plain sentence.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use parlab_cuda::{DeviceError, Diagnostic, Fault, Finding, FindingKind};
use rustix::process::Signal;

use super::child::Ended;
use crate::course::KERNEL_FILE;
use crate::course::manifest::Limits;
use crate::error::{Error, Exit};
use crate::report::{CompilerMessage, Verdict};
use crate::words;

#[derive(Debug, Clone)]
pub struct Failure {
    pub verdict: Verdict,
    pub diagnosis: Option<String>,
    pub message: String,
    pub printed: String,
    pub findings: Vec<Finding>,
    pub errors: Vec<CompilerMessage>,
}

/// The result of running a solution.
pub type Outcome<T> = Result<T, Box<Failure>>;

impl Failure {
    /// An empty `diagnosis` means none.
    pub fn new(verdict: Verdict, diagnosis: &str, message: impl Into<String>) -> Box<Self> {
        let diagnosis = Some(diagnosis.to_owned()).filter(|name| !name.is_empty());
        Box::new(Self {
            verdict,
            diagnosis,
            message: message.into(),
            printed: String::new(),
            findings: Vec::new(),
            errors: Vec::new(),
        })
    }

    pub fn machine(message: impl std::fmt::Display) -> Box<Self> {
        Self::new(Verdict::MachineFault, "", message.to_string())
    }

    pub fn build(errors: Vec<CompilerMessage>) -> Box<Self> {
        let message =
            errors.first().map_or_else(String::new, |error| format!("{}: {}", error.place(), error.message));
        Box::new(Self { errors, ..*Self::new(Verdict::BuildFailed, "", message) })
    }

    pub(super) fn no_room(error: std::io::Error) -> Box<Self> {
        Self::machine(format!("cannot put the arrays in shared memory: {error}; free some memory"))
    }

    /// `who` took too much memory, printed too much, or overstepped its confinement.
    pub(super) fn over_limit(who: &str, excess: Ended, limits: &Limits) -> Box<Self> {
        let (diagnosis, deed) = match excess {
            Ended::OutOfMemory => {
                ("too-much-memory", format!("used more than {} MB of memory", limits.memory_mb))
            }
            Ended::Overstepped(deed) => ("", deed.to_owned()),
            _ => ("too-much-output", format!("printed more than {} KB", limits.output_kb)),
        };
        Self::new(Verdict::OverLimit, diagnosis, format!("{who} {deed}"))
    }

    pub(super) fn panicked(message: &str, place: Option<String>) -> Box<Self> {
        let place = place.map(|place| format!(" at {place}")).unwrap_or_default();
        if message.starts_with("not yet implemented") || message.starts_with("not implemented") {
            return Self::new(
                Verdict::NotStarted,
                "",
                format!("the `todo!()`{place} is waiting for your code"),
            );
        }
        let out_of_range = ["out of bounds", "out of range", "slice index starts at"]
            .iter()
            .any(|words| message.contains(words));
        Self::new(
            Verdict::Crashed,
            if out_of_range { "index-out-of-range" } else { "panic" },
            format!("it panicked{place}: {message}"),
        )
    }

    pub(super) fn exited(status: ExitStatus, printed: &str) -> Box<Self> {
        let crashed = |diagnosis, message: &str| Self::new(Verdict::Crashed, diagnosis, message);
        match (status.code(), status.signal().and_then(Signal::from_named_raw)) {
            _ if printed.contains("overflowed its stack") => {
                crashed("stack-overflow", "it overflowed its stack")
            }
            _ if printed.contains("memory allocation of") => Self::new(
                Verdict::OverLimit,
                "too-much-memory",
                "it asked for more memory than the machine has",
            ),
            (Some(code), _) => crashed(
                "early-exit",
                &format!("it ended the process, with exit code {code}, and never returned"),
            ),
            (_, Some(Signal::SEGV | Signal::BUS)) => {
                crashed("segmentation-fault", "it touched memory that is not its own")
            }
            (_, Some(Signal::ABORT)) => crashed("abort", "it aborted"),
            (_, Some(Signal::ILL)) => {
                crashed("illegal-instruction", "it ran an instruction that this processor lacks")
            }
            (_, Some(Signal::KILL)) => {
                crashed("killed", "it was killed, as happens when the machine runs out of memory")
            }
            _ => crashed("killed", &format!("it was ended by {status}")),
        }
    }

    /// `host_line` is the place in `gpu.rs` whose request met the error.
    pub fn on_device(error: DeviceError, host_line: Option<String>, findings: &[Finding]) -> Box<Self> {
        let (fault, message) = match error {
            DeviceError::Build(failure) => {
                return Self::build(failure.errors.iter().map(kernel_message).collect());
            }
            DeviceError::Unsupported { .. } => return Self::new(Verdict::Skipped, "", error.to_string()),
            DeviceError::Machine(message) => return Self::machine(message),
            DeviceError::Solution { fault, message, .. } => (fault, message),
        };
        let stopper = findings.iter().rfind(|finding| finding.message == message).or(findings.last());
        let (verdict, diagnosis) = match (fault, stopper) {
            (Fault::Finding | Fault::Endless, Some(finding)) => return Self::found(finding),
            (Fault::Endless, _) => (Verdict::TimedOut, "endless-loop"),
            (Fault::OutOfMemory, _) => (Verdict::OverLimit, "too-much-memory"),
            (Fault::UnknownName, _) => (Verdict::Crashed, "unknown-kernel"),
            (Fault::BadArguments, _) => (Verdict::Crashed, "bad-arguments"),
            (Fault::UseAfterFree, _) => (Verdict::Crashed, "use-after-free"),
            (Fault::NeverAllocated, _) => (Verdict::Crashed, "never-allocated"),
            (Fault::PinnedRace, _) => (Verdict::Wrong, "pinned-race"),
            (Fault::TooManyContexts, _) => (Verdict::OverLimit, "context-in-loop"),
            (Fault::LaunchLimit, _) => (Verdict::Crashed, "launch-limit"),
            (Fault::KernelCrashed | Fault::Finding, _) => {
                return Self::new(Verdict::Crashed, "kernel-crashed", message);
            }
        };
        Self::new(
            verdict,
            diagnosis,
            host_line.map(|line| format!("{line}: ")).unwrap_or_default() + &message,
        )
    }

    /// A finding fails its case even if the numbers came out right.
    pub fn found(finding: &Finding) -> Box<Self> {
        let verdict = match finding.kind {
            FindingKind::EndlessLoop => Verdict::TimedOut,
            FindingKind::AssertionFailed | FindingKind::Trap | FindingKind::StackOverflow => Verdict::Crashed,
            _ => Verdict::Wrong,
        };
        Self::new(verdict, &finding.kind.name().replace('_', "-"), describe_finding(finding))
    }

    /// For a command that cannot go on without this run.
    pub fn into_error(self, subject: &str) -> Error {
        let exit = if self.verdict.is_judged() { Exit::FellShort } else { Exit::Machine };
        let details: Vec<&str> =
            self.errors.iter().map(|error| error.rendered.as_str()).chain([self.printed.as_str()]).collect();
        let message = format!(
            "{subject}: {}. {}\n{}",
            self.verdict.words(),
            words::sentence(&self.message),
            details.join("\n")
        );
        Error { exit, message: message.trim_end().to_owned() }
    }
}

/// A finding with its line.
pub fn describe_finding(finding: &Finding) -> String {
    finding.line.map(|line| format!("{KERNEL_FILE}:{line}: ")).unwrap_or_default() + &finding.message
}

pub(super) fn kernel_message(diagnostic: &Diagnostic) -> CompilerMessage {
    let Diagnostic { line, message, rendered, .. } = diagnostic.clone();
    CompilerMessage { file: KERNEL_FILE.to_owned(), line, message, rendered }
}
