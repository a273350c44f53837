//! The simulated card: its memory, modules and streams.

mod history;
mod host;
mod launches;
pub(crate) mod sampler;
mod symbols;
mod transfers;

use std::collections::HashMap;

use crate::memory::{BufferKind, Global, address};
use crate::race::{Streams, Usage, Use};
use crate::{Error, Event, Finding, FindingKind, Module, Stream, limits};
use history::{History, LaunchKind};

/// A module loaded on a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(crate) u32);

/// Where a `__constant__` or `__device__` variable lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its device address.
    pub address: u64,
    /// Its size.
    pub bytes: u64,
}

/// What a copy or fill found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transfer {
    /// Races with other streams, and use after free.
    pub findings: Vec<Finding>,
    /// How many of the bytes read had never been set. They read as junk. This alone is no finding.
    pub unset_bytes: u64,
}

/// One compilation of a source, with the buffer of each of its variables.
#[derive(Debug)]
struct Build {
    module: Module,
    variables: Vec<Option<usize>>,
}

#[derive(Debug)]
struct LoadedModule {
    main: Build,
    /// The build for whatever runs without checks.
    optimised: Option<Build>,
    /// True if either build can go on from what the other left in memory.
    interchangeable: bool,
}

/// A simulated card. Work runs at once, in the order of the calls; streams decide only what is a race.
#[derive(Debug)]
pub struct Machine {
    global: Global,
    modules: Vec<LoadedModule>,
    streams: Streams,
    histories: HashMap<LaunchKind, History>,
    /// Of the followed thread, since it was last taken.
    path: Option<crate::ThreadPath>,
}

impl Default for Machine {
    fn default() -> Self {
        Self::new(limits::DEFAULT_MEMORY_BYTES)
    }
}

impl Machine {
    /// A machine with this much global memory.
    pub fn new(memory_limit_bytes: u64) -> Self {
        Self {
            global: Global::new(memory_limit_bytes),
            modules: Vec::new(),
            streams: Streams::new(),
            histories: HashMap::new(),
            path: None,
        }
    }

    /// Allocates unset memory and returns its device address, which is never used again.
    pub fn alloc(&mut self, bytes: u64, label: &str) -> Result<u64, Error> {
        self.global.allocate(bytes, label, BufferKind::Host).map(address::of_buffer)
    }

    /// Frees a buffer. Like `cudaFree`, this waits for every stream. A second free is a finding.
    pub fn free(&mut self, address: u64) -> Result<Vec<Finding>, Error> {
        let findings = self.free_without_waiting(address)?;
        if findings.is_empty() {
            self.synchronize_all();
        }
        Ok(findings)
    }

    /// The same, like `cudaFreeAsync`.
    pub fn free_without_waiting(&mut self, address: u64) -> Result<Vec<Finding>, Error> {
        let start = self.global.find(address).filter(|&(_, offset)| offset == 0);
        match start.map(|(index, _)| (index, &self.global.buffers[index])) {
            Some((index, buffer)) if buffer.kind == BufferKind::Host => {
                self.global.free(index);
                Ok(Vec::new())
            }
            Some((_, buffer)) if buffer.kind == BufferKind::Freed => {
                let message = format!("`{}` is freed a second time.", buffer.label);
                Ok(vec![Finding::new(FindingKind::UseAfterFree, Some(&buffer.label), message)])
            }
            _ => Err(Error::InvalidAddress(format!("cannot free {address:#x}: no allocation starts there"))),
        }
    }

    /// A new stream, ordered after whatever the host has waited for. The first one is also ordered after
    /// all work so far.
    pub fn create_stream(&mut self) -> Stream {
        Stream(self.streams.create() as u32)
    }

    fn stream_index(&self, stream: Stream) -> Result<usize, Error> {
        Some(stream.0 as usize)
            .filter(|&index| index < self.streams.count())
            .ok_or(Error::InvalidHandle("stream"))
    }

    /// Marks the work queued on `stream` so far.
    pub fn record(&mut self, stream: Stream) -> Result<Event, Error> {
        Ok(Event(self.streams.clock(self.stream_index(stream)?).clone()))
    }

    /// Orders later work on `stream` after `event`.
    pub fn wait(&mut self, stream: Stream, event: &Event) -> Result<(), Error> {
        self.stream_index(stream).map(|stream| self.streams.wait(stream, &event.0))
    }

    /// The host waits for `stream`: all later work, on any stream, is ordered after its work so far.
    pub fn synchronize(&mut self, stream: Stream) -> Result<(), Error> {
        self.record(stream).map(|event| self.streams.host_wait(&event.0))
    }

    /// The host waits for the work before `event`.
    pub fn synchronize_event(&mut self, event: &Event) {
        self.streams.host_wait(&event.0);
    }

    /// Whether it has, in any way.
    pub fn has_waited_for(&self, event: &Event) -> bool {
        self.streams.host_has_waited_for(&event.0)
    }

    /// Whether either build of a module can go on from what the other has left in memory.
    pub fn builds_are_interchangeable(&self, module: ModuleId) -> bool {
        self.modules.get(module.0 as usize).is_some_and(|module| module.interchangeable)
    }

    /// The host waits for every stream.
    pub fn synchronize_all(&mut self) {
        self.streams.host_wait_for_all();
    }
}

/// Records a use of a buffer by the operation just begun, and describes the race that it makes, if any.
fn stream_race(streams: &mut Streams, stream: usize, buffer: usize, name: &str, new: Use) -> Option<Finding> {
    let verb = |usage| if usage == Usage::Read { "reads" } else { "writes" };
    let this = new.what.clone();
    let does = verb(new.usage);
    let place = new.place.clone();
    let (old, other_stream, byte) = streams.record(stream, buffer, new)?;
    let message = format!(
        "{this} on stream {stream} {does} byte {byte} of `{name}` while {} on stream {other_stream}, which {} it, \
         may still be running. Make one stream wait for the other, or queue both on the same stream.",
        old.what,
        verb(old.usage),
    );
    let mut places = place.into_iter().chain(old.place);
    let (file, line) = places.next().unzip();
    let mut finding = Finding {
        file: file.unwrap_or_default(),
        line,
        ..Finding::new(FindingKind::StreamRace, Some(name), message)
    };
    places.for_each(|(file, line)| finding.set_other(file, line));
    Some(finding)
}
