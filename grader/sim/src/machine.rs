//! The simulated card: its memory, modules and streams.
#![allow(unused_variables)]

use crate::{Error, Finding, FindingKind, Launch, Module, Outcome};

/// A queue of work. No stream waits for another unless told to, not even the default one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream(pub(crate) u32);

impl Stream {
    /// The stream that every machine starts with.
    pub const DEFAULT: Stream = Stream(0);
}

/// A point in a stream that other streams, or the host, can wait for.
#[derive(Clone, Debug, Default)]
pub struct Event;

/// A module loaded on a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(crate) u32);

/// A live buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// Its device address.
    pub address: u64,
    /// Its size.
    pub bytes: u64,
    /// The label that it was allocated with.
    pub label: String,
}

/// What a copy or fill found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transfer {
    /// Races with other streams, and use after free.
    pub findings: Vec<Finding>,
    /// How many of the bytes read had never been set. They read as junk. This alone is no finding.
    pub unset_bytes: u64,
    /// The offset of the first of those from the start of the copy.
    pub first_unset: Option<u64>,
}

/// A simulated card. Work runs at once, in the order of the calls; streams decide only what is a race.
#[derive(Debug, Default)]
pub struct Machine;

fn pending<T>() -> Result<T, Error> {
    Err(Error::Unsupported { instruction: "the interpreter".into(), line: None })
}

impl Machine {
    /// A machine with this much global memory.
    pub fn new(memory_limit_bytes: u64) -> Self {
        Self
    }
    /// Loads a module, giving it its own `__constant__` and `__device__` variables.
    pub fn load(&mut self, module: &Module) -> Result<ModuleId, Error> {
        pending()
    }
    /// The address and size of a `__constant__` or `__device__` variable, for `write` and `read`.
    pub fn symbol(&self, module: ModuleId, name: &str) -> Result<Allocation, Error> {
        pending()
    }
    /// Allocates unset memory and returns its device address, which is never used again.
    pub fn alloc(&mut self, bytes: u64, label: &str) -> Result<u64, Error> {
        pending()
    }
    /// Frees a buffer. Like `cudaFree`, this waits for every stream. A second free is a finding.
    pub fn free(&mut self, address: u64) -> Result<Vec<Finding>, Error> {
        pending()
    }
    /// Copies from the host.
    pub fn write(&mut self, stream: Stream, address: u64, data: &[u8]) -> Result<Transfer, Error> {
        pending()
    }
    /// Copies to the host. Follow it with `synchronize` to model a blocking copy.
    pub fn read(&mut self, stream: Stream, address: u64, data: &mut [u8]) -> Result<Transfer, Error> {
        pending()
    }
    /// Sets `bytes` bytes to `value`.
    pub fn fill(&mut self, stream: Stream, address: u64, bytes: u64, value: u8) -> Result<Transfer, Error> {
        pending()
    }
    /// Copies within the device. Unset bytes stay unset.
    pub fn copy(&mut self, stream: Stream, to: u64, from: u64, bytes: u64) -> Result<Transfer, Error> {
        pending()
    }
    /// The buffers from `alloc` that are not yet freed, oldest first.
    pub fn live_allocations(&self) -> Vec<Allocation> {
        Vec::new()
    }
    /// A [`FindingKind::Leak`] for each of those.
    pub fn leaks(&self) -> Vec<Finding> {
        vec![Finding::new(FindingKind::Leak, None, String::new()); 0]
    }
    /// A new stream, ordered after whatever the host has waited for.
    pub fn create_stream(&mut self) -> Stream {
        Stream::DEFAULT
    }
    /// Marks the work queued on `stream` so far.
    pub fn record(&mut self, stream: Stream) -> Result<Event, Error> {
        pending()
    }
    /// Orders later work on `stream` after `event`.
    pub fn wait(&mut self, stream: Stream, event: &Event) -> Result<(), Error> {
        pending()
    }
    /// The host waits for `event`: all later work, on any stream, is ordered after it.
    pub fn synchronize_event(&mut self, event: &Event) {}
    /// The host waits for `stream`.
    pub fn synchronize(&mut self, stream: Stream) -> Result<(), Error> {
        pending()
    }
    /// The host waits for every stream.
    pub fn synchronize_all(&mut self) {}
    /// Runs a kernel to its end, on the current rayon pool.
    pub fn launch(&mut self, module: ModuleId, launch: &Launch) -> Result<Outcome, Error> {
        pending()
    }
}
