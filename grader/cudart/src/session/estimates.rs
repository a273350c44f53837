//! Keeps the time that a card would take, which a program's events read.

use parlab_cuda::{Kernel, Task, Timekeeper};
use parlab_sim as sim;

use super::state::{Kind, Session};
use super::work::{Region, Work};

impl Session {
    fn with_time<T: Default>(&mut self, ask: impl FnOnce(&mut Timekeeper) -> T) -> T {
        self.timekeeper.as_mut().map(ask).unwrap_or_default()
    }

    /// In a lab, a call whose time is estimated runs no kernel.
    pub(super) fn only_estimates(&self) -> bool {
        self.lab.is_some() && self.timekeeper.is_some()
    }

    /// When all that is on `queue` is done.
    pub(super) fn end_of(&mut self, queue: sim::Stream) -> f64 {
        self.with_time(|time| time.clock.end_of(queue.number()))
    }

    pub(super) fn delay(&mut self, queue: sim::Stream, until: f64) {
        self.with_time(|time| time.clock.stream_waits(queue.number(), until));
    }

    /// `None` waits for all.
    pub(super) fn delay_host(&mut self, until: Option<f64>) {
        self.with_time(|time| time.clock.host_waits(until.unwrap_or(time.clock.end())));
    }

    /// A launch is timed apart, once its arguments are in place.
    pub(super) fn time_transfer(&mut self, queue: sim::Stream, work: &Work) {
        // In a lab, a card has each operation between two events.
        if self.only_estimates() {
            self.with_time(|time| (0..2).for_each(|_| time.call_driver()));
        }
        let bytes = |region: &Region| region.width.saturating_mul(region.height).saturating_mul(region.depth);
        let kind = |region: &Region| {
            region.allocation.and_then(|start| self.allocations.get(&start)).map(|it| it.kind)
        };
        let is_on_host = |region| matches!(kind(region), None | Some(Kind::Pinned | Kind::Registered));
        let task = match work {
            Work::Copy { to, from } => match (is_on_host(from), is_on_host(to)) {
                (true, true) => return,
                (true, false) => Task::Upload { bytes: bytes(to), is_pinned: kind(from).is_some() },
                (false, true) => Task::Download { bytes: bytes(to), is_pinned: kind(to).is_some() },
                (false, false) => Task::Copy { bytes: bytes(to) },
            },
            Work::Fill { region, .. } => Task::Fill { bytes: bytes(region) },
            _ => return,
        };
        self.with_time(|time| time.queue(queue.number(), task));
    }

    pub(super) fn time_launch(
        &mut self,
        module: sim::ModuleId,
        launch: &sim::Launch,
        kernel: &Kernel,
        file: &str,
    ) {
        if let Some(time) = &mut self.timekeeper {
            time.launch(launch.stream.number(), (&self.machine, module), launch, (kernel, file));
        }
    }

    /// What must be said of the times between events.
    pub(super) fn note_on_events(&mut self) -> String {
        let times = "the times that this program took with CUDA events";
        match &self.timekeeper {
            Some(time) if time.failure().is_none() => {
                format!("{times} are {}. They leave out the host's own computing", time.label())
            }
            _ => format!("{times} mean nothing, since not every kernel has an estimate"),
        }
    }

    pub(super) fn log_estimate(&mut self) {
        match self.timekeeper.as_ref().map(Timekeeper::estimate) {
            Some(Ok(estimate)) if !estimate.kernels.is_empty() => self.log().estimate = Some(estimate),
            Some(Err(why)) => self.log().no_estimate = Some(why),
            _ => {}
        }
    }
}
