//! Runs the lab's baseline in f64, in processes of its own, and remembers its answers.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use parlab_api::wire::{self, Status};
use parlab_reference::{Array, Precision, Signature, Value, Values};
use rayon::prelude::*;

use crate::error::{Error, OrMachine, Result};
use crate::run::Call;
use crate::run::arena::Arena;
use crate::run::child::{Bounds, Child, Ended, Printed};

/// Timed inputs are sized for a GPU, and the oracle has one thread.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const OUTPUT_BYTES: usize = 1 << 20;
/// Every student of a class, and every contestant of a race, gets the same inputs.
const REMEMBERED_BYTES: usize = 192 << 20;
const REMEMBERED_ANSWERS: usize = 4096;
/// Fresh pages cost more than most oracles' work, so processes are kept; but only one with an arena over this.
const SMALL_ARENA_BYTES: u64 = 16 << 20;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub struct Oracle {
    program: Mutex<PathBuf>,
    idle: Mutex<Vec<Process>>,
    remembered: Mutex<VecDeque<(u64, Arc<Values>)>>,
    /// Once the oracle has failed, no verdict of this lab can be trusted.
    pub failure: OnceLock<Error>,
}

impl Oracle {
    pub fn set_program(&self, program: PathBuf) {
        *lock(&self.program) = program;
    }

    fn keep(&self, process: Process) {
        let (mut idle, is_large) = (lock(&self.idle), |one: &Process| one.arena.bytes() > SMALL_ARENA_BYTES);
        if is_large(&process) {
            idle.retain(|other| !is_large(other));
        }
        idle.push(process);
    }

    /// The outputs for `inputs`, whose fingerprint is `key`.
    pub fn answer(&self, signature: &Signature, key: u64, inputs: &Values) -> Result<Arc<Values>> {
        if let Some((_, known)) = lock(&self.remembered).iter().find(|(known, _)| *known == key) {
            return Ok(Arc::clone(known));
        }
        let (inputs, idle) = (widened(inputs), lock(&self.idle).pop());
        // A process dies with the thread that started it, so an idle one may be gone.
        let (process, outputs) = match idle.map(|process| process.call(signature, &inputs)) {
            Some(Ok(answered)) => answered,
            _ => {
                let program = lock(&self.program).clone();
                Process::start(&program)?.call(signature, &inputs)?
            }
        };
        self.keep(process);
        let (outputs, mut remembered) = (Arc::new(outputs), lock(&self.remembered));
        remembered.push_front((key, Arc::clone(&outputs)));
        let totals = remembered.iter().scan(0, |total, (_, answer)| {
            *total += answer.size_bytes();
            Some(*total)
        });
        let kept = totals.take_while(|&total| total <= REMEMBERED_BYTES).count();
        remembered.truncate(kept.clamp(1, REMEMBERED_ANSWERS));
        Ok(outputs)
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

struct Process {
    child: Child,
    arena: Arena,
    printed: Printed,
}

impl Process {
    fn start(program: &Path) -> Result<Self> {
        let start = || -> std::io::Result<Self> {
            let (arena, printed) = (Arena::new()?, Printed::new(OUTPUT_BYTES)?);
            let descriptors = vec![(wire::ARENA_FD, arena.descriptor()?)];
            Ok(Self {
                child: Child::spawn_in(None, Command::new(program), &printed, descriptors)?,
                arena,
                printed,
            })
        };
        let mut process = start().or_machine("start the lab's oracle")?;
        process.wait().map(|()| process)
    }

    fn call(mut self, signature: &Signature, inputs: &Values) -> Result<(Self, Values)> {
        let call = Call { threads: 1, ..Call::within(TIME_LIMIT) };
        let job = self.arena.load_job(signature, Precision::F64, std::slice::from_ref(inputs), &call);
        let job = job.or_machine("put the oracle's arrays in shared memory")?;
        // If the process has died, waiting for its answer says how.
        let _ = wire::send(&self.child.control, &job);
        self.wait()?;
        let outputs = self.arena.outputs(signature, Precision::F64, &job.calls[0]);
        Ok((self, outputs.or_machine("read the oracle's answer")?))
    }

    fn wait(&mut self) -> Result<()> {
        let deadline = Instant::now() + TIME_LIMIT;
        let bounds = Bounds { deadline, memory_bytes: u64::MAX, message_bytes: wire::MAX_FRAME_BYTES };
        let frame = self.child.receive(&mut self.printed, bounds);
        self.printed.take();
        match frame.map(|frame| wire::receive(frame.as_slice())) {
            Ok(Ok(Status::Ready | Status::Done | Status::Watched { .. })) => Ok(()),
            Ok(Ok(Status::Panicked { message, line, .. })) => {
                Err(Error::usage(format!("it panicked at line {line}: {message}")))
            }
            Err(Ended::OutOfTime) => Err(Error::usage("it took over 10 minutes; choose smaller sizes")),
            Err(Ended::Exited(status)) => {
                Err(Error::machine(format!("it ended ({status}); is there enough memory?")))
            }
            _ => Err(Error::usage("it printed more than 1 MB")),
        }
    }
}
