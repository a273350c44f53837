//! Runs a program in one process, beside a device process if it has kernels.

use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::process::Command;

use std::time::Duration;

use parlab_api::wire::{self, SolutionStatus};
use parlab_base::{format, os, private};
use parlab_cuda::{BuildFailure, DeviceError, OperationKind, Real, Source};
use parlab_lab::KERNEL_FILE;
use parlab_reference::{Precision, Values};
use parlab_report::{CompilerMessage, Diagnosis, Link, Verdict};
use parlab_sandbox::{Budget, Child, Ended, Exchange, OutputPipe};

use crate::arena::Arena;
use crate::call::Call;
use crate::device::gpus::DeviceHandle;
use crate::device::messages::Compiled;
use crate::device::process::DeviceProcess;
use crate::device::spec::{DeviceSpec, Target};
use crate::executor::{Executor, Run, SetUp};
use crate::failure::{Ending, Failure, Outcome, kernel_message, loader_complaint, shorten, tampered};
use crate::program::Program;
use crate::thread_times::ThreadTimes;

const START_TIME: Duration = Duration::from_secs(30);

pub struct ProcessExecutor {
    program: Program,
    device: Option<DeviceHandle>,
    running: Option<Processes>,
    warnings: Vec<CompilerMessage>,
    set_up: SetUp,
    is_timed: bool,
}

struct Processes {
    solution: Child,
    device: Option<DeviceProcess>,
    arena: Arena,
    /// The working folder of a solution that has no sandbox.
    _scratch: Option<private::TempDir>,
}

fn cannot_start(error: io::Error) -> Box<Failure> {
    Failure::machine(format!("cannot start the solution's process: {error}"))
}

impl ProcessExecutor {
    pub fn new(program: Program, device: Option<DeviceHandle>) -> Self {
        Self {
            program,
            device,
            running: None,
            warnings: Vec::new(),
            set_up: SetUp::default(),
            is_timed: false,
        }
    }

    fn start(&mut self) -> Outcome<Processes> {
        self.device.iter_mut().try_for_each(DeviceHandle::acquire)?;
        if let Some(device) = self.device.as_mut().filter(|_| self.program.language().holds_kernels()) {
            device.spec.make_room_for_managed_memory();
        }
        let reserved = self.device.as_ref().map_or(0, |device| device.spec.pool_bytes);
        let arena = Arena::new().map_err(cannot_start)?.reserving(reserved);
        let output = OutputPipe::new((self.program.limits.output_kb as usize) << 10).map_err(cannot_start)?;
        let mut descriptors = vec![(wire::ARENA_FD, arena.descriptor().map_err(cannot_start)?)];
        let device = self.start_device(&arena, &output, &mut descriptors)?;

        let Program { path, confinement, .. } = &self.program;
        let sandbox = confinement.as_ref().map(|all| all.for_solution(path, self.program.memory_bytes()));
        let sandbox = sandbox.transpose().map_err(cannot_start)?.map(|sandbox| self.program.fit(sandbox));
        let scratch = sandbox.is_none().then(private::temporary_folder).transpose().map_err(cannot_start)?;
        let mut command = Command::new(path);
        if let Some(scratch) = &scratch {
            command.env_clear().current_dir(scratch.path());
        }
        self.program.prepare(&mut command, self.is_timed);
        let mut solution = Child::spawn(command, sandbox, output, descriptors).map_err(cannot_start)?;
        let greeting = solution.receive(self.budget(START_TIME, 0));
        let greeting = self.status(greeting, solution.output(), START_TIME).map_err(|failure| {
            let unloadable = |cause| {
                Failure::machine(format!("on {}, the program cannot be loaded: {cause}", os::host_name()))
            };
            loader_complaint(&failure.printed).map(unloadable).unwrap_or(failure)
        });
        if greeting? != SolutionStatus::Ready {
            return Err(tampered());
        }
        solution.freeze();
        Ok(Processes { solution, device, arena, _scratch: scratch })
    }

    /// Adds the solution's end of the channel to the device to `descriptors`.
    fn start_device(
        &mut self,
        arena: &Arena,
        output: &OutputPipe,
        descriptors: &mut Vec<(RawFd, OwnedFd)>,
    ) -> Outcome<Option<DeviceProcess>> {
        let Some(DeviceHandle { spec, .. }) = &self.device else { return Ok(None) };
        let (near, far) = UnixStream::pair().map_err(cannot_start)?;
        descriptors.push((wire::DEVICE_FD, near.into()));
        let shared =
            vec![(wire::ARENA_FD, arena.descriptor().map_err(cannot_start)?), (wire::DEVICE_FD, far.into())];
        let confinement = self.program.confinement.as_ref();
        let sandbox = confinement.map(|all| all.for_device(spec.kind(), self.program.memory_bytes()));
        let sandbox = sandbox.transpose().map_err(cannot_start)?;
        let (process, took) =
            DeviceProcess::start(sandbox, spec, self.program.kernels(), output.clone(), shared)?;
        self.set_up.start = took;
        Ok(Some(process))
    }

    fn call_running(&mut self, running: &mut Processes, inputs: &[Values], call: &Call) -> Outcome<Run> {
        let real = inputs.first().and_then(Values::precision);
        let precision = real.unwrap_or(Precision::F64);
        let job = running
            .arena
            .load_job(&self.program.signature, precision, inputs, call)
            .map_err(Failure::no_room)?;
        if let Some(device) = &mut running.device
            && let Some(compiled) = device.begin(
                &|real, first| self.compile_again(real, first),
                job.arena_bytes,
                real,
                call,
                self.program.limits.build(),
            )?
        {
            self.note_compilation(&compiled);
        }

        let mut message = Vec::new();
        wire::send(&mut message, &job).map_err(Failure::machine)?;
        let budget = self.budget(call.time_limit, running.arena.array_bytes());
        let Exchange { answer, started, mut stopped, cpu_time } = running.solution.request(&message, budget);
        let answer = self
            .status(answer, running.solution.output(), call.time_limit)
            .and_then(|status| self.accept(status));

        let mut trace = None;
        if let Some(device) = &mut running.device {
            let (idle, found) = device.finish(
                started + call.time_limit,
                answer.clone().map(drop),
                &self.program.submission,
            )?;
            self.set_up.pin = self.set_up.pin.max(found.total(OperationKind::Pin).duration);
            stopped = idle;
            trace = Some(found);
        }
        let (writes, effort) = match answer? {
            SolutionStatus::Watched { writes } => (writes, None),
            SolutionStatus::Sampled { effort } => (Vec::new(), Some(effort)),
            _ => (Vec::new(), None),
        };
        let outputs = job
            .calls
            .iter()
            .filter(|_| call.wants_outputs)
            .map(|arguments| running.arena.outputs(&self.program.signature, precision, arguments));
        let outputs = outputs.collect::<Result<_, _>>().map_err(|_| tampered())?;
        let printed = trace.as_mut().map(|trace| std::mem::take(&mut trace.printed)).unwrap_or_default();
        Ok(Run { outputs, elapsed: stopped - started, cpu_time, printed, trace, writes, ranks: None, effort })
    }

    fn compile_again(
        &self,
        real: Option<Real>,
        first: BuildFailure,
    ) -> parlab_cuda::Result<parlab_cuda::Compiled> {
        let Some(device) = &self.device else { return Err(DeviceError::Build(first)) };
        let source = Source::among(KERNEL_FILE, self.program.submission.kernel_sources());
        device.compile_again(
            &Source { real, fuse_multiply_add: device.spec.target.fuse_multiply_add, ..source },
            first,
        )
    }

    fn note_compilation(&mut self, compiled: &Compiled) {
        let warnings = compiled
            .warnings
            .iter()
            .map(|warning| kernel_message(warning).in_submission(&self.program.submission));
        let unseen: Vec<_> = warnings.filter(|warning| !self.warnings.contains(warning)).collect();
        self.warnings.extend(unseen);
        if self.set_up.compile.is_zero() {
            self.set_up.compile = compiled.took;
        }
    }

    /// A solution may use the lab's allowance of memory, and twice the size of its arrays for copies of them.
    fn budget(&self, time: Duration, array_bytes: u64) -> Budget {
        Budget {
            time,
            memory_bytes: self.program.memory_bytes() + 2 * array_bytes,
            message_bytes: wire::MAX_FRAME_BYTES,
        }
    }

    fn status(
        &self,
        answer: Result<Vec<u8>, Ended>,
        output: &OutputPipe,
        time_limit: Duration,
    ) -> Outcome<SolutionStatus> {
        let frame = answer.map_err(|ended| {
            let failure = match ended {
                Ended::Exited(status) => {
                    let printed = output.take();
                    Box::new(Failure { printed: printed.clone(), ..*Failure::exited(status, &printed) })
                }
                Ended::OutOfTime => Failure::new(
                    Verdict::TimedOut,
                    Diagnosis::EndlessLoop,
                    format!("it had not returned after {} s", format::trimmed(time_limit.as_secs_f64())),
                ),
                excess => Failure::over_limit("it", excess, &self.program.limits),
            };
            Box::new(Failure { ending: Some(Ending::Process(ended)), ..*failure })
        })?;
        wire::receive(frame.as_slice()).map_err(|_| tampered())
    }

    fn accept(&self, status: SolutionStatus) -> Outcome<SolutionStatus> {
        match status {
            SolutionStatus::Done | SolutionStatus::Watched { .. } | SolutionStatus::Sampled { .. } => {
                Ok(status)
            }
            SolutionStatus::Ready => Err(tampered()),
            SolutionStatus::Failed { message } => Err(Failure::new(
                Verdict::Crashed,
                Diagnosis::GpuError,
                format!("it returned an error: {}", shorten(&message)),
            )),
            SolutionStatus::Panicked { message, file, line } => {
                let failure = Failure::panicked(&shorten(&message), self.program.place(&file, line));
                Err(Box::new(Failure { ending: Some(Ending::Panic { line, message }), ..*failure }))
            }
        }
    }
}

impl Executor for ProcessExecutor {
    fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        let mut running = match self.running.take() {
            Some(running) => running,
            None => self.start()?,
        };
        if self.is_timed {
            running.arena.prefer_speed();
        }
        let outcome = self.call_running(&mut running, inputs, call);
        let printed = running.solution.output().take();
        match outcome {
            Ok(run) => {
                self.running = Some(running);
                Ok(Run { printed: shorten(&(printed + &run.printed)), ..run })
            }
            Err(failure) => {
                let errors = failure
                    .errors
                    .iter()
                    .map(|error| error.in_submission(&self.program.submission))
                    .collect();
                Err(Box::new(Failure { printed: shorten(&(printed + &failure.printed)), errors, ..*failure }))
            }
        }
    }

    fn stop(&mut self) {
        self.running = None;
    }

    fn duplicate(&self, target: Option<Target>) -> Box<dyn Executor> {
        let device = self
            .device
            .clone()
            .zip(target)
            .map(|(device, target)| DeviceHandle { spec: DeviceSpec { target, ..device.spec }, ..device });
        Box::new(Self { warnings: self.warnings.clone(), ..Self::new(self.program.clone(), device) })
    }

    fn target(&self) -> Option<&Target> {
        self.device.as_ref().map(|device| &device.spec.target)
    }

    fn warnings(&self) -> &[CompilerMessage] {
        &self.warnings
    }

    fn set_up(&self) -> SetUp {
        self.set_up
    }

    fn prefer_loading_speed(&mut self) {
        self.is_timed = true;
    }

    fn thread_times(&self) -> Option<ThreadTimes> {
        ThreadTimes::of(self.running.as_ref()?.solution.id())
    }

    fn measure_link(&mut self) -> Option<Link> {
        self.running.as_mut()?.device.as_mut()?.measure_link()
    }
}
