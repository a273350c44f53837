//! The record of what a device did.

use std::collections::BTreeMap;
use std::time::Duration;

use parlab_sim::{Counters, Finding, FindingKind, LineProfile, Outcome, WarpSample};
use serde::{Deserialize, Serialize};

use crate::{Estimate, Kernel, LaunchShape, StreamId};

/// Everything that a device did since its trace was last taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The first [`Trace::MAX_OPERATIONS`] operations, in the order of the calls.
    pub operations: Vec<DeviceOperation>,
    /// Sums over all operations, also those beyond that limit.
    pub totals: BTreeMap<OperationKind, Total>,
    /// What the simulator found, once for each kind, pair of lines and buffer.
    pub findings: Vec<Finding>,
    /// What CUDA leaves undefined but today's cards accept, once for each kind and line. It fails nothing.
    #[serde(default)]
    pub cautions: Vec<Finding>,
    /// How much of the launches had every check of the simulator.
    #[serde(default)]
    pub coverage: Coverage,
    /// In [`SimulatorMode::Profile`](crate::Mode), each kernel's counters, in the order of first launch.
    pub profiles: Vec<KernelProfile>,
    /// In the same mode, the longest chains of instructions of all launches, added up.
    #[serde(default)]
    pub longest_chain: u64,
    /// In [`SimulatorMode::Follow`](crate::SimulatorMode), what that thread did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<parlab_sim::ThreadPath>,
    /// What kernels printed on the simulator. On a card the driver writes it to the process's stdout.
    pub printed: String,
    /// Whether they printed more than was kept.
    pub printed_truncated: bool,
    /// The most that buffers held at once.
    #[serde(default)]
    pub peak_bytes: u64,
    /// The hash of each upload, in a run whose launches were left out.
    #[serde(default)]
    pub upload_hashes: Vec<String>,
    /// From a simulator that keeps a card's time: that time, or why there is none.
    #[serde(default)]
    pub estimate: Option<Result<Estimate, String>>,
    /// Whether that simulator ran only a sample of a launch, so that results are missing and counters are one block's.
    #[serde(default)]
    pub is_sampled: bool,
}

impl Trace {
    /// Operations that one trace lists.
    pub const MAX_OPERATIONS: usize = 20_000;

    /// The sum over the operations of one kind.
    pub fn total(&self, kind: OperationKind) -> Total {
        self.totals.get(&kind).copied().unwrap_or_default()
    }

    /// The counters of all kernels together.
    pub fn counters(&self) -> Counters {
        let mut sum = Counters::default();
        self.profiles.iter().for_each(|profile| sum += &profile.totals);
        sum
    }

    pub(crate) fn record(&mut self, operation: DeviceOperation) {
        let total = self.totals.entry(operation.kind).or_default();
        total.count += 1;
        total.bytes += operation.bytes;
        total.duration += operation.span.map_or(Duration::ZERO, |span| span.duration);
        if self.operations.len() < Self::MAX_OPERATIONS {
            self.operations.push(operation);
        }
    }
}

/// How much had every check of the simulator. In the other blocks, only addresses were checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The launches.
    pub launches: u64,
    /// Those that were so large that only a sample was checked.
    pub sampled_launches: u64,
    /// The blocks of all the launches.
    pub blocks: u64,
    /// Those that had every check.
    pub checked_blocks: u64,
}

impl Coverage {
    /// Of one launch with checks.
    pub fn of(shape: &LaunchShape, outcome: &Outcome) -> Self {
        Self {
            launches: 1,
            sampled_launches: outcome.sampled_blocks.is_some().into(),
            blocks: shape.blocks(),
            checked_blocks: outcome.sampled_blocks.unwrap_or(shape.blocks()),
        }
    }
}

impl std::ops::AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.launches += other.launches;
        self.sampled_launches += other.sampled_launches;
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.checked_blocks = self.checked_blocks.saturating_add(other.checked_blocks);
    }
}

/// One copy, launch or piece of set-up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceOperation {
    /// What was done.
    pub kind: OperationKind,
    /// The kernel's name, the buffer's label, the variable's name or the source's file name.
    pub name: String,
    /// The stream; `None` for set-up, which the host waits for.
    pub stream: Option<StreamId>,
    /// Bytes moved, allocated or freed.
    pub bytes: u64,
    /// Of a download on the simulator, the bytes that nothing had written.
    pub unset_bytes: u64,
    /// When it ran, by the card's own events. The simulator has no times.
    pub span: Option<Span>,
    /// Whether it is a copy of pinned memory, which the host did not wait for.
    #[serde(default)]
    pub queued: bool,
    /// The earliest that it could run if every operation took one step, and copies in, copies out and kernels
    /// each ran one at a time. Operations of the same step may overlap. It is the same on any device.
    #[serde(default)]
    pub step: u64,
    /// Of a launch, its grid and its blocks.
    #[serde(default)]
    pub shape: Option<LaunchShape>,
}

impl DeviceOperation {
    /// Before it has been carried out.
    pub fn new(kind: OperationKind, name: &str, stream: Option<StreamId>, bytes: usize) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            stream,
            bytes: bytes as u64,
            unset_bytes: 0,
            span: None,
            queued: false,
            step: 0,
            shape: None,
        }
    }
}

/// The kinds of [`DeviceOperation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OperationKind {
    /// Compiling and loading a source.
    Load,
    /// Creating and destroying an extra context.
    Context,
    /// An allocation, with its junk fill.
    Alloc,
    /// A free.
    Free,
    /// Pinning host memory.
    Pin,
    /// A copy from the host, to a buffer or a `__constant__` variable.
    Upload,
    /// A copy to the host.
    Download,
    /// A fill.
    Fill,
    /// A copy within the device.
    Copy,
    /// A kernel.
    Launch,
}

/// A stretch of the card's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// From the trace's first operation.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

/// A sum over operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Total {
    /// How many there were.
    pub count: u64,
    /// Their bytes.
    pub bytes: u64,
    /// Their durations, added even where streams overlap. Zero on the simulator.
    pub duration: Duration,
}

/// The counters of one kernel, summed over its launches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelProfile {
    /// The kernel, with its registers and shared memory.
    pub kernel: Kernel,
    /// The file that `lines` are of.
    #[serde(default)]
    pub file: String,
    /// How often it was launched.
    pub launches: u64,
    /// The launch with the most threads.
    pub shape: LaunchShape,
    /// Counters of the whole kernel.
    pub totals: Counters,
    /// Counters of each source line that ran, in order.
    pub lines: Vec<LineProfile>,
}

impl KernelProfile {
    /// Before its first launch.
    pub fn new(kernel: Kernel, file: &str, shape: LaunchShape) -> Self {
        Self {
            kernel,
            file: file.to_owned(),
            launches: 0,
            shape,
            totals: Counters::default(),
            lines: Vec::new(),
        }
    }

    /// For showing beside `file`. The lines of another file are left out.
    #[must_use]
    pub fn beside(self, file: &str) -> Self {
        if self.file == file { self } else { Self { lines: Vec::new(), ..self } }
    }

    /// Adds the counters of a launch.
    pub fn add_launch(&mut self, shape: &LaunchShape, totals: &Counters, lines: &[LineProfile]) {
        let threads = |shape: &LaunchShape| shape.blocks().saturating_mul(shape.threads_per_block());
        if threads(shape) > threads(&self.shape) {
            self.shape = *shape;
        }
        self.launches += 1;
        self.totals += totals;
        for line in lines {
            match self.lines.binary_search_by_key(&line.line, |known| known.line) {
                Ok(index) => merge_line(&mut self.lines[index], line),
                Err(index) => self.lines.insert(index, line.clone()),
            }
        }
    }
}

/// Adds the counters, and keeps the most wasteful sample of each space and direction.
fn merge_line(known: &mut LineProfile, new: &LineProfile) {
    known.counters += &new.counters;
    let waste = |sample: &WarpSample| sample.cost.saturating_sub(sample.ideal_cost);
    for sample in &new.samples {
        match known.samples.iter_mut().find(|old| (old.space, old.store) == (sample.space, sample.store)) {
            Some(old) if waste(sample) > waste(old) => *old = sample.clone(),
            Some(_) => {}
            None => known.samples.push(sample.clone()),
        }
    }
}

/// A buffer that was never freed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leak {
    /// The label that it was allocated with.
    pub label: String,
    /// Its size.
    pub bytes: u64,
}

impl Leak {
    /// The leak as a finding, to stand beside the simulator's.
    pub fn finding(&self) -> Finding {
        let message = format!(
            "the buffer `{}` ({} bytes) was never freed; in a loop this fills the card's memory",
            self.label, self.bytes
        );
        Finding::new(FindingKind::Leak, Some(&self.label), message)
    }
}
