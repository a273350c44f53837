//! Runs a lab's baseline in f64, in processes of its own, and remembers its answers.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::parallel;
use parlab_lab::custom::answers;
use parlab_lab::manifest::Limits;
use parlab_lab::{Submission, Track};
use parlab_reference::{Array, Signature, Value, Values};
use parlab_runner::{Call, Ending, Executor, Failure, Outcome, ProcessExecutor, Program};
use parlab_sandbox::Ended;
use rayon::prelude::*;

/// Timed inputs are sized for a GPU, and the oracle has one thread.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Every student of a class, and every solution that is timed, gets the same inputs.
const REMEMBERED_BYTES: usize = 192 << 20;

const REMEMBERED_ANSWERS: usize = 4096;

const OUTPUT_KB: u32 = 1024;
/// Fresh pages cost more than most oracles' work, so processes are kept; but only one that has held more than this.
const SMALL_ARRAYS_BYTES: usize = 16 << 20;

/// The baselines that this command has built, by their programs.
#[derive(Default)]
pub struct Baselines(Mutex<HashMap<PathBuf, Arc<Baseline>>>);

impl Baselines {
    pub(super) fn get(&self, path: PathBuf, signature: Signature, source: Submission) -> Arc<Baseline> {
        let mut limits = Limits::default();
        limits.memory_mb = u32::MAX;
        limits.output_kb = OUTPUT_KB;
        let program = Program {
            path: path.clone(),
            signature,
            track: Track::Cpu,
            submission: source,
            limits,
            confinement: None,
            is_sanitized: false,
        };
        let start = || Arc::new(Baseline::new(Box::new(ProcessExecutor::new(program, None))));
        Arc::clone(parallel::lock(&self.0).entry(path).or_insert_with(start))
    }
}

type Remembered = VecDeque<(u64, Result<Arc<Values>>)>;

pub(super) struct Baseline {
    /// It is never called; each process is a duplicate of it.
    prototype: Box<dyn Executor>,
    idle: Mutex<Vec<Worker>>,
    /// By the fingerprints of their inputs, newest first. A failure is kept too, since it may take minutes.
    remembered: Mutex<Remembered>,
}

struct Worker {
    executor: Box<dyn Executor>,
    is_large: bool,
}

impl Baseline {
    pub(super) fn new(prototype: Box<dyn Executor>) -> Self {
        Self { prototype, idle: Mutex::default(), remembered: Mutex::default() }
    }

    pub fn answer(&self, inputs: &Values) -> Result<Arc<Values>> {
        let key = answers::fingerprint(inputs);
        if let Some((_, known)) = parallel::lock(&self.remembered).iter().find(|(known, _)| *known == key) {
            return known.clone();
        }
        let answer = self.compute(widened(inputs)).map(Arc::new);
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

    fn compute(&self, inputs: Values) -> Result<Values> {
        let call = |mut worker: Worker| -> Outcome<(Worker, Values)> {
            let call = Call { threads: 1, ..Call::within(TIME_LIMIT) };
            let outputs =
                worker.executor.call(std::slice::from_ref(&inputs), &call)?.outputs.pop().unwrap_or_default();
            worker.is_large |= inputs.size_bytes() + outputs.size_bytes() > SMALL_ARRAYS_BYTES;
            Ok((worker, outputs))
        };
        let idle = parallel::lock(&self.idle).pop();
        // A process dies with the thread that started it, so an idle one may be gone.
        let (worker, outputs) = match idle.map(call) {
            Some(Ok(answered)) => answered,
            _ => call(Worker { executor: self.prototype.duplicate(None), is_large: false })
                .map_err(|failure| explain(*failure))?,
        };
        let mut idle = parallel::lock(&self.idle);
        idle.retain(|other| !(worker.is_large && other.is_large));
        idle.push(worker);
        Ok(outputs)
    }
}

/// The words for the lab's author.
fn explain(failure: Failure) -> Error {
    match failure.ending {
        Some(Ending::Panic { line, message }) => {
            Error::usage(format!("it panicked at line {line}: {message}"))
        }
        Some(Ending::Process(Ended::OutOfTime)) => {
            Error::usage("it took over 10 minutes; choose smaller sizes")
        }
        Some(Ending::Process(Ended::Exited(status))) => {
            Error::machine(format!("it ended ({status}); is there enough memory?"))
        }
        Some(Ending::Process(_)) => Error::usage("it printed more than 1 MB"),
        None if failure.verdict.is_judged() => Error::usage(failure.message),
        None => Error::machine(failure.message),
    }
}

/// Unlike [`Values::in_precision`], this copies each array once, on every core.
fn widened(inputs: &Values) -> Values {
    let widen = |(name, value): (&str, &Value)| match value {
        Value::Array(Array::F32(narrow)) => (
            name.to_owned(),
            Value::Array(Array::F64(narrow.par_iter().map(|&value| value.into()).collect())),
        ),
        _ => (name.to_owned(), value.clone()),
    };
    inputs.iter().map(widen).fold(Values::default(), |all, (name, value)| all.with(&name, value))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use parlab_report::Verdict;
    use parlab_runner::FakeExecutor;

    use super::*;

    #[test]
    fn an_answer_or_a_failure_is_worked_out_once_for_each_input() {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        let baseline = Baseline::new(Box::new(FakeExecutor::new(|inputs, _, _| {
            CALLS.fetch_add(1, Ordering::Relaxed);
            if inputs.count("n") > 0 {
                return Ok((inputs.clone(), Duration::ZERO));
            }
            let ending = Some(Ending::Panic { line: 7, message: "empty".to_owned() });
            Err(Box::new(Failure { ending, ..*Failure::new(Verdict::Crashed, None, "") }))
        })));
        let ask = |n| {
            baseline.answer(&Values::default().with("n", Value::Count(n))).map(|outputs| outputs.count("n"))
        };
        for _ in 0..3 {
            assert_eq!(ask(0), Err(Error::usage("it panicked at line 7: empty")));
            assert_eq!(ask(5), Ok(5));
        }
        assert_eq!(CALLS.load(Ordering::Relaxed), 2);
    }
}
