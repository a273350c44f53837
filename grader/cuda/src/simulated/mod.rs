//! The simulator as a [`Device`].

mod estimating;
mod observed;

use std::rc::Rc;

use parlab_sim::limits::MAX_STATIC_SHARED_BYTES;
use parlab_sim::{self as sim, Finding, FindingKind, Machine};
use serde::{Deserialize, Serialize};

use crate::device::{Backend, Checked};
use crate::{
    BuildFailure, Compiled, Compiler, Device, DeviceError, DeviceInfo, Fault, Kernel, LaunchShape, Limits,
    Result, StreamId, Target, Toolchain, Trace,
};
use observed::Observed;

/// What the simulator is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SimulatorMode {
    /// Findings, from a debug build: the optimiser deletes bugs.
    Check,
    /// Counters, from the optimised build that a card would run. Bad addresses are still found.
    Profile,
    /// Counters, from the debug build, in which each line does what it says. The optimiser moves and merges lines.
    ProfileAsWritten,
    /// The findings of the debug build, and then the results and counters of the optimised one.
    CheckAndProfile,
    /// Only the results of the optimised build, as quickly as possible.
    Plain,
    /// As [`Self::Check`], with the path of one thread.
    Follow(sim::Follow),
}

impl SimulatorMode {
    /// Whether it looks for findings.
    pub fn checks(self) -> bool {
        matches!(self, Self::Check | Self::CheckAndProfile | Self::Follow(_))
    }

    /// The thread that it follows.
    pub fn follows(self) -> Option<sim::Follow> {
        if let Self::Follow(follow) = self { Some(follow) } else { None }
    }

    /// Whether it keeps counters.
    pub fn counts(self) -> bool {
        matches!(self, Self::Profile | Self::ProfileAsWritten | Self::CheckAndProfile)
    }
}

/// The PTX simulator, standing in for an H100.
pub struct Simulated {
    machine: Machine,
    options: sim::Options,
    mode: SimulatorMode,
    samples: bool,
    modules: Vec<sim::ModuleId>,
    kernels: Vec<(sim::ModuleId, Kernel)>,
    /// For each of those, the file whose lines are counted.
    kernel_files: Vec<String>,
    streams: Vec<sim::Stream>,
    observed: Observed,
}

impl Simulated {
    /// Opens a simulator.
    pub fn open(toolchain: &Toolchain, mode: SimulatorMode) -> Result<Box<dyn Device>> {
        Self::open_within(toolchain, mode, sim::DEFAULT_INSTRUCTION_BUDGET)
    }

    /// Opens a simulator on which a launch may run this many warp instructions.
    pub fn open_within(
        toolchain: &Toolchain,
        mode: SimulatorMode,
        instruction_budget: u64,
    ) -> Result<Box<dyn Device>> {
        let info = Self::info();
        let target = Target::for_capability(info.capability);
        Ok(Box::new(Checked::new(
            Self::new(mode, instruction_budget),
            info,
            Compiler::load(toolchain)?,
            target,
        )))
    }

    fn new(mode: SimulatorMode, instruction_budget: u64) -> Self {
        Self {
            machine: Machine::default(),
            options: sim::Options {
                checks: mode.checks(),
                sampling: None,
                shortcuts: mode == SimulatorMode::Plain,
                counters: mode.counts(),
                follow: mode.follows(),
                instruction_budget,
                ..sim::Options::default()
            },
            mode,
            samples: false,
            modules: Vec::new(),
            kernels: Vec::new(),
            kernel_files: Vec::new(),
            streams: vec![sim::Stream::DEFAULT],
            observed: Observed::default(),
        }
    }

    /// The card that the simulator stands in for.
    pub fn info() -> DeviceInfo {
        DeviceInfo {
            name: "simulator".to_owned(),
            uuid: None,
            simulated: true,
            capability: (sim::limits::ARCHITECTURE / 10, sim::limits::ARCHITECTURE % 10),
            multiprocessors: sim::limits::MULTIPROCESSORS,
            memory_bytes: sim::limits::DEFAULT_MEMORY_BYTES,
            driver_version: None,
            limits: Limits::H100,
        }
    }

    fn stream(&self, id: StreamId) -> sim::Stream {
        self.streams[id.0 as usize]
    }

    fn sampling(&self) -> Option<sim::Sampling> {
        self.samples
            .then(|| sim::Sampling::after(self.observed.checking_effort, self.mode == SimulatorMode::Check))
    }

    fn note(&mut self, transfer: std::result::Result<sim::Transfer, sim::Error>) -> Result<u64> {
        let transfer = transfer?;
        self.observed.add_findings(transfer.findings);
        Ok(transfer.unset_bytes)
    }
}

impl Backend for Simulated {
    fn load(&mut self, files: &[&str], compiled: &Rc<Compiled>) -> Result<Vec<Kernel>> {
        let mut kernels = compiled.kernels.clone();
        let mut parse = |ptx: &str| -> Result<sim::Module> {
            let module = sim::Module::parse_with_headers(ptx, files[0], &files[1..]).map_err(|error| {
                DeviceError::Unsupported(format!(
                    "the simulator cannot read the compiler's output ({error}); run this kernel on a card"
                ))
            })?;
            if compiled.cubin.is_none() {
                measure_shared_memory(&mut kernels, &module)?;
            }
            Ok(module)
        };
        let debug = self.mode.checks().then(|| parse(&compiled.debug_ptx)).transpose()?;
        let optimised = parse(&compiled.ptx)?;
        let id = match debug {
            Some(debug) => self.machine.load_both(&debug, &optimised)?,
            None if self.mode == SimulatorMode::ProfileAsWritten => {
                self.machine.load(&parse(&compiled.debug_ptx)?)?
            }
            None => self.machine.load(&optimised)?,
        };
        let file_of = |kernel: &Kernel| {
            optimised.kernel(&kernel.symbol).map_or(files[0], |kernel| &kernel.file).to_owned()
        };
        self.kernel_files.extend(kernels.iter().map(file_of));
        self.modules.push(id);
        self.kernels.extend(kernels.iter().map(|kernel| (id, kernel.clone())));
        Ok(kernels)
    }

    fn variable(&mut self, module: usize, symbol: &str) -> Result<Option<(u64, usize)>> {
        match self.machine.symbol(self.modules[module], symbol) {
            Ok(variable) => Ok(Some((variable.address, variable.bytes as usize))),
            Err(sim::Error::NoSuchSymbol { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    fn alloc(&mut self, label: &str, bytes: usize) -> Result<u64> {
        Ok(self.machine.alloc(bytes as u64, label)?)
    }

    fn free(&mut self, address: u64) -> Result<()> {
        let findings = self.machine.free(address)?;
        self.observed.add_findings(findings);
        Ok(())
    }

    fn upload(&mut self, stream: StreamId, to: u64, bytes: &[u8]) -> Result<()> {
        let transfer = self.machine.write(self.stream(stream), to, bytes);
        self.note(transfer).map(drop)
    }

    fn download(&mut self, stream: StreamId, from: u64, bytes: &mut [u8]) -> Result<u64> {
        let transfer = self.machine.read(self.stream(stream), from, bytes);
        self.note(transfer)
    }

    fn fill(&mut self, stream: StreamId, to: u64, bytes: usize, value: u8) -> Result<()> {
        let transfer = self.machine.fill(self.stream(stream), to, bytes as u64, value);
        self.note(transfer).map(drop)
    }

    fn copy(&mut self, stream: StreamId, to: u64, from: u64, bytes: usize) -> Result<()> {
        let transfer = self.machine.copy(self.stream(stream), to, from, bytes as u64);
        self.note(transfer).map(drop)
    }

    fn create_stream(&mut self) -> Result<()> {
        self.streams.push(self.machine.create_stream());
        Ok(())
    }

    fn stream_wait(&mut self, waiter: StreamId, other: StreamId) -> Result<()> {
        let event = self.machine.record(self.stream(other))?;
        Ok(self.machine.wait(self.stream(waiter), &event)?)
    }

    fn synchronize(&mut self, stream: StreamId) -> Result<()> {
        Ok(self.machine.synchronize(self.stream(stream))?)
    }

    fn synchronize_all(&mut self) -> Result<()> {
        self.machine.synchronize_all();
        Ok(())
    }

    fn launch(&mut self, stream: StreamId, kernel: usize, shape: &LaunchShape, values: &[u64]) -> Result<()> {
        let ((module, kernel), file) = (&self.kernels[kernel], &self.kernel_files[kernel]);
        let (args, names) = arguments(kernel, values);
        let launch = sim::Launch {
            kernel: &kernel.symbol,
            grid: shape.grid,
            block: shape.block,
            dynamic_shared_bytes: shape.shared_bytes,
            args: &args,
            arg_names: &names,
            stream: self.stream(stream),
            cooperative: false,
            options: sim::Options { sampling: self.sampling(), ..self.options },
        };
        let outcome = self.machine.launch(*module, &launch)?;
        let stopped = outcome.stopped_by().map(as_error);
        if self.mode.checks() {
            self.observed.add_coverage(shape, &outcome);
        }
        if self.mode.counts() {
            self.observed.add_counters(kernel, file, shape, &outcome);
        }
        self.observed.add_printed(&outcome);
        self.observed.add_findings(outcome.findings);
        self.observed.add_cautions(outcome.cautions);
        stopped.map_or(Ok(()), Err)
    }

    fn sample_large_launches(&mut self, samples: bool) {
        self.samples = samples;
    }

    fn pay_for_context(&mut self, _: &Compiled) -> Result<()> {
        Ok(())
    }

    fn finish_trace(&mut self, trace: &mut Trace) {
        std::mem::take(&mut self.observed).move_into(trace);
        trace.path = self.machine.take_path();
    }
}

/// The bytes and the names of a launch's arguments.
fn arguments(kernel: &Kernel, values: &[u64]) -> (Vec<Vec<u8>>, Vec<String>) {
    let pairs = kernel.parameters.iter().zip(values);
    pairs
        .map(|(parameter, value)| (value.to_le_bytes()[..parameter.bytes].to_vec(), parameter.name.clone()))
        .unzip()
}

/// Without `ptxas` to count static shared memory and refuse too much, the simulator's count does both.
fn measure_shared_memory(kernels: &mut [Kernel], module: &sim::Module) -> Result<()> {
    for kernel in kernels {
        let bytes = module.kernel(&kernel.symbol)?.static_shared_bytes;
        if bytes > MAX_STATIC_SHARED_BYTES {
            let failure =
                BuildFailure::too_much_shared(&kernel.name, bytes.into(), MAX_STATIC_SHARED_BYTES.into());
            return Err(DeviceError::Build(failure));
        }
        kernel.resources.static_shared_bytes = bytes;
    }
    Ok(())
}

fn as_error(finding: &Finding) -> DeviceError {
    let fault = if finding.kind == FindingKind::EndlessLoop { Fault::Endless } else { Fault::Finding };
    DeviceError::Solution { fault, message: finding.message.clone(), line: finding.line }
}

impl From<sim::Error> for DeviceError {
    fn from(error: sim::Error) -> Self {
        let fault = match error {
            sim::Error::Unsupported { .. } | sim::Error::OverBudget(_) => {
                return Self::Unsupported(error.to_string());
            }
            sim::Error::NoSuchKernel { .. } | sim::Error::NoSuchSymbol { .. } => Fault::UnknownName,
            sim::Error::InvalidLaunch(_) => Fault::LaunchLimit,
            sim::Error::OutOfMemory { .. } => Fault::OutOfMemory,
            sim::Error::InvalidAddress(_) | sim::Error::InvalidHandle(_) => Fault::BadArguments,
        };
        fault.error(error.to_string())
    }
}
