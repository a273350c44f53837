//! Runs a built solution in a process of its own, beside a device process if it needs one.
//!
//! The grader keeps the clock. A solution's process is frozen except between "go" and "done", so it can
//! neither start on an input early nor finish after it has answered, and it never disturbs a rival's timing.

pub mod arena;
pub mod child;
pub mod device;
mod failure;
pub mod mpi;

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use arena::Arena;
use child::{Bounds, Child, Ended, Printed};
use device::{DeviceProcess, DeviceSpec};
pub use failure::{Failure, Outcome, describe_finding};
use parlab_api::wire::{self, Job, Status, Tunable};
use parlab_cuda::{OperationKind, Trace};
use parlab_reference::{Element, Precision, Values};

use crate::build::Built;
use crate::confine::{Cell, Confinement};
use crate::context::Context;
use crate::course::{Assignment, Submission, Track};
use crate::error::Result;
use crate::report::{CompilerMessage, Verdict};
use crate::{os, words};

/// What the simulator's fresh memory holds. The `unwritten` mistakes of `selftest` hold it to that.
const SIMULATOR_JUNK: u8 = 0xcd;
const START_TIME: Duration = Duration::from_secs(30);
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

struct Live {
    solution: Child,
    device: Option<DeviceProcess>,
    arena: Arena,
    printed: Printed,
    /// The solution's working folder.
    _scratch: Option<tempfile::TempDir>,
    _cell: Option<Cell>,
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
        let built = crate::custom::prepare(context, assignment)
            .and_then(|()| context.builder.build(assignment, submission, track));
        let (program, warnings) = match built {
            Ok(Built::Program { path, warnings }) => (path, warnings),
            Ok(Built::Errors(errors)) => {
                return Ok(Err(Failure::build(
                    errors.iter().map(|error| error.in_submission(submission)).collect(),
                )));
            }
            Err(error) if error.exit == crate::error::Exit::Machine => {
                return Ok(Err(Failure::machine(error)));
            }
            Err(error) => return Err(error),
        };
        let device = match (track == Track::Gpu).then(|| context.gpus()).transpose() {
            Ok(gpus) => gpus.map(|gpus| gpus.best().within(&assignment.manifest.limits)),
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

    fn start(&mut self) -> Outcome<Live> {
        self.device.iter_mut().try_for_each(DeviceSpec::lease)?;
        let cannot =
            |error: std::io::Error| Failure::machine(format!("cannot start the solution's process: {error}"));
        let arena = Arena::new().map_err(cannot)?;
        let arena = if self.device.is_some() { arena.reserving(wire::POOL_BYTES) } else { arena };
        let (confinement, memory_bytes) =
            (self.confinement.as_ref(), u64::from(self.assignment.manifest.limits.memory_mb) << 20);
        let mut printed =
            Printed::new((self.assignment.manifest.limits.output_kb as usize) << 10).map_err(cannot)?;
        let mut descriptors = vec![(wire::ARENA_FD, arena.descriptor().map_err(cannot)?)];
        let mut device = None;
        if let Some(spec) = &self.device {
            let (near, far) = UnixStream::pair().map_err(cannot)?;
            descriptors.push((wire::DEVICE_FD, near.into()));
            let shared =
                vec![(wire::ARENA_FD, arena.descriptor().map_err(cannot)?), (wire::DEVICE_FD, far.into())];
            let cell =
                confinement.map(|all| all.for_device(spec, memory_bytes)).transpose().map_err(cannot)?;
            let (process, took) = DeviceProcess::start(
                cell,
                spec,
                self.submission.kernel().unwrap_or_default(),
                &mut printed,
                shared,
            )?;
            (device, self.set_up.start) = (Some(process), took);
        }
        let mut command = Command::new(&self.program);
        let cell = confinement
            .map(|all| all.for_solution(&self.program, memory_bytes))
            .transpose()
            .map_err(cannot)?;
        let scratch = cell.is_none().then(tempfile::tempdir).transpose().map_err(cannot)?;
        if let Some(scratch) = &scratch {
            command.env_clear().current_dir(scratch.path());
        }
        let mut solution = Child::spawn_in(cell.as_ref(), command, &printed, descriptors).map_err(cannot)?;
        if self.await_status(&mut solution, &mut printed, START_TIME, 0)? != Status::Ready {
            return Err(tampered());
        }
        solution.freeze();
        Ok(Live { solution, device, arena, printed, _scratch: scratch, _cell: cell })
    }

    fn call_live(&mut self, live: &mut Live, inputs: &[Values], call: &Call) -> Outcome<Run> {
        let (signature, real) = (self.assignment.lab.signature(), inputs.first().and_then(Values::precision));
        let precision = real.unwrap_or(Precision::F64);
        let no_room = |error| {
            Failure::machine(format!("cannot put the arrays in shared memory: {error}; free some memory"))
        };
        let calls = live.arena.load(&signature, precision, inputs).map_err(no_room)?;
        let arena_bytes = live.arena.bytes();
        if let Some(device) = &mut live.device
            && let Some(compiled) =
                device.begin(&mut live.printed, arena_bytes, real, self.assignment.manifest.limits.build())?
        {
            let warnings = compiled
                .warnings
                .iter()
                .map(|warning| failure::kernel_message(warning).in_submission(&self.submission));
            self.warnings
                .extend(warnings.filter(|warning| !self.warnings.contains(warning)).collect::<Vec<_>>());
            if self.set_up.compile.is_zero() {
                self.set_up.compile = compiled.took;
            }
        }
        let job = Job {
            arena_bytes,
            threads: call.threads as u32,
            real_bytes: precision.bytes() as u8,
            tunables: call.tunables.clone(),
            calls,
        };
        // If the process has died, waiting for its answer says how.
        let _ = wire::send(&live.solution.control, &job);

        let (cpu_before, started) = (live.solution.cpu_time(), Instant::now());
        live.solution.thaw();
        let status = self.await_status(
            &mut live.solution,
            &mut live.printed,
            call.time_limit,
            live.arena.array_bytes(),
        );
        live.solution.freeze();
        let mut stopped = Instant::now();
        let answer = status.and_then(|status| self.accept(status));

        let mut trace = None;
        if let Some(device) = &mut live.device {
            let host_file = self.submission.path(&self.track.rust_file());
            let (drained, found) = device.finish(
                &mut live.printed,
                started + call.time_limit,
                answer.clone().map(drop),
                &host_file,
            )?;
            self.set_up.pin = self.set_up.pin.max(found.total(OperationKind::Pin).duration);
            (stopped, trace) = (drained, Some(found));
        }
        let writes = answer?;
        let cpu_time =
            live.solution.cpu_time().zip(cpu_before).map(|(after, before)| after.saturating_sub(before));
        let outputs = job.calls.iter().map(|arguments| live.arena.outputs(&signature, precision, arguments));
        let outputs = outputs.collect::<Result<_, _>>().map_err(|_| tampered())?;
        let printed = trace.as_mut().map(|trace| std::mem::take(&mut trace.printed)).unwrap_or_default();
        Ok(Run { outputs, elapsed: stopped - started, cpu_time, printed, trace, writes, ranks: None })
    }

    /// A solution may use the lab's allowance of memory, and twice the size of its arrays for copies of them.
    fn await_status(
        &self,
        solution: &mut Child,
        printed: &mut Printed,
        time_limit: Duration,
        arena_bytes: u64,
    ) -> Outcome<Status> {
        let limits = &self.assignment.manifest.limits;
        let memory_bytes = (u64::from(limits.memory_mb) << 20) + 2 * arena_bytes;
        let bounds = Bounds {
            deadline: Instant::now() + time_limit,
            memory_bytes,
            message_bytes: wire::MAX_FRAME_BYTES,
        };
        let frame = solution.receive(printed, bounds).map_err(|ended| match ended {
            Ended::Exited(status) => {
                let printed = printed.take();
                Box::new(Failure { printed: printed.clone(), ..*Failure::exited(status, &printed) })
            }
            Ended::OutOfTime => Failure::new(
                Verdict::TimedOut,
                "endless-loop",
                format!("it had not returned after {} s", words::trimmed(time_limit.as_secs_f64())),
            ),
            Ended::OutOfMemory => Failure::new(
                Verdict::OverLimit,
                "too-much-memory",
                format!("it used more than {} MB of memory", limits.memory_mb),
            ),
            Ended::Overstepped(excess) => Failure::new(Verdict::OverLimit, "", format!("it {excess}")),
            Ended::Flooded => Failure::new(
                Verdict::OverLimit,
                "too-much-output",
                format!("it printed more than {} KB", limits.output_kb),
            ),
        })?;
        wire::receive(frame.as_slice()).map_err(|_| tampered())
    }

    fn accept(&self, status: Status) -> Outcome<Vec<wire::Write>> {
        match status {
            Status::Done => Ok(Vec::new()),
            Status::Watched { writes } => Ok(writes),
            Status::Ready => Err(tampered()),
            Status::Failed { message } => Err(Failure::new(
                Verdict::Crashed,
                "gpu-error",
                format!("it returned an error: {}", shorten(&message)),
            )),
            Status::Panicked { message, file, line } => {
                let place = self
                    .submission
                    .files
                    .contains_key(&file)
                    .then(|| format!("{}:{line}", self.submission.path(&file)));
                Err(Failure::panicked(&shorten(&message), place))
            }
        }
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
