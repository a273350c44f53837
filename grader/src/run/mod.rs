//! Runs a built solution in a process of its own, beside a device process if it needs one.
//!
//! The grader keeps the clock. A solution's process is frozen except between "go" and "done", so it can
//! neither start on an input early nor finish after it has answered, and it never disturbs a rival's timing.

pub mod arena;
pub mod child;
pub mod device;
mod failure;
mod live;
pub mod mpi;

use std::path::PathBuf;
use std::time::Duration;

use device::DeviceSpec;
pub use failure::{Failure, Outcome, describe_finding};
use live::Live;
use parlab_api::wire::{self, Tunable};
use parlab_cuda::Trace;
use parlab_reference::{Element, Values};

use crate::build::Built;
use crate::confine::Confinement;
use crate::context::Context;
use crate::course::{Assignment, Submission, Track};
use crate::error::{Exit, Result};
use crate::os;
use crate::report::{CompilerMessage, Verdict};

/// What the simulator's fresh memory holds. The `unwritten` mistakes of `selftest` hold it to that.
const SIMULATOR_JUNK: u8 = 0xcd;
/// What a case keeps of a solution's prints.
const KEPT_CHARACTERS: usize = 4000;

/// How to call a solution.
#[derive(Debug, Clone)]
pub struct Call {
    pub threads: usize,
    pub time_limit: Duration,
    pub tunables: Vec<Tunable>,
}

impl Call {
    /// On every core, with nothing tuned.
    pub fn within(time_limit: Duration) -> Self {
        Self { threads: os::cores(), time_limit, tunables: Vec::new() }
    }
}

/// Calls that came to their end.
#[derive(Debug)]
pub struct Run {
    /// One for each input.
    pub outputs: Vec<Values>,
    /// From "go" until the solution and every stream of the device had stopped.
    pub elapsed: Duration,
    /// The processor time of the solution's threads.
    pub cpu_time: Option<Duration>,
    pub printed: String,
    pub trace: Option<Trace>,
    /// Which thread wrote what, if the call's tunables asked.
    pub writes: Vec<wire::Write>,
    pub ranks: Option<mpi::RankRecord>,
}

/// What a device took to get ready.
#[derive(Debug, Clone, Copy, Default)]
pub struct SetUp {
    pub start: Duration,
    pub compile: Duration,
    /// The longest that a call spent on locking pages, which stay locked for later calls.
    pub pin: Duration,
}

/// One solution, ready to be called. Its processes start on first need, and again after a failure.
pub struct Runner<'a> {
    pub assignment: &'a Assignment,
    pub submission: Submission,
    pub track: Track,
    pub warnings: Vec<CompilerMessage>,
    pub set_up: SetUp,
    /// Present on an mpi track.
    pub ranks: Option<mpi::Ranks>,
    program: PathBuf,
    device: Option<DeviceSpec>,
    confinement: Option<Confinement>,
    live: Option<Live>,
}

impl<'a> Runner<'a> {
    /// Builds `submission`. A gpu track is set to run on the card if there is one. The outer error ends the
    /// command; the inner one is this track's verdict.
    pub fn prepare(
        context: &Context,
        assignment: &'a Assignment,
        submission: &Submission,
        track: Track,
    ) -> Result<Outcome<Self>> {
        let missing: Vec<_> =
            submission.missing(assignment, track).into_iter().map(|file| submission.path(file)).collect();
        if !missing.is_empty() {
            return Ok(Err(Failure::new(
                Verdict::Missing,
                "",
                format!("there is no {}", missing.join(" and no ")),
            )));
        }
        let ranks = match (track == Track::Mpi).then(|| mpi::Ranks::prepare(context, assignment)).transpose()
        {
            Ok(ranks) => ranks,
            Err(skipped) => return Ok(Err(skipped)),
        };
        let built = assignment
            .answer_key()
            .prepare(context)
            .and_then(|()| context.builder.build(assignment, submission, track));
        let (program, warnings) = match built {
            Ok(Built::Program { path, warnings }) => (path, warnings),
            Ok(Built::Errors(errors)) => {
                return Ok(Err(Failure::build(
                    errors.iter().map(|error| error.in_submission(submission)).collect(),
                )));
            }
            Err(error) if error.exit == Exit::Machine => {
                return Ok(Err(Failure::machine(error)));
            }
            Err(error) => return Err(error),
        };
        let device = match (track == Track::Gpu).then(|| context.gpus()).transpose() {
            Ok(gpus) => gpus.map(|gpus| gpus.best().for_lab(&assignment.manifest)),
            Err(none) => return Ok(Err(Failure::new(none.verdict, "", &none.reason))),
        };
        let warnings = warnings.iter().map(|warning| warning.in_submission(submission)).collect();
        Ok(Ok(Self {
            assignment,
            submission: submission.clone(),
            track,
            warnings,
            set_up: SetUp::default(),
            ranks,
            program,
            device,
            confinement: context.confinement.clone(),
            live: None,
        }))
    }

    /// As [`Runner::prepare`], for a command that cannot go on without the solution.
    pub fn require(
        context: &Context,
        assignment: &'a Assignment,
        submission: &Submission,
        track: Track,
    ) -> Result<Self> {
        let subject = format!("{} {track} ({})", assignment.name, submission.label());
        Self::prepare(context, assignment, submission, track)?.map_err(|failure| failure.into_error(&subject))
    }

    /// The same program in new processes, with the device changed by `change`.
    pub fn with_device(&self, change: impl FnOnce(&mut DeviceSpec)) -> Self {
        let mut device = self.device.clone();
        if let Some(device) = &mut device {
            change(device);
        }
        let (submission, warnings, program) =
            (self.submission.clone(), self.warnings.clone(), self.program.clone());
        let confinement = self.confinement.clone();
        Self {
            submission,
            warnings,
            program,
            device,
            confinement,
            ranks: self.ranks.as_ref().map(mpi::Ranks::afresh),
            live: None,
            set_up: SetUp::default(),
            ..*self
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.device.as_ref().is_some_and(|device| device.simulator.is_some())
    }

    /// The card's name, or "simulator".
    pub fn device_name(&self) -> Option<&str> {
        self.device.as_ref().map(|device| device.name.as_str())
    }

    /// The bytes, repeating, of an integer output that was never written.
    pub fn junk(&self) -> [u8; 4] {
        match &self.device {
            None => [Element::U8.junk(); 4],
            Some(_) if self.is_simulated() => [SIMULATOR_JUNK; 4],
            Some(_) => parlab_cuda::JUNK_WORD.to_le_bytes(),
        }
    }

    /// The time that `lab.toml` allows a case on this device.
    pub fn case_limit(&self) -> Duration {
        self.assignment.manifest.limits.case(self.is_simulated())
    }

    /// Ends the processes, so that the next call starts afresh.
    pub fn stop(&mut self) {
        self.live = None;
        self.ranks.iter_mut().for_each(mpi::Ranks::stop);
    }

    /// Calls the solution on each of `inputs` in turn, under one clock.
    pub fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        if let Some(mut ranks) = self.ranks.take() {
            let outcome = self.call_ranks(&mut ranks, inputs, call);
            self.ranks = Some(ranks);
            return outcome;
        }
        let mut live = match self.live.take() {
            Some(live) => live,
            None => self.start()?,
        };
        let outcome = self.call_live(&mut live, inputs, call);
        let printed = live.printed.take();
        match outcome {
            Ok(run) => {
                self.live = Some(live);
                Ok(Run { printed: shorten(&(printed + &run.printed)), ..run })
            }
            Err(failure) => {
                let errors =
                    failure.errors.iter().map(|error| error.in_submission(&self.submission)).collect();
                Err(Box::new(Failure { printed: shorten(&(printed + &failure.printed)), errors, ..*failure }))
            }
        }
    }

    /// One call, for its outputs alone.
    pub fn outputs(&mut self, inputs: &Values, call: &Call) -> Outcome<Values> {
        Ok(self.call(std::slice::from_ref(inputs), call)?.outputs.pop().unwrap_or_default())
    }

    /// How fast the card of the last call copies to and from pinned memory.
    pub fn measure_link(&mut self) -> Option<device::Link> {
        let live = self.live.as_mut()?;
        live.device.as_mut()?.measure_link(&mut live.printed)
    }
}

fn tampered() -> Box<Failure> {
    Failure::new(
        Verdict::Crashed,
        "broke-harness",
        "it interfered with the harness's channel or shared memory",
    )
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(KEPT_CHARACTERS) {
        Some((end, _)) => format!("{}\n[the rest is cut]", &text[..end]),
        None => text.to_owned(),
    }
}
