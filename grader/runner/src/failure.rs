//! Why a run gave no answer: a verdict, a name for the cause, and a plain sentence.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use parlab_base::error::{Error, Exit};
use parlab_base::{format, os};
use parlab_cuda::{DeviceError, Diagnostic, Fault, Finding, FindingKind};
use parlab_lab::KERNEL_FILE;
use parlab_lab::manifest::Limits;
use parlab_report::{CompilerMessage, Diagnosis, Verdict, describe_finding};
use parlab_sandbox::Ended;
use rustix::process::Signal;

#[derive(Debug, Clone)]
pub struct Failure {
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    pub message: String,
    pub printed: String,
    pub findings: Vec<Finding>,
    pub errors: Vec<CompilerMessage>,
    /// What `message` was made from, for a caller that has words of its own.
    pub ending: Option<Ending>,
    /// The end of what a process printed before it died, where a sanitizer has left its report.
    pub last_words: String,
    /// Of the thread that the simulator was following.
    pub path: Option<parlab_cuda::ThreadPath>,
}

/// How a program came to give no answer.
#[derive(Debug, Clone)]
pub enum Ending {
    Panic { line: u32, message: String },
    Process(Ended),
}

/// What the system, the loader and the standard library say when a mapping or a thread's stack is refused.
const REFUSALS: [&str; 5] = [
    "Cannot allocate memory",
    "Resource temporarily unavailable",
    "failed to map segment",
    "failed to allocate an alternative stack",
    "cannot allocate memory",
];

/// Room for a sanitizer's report of a deep recursion.
const LAST_WORDS_BYTES: usize = 256 << 10;

/// The result of running a solution.
pub type Outcome<T> = Result<T, Box<Failure>>;

/// Why the system could not load a program that has `printed` this, if a library is absent or too old.
pub(crate) fn loader_complaint(printed: &str) -> Option<String> {
    let signs = ["error while loading shared libraries", "not found (required by"];
    let line = printed.lines().find(|line| signs.iter().any(|sign| line.contains(sign)))?;
    Some(line.split_once(": ").map_or(line, |(_, cause)| cause).to_owned())
}

impl Failure {
    pub fn new(
        verdict: Verdict,
        diagnosis: impl Into<Option<Diagnosis>>,
        message: impl Into<String>,
    ) -> Box<Self> {
        Box::new(Self {
            verdict,
            diagnosis: diagnosis.into(),
            message: message.into(),
            printed: String::new(),
            findings: Vec::new(),
            errors: Vec::new(),
            ending: None,
            last_words: String::new(),
            path: None,
        })
    }

    pub fn machine(message: impl std::fmt::Display) -> Box<Self> {
        Self::new(Verdict::MachineFault, None, message.to_string())
    }

    pub fn build(errors: Vec<CompilerMessage>) -> Box<Self> {
        let message =
            errors.first().map_or_else(String::new, |error| format!("{}: {}", error.place(), error.message));
        Box::new(Self { errors, ..*Self::new(Verdict::BuildFailed, None, message) })
    }

    pub(crate) fn no_room(error: std::io::Error) -> Box<Self> {
        Self::machine(format!("cannot put the arrays in shared memory: {error}; free some memory"))
    }

    /// `who` took too much memory, printed too much, or broke its confinement.
    pub(crate) fn over_limit(who: &str, excess: Ended, limits: &Limits) -> Box<Self> {
        let (diagnosis, what) = match excess {
            Ended::OutOfMemory => {
                (Some(Diagnosis::TooMuchMemory), format!("used more than {} MB of memory", limits.memory_mb))
            }
            Ended::Violation(what) => (None, what.to_owned()),
            _ => (Some(Diagnosis::TooMuchOutput), format!("printed more than {} KB", limits.output_kb)),
        };
        Self::new(Verdict::OverLimit, diagnosis, format!("{who} {what}"))
    }

    /// The machine's fault, if it caps the memory of processes and `words` tell of one that met the cap. The lab's own
    /// limit on memory is kept by watching a process, and refuses it nothing.
    pub(crate) fn capped(words: &str) -> Option<Box<Self>> {
        let cap = os::memory_cap()?;
        let asked = words.split_once("memory allocation of ").and_then(|(_, rest)| rest.split(' ').next());
        let is_refused = match asked.and_then(|bytes| bytes.parse::<u64>().ok()) {
            Some(bytes) => os::memory_bytes().is_none_or(|all| bytes < all),
            None => REFUSALS.iter().any(|refusal| words.contains(refusal)),
        };
        is_refused.then(|| Self::machine(format!("a process was refused the memory that it needs. {cap}")))
    }

    pub(crate) fn panicked(message: &str, place: Option<String>) -> Box<Self> {
        if let Some(capped) = Self::capped(message) {
            return capped;
        }
        let place = place.map(|place| format!(" at {place}")).unwrap_or_default();
        if message.starts_with("not yet implemented") || message.starts_with("not implemented") {
            return Self::new(
                Verdict::NotStarted,
                None,
                format!("the `todo!()`{place} is waiting for your code"),
            );
        }
        let out_of_range = ["out of bounds", "out of range", "slice index starts at", "is outside a buffer"]
            .iter()
            .any(|words| message.contains(words));
        Self::new(
            Verdict::Crashed,
            if out_of_range { Diagnosis::IndexOutOfRange } else { Diagnosis::Panic },
            format!("it panicked{place}: {message}"),
        )
    }

    pub(crate) fn exited(status: ExitStatus, printed: &str) -> Box<Self> {
        let last_words =
            printed[printed.ceil_char_boundary(printed.len().saturating_sub(LAST_WORDS_BYTES))..].to_owned();
        Box::new(Self { last_words, ..*Self::of_status(status, printed) })
    }

    fn of_status(status: ExitStatus, printed: &str) -> Box<Self> {
        if let Some(capped) = Self::capped(printed) {
            return capped;
        }
        let crashed = |diagnosis: Diagnosis, message: &str| Self::new(Verdict::Crashed, diagnosis, message);
        match (status.code(), status.signal().and_then(Signal::from_named_raw)) {
            _ if printed.contains("overflowed its stack") => {
                crashed(Diagnosis::StackOverflow, "it overflowed its stack")
            }
            _ if printed.contains("memory allocation of") => Self::new(
                Verdict::OverLimit,
                Diagnosis::TooMuchMemory,
                "it asked for more memory than the machine has",
            ),
            (Some(code), _) => crashed(
                Diagnosis::EarlyExit,
                &format!("it ended the process, with exit code {code}, and never returned"),
            ),
            (_, Some(Signal::SEGV | Signal::BUS)) => {
                crashed(Diagnosis::SegmentationFault, "it touched memory that is not its own")
            }
            (_, Some(Signal::ABORT)) => crashed(Diagnosis::Abort, "it aborted"),
            (_, Some(Signal::ILL)) => {
                crashed(Diagnosis::IllegalInstruction, "it ran an instruction that this processor lacks")
            }
            (_, Some(Signal::FPE)) => {
                crashed(Diagnosis::UndefinedBehaviour, "it divided a whole number by zero")
            }
            (_, Some(Signal::KILL)) => {
                crashed(Diagnosis::Killed, "it was killed, as happens when the machine runs out of memory")
            }
            _ => crashed(Diagnosis::Killed, &format!("it was ended by {status}")),
        }
    }

    /// `host_line` is the place in `gpu.rs` whose request met the error.
    pub fn on_device(error: DeviceError, host_line: Option<String>, findings: &[Finding]) -> Box<Self> {
        let (fault, message) = match error {
            DeviceError::Build(failure) => {
                return Self::build(failure.errors.iter().map(kernel_message).collect());
            }
            DeviceError::Unsupported { .. } => return Self::new(Verdict::Skipped, None, error.to_string()),
            DeviceError::Machine(message) => return Self::machine(message),
            DeviceError::Solution { fault, message, .. } => (fault, message),
        };
        let stopper = findings.iter().rfind(|finding| finding.message == message).or(findings.last());
        let (verdict, diagnosis) = match (fault, stopper) {
            (Fault::Finding | Fault::Endless, Some(finding)) => return Self::found(finding),
            (Fault::Endless, _) => (Verdict::TimedOut, Diagnosis::EndlessLoop),
            (Fault::OutOfMemory, _) => (Verdict::OverLimit, Diagnosis::TooMuchMemory),
            (Fault::UnknownName, _) => (Verdict::Crashed, Diagnosis::UnknownKernel),
            (Fault::BadArguments, _) => (Verdict::Crashed, Diagnosis::BadArguments),
            (Fault::UseAfterFree, _) => (Verdict::Crashed, Diagnosis::UseAfterFree),
            (Fault::NeverAllocated, _) => (Verdict::Crashed, Diagnosis::NeverAllocated),
            (Fault::PinnedRace, _) => (Verdict::Wrong, Diagnosis::PinnedRace),
            (Fault::TooManyContexts, _) => (Verdict::OverLimit, Diagnosis::ContextInLoop),
            (Fault::LaunchLimit, _) => (Verdict::Crashed, Diagnosis::LaunchLimit),
            (Fault::KernelCrashed | Fault::Finding, _) => {
                return Self::new(Verdict::Crashed, Diagnosis::KernelCrashed, message);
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
            FindingKind::AssertionFailed
            | FindingKind::Trap
            | FindingKind::StackOverflow
            | FindingKind::HostCrash => Verdict::Crashed,
            _ => Verdict::Wrong,
        };
        Self::new(verdict, Diagnosis::from(finding.kind), describe_finding(finding))
    }

    /// For a command that cannot go on without this run.
    pub fn into_error(self, subject: &str) -> Error {
        let exit = if self.verdict.is_judged() { Exit::FellShort } else { Exit::Machine };
        let details: Vec<&str> =
            self.errors.iter().map(|error| error.rendered.as_str()).chain([self.printed.as_str()]).collect();
        let message = format!(
            "{subject}: {}. {}\n{}",
            self.verdict.words(),
            format::sentence(&self.message),
            details.join("\n")
        );
        Error { exit, message: message.trim_end().to_owned() }
    }
}

pub(crate) fn kernel_message(diagnostic: &Diagnostic) -> CompilerMessage {
    let Diagnostic { header, line, message, rendered, .. } = diagnostic.clone();
    CompilerMessage { file: header.unwrap_or_else(|| KERNEL_FILE.to_owned()), line, message, rendered }
}

/// What a case keeps of a solution's prints.
pub(crate) const KEPT_CHARACTERS: usize = 4000;

pub(crate) fn tampered() -> Box<Failure> {
    Failure::new(
        Verdict::Crashed,
        Diagnosis::BrokeHarness,
        "it interfered with the harness's channel or shared memory",
    )
}

pub(crate) fn shorten(text: &str) -> String {
    match text.char_indices().nth(KEPT_CHARACTERS) {
        Some((end, _)) => format!("{}\n[the rest is cut]", &text[..end]),
        None => text.to_owned(),
    }
}
