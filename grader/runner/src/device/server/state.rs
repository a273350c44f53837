//! What a device process holds for its solution.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::ops::Range;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use memmap2::MmapMut;
use parlab_cuda::{BufferId, Device, DeviceError, Fault, ModuleId, Real, Source, StreamId};
use rustix::event::{PollFd, PollFlags};

/// The operations that a report lists one by one. Totals count them all.
pub const KEPT_OPERATIONS: usize = 1000;

pub struct Server {
    pub device: Box<dyn Device>,
    pub source: Source,
    pub modules: Vec<(Option<Real>, ModuleId)>,
    /// The module of the precision in hand.
    pub module: ModuleId,
    /// By the solution's own numbers. A freed buffer stays, so that the device can report its use.
    pub buffers: HashMap<u32, BufferId>,
    pub streams: HashMap<u32, StreamId>,
    pub arena: File,
    pub mapped: Option<MmapMut>,
    pub pool_bytes: u64,
    pub pins: BTreeMap<u32, Pin>,
    /// Those that the call in hand has set up.
    pub contexts: u32,
    pub max_contexts: Option<u32>,
    /// The first error sticks, as in CUDA, and nothing more is carried out.
    pub omission: Option<Omission>,
    pub error: Option<(DeviceError, Option<String>)>,
}

/// Memory that the solution holds pinned.
pub(super) struct Pin {
    /// In the arena.
    pub offsets: Range<u64>,
    /// The line of host code that pinned it.
    pub place: String,
}

pub fn refused(what: &str) -> DeviceError {
    Fault::BadArguments.error(format!("the request names {what} that does not exist"))
}

pub fn part(arena: &mut Option<MmapMut>, offset: u64, bytes: u64) -> parlab_cuda::Result<&mut [u8]> {
    let part = arena.as_mut().and_then(|arena| arena.get_mut(offset as usize..)?.get_mut(..bytes as usize));
    part.ok_or_else(|| refused("host memory"))
}

/// What the present call leaves out, and what it has uploaded meanwhile.
pub(super) struct Omission {
    pub kind: parlab_cuda::OperationKind,
    pub upload_hashes: Vec<String>,
}

impl Omission {
    pub fn of(kind: parlab_cuda::OperationKind) -> Self {
        Self { kind, upload_hashes: Vec::new() }
    }
}

/// Waits until either can be read, and says whether `first` can.
pub fn is_first(first: &UnixStream, second: &UnixStream) -> io::Result<bool> {
    // `second` is looked at before `first`, so whatever reached `first` earlier is never missed.
    let mut sources =
        [second.as_fd(), first.as_fd()].map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
    rustix::io::retry_on_intr(|| rustix::event::poll(&mut sources, None))?;
    Ok(!sources[1].revents().is_empty())
}
