//! Keeps a card's time beside the simulator.

use std::collections::HashMap;

use parlab_estimate::{CardModel, Clock, Estimator, LaunchEstimate, NoEstimate, Task};
use parlab_sim as sim;

use super::summary::{self, Estimate, KernelEstimate};
use crate::{Kernel, LaunchShape, Limits, Occupancy, Resources};

/// So many launches of a kernel in one shape are each sampled. Of later ones, so many in each doubling of their number.
const SAMPLED_LAUNCHES: u64 = 32;

/// A kernel's launches in one shape.
#[derive(Default)]
struct Series {
    launches: u64,
    latest: Option<LaunchEstimate>,
}

/// Estimates each launch that it is shown, and puts it on a clock with the copies.
pub struct Timekeeper {
    estimator: Estimator,
    /// Of the host and the streams.
    pub clock: Clock,
    series: HashMap<(String, [u32; 3], [u32; 3], u32), Series>,
    kernels: Vec<(String, KernelEstimate)>,
    failure: Option<String>,
    label: String,
}

impl Timekeeper {
    /// Its clock starts at zero.
    pub fn new(card: CardModel) -> Self {
        let (clock, series, kernels, failure) = Default::default();
        let label = summary::label(&card.name, card.median_error_percent());
        Self { estimator: Estimator::new(card), clock, series, kernels, failure, label }
    }

    /// The card whose time it keeps.
    pub fn card(&self) -> &CardModel {
        self.estimator.card()
    }

    /// See [`Estimate::label`].
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Puts a copy or a fill on the clock.
    pub fn queue(&mut self, stream: u64, task: Task) {
        self.clock.queue(self.estimator.card(), stream, task);
    }

    /// The same for an event.
    pub fn call_driver(&mut self) {
        self.clock.call_driver(self.estimator.card());
    }

    /// The same for an allocation or a free.
    pub fn manage_memory(&mut self) {
        self.clock.manage_memory(self.estimator.card());
    }

    /// Why a launch had no estimate, if one had none. No later launch gets one.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Comes before the launch runs, if it is to run. Returns about how many instructions it has.
    pub fn launch(
        &mut self,
        stream: u64,
        (machine, module): (&sim::Machine, sim::ModuleId),
        launch: &sim::Launch,
        (kernel, file): (&Kernel, &str),
    ) -> Option<f64> {
        if self.failure.is_some() {
            return None;
        }
        let shape =
            LaunchShape { grid: launch.grid, block: launch.block, shared_bytes: launch.dynamic_shared_bytes };
        let identity = format!("{file} {}", launch.kernel);
        let series =
            self.series.entry((identity.clone(), shape.grid, shape.block, shape.shared_bytes)).or_default();
        // An odd step meets every phase of a loop that alternates.
        let step = (series.launches / SAMPLED_LAUNCHES) | 1;
        if series.launches.is_multiple_of(step) {
            let sampler = machine.sampler(module, launch).map_err(NoEstimate::from);
            match sampler.and_then(|sampler| {
                let resources = resources(&kernel.resources, &shape, &sampler, self.estimator.card());
                self.estimator.estimate(&identity, &sampler, resources)
            }) {
                Ok(estimate) => series.latest = Some(estimate),
                Err(why) => {
                    self.failure =
                        Some(format!("the time of the kernel `{}` cannot be estimated: {why}", kernel.name));
                    return None;
                }
            }
        }
        series.launches += 1;
        let time = series.latest.as_ref()?;
        let index = self.kernels.iter().position(|(known, _)| *known == identity).unwrap_or_else(|| {
            let (name, file, bound_by) = (kernel.name.clone(), file.to_owned(), time.bound_by());
            let blank =
                KernelEstimate { name, file, launches: 0, shape, bound_by, time: LaunchEstimate::default() };
            self.kernels.push((identity, blank));
            self.kernels.len() - 1
        });
        let own = &mut self.kernels[index].1;
        let threads = |shape: &LaunchShape| shape.blocks().saturating_mul(shape.threads_per_block());
        if threads(&shape) > threads(&own.shape) {
            own.shape = shape;
        }
        own.launches += 1;
        own.time.add(time);
        own.bound_by = own.time.bound_by();
        let card = self.estimator.card();
        let share = (shape.blocks() as f64 / f64::from(card.chip.multiprocessors)).min(1.0);
        self.clock.queue(card, stream, Task::Kernel { seconds: time.seconds, share });
        Some(time.instructions)
    }

    /// As [`Self::estimate`], after which it starts afresh.
    pub fn take_estimate(&mut self) -> Result<Estimate, String> {
        std::mem::replace(self, Self::new(self.card().clone())).estimate()
    }

    /// Of all the work so far.
    pub fn estimate(&self) -> Result<Estimate, String> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let mut kernels: Vec<_> = self.kernels.iter().map(|(_, kernel)| kernel.clone()).collect();
        kernels.sort_by(|a, b| b.time.seconds.total_cmp(&a.time.seconds));
        let mut all = LaunchEstimate::default();
        kernels.iter().for_each(|kernel| all.add(&kernel.time));
        let [seconds, copy_in_seconds, copy_out_seconds] = self.clock.busy();
        Ok(Estimate {
            card: self.card().name.clone(),
            median_error_percent: self.card().median_error_percent(),
            seconds,
            bound_by: all.bound_by(),
            copy_in_seconds,
            copy_out_seconds,
            total_seconds: self.clock.end(),
            previous_seconds: None,
            kernels,
        })
    }
}

fn resources(
    reported: &Resources,
    shape: &LaunchShape,
    sampler: &sim::Sampler,
    card: &CardModel,
) -> parlab_estimate::Resources {
    let chip = &card.chip;
    let limits = Limits {
        threads_per_multiprocessor: chip.threads,
        blocks_per_multiprocessor: chip.blocks,
        registers_per_multiprocessor: chip.registers,
        shared_bytes_per_multiprocessor: chip.shared_bytes,
        reserved_shared_bytes_per_block: chip.reserved_shared_bytes_per_block,
        ..Limits::H100
    };
    let registers =
        reported.registers.unwrap_or_else(|| parlab_estimate::registers_needed(sampler.listing()));
    parlab_estimate::Resources {
        registers,
        spill_bytes: reported.spill_bytes,
        shared_bytes: reported.static_shared_bytes.saturating_add(shape.shared_bytes),
        resident_blocks: Occupancy::of(
            &Resources { registers: Some(registers), ..*reported },
            shape,
            &limits,
        )
        .blocks,
    }
}
