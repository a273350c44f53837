//! Runs one of a lab's own programs, in processes of its own, and remembers what it gives.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::{format, parallel};
use parlab_compile::parts::{ORACLE, Part};
use parlab_lab::Track;
use parlab_lab::custom::answers;
use parlab_lab::layout::CHECKER;
use parlab_lab::manifest::Limits;
use parlab_reference::Values;
use parlab_report::Diagnosis;
use parlab_runner::{Call, Ending, Executor, Failure, Outcome, ProcessExecutor, Program};
use parlab_sandbox::{Confinement, Ended};

/// Timed inputs are sized for a GPU, and the oracle has one thread.
pub const ORACLE_TIME: Duration = Duration::from_secs(600);
/// Every student of a class, and every solution that is timed, gets the same inputs.
const REMEMBERED_BYTES: usize = 192 << 20;
const REMEMBERED_ANSWERS: usize = 4096;
const OUTPUT_KB: u32 = 1024;
/// Fresh pages cost more than most programs' work, so processes are kept; but only one that has held more than this.
const SMALL_ARRAYS_BYTES: usize = 16 << 20;

/// The programs that this command has built, by their paths.
#[derive(Default)]
pub struct OwnPrograms(Mutex<HashMap<PathBuf, Arc<OwnProgram>>>);

impl OwnPrograms {
    pub(super) fn get(
        &self,
        path: PathBuf,
        part: &Part,
        of_lab: Limits,
        confinement: Option<&Confinement>,
    ) -> Arc<OwnProgram> {
        // A checker reads what students' code wrote, so it is confined as that is.
        let is_checker = part.name == CHECKER;
        let mut limits = Limits::default();
        limits.memory_mb = if is_checker { of_lab.memory_mb.max(limits.memory_mb) } else { u32::MAX };
        limits.output_kb = OUTPUT_KB;
        let start = || {
            let program = Program {
                path: path.clone(),
                signature: part.signature.clone(),
                track: Track::Cpu,
                submission: part.source.clone(),
                limits,
                confinement: confinement.filter(|_| is_checker).cloned(),
                is_sanitized: false,
            };
            Arc::new(OwnProgram::new(
                part.name,
                part.file.clone(),
                Box::new(ProcessExecutor::new(program, None)),
            ))
        };
        Arc::clone(parallel::lock(&self.0).entry(path.clone()).or_insert_with(start))
    }
}

type Remembered = VecDeque<(u64, Result<Arc<Values>>)>;

pub(super) struct OwnProgram {
    part: &'static str,
    /// What messages call it.
    pub file: String,
    /// It is never called; each process is a duplicate of it.
    prototype: Box<dyn Executor>,
    idle: Mutex<Vec<Worker>>,
    /// By the fingerprints of their inputs, newest first. A failure is kept too, since it may take minutes.
    remembered: Mutex<Remembered>,
    starts: OnceLock<bool>,
}

/// One process.
pub(super) struct Worker {
    executor: Box<dyn Executor>,
    is_large: bool,
}

impl Worker {
    pub fn call(&mut self, inputs: &Values, call: &Call) -> Outcome<Values> {
        let outputs =
            self.executor.call(std::slice::from_ref(inputs), call)?.outputs.pop().unwrap_or_default();
        self.is_large |= inputs.size_bytes() + outputs.size_bytes() > SMALL_ARRAYS_BYTES;
        Ok(outputs)
    }
}

impl OwnProgram {
    pub fn new(part: &'static str, file: String, prototype: Box<dyn Executor>) -> Self {
        Self {
            part,
            file,
            prototype,
            idle: Mutex::default(),
            remembered: Mutex::default(),
            starts: OnceLock::new(),
        }
    }

    /// Whether it can start. One that was built elsewhere may need libraries that are not here.
    pub fn starts(&self) -> bool {
        *self
            .starts
            .get_or_init(|| self.prototype.duplicate(None).call(&[], &Call::within(ORACLE_TIME)).is_ok())
    }

    /// What `compute` gives, or once gave, for `inputs`.
    pub fn remembering(
        &self,
        inputs: &Values,
        compute: impl FnOnce() -> Result<Values>,
    ) -> Result<Arc<Values>> {
        let key = answers::fingerprint(inputs);
        if let Some((_, known)) = parallel::lock(&self.remembered).iter().find(|(known, _)| *known == key) {
            return known.clone();
        }
        let answer = compute().map(Arc::new);
        let mut remembered = parallel::lock(&self.remembered);
        remembered.push_front((key, answer.clone()));
        let totals = remembered.iter().scan(0, |total, (_, answer)| {
            *total += answer.as_ref().map_or(0, |outputs| outputs.size_bytes());
            Some(*total)
        });
        let kept = totals.take_while(|&total| total <= REMEMBERED_BYTES).count();
        remembered.truncate(kept.clamp(1, REMEMBERED_ANSWERS));
        answer
    }

    /// Lets `calls` use one process. `limit` is the time that they give each call.
    pub fn run<T>(&self, limit: Duration, calls: impl Fn(&mut Worker) -> Outcome<T>) -> Result<T> {
        let with = |mut worker: Worker| calls(&mut worker).map(|result| (worker, result));
        let is_its_own = |failure: &Failure| {
            matches!(failure.ending, Some(Ending::Panic { .. } | Ending::Process(Ended::OutOfTime)))
        };
        let idle = parallel::lock(&self.idle).pop();
        // A process dies with the thread that started it, so an idle one may be gone.
        let outcome =
            idle.map(with).filter(|outcome| outcome.as_ref().err().is_none_or(|failure| is_its_own(failure)));
        let outcome = outcome
            .unwrap_or_else(|| with(Worker { executor: self.prototype.duplicate(None), is_large: false }));
        let (worker, result) = outcome.map_err(|failure| self.explain(*failure, limit))?;
        let mut idle = parallel::lock(&self.idle);
        idle.retain(|other| !(worker.is_large && other.is_large));
        idle.push(worker);
        Ok(result)
    }

    /// The words for the lab's author.
    fn explain(&self, failure: Failure, limit: Duration) -> Error {
        match failure.ending {
            Some(Ending::Panic { line, message }) => {
                Error::usage(format!("it panicked at line {line}: {message}"))
            }
            Some(Ending::Process(Ended::OutOfTime)) if self.part == ORACLE => {
                Error::usage("it took over 10 minutes; choose smaller sizes")
            }
            Some(Ending::Process(Ended::OutOfTime)) => Error::usage(format!(
                "it took over {} s; look for an endless loop, or raise `{}_seconds` under [limits]",
                format::trimmed(limit.as_secs_f64()),
                self.part
            )),
            Some(Ending::Process(Ended::Exited(status))) if failure.diagnosis == Some(Diagnosis::Killed) => {
                Error::machine(format!("it ended ({status}); is there enough memory?"))
            }
            _ if failure.verdict.is_judged() => Error::usage(failure.message),
            _ => Error::machine(failure.message),
        }
    }
}
