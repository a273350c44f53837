//! The grader's side of the device process, which holds one CUDA context or one simulator.

mod messages;
pub mod server;

use std::os::fd::{OwnedFd, RawFd};
use std::process::Command;
use std::time::{Duration, Instant};

use messages::{Begun, Compiled, Finished, Opened, Order, Probed, Task};
use parlab_cuda::{Card, DeviceInfo, Mode, OpenError, Real, Search, Toolchain, Trace};
use parlab_reference::Precision;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::child::{Bounds, Child, Ended, Printed};
use super::{Failure, Outcome};
use crate::confine::Cell;
use crate::context::Context;
use crate::report::Verdict;
use crate::terminal;

/// The hidden command that a device process runs.
pub const COMMAND: &str = "__device";
/// A card that has not answered by then is taken to hang.
const OPEN_TIME: Duration = Duration::from_secs(60);
/// What a device gets to settle after the solution's own time is up.
const GRACE: Duration = Duration::from_secs(1);
/// Enough for the simulator's memory and its record of who touched what.
const MEMORY_BYTES: u64 = 12 << 30;
const SIMULATOR: &str = "simulator";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// A card if there is one, and otherwise the simulator
    #[default]
    Auto,
    /// A card
    Cuda,
    /// The simulator
    Sim,
}

/// Which device a solution runs on, and how its kernels are compiled.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DeviceSpec {
    pub name: String,
    pub toolchain: Toolchain,
    /// `None` for the card.
    pub simulator: Option<Mode>,
    pub fuse_multiply_add: bool,
}

impl DeviceSpec {
    pub fn simulate(&mut self, mode: Mode) {
        (self.name, self.simulator) = (SIMULATOR.to_owned(), Some(mode));
    }
}

/// What this machine offers a gpu track.
#[derive(Debug)]
pub struct Gpus {
    pub toolchain: Toolchain,
    pub card: Option<DeviceInfo>,
    /// Why a card that seems to be here is not used.
    pub trouble: Option<String>,
}

/// Why a gpu track cannot run.
#[derive(Debug)]
pub struct NoGpu {
    pub verdict: Verdict,
    pub reason: String,
}

impl Gpus {
    pub fn find(context: &Context) -> Result<Self, NoGpu> {
        let needs_card = context.device == DeviceChoice::Cuda;
        let (mut card, mut trouble) = (None, None);
        match (context.device != DeviceChoice::Sim).then(probe) {
            None => {}
            Some(Ok(found)) => card = Some(found),
            Some(Err(none)) if needs_card => return Err(none),
            Some(Err(none)) => trouble = (none.verdict == Verdict::MachineFault).then_some(none.reason),
        }
        let search = Search::new(&context.cache);
        let search = Search { offline: search.offline || context.offline, card: card.clone(), ..search };
        let toolchain = Toolchain::find(&search, &mut terminal::note)
            .map_err(|error| NoGpu { verdict: Verdict::Skipped, reason: error.0 })?;
        if let Some(Err(reason)) = card.as_ref().map(|card| toolchain.check_suits(card)) {
            if needs_card {
                return Err(NoGpu { verdict: Verdict::MachineFault, reason });
            }
            (card, trouble) = (None, Some(reason));
        }
        Ok(Self { toolchain, card, trouble })
    }

    /// The card if there is one, and otherwise the simulator with every check on.
    pub fn best(&self) -> DeviceSpec {
        let name = self.card.as_ref().map_or(SIMULATOR, |card| &card.name).to_owned();
        let simulator = self.card.is_none().then_some(Mode::Check);
        DeviceSpec { name, toolchain: self.toolchain.clone(), simulator, fuse_multiply_add: true }
    }
}

/// Asks in a child process, because a broken driver can hang or crash whoever starts it.
pub fn probe() -> Result<DeviceInfo, NoGpu> {
    let in_child = || -> Outcome<Probed> {
        let mut printed = Printed::new(1 << 20).map_err(Failure::machine)?;
        let mut process = DeviceProcess::spawn(None, &Task::Probe, &printed, Vec::new())?;
        process.answer(&mut printed, Instant::now() + OPEN_TIME, || {
            Failure::machine("the NVIDIA driver hangs; see `nvidia-smi`")
        })
    };
    let probed = if Card::driver_version().is_some() { in_child() } else { Ok(Card::probe()) };
    let probed =
        probed.map_err(|failure| NoGpu { verdict: Verdict::MachineFault, reason: failure.message })?;
    probed.and_then(|cards| cards.into_iter().next().ok_or(OpenError::NoCard)).map_err(|error| {
        let absent = matches!(error, OpenError::NoDriver | OpenError::NoCard | OpenError::Hidden(_));
        NoGpu {
            verdict: if absent { Verdict::Skipped } else { Verdict::MachineFault },
            reason: error.to_string(),
        }
    })
}

pub(super) struct DeviceProcess(Child, Option<Cell>);

impl DeviceProcess {
    fn spawn(
        cell: Option<Cell>,
        task: &Task,
        printed: &Printed,
        descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> Outcome<Self> {
        let cannot = |error| Failure::machine(format!("cannot start the device process: {error}"));
        let mut command = Command::new(std::env::current_exe().map_err(cannot)?);
        command.arg(COMMAND);
        let child = Child::spawn_in(cell.as_ref(), command, printed, descriptors).map_err(cannot)?;
        messages::send(&child.control, task).map_err(cannot)?;
        Ok(Self(child, cell))
    }

    /// Opens the device, and returns how long that took.
    pub fn start(
        cell: Option<Cell>,
        spec: &DeviceSpec,
        kernel: &str,
        printed: &mut Printed,
        descriptors: Vec<(RawFd, OwnedFd)>,
    ) -> Outcome<(Self, Duration)> {
        let rules = cell.as_ref().map(|cell| Box::new(cell.rules.clone()));
        let mut process = Self::spawn(
            cell,
            &Task::Serve { spec: spec.clone(), kernel: kernel.to_owned(), rules },
            printed,
            descriptors,
        )?;
        let hangs = || Failure::machine(format!("the {} hangs while it starts; see `nvidia-smi`", spec.name));
        let opened: Opened = process.answer(printed, Instant::now() + OPEN_TIME, hangs)?;
        Ok((process, opened.map_err(Failure::machine)?))
    }

    fn answer<T: DeserializeOwned>(
        &mut self,
        printed: &mut Printed,
        deadline: Instant,
        late: impl FnOnce() -> Box<Failure>,
    ) -> Outcome<T> {
        let memory_bytes = self.1.as_ref().map_or(MEMORY_BYTES, |cell| cell.rules.memory_bytes);
        let bounds = Bounds { deadline, memory_bytes, message_bytes: messages::MAX_MESSAGE_BYTES };
        match self.0.receive(printed, bounds) {
            Ok(frame) => messages::receive(frame.as_slice())
                .map_err(|error| Failure::machine(format!("the device process is confused: {error}"))),
            Err(Ended::OutOfTime) => Err(late()),
            Err(Ended::Flooded) => {
                Err(Failure::new(Verdict::OverLimit, "too-much-output", "its kernels printed too much"))
            }
            Err(Ended::Overstepped(excess)) => {
                Err(Failure::new(Verdict::OverLimit, "", format!("its device {excess}")))
            }
            Err(Ended::OutOfMemory) => Err(Failure::new(
                Verdict::OverLimit,
                "too-much-memory",
                "its kernels took too much memory to compile or run",
            )),
            Err(Ended::Exited(status)) => Err(Failure::machine(format!(
                "the device process ended ({status}): {}",
                printed.take().trim()
            ))),
        }
    }

    /// Compiles the kernels if this precision is new.
    pub fn begin(
        &mut self,
        printed: &mut Printed,
        arena_bytes: u64,
        real: Option<Precision>,
        time_limit: Duration,
    ) -> Outcome<Option<Compiled>> {
        let real = real.map(|precision| if precision == Precision::F32 { Real::F32 } else { Real::F64 });
        let _ = messages::send(&self.0.control, &Order::Begin { arena_bytes, real });
        let late = || Failure::new(Verdict::BuildFailed, "", "the kernels did not compile in time");
        let begun: Begun = self.answer(printed, Instant::now() + time_limit, late)?;
        begun.map_err(|error| Failure::on_device(error, None, &[]))
    }

    /// Waits for every stream, and returns when they went idle and what happened on them.
    /// An error on the device explains more than what the solution made of it, which is `solution`.
    pub fn finish(
        &mut self,
        printed: &mut Printed,
        deadline: Instant,
        solution: Outcome<()>,
        host_file: &str,
    ) -> Outcome<(Instant, Trace)> {
        let _ = messages::send(&self.0.control, &Order::Finish);
        let late = || {
            Failure::new(
                Verdict::TimedOut,
                "endless-loop",
                "the device was still at work when the time ran out",
            )
        };
        let drained =
            self.answer::<()>(printed, deadline.max(Instant::now() + GRACE), late).map(|()| Instant::now());
        let drained = match (drained, solution.clone()) {
            (Err(device), Err(solution))
                if device.verdict.is_judged() && solution.verdict != Verdict::TimedOut =>
            {
                return Err(solution);
            }
            (drained, _) => drained?,
        };
        let Finished { trace, error } = self.answer(printed, Instant::now() + OPEN_TIME, late)?;
        let failure = match (error, solution) {
            (Some((error, line)), _) => {
                Failure::on_device(error, (line > 0).then(|| format!("{host_file}:{line}")), &trace.findings)
            }
            (None, Err(failure)) => failure,
            (None, Ok(())) => return Ok((drained, trace)),
        };
        Err(Box::new(Failure {
            printed: failure.printed.clone() + &trace.printed,
            findings: trace.findings,
            ..*failure
        }))
    }
}
