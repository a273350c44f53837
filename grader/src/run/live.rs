//! A solution's processes while they live: starting them, and one call from "go" to "done".

use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::{Duration, Instant};

use parlab_api::wire::{self, Status};
use parlab_cuda::OperationKind;
use parlab_reference::{Precision, Values};

use super::arena::Arena;
use super::child::{Bounds, Child, Ended, Printed};
use super::device::{DeviceProcess, DeviceSpec};
use super::{Call, Failure, Outcome, Run, Runner, failure, shorten, tampered};
use crate::confine::Cell;
use crate::report::Verdict;
use crate::words;

const START_TIME: Duration = Duration::from_secs(30);

pub(super) struct Live {
    solution: Child,
    pub device: Option<DeviceProcess>,
    arena: Arena,
    pub printed: Printed,
    /// The solution's working folder.
    _scratch: Option<tempfile::TempDir>,
    _cell: Option<Cell>,
}

impl Runner<'_> {
    pub(super) fn start(&mut self) -> Outcome<Live> {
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

    pub(super) fn call_live(&mut self, live: &mut Live, inputs: &[Values], call: &Call) -> Outcome<Run> {
        let (signature, real) = (self.assignment.lab.signature(), inputs.first().and_then(Values::precision));
        let precision = real.unwrap_or(Precision::F64);
        let job = live.arena.load_job(&signature, precision, inputs, call).map_err(Failure::no_room)?;
        if let Some(device) = &mut live.device
            && let Some(compiled) = device.begin(
                &mut live.printed,
                job.arena_bytes,
                real,
                self.assignment.manifest.limits.build(),
            )?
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
        let mut order = Vec::new();
        wire::send(&mut order, &job).map_err(Failure::machine)?;
        let unsent = live.solution.send_ahead(&order);

        let (cpu_before, started) = (live.solution.cpu_time(), Instant::now());
        live.solution.thaw_with(unsent);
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
        array_bytes: u64,
    ) -> Outcome<Status> {
        let limits = &self.assignment.manifest.limits;
        let memory_bytes = (u64::from(limits.memory_mb) << 20) + 2 * array_bytes;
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
            excess => Failure::over_limit("it", excess, limits),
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
