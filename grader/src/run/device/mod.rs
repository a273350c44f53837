//! The grader's side of the device process, which holds one CUDA context or one simulator.

pub mod cards;
pub mod examine;
pub mod lock;
mod messages;
pub mod server;

use std::os::fd::{OwnedFd, RawFd};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cards::{Cards, Seat};
use messages::{Begun, Compiled, Finished, Opened, Order, Task};
use parlab_cuda::{DeviceInfo, Mode, OpenError, Real, Search, Toolchain, Trace};
use parlab_reference::Precision;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::child::{Bounds, Child, Ended, Printed};
use super::{Failure, Outcome};
use crate::confine::Cell;
use crate::context::Context;
use crate::course::manifest::Manifest;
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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
    /// The card's number, once it is leased.
    pub ordinal: u32,
    /// How many contexts of its own a call may set up.
    pub max_contexts: Option<u32>,
    /// Whether speed is that of the whole call, and not of the kernels.
    pub is_host_to_host: bool,
    #[serde(skip)]
    cards: Option<Arc<Cards>>,
    #[serde(skip)]
    seat: Option<Arc<Seat>>,
}

impl DeviceSpec {
    pub fn card(name: &str, toolchain: &Toolchain) -> Self {
        let (name, toolchain) = (name.to_owned(), toolchain.clone());
        Self {
            name,
            toolchain,
            simulator: None,
            fuse_multiply_add: true,
            ordinal: 0,
            max_contexts: None,
            is_host_to_host: false,
            cards: None,
            seat: None,
        }
    }

    pub fn for_lab(self, manifest: &Manifest) -> Self {
        Self { max_contexts: manifest.limits.contexts, is_host_to_host: manifest.is_host_to_host(), ..self }
    }

    /// Waits for a card unless this is the simulator, and holds it for as long as this value lives.
    pub fn lease(&mut self) -> Outcome<()> {
        let Some(cards) = self.cards.as_ref().filter(|_| self.simulator.is_none()) else { return Ok(()) };
        let slot = self.seat.get_or_insert_with(Seat::current).card(cards);
        let slot =
            slot.ok_or_else(|| Failure::machine(format!("no card is left. {}", cards.failures().join(" "))))?;
        (self.ordinal, self.name) = (slot.ordinal, slot.info.name.clone());
        Ok(())
    }

    pub fn simulate(&mut self, mode: Mode) {
        (self.name, self.simulator) = (SIMULATOR.to_owned(), Some(mode));
    }
}

/// Bytes a second between pinned memory and a card: each way alone, and each way while both are busy.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Link {
    pub to_card: f64,
    pub from_card: f64,
    pub both_ways: f64,
}

/// What this machine offers a gpu track.
#[derive(Debug)]
pub struct Gpus {
    pub toolchain: Toolchain,
    /// The first of `cards`.
    pub card: Option<DeviceInfo>,
    pub cards: Arc<Cards>,
    /// Whether the simulator may not stand in for cards that have failed.
    needs_card: bool,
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
        let (mut cards, mut trouble) = (Vec::new(), None);
        match (context.device != DeviceChoice::Sim).then(probe) {
            None => {}
            Some(Ok(found)) => cards = found,
            Some(Err(none)) if needs_card => return Err(none),
            Some(Err(none)) => trouble = (none.verdict == Verdict::MachineFault).then_some(none.reason),
        }
        let first = |cards: &[(u32, DeviceInfo)]| cards.first().map(|(_, card)| card.clone());
        let search = Search::new(&context.cache);
        let search = Search { offline: search.offline || context.offline, card: first(&cards), ..search };
        let toolchain = Toolchain::find(&search, &mut terminal::note)
            .map_err(|error| NoGpu { verdict: Verdict::Skipped, reason: error.0 })?;
        let unsuited = cards.iter().find_map(|(_, card)| toolchain.check_suits(card).err());
        cards.retain(|(_, card)| toolchain.check_suits(card).is_ok());
        if let Some(reason) = unsuited.filter(|_| cards.is_empty()) {
            if needs_card {
                return Err(NoGpu { verdict: Verdict::MachineFault, reason });
            }
            trouble = Some(reason);
        }
        Ok(Self {
            card: first(&cards),
            cards: Arc::new(Cards::new(toolchain.clone(), cards)),
            needs_card,
            toolchain,
            trouble,
        })
    }

    /// A card if one is left, and otherwise the simulator with every check on.
    pub fn best(&self) -> DeviceSpec {
        let name = self.card.as_ref().map_or(SIMULATOR, |card| &card.name);
        let mut spec =
            DeviceSpec { cards: Some(Arc::clone(&self.cards)), ..DeviceSpec::card(name, &self.toolchain) };
        if !(self.needs_card || self.cards.any_left()) || Seat::current().is_barred {
            spec.simulate(Mode::Check);
        }
        spec
    }
}

/// The cards that the driver can describe, with their numbers. There is at least one.
pub fn probe() -> Result<Vec<(u32, DeviceInfo)>, NoGpu> {
    let usable = examine::list_cards(OPEN_TIME).and_then(|cards| {
        if cards.iter().all(Result::is_err) {
            return Err(cards.into_iter().find_map(Result::err).unwrap_or(OpenError::NoCard));
        }
        let usable = (0..).zip(cards).filter_map(|(number, card)| {
            let card =
                card.inspect_err(|error| terminal::note(&format!("Card {number} is left out: {error}.")));
            Some((number, card.ok()?))
        });
        Ok(usable.collect())
    });
    usable.map_err(|error| {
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

    pub fn measure_link(&mut self, printed: &mut Printed) -> Option<Link> {
        messages::send(&self.0.control, &Order::MeasureLink).ok()?;
        let late = || Failure::machine("copies to the card hang");
        self.answer::<parlab_cuda::Result<Link>>(printed, Instant::now() + OPEN_TIME, late).ok()?.ok()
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
