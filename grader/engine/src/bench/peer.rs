//! Peers: other people's tools doing a lab's work, built on this machine. `peer.h` describes the exchange.
//!
//! A peer gets the same inputs in the same kind of memory as a solution, and is frozen between calls like one. It
//! reads its own clock, so it is spared the harness's cost.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use parlab_api::wire::{self, Argument};
use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, format, os, private};
use parlab_lab::Lab;
use parlab_lab::layout::BENCH;
use parlab_reference::{Judgement, Precision, Values};
use parlab_report::Sample;
use parlab_runner::{Arena, Call, Failure, Outcome};
use parlab_sandbox::{Budget, Child, Ended, OutputPipe};

use super::plan::PeerPlan;
use crate::oracle::Oracle;
use crate::timing::input::TimedInput;
use crate::timing::sampling::{Pace, Sampler, TimingError};
use crate::timing::timed_solution::WARM_UP;
use crate::trial::{FailedTrial, Trial};

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MEMORY_BYTES: u64 = 16 << 30;
const PRINTED_BYTES: usize = 1 << 20;
const ANSWER_BYTES: usize = 12;

pub struct Peer<'a> {
    name: String,
    lab: &'a Lab,
    oracle: Oracle<'a>,
    process: Child,
    arena: Arena,
    precision: Precision,
    /// A library may round in its own way. Its time stands, with this word on how its answer differs.
    pub difference: Option<String>,
}

/// A peer that is ready to start.
pub struct PeerProgram {
    folder: private::TempDir,
    /// The program, and its arguments.
    words: Vec<OsString>,
    precision: Precision,
}

impl PeerProgram {
    /// An error says why the peer cannot take part, most often a tool that is not installed.
    pub fn build(lab: &Lab, plan: &PeerPlan, precision: Precision) -> Result<Self> {
        let folder = private::temporary_folder().or_machine("make a temporary folder")?;
        let source = lab.folder.data(&format!("{BENCH}/{}", plan.file))?;
        files::write(&folder.path().join(&plan.file), source)?;
        files::write(&folder.path().join("peer.h"), include_str!("peer.h"))?;
        Ok(Self { words: compile(folder.path(), plan, precision)?, folder, precision })
    }
}

impl<'a> Peer<'a> {
    /// One process serves inputs of one size.
    pub fn start(name: &str, lab: &'a Lab, oracle: &Oracle<'a>, program: &PeerProgram) -> Result<Self> {
        let mut command = Command::new(&program.words[0]);
        command.args(&program.words[1..]).current_dir(program.folder.path());
        command.env("OMP_NUM_THREADS", os::cores().to_string());
        let attempt = format!("start {}", command.get_program().display());
        let start = || -> io::Result<_> {
            let arena = Arena::new()?;
            let descriptors = vec![(wire::ARENA_FD, arena.descriptor()?)];
            Ok((Child::spawn(command, None, OutputPipe::new(PRINTED_BYTES)?, descriptors)?, arena))
        };
        let (process, arena) = start().or_machine(&attempt)?;
        Ok(Self {
            name: name.to_owned(),
            lab,
            oracle: oracle.clone(),
            process,
            arena,
            precision: program.precision,
            difference: None,
        })
    }

    /// Its outputs, and the seconds that it took over them.
    fn call(&mut self, inputs: &Values) -> Outcome<(Values, f64)> {
        let signature = self.lab.problem.signature();
        let arguments = self
            .arena
            .load(&signature, self.precision, std::slice::from_ref(inputs))
            .map_err(Failure::machine)?
            .concat();
        // The sizes that only a solution in C is told come last.
        let words = arguments.iter().take(signature.parameters.len()).map(|argument| match argument {
            Argument::Array { offset, bytes } => format!(" {offset} {bytes}"),
            Argument::Count { value } => format!(" {value}"),
            Argument::Real { value } => format!(" {value:e}"),
        });
        let line = format!("{}{}\n", self.arena.bytes(), words.collect::<String>());
        let budget = Budget { time: TIME_LIMIT, memory_bytes: MEMORY_BYTES, message_bytes: ANSWER_BYTES };
        let answer = self.process.request(line.as_bytes(), budget).answer;
        let printed = self.process.output().take();
        let answer = answer.map_err(|ended| Failure::machine(explain(ended, printed.lines().next_back())))?;
        let seconds = answer.last_chunk().map(|bytes| f64::from_le_bytes(*bytes));
        let seconds = seconds.filter(|seconds| (1e-9..=TIME_LIMIT.as_secs_f64()).contains(seconds));
        let seconds = seconds.ok_or_else(|| Failure::machine("its answer is not a time"))?;
        Ok((self.arena.outputs(&signature, self.precision, &arguments).map_err(Failure::machine)?, seconds))
    }
}

impl Sampler for Peer<'_> {
    fn name(&self) -> &str {
        &self.name
    }

    /// Its own clock can time a single call, however short.
    fn warm_up(&mut self, input: &TimedInput) -> Result<Pace, TimingError> {
        Ok(Pace { calls_per_sample: 1, seconds: self.sample(input, 1, WARM_UP)?.seconds, sample: None })
    }

    fn sample(&mut self, input: &TimedInput, _: usize, turn: &str) -> Result<Sample, TimingError> {
        let seed = input.seed_for("judge", turn, 0);
        let inputs = input.batch(self.lab, turn, 1)?.inputs[0].clone();
        let trial = Trial { name: "a timed run".to_owned(), inputs, call: Call::within(TIME_LIMIT), seed };
        match self.call(&trial.inputs) {
            Ok((outputs, seconds)) => {
                let judgement = trial.judge(&self.oracle, &outputs)?;
                self.difference = self.difference.take().or_else(|| difference(&judgement));
                Ok(Sample { seconds, ..Sample::default() })
            }
            Err(failure) => Err(TimingError::failed(&self.name, FailedTrial::NoAnswer(trial, failure))),
        }
    }
}

/// `None` if the answer is right.
fn difference(judgement: &Judgement) -> Option<String> {
    let wrong = format::grouped(judgement.wrong as u64);
    let checked = format::grouped(judgement.checked as u64);
    let worst = judgement
        .worst
        .as_ref()
        .map(|worst| format!("; the worst is {}, with {} for {}", worst.place, worst.got, worst.expected));
    (!judgement.passed()).then(|| {
        format!("{wrong} of {checked} values differ from the lab's answer{}", worst.unwrap_or_default())
    })
}

/// Compiles the peer if its language needs that, and returns the command that runs it.
fn compile(folder: &Path, plan: &PeerPlan, precision: Precision) -> Result<Vec<OsString>> {
    let tool = |variable, usual: &str| {
        std::env::var_os(variable).filter(|name| !name.is_empty()).unwrap_or_else(|| usual.into())
    };
    let mut command = match Path::new(&plan.file).extension().and_then(|extension| extension.to_str()) {
        Some("c") => Command::new(tool("CC", "cc")),
        Some("cu") => Command::new(tool("NVCC", "nvcc")),
        Some("py") => return Ok(vec![tool("PYTHON", "python3"), folder.join(&plan.file).into()]),
        _ => return Err(Error::usage("a peer is a .c, .cu or .py file")),
    };
    let real = if precision == Precision::F32 { "-DReal=float" } else { "-DReal=double" };
    let program = folder.join("peer-program");
    command
        .current_dir(folder)
        .arg(Path::new(".").join(&plan.file))
        .arg(real)
        .arg("-o")
        .arg(&program)
        .args(&plan.flags);
    match parlab_sandbox::run_to_end(command, None, TIME_LIMIT, MEMORY_BYTES)? {
        (Ended::Exited(status), _) if status.success() => Ok(vec![program.into()]),
        (ended, printed) => {
            let first_error = printed.lines().find(|line| line.contains("error"));
            Err(Error::machine(format!(
                "it does not build here: {}",
                explain(ended, first_error.or(printed.lines().next()))
            )))
        }
    }
}

fn explain(ended: Ended, printed: Option<&str>) -> String {
    match (ended, printed) {
        (Ended::Exited(_), Some(line)) => line.trim().to_owned(),
        (Ended::Exited(status), None) => format!("it ended ({status})"),
        (Ended::OutOfTime, _) => format!("it took more than {} s", TIME_LIMIT.as_secs()),
        (Ended::OutOfMemory | Ended::Violation(_), _) => "it went over its limits".to_owned(),
        (Ended::TooMuchOutput, _) => "it said too much".to_owned(),
    }
}
