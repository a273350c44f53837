//! The grader's side of one device process.

use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parlab_base::error::Result;
use parlab_base::private::{self, TempDir};
use parlab_cuda::{BuildFailure, DeviceError, Real, Trace};
use parlab_lab::{KERNEL_FILE, Submission, Track};
use parlab_reference::Precision;
use parlab_report::{Diagnosis, Link, Verdict};
use parlab_sandbox::{Budget, Child, Ended, OutputPipe, Sandbox};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::{self, Begun, Compiled, DeviceTask, Finished, Instruction, Kernels, Opened};
use super::spec::DeviceSpec;
use crate::call::Call;
use crate::failure::{Failure, Outcome};

/// The hidden command that a device process runs.
pub const COMMAND: &str = "__device";
/// A card that has not answered by then is taken to hang.
pub(super) const OPEN_TIME: Duration = Duration::from_secs(60);
/// What a device gets to settle after the solution's own time is up.
const GRACE: Duration = Duration::from_secs(1);
/// Enough for the simulator's memory and its record of who touched what.
const MEMORY_BYTES: u64 = 12 << 30;

pub struct DeviceProcess {
    child: Child,
    /// It may be killed while its compiler has files there.
    _scratch: Option<TempDir>,
}

impl DeviceProcess {
    pub(super) fn spawn(
        sandbox: Option<Sandbox>,
        task: &DeviceTask,
        output: OutputPipe,
        descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> Outcome<Self> {
        let cannot = |error| Failure::machine(format!("cannot start the device process: {error}"));
        let mut command = Command::new(std::env::current_exe().map_err(cannot)?);
        let scratch = sandbox.is_none().then(private::temporary_folder).transpose().map_err(cannot)?;
        command.arg(COMMAND).envs(scratch.iter().map(|folder| ("TMPDIR", folder.path())));
        let child = Child::spawn(command, sandbox.map(Arc::new), output, descriptors).map_err(cannot)?;
        let mut process = Self { child, _scratch: scratch };
        process.send(task).map_err(cannot)?;
        Ok(process)
    }

    fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.child.send(&messages::encode(message)?)
    }

    /// The next message, or the limit that the process passed. Any other end of it is the machine's fault.
    pub(super) fn receive<T: DeserializeOwned>(
        &mut self,
        time: Duration,
        memory_bytes: u64,
    ) -> Outcome<Result<T, Ended>> {
        match self.child.receive(Budget { time, memory_bytes, message_bytes: messages::MAX_MESSAGE_BYTES }) {
            Ok(frame) => messages::receive(frame.as_slice())
                .map(Ok)
                .map_err(|error| Failure::machine(format!("the device process is confused: {error}"))),
            Err(Ended::Exited(status)) => Err(Failure::machine(format!(
                "the device process ended ({status}): {}",
                self.child.output().take().trim()
            ))),
            Err(limit) => Ok(Err(limit)),
        }
    }

    /// Waits for a process that has given its last answer to end, and returns what it printed.
    pub(super) fn printed(mut self) -> String {
        let _ = self.child.receive(Budget { time: OPEN_TIME, memory_bytes: u64::MAX, message_bytes: 0 });
        self.child.output().take()
    }

    /// Opens the device, and returns how long that took.
    pub fn start(
        sandbox: Option<Sandbox>,
        spec: &DeviceSpec,
        kernels: Kernels,
        output: OutputPipe,
        descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> Outcome<(Self, Duration)> {
        let policy = sandbox.as_ref().map(|sandbox| Box::new(sandbox.policy.clone()));
        let mut process = Self::spawn(
            sandbox,
            &DeviceTask::Serve { spec: spec.clone(), kernels, policy },
            output,
            descriptors,
        )?;
        let hangs =
            || Failure::machine(format!("the {} hangs while it starts; see `nvidia-smi`", spec.target.name));
        let opened: Opened = process.answer(OPEN_TIME, hangs)?;
        Ok((process, opened.map_err(Failure::machine)?))
    }

    pub(super) fn answer<T: DeserializeOwned>(
        &mut self,
        time: Duration,
        late: impl FnOnce() -> Box<Failure>,
    ) -> Outcome<T> {
        let memory_bytes = self.child.sandbox().map_or(MEMORY_BYTES, |sandbox| sandbox.policy.memory_bytes);
        self.receive(time, memory_bytes)?.map_err(|limit| match limit {
            Ended::TooMuchOutput => {
                Failure::new(Verdict::OverLimit, Diagnosis::TooMuchOutput, "its kernels printed too much")
            }
            Ended::Violation(excess) => {
                Failure::new(Verdict::OverLimit, None, format!("its device {excess}"))
            }
            Ended::OutOfMemory => Failure::new(
                Verdict::OverLimit,
                Diagnosis::TooMuchMemory,
                "its kernels took too much memory to compile or run",
            ),
            Ended::OutOfTime | Ended::Exited(_) => late(),
        })
    }

    /// Compiles the kernels if this precision is new.
    pub fn begin(
        &mut self,
        second_compiler: &dyn Fn(Option<Real>, BuildFailure) -> parlab_cuda::Result<parlab_cuda::Compiled>,
        arena_bytes: u64,
        real: Option<Precision>,
        call: &Call,
        time_limit: Duration,
    ) -> Outcome<Option<Compiled>> {
        let real = real.map(|precision| if precision == Precision::F32 { Real::F32 } else { Real::F64 });
        let mut begin = |compiled| {
            let _ = self.send(&Instruction::Begin {
                arena_bytes,
                real,
                sampled: call.sampled,
                left_out: call.left_out,
                compiled,
            });
            let late = || Failure::new(Verdict::BuildFailed, None, "the kernels did not compile in time");
            self.answer::<Begun>(time_limit, late)
        };
        let begun = match begin(None)? {
            Err(DeviceError::Build(first)) => match second_compiler(real, first) {
                Ok(compiled) => begin(Some(Box::new(compiled)))?,
                Err(error) => Err(error),
            },
            begun => begun,
        };
        begun.map_err(|error| Failure::on_device(error, None, &[]))
    }

    pub fn measure_link(&mut self) -> Option<Link> {
        self.send(&Instruction::MeasureLink).ok()?;
        let late = || Failure::machine("copies to the card hang");
        self.answer::<parlab_cuda::Result<Link>>(OPEN_TIME, late).ok()?.ok()
    }

    /// Waits for every stream, and returns when they went idle and what happened on them.
    /// An error on the device explains more than what the solution made of it, which is `solution`.
    pub fn finish(
        &mut self,
        deadline: Instant,
        solution: Outcome<()>,
        submission: &Submission,
    ) -> Outcome<(Instant, Trace)> {
        let _ = self.send(&Instruction::Finish);
        let late = || {
            Failure::new(
                Verdict::TimedOut,
                Diagnosis::EndlessLoop,
                "the device was still at work when the time ran out",
            )
        };
        let drained = self
            .answer::<()>(deadline.saturating_duration_since(Instant::now()).max(GRACE), late)
            .map(|()| Instant::now());
        let drained = match (drained, solution.clone()) {
            (Err(device), Err(solution))
                if device.verdict.is_judged() && solution.verdict != Verdict::TimedOut =>
            {
                return Err(solution);
            }
            (drained, _) => drained?,
        };
        let Finished { mut trace, error } = self.answer(OPEN_TIME, late)?;
        let host_name = submission.language(Track::Gpu).main_file(Track::Gpu);
        for finding in trace.findings.iter_mut().filter(|finding| finding.file.is_empty()) {
            finding.file = if finding.line.is_some() { KERNEL_FILE } else { &host_name }.to_owned();
        }
        let failure = match (error, solution) {
            (Some((error, place)), _) => {
                Failure::on_device(error, place.map(|place| submission.path(&place)), &trace.findings)
            }
            (None, Err(failure)) => failure,
            (None, Ok(())) => return Ok((drained, trace)),
        };
        Err(Box::new(Failure {
            printed: failure.printed.clone() + &trace.printed,
            findings: trace.findings,
            path: trace.path,
            ..*failure
        }))
    }
}
