//! The simulator as a [`Device`] that keeps a card's time, and runs only what is quick to run.

use std::ops::Range;
use std::rc::Rc;

use parlab_estimate::{CardModel, Task};
use parlab_sim::{self as sim, Machine};

use super::{Simulated, SimulatorMode};
use crate::device::{Backend, Checked};
use crate::estimates::Timekeeper;
use crate::{
    Compiled, Compiler, Device, DeviceInfo, Kernel, LaunchShape, Result, StreamId, Target, Toolchain, Trace,
};

/// Most of it is never touched.
const MEMORY_BYTES: u64 = 12 << 30;
/// Launches are run whole until they have had so many instructions between them.
const WHOLE_INSTRUCTIONS: f64 = 2e6;
const MOST_IDLE_COPY_BYTES: usize = 1 << 20;
/// The checks of a launch that is not run whole.
const CHECKS: sim::Sampling = sim::Sampling { allowance: 1_000_000, block_effort: Some(500_000) };

struct Estimating {
    simulator: Simulated,
    timekeeper: Timekeeper,
    /// The host's addresses that are pinned.
    pinned: Vec<Range<usize>>,
    /// For each kernel.
    files: Vec<String>,
    instructions: f64,
}

impl Simulated {
    /// Opens a simulator whose traces have an [`Estimate`](crate::Estimate) for `card`. Of a large launch it runs only a
    /// sample, which leaves memory as it was.
    pub fn open_estimating(
        toolchain: &Toolchain,
        mode: SimulatorMode,
        card: &CardModel,
    ) -> Result<Box<dyn Device>> {
        let simulator =
            Self { machine: Machine::new(MEMORY_BYTES), ..Self::new(mode, sim::DEFAULT_INSTRUCTION_BUDGET) };
        let timekeeper = Timekeeper::new(card.clone());
        let backend =
            Estimating { simulator, timekeeper, pinned: Vec::new(), files: Vec::new(), instructions: 0.0 };
        let info = DeviceInfo { memory_bytes: MEMORY_BYTES, ..Self::info() };
        let target = Target::for_capability(info.capability);
        Ok(Box::new(Checked::new(backend, info, Compiler::load(toolchain)?, target)))
    }
}

impl Estimating {
    fn is_pinned(&self, bytes: &[u8]) -> bool {
        self.pinned.iter().any(|range| range.contains(&bytes.as_ptr().addr()))
    }
}

impl Backend for Estimating {
    fn load(&mut self, files: &[&str], compiled: &Rc<Compiled>) -> Result<Vec<Kernel>> {
        let kernels = self.simulator.load(files, compiled)?;
        self.files.extend_from_slice(&self.simulator.kernel_files[self.files.len()..]);
        Ok(kernels)
    }

    fn variable(&mut self, module: usize, symbol: &str) -> Result<Option<(u64, usize)>> {
        self.simulator.variable(module, symbol)
    }

    fn alloc(&mut self, label: &str, bytes: usize) -> Result<u64> {
        self.timekeeper.manage_memory();
        if self.simulator.mode.checks() {
            return self.simulator.alloc(label, bytes);
        }
        Ok(self.simulator.machine.alloc_zeroed(bytes as u64, label)?)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        self.timekeeper.manage_memory();
        self.simulator.free(address)
    }

    fn upload(&mut self, stream: StreamId, to: u64, bytes: &[u8]) -> Result<()> {
        let task = Task::Upload { bytes: bytes.len() as u64, is_pinned: self.is_pinned(bytes) };
        self.timekeeper.queue(stream.0.into(), task);
        self.simulator.upload(stream, to, bytes)
    }

    fn download(&mut self, stream: StreamId, from: u64, bytes: &mut [u8]) -> Result<u64> {
        let task = Task::Download { bytes: bytes.len() as u64, is_pinned: self.is_pinned(bytes) };
        self.timekeeper.queue(stream.0.into(), task);
        // No answer has been computed, and a large one is not worth copying.
        if self.instructions > WHOLE_INSTRUCTIONS && bytes.len() > MOST_IDLE_COPY_BYTES {
            return Ok(0);
        }
        self.simulator.download(stream, from, bytes)
    }

    fn fill(&mut self, stream: StreamId, to: u64, bytes: usize, value: u8) -> Result<()> {
        self.timekeeper.queue(stream.0.into(), Task::Fill { bytes: bytes as u64 });
        self.simulator.fill(stream, to, bytes, value)
    }

    fn copy(&mut self, stream: StreamId, to: u64, from: u64, bytes: usize) -> Result<()> {
        self.timekeeper.queue(stream.0.into(), Task::Copy { bytes: bytes as u64 });
        self.simulator.copy(stream, to, from, bytes)
    }

    fn create_stream(&mut self) -> Result<()> {
        self.simulator.create_stream()
    }

    fn stream_wait(&mut self, waiter: StreamId, other: StreamId) -> Result<()> {
        let clock = &mut self.timekeeper.clock;
        clock.stream_waits(waiter.0.into(), clock.end_of(other.0.into()));
        self.simulator.stream_wait(waiter, other)
    }

    fn synchronize(&mut self, stream: StreamId) -> Result<()> {
        let clock = &mut self.timekeeper.clock;
        clock.host_waits(clock.end_of(stream.0.into()));
        self.simulator.synchronize(stream)
    }

    fn synchronize_all(&mut self) -> Result<()> {
        let clock = &mut self.timekeeper.clock;
        clock.host_waits(clock.end());
        self.simulator.synchronize_all()
    }

    fn launch(&mut self, stream: StreamId, index: usize, shape: &LaunchShape, values: &[u64]) -> Result<()> {
        let Simulated { machine, kernels, observed, mode, .. } = &mut self.simulator;
        let (module, kernel) = &kernels[index];
        let (args, arg_names) = &super::arguments(kernel, values);
        let LaunchShape { grid, block, shared_bytes: dynamic_shared_bytes } = *shape;
        let launch = sim::Launch {
            kernel: &kernel.symbol,
            grid,
            block,
            dynamic_shared_bytes,
            args,
            arg_names,
            ..Default::default()
        };
        let instructions = self.timekeeper.launch(
            stream.0.into(),
            (machine, *module),
            &launch,
            (kernel, &self.files[index]),
        );
        self.instructions += instructions.unwrap_or(f64::INFINITY);
        if self.instructions <= WHOLE_INSTRUCTIONS {
            return self.simulator.launch(stream, index, shape, values);
        }
        if mode.checks() {
            let outcome = machine.check_sample(*module, &launch, CHECKS)?;
            observed.add_coverage(shape, &outcome);
            observed.add_findings(outcome.findings.clone());
            observed.add_cautions(outcome.cautions.clone());
            outcome.stopped_by().map(super::as_error).map_or(Ok(()), Err)?;
        }
        if mode.counts() {
            observed.add_counters(
                kernel,
                &self.files[index],
                shape,
                &machine.sampler(*module, &launch)?.count_middle_block()?,
            );
        }
        Ok(())
    }

    fn pay_for_context(&mut self, _: &Compiled) -> Result<()> {
        self.timekeeper.clock.create_context();
        Ok(())
    }

    fn pin(&mut self, host: Range<usize>) -> Result<()> {
        self.pinned.push(host);
        Ok(())
    }

    fn unpin(&mut self, start: usize) -> Result<()> {
        self.pinned.retain(|range| range.start != start);
        Ok(())
    }

    fn sample_large_launches(&mut self, samples: bool) {
        self.simulator.sample_large_launches(samples);
    }

    /// On a card, each operation lies between two events.
    fn start_span(&mut self, stream: Option<StreamId>) -> Result<()> {
        stream.inspect(|_| self.timekeeper.call_driver());
        Ok(())
    }

    fn end_span(&mut self, stream: Option<StreamId>) -> Result<()> {
        self.start_span(stream)
    }

    fn finish_trace(&mut self, trace: &mut Trace) {
        self.simulator.finish_trace(trace);
        trace.estimate = Some(self.timekeeper.take_estimate());
        trace.is_sampled = std::mem::take(&mut self.instructions) > WHOLE_INSTRUCTIONS;
    }
}
