//! All that the runtime keeps.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use parlab_base::{os, parallel};
use parlab_cuda::Kernel;
use parlab_sim::{self as sim, Machine};

use super::work::{ArrayShape, Graph};
use crate::channel::{Call, Channel, SharedMemory};
use crate::places::Places;
use crate::status::Status;
use crate::{DeviceCode, Log};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Give every check to every block, even of a large launch.
    pub check_all: bool,
    /// Save time as [`sim::Options::shortcuts`] says. A run that earns marks takes none.
    pub shortcuts: bool,
    /// Count what each line of each kernel does.
    pub profile: bool,
    /// The card whose time is kept.
    pub estimated_card: Option<&'static parlab_cuda::CardModel>,
}

pub(super) struct Session {
    pub channel: Channel,
    /// The memory through which bytes pass, and the program's address for it.
    pub staging: Option<(SharedMemory, u64)>,
    pub settings: Settings,
    pub log: Arc<Mutex<Log>>,
    pub places: Places,
    /// The call in hand.
    pub call: Rc<Call>,
    pub machine: Machine,
    pub timekeeper: Option<parlab_cuda::Timekeeper>,
    pub memory_bytes: u64,
    /// By the addresses under which the program has registered them.
    pub binaries: BTreeMap<u64, Binary>,
    pub functions: HashMap<u64, Function>,
    pub variables: BTreeMap<u64, Variable>,
    /// Whether everything that is registered has been loaded.
    pub is_loaded: bool,
    pub per_thread_stream: bool,
    /// By their starts. Freed ones stay, so that a later use is recognised.
    pub allocations: BTreeMap<u64, Allocation>,
    /// The starts of those whose contents the simulator must be given before a launch, and give back after it.
    pub mirrored: Vec<u64>,
    pub context: Context,
    /// By thread, the error that `cudaGetLastError` would return.
    pub errors: HashMap<u64, Status>,
    /// Failed calls that the program has not asked about.
    pub unchecked: Vec<FailedCall>,
    /// The stacks of the copies and fills whose sizes have been looked up in the source.
    pub sizes_looked_at: HashSet<Vec<u64>>,
    pub handles: u64,
    /// Present while it serves a lab's solution.
    pub lab: Option<super::lab::Lab>,
}

/// What `cudaDeviceReset` forgets.
#[derive(Default)]
pub(super) struct Context {
    pub streams: BTreeMap<u64, Stream>,
    /// Destroyed streams, which may still be at work.
    pub retired: Vec<Stream>,
    pub events: HashMap<u64, Event>,
    pub graphs: HashMap<u64, Graph>,
    pub pending: Vec<PendingUse>,
    /// What kernels have printed since the host last waited, and the first launch among them.
    pub printed: Option<(Vec<u8>, Rc<Call>)>,
    /// A kernel's crash that the host will hear of when it waits.
    pub crash: Option<Status>,
    /// One that it has heard of.
    pub sticky: Option<Status>,
    pub flags: u64,
    pub cache_preference: u64,
    pub limits: HashMap<u64, u64>,
}

pub(super) struct Binary {
    pub code: DeviceCode,
    pub loaded: Option<Loaded>,
}

#[derive(Clone)]
pub(super) struct Loaded {
    pub id: sim::ModuleId,
    pub debug: sim::Module,
    pub optimised: sim::Module,
    /// Its number among the files that were linked into the module.
    pub part: usize,
}

pub(super) struct Function {
    pub binary: u64,
    pub kernel: Kernel,
    /// The dynamic shared memory that the program has asked to be allowed.
    pub allowed_shared: Option<u32>,
    /// The effort that its launches have spent on checks.
    pub checking_effort: u64,
}

pub(super) struct Variable {
    pub binary: u64,
    pub name: String,
    /// Whether the program has registered a pointer, which is to point at the variable.
    pub is_managed: bool,
    /// The start of its allocation, once it is loaded.
    pub address: Option<u64>,
    /// Of a managed variable, its memory and the program's address for it.
    pub shared: Option<(SharedMemory, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Device,
    Array(ArrayShape),
    Variable,
    Pinned,
    Managed,
    ManagedVariable,
    /// The program's own memory, which it has pinned.
    Registered,
}

impl Kind {
    pub fn is_device_only(self) -> bool {
        matches!(self, Self::Device | Self::Array(_) | Self::Variable)
    }

    pub fn is_managed(self) -> bool {
        matches!(self, Self::Managed | Self::ManagedVariable)
    }
}

#[derive(Clone)]
pub(super) struct Allocation {
    pub start: u64,
    pub bytes: u64,
    pub kind: Kind,
    /// A variable's name.
    pub name: Option<Rc<str>>,
    pub made: Rc<Call>,
    pub freed: Option<Rc<Call>>,
}

impl Allocation {
    pub fn range(&self) -> Range<u64> {
        self.start..self.start + self.bytes
    }
}

#[derive(Clone)]
pub(super) struct Stream {
    pub queue: sim::Stream,
    /// Whether it waits for the default stream, and that for it.
    pub is_blocking: bool,
    pub priority: i32,
    /// The graph that its work goes into.
    pub capture: Option<u64>,
}

#[derive(Clone, Default)]
pub(super) struct Event {
    pub is_timed: bool,
    pub recorded: Option<(sim::Event, f64)>,
    /// The stream on which it was last recorded.
    pub queue: Option<sim::Stream>,
    /// The graph in whose capture it was last recorded.
    pub capture: Option<u64>,
}

/// A use of the host's memory by work that the host has not waited for.
pub(super) struct PendingUse {
    pub allocation: u64,
    /// Addresses, ascending.
    pub ranges: Vec<Range<u64>>,
    /// The pages that are closed for it.
    pub pages: Vec<Range<u64>>,
    pub writes: bool,
    pub queue: sim::Stream,
    pub done: sim::Event,
    /// Such as "the kernel `step`".
    pub what: String,
    pub call: Rc<Call>,
}

pub(super) struct FailedCall {
    pub call: Rc<Call>,
    pub status: Status,
    pub reason: String,
}

impl Session {
    pub fn new(channel: Channel, settings: Settings, log: Arc<Mutex<Log>>) -> Self {
        // A byte of the device takes up to two here, and the program needs its own.
        let memory_bytes =
            (os::memory_bytes().unwrap_or(0) / 3).max(sim::limits::DEFAULT_MEMORY_BYTES) >> 20 << 20;
        Self {
            channel,
            staging: None,
            settings,
            timekeeper: settings.estimated_card.cloned().map(parlab_cuda::Timekeeper::new),
            log,
            places: Places::default(),
            call: Rc::default(),
            machine: Machine::new(memory_bytes),
            memory_bytes,
            binaries: BTreeMap::new(),
            functions: HashMap::new(),
            variables: BTreeMap::new(),
            is_loaded: true,
            per_thread_stream: false,
            allocations: BTreeMap::new(),
            mirrored: Vec::new(),
            context: Context::default(),
            errors: HashMap::new(),
            unchecked: Vec::new(),
            sizes_looked_at: HashSet::new(),
            handles: 0x1000,
            lab: None,
        }
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        parallel::lock(&self.log)
    }

    /// A number that stands for a stream, an event, a graph or a node, and is never used again.
    pub fn new_handle(&mut self) -> u64 {
        self.handles += 16;
        self.handles
    }

    /// The allocation that `address` lies in, or has run off.
    pub fn allocation_near(&self, address: u64) -> Option<&Allocation> {
        let below = self.allocations.range(..=address).next_back().map(|(_, allocation)| allocation);
        let around = below.filter(|allocation| allocation.range().contains(&address));
        around.or_else(|| self.allocations.get(&self.machine.start_of(address)?))
    }
}
