//! What the runtime keeps while it serves a lab's solution, whose memory it shares through the grader's arena.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use parlab_cuda::{
    BufferId, Device, DeviceError, KernelId, ModuleId, OperationKind, SimulatorMode, StreamId,
};
use parlab_sim as sim;

use crate::channel::SharedMemory;

/// Parts of the pool start on a page of their own, on every system.
pub(super) const ALIGNMENT: u64 = 1 << 16;

/// A part of the pool at the front of the arena.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub offset: u64,
    /// With a margin on each side.
    pub bytes: u64,
    pub margin: u64,
}

pub struct Lab {
    /// A card does the work. Beside the runtime's own simulator, this only keeps the trace.
    pub(super) device: Box<dyn Device>,
    /// `None` on a card.
    pub(super) mode: Option<SimulatorMode>,
    arena: File,
    /// Under which the solution has the arena open.
    pub(super) descriptor: i32,
    pool_bytes: u64,
    /// The latest is last. The others stay, since the driver may hold their pages.
    maps: Vec<Arc<MmapRaw>>,
    /// The solution's address for the arena.
    pub(super) arena_start: u64,
    /// By the solution's addresses for them, after the margin.
    pub(super) parts: BTreeMap<u64, Part>,

    /// The device's stream for each of the simulator's, and how much work it has been given.
    pub(super) streams: Vec<(sim::Stream, StreamId, u64)>,
    /// How much work the second stream had when the first last waited for it.
    pub(super) waited: HashMap<(StreamId, StreamId), u64>,
    pub(super) card: OnCard,
    /// The call in which each live allocation was made.
    pub(super) made_in: HashMap<u64, u64>,
    pub(super) live_bytes: u64,
    pub(super) calls: u64,
    pub(super) call: CallState,
}

/// What stands for the runtime's things on a card.
#[derive(Default)]
pub(super) struct OnCard {
    /// By the starts of allocations, with the offset of that start.
    pub buffers: HashMap<u64, (BufferId, usize)>,
    pub modules: HashMap<u64, ModuleId>,
    pub kernels: HashMap<u64, KernelId>,
    /// Whether the card's copy of managed memory is the newer one.
    pub has_managed_memory: bool,
}

/// What each call starts afresh.
#[derive(Default)]
pub(super) struct CallState {
    pub samples: bool,
    pub left_out: Option<OperationKind>,
    pub upload_hashes: Vec<String>,
    pub checking_effort: u64,
    pub longest_chain: u64,
    pub peak_bytes: u64,
    pub error: Option<DeviceError>,
}

impl Lab {
    /// `mode` is `None` if `device` is a card. The solution has `arena` open as `descriptor`, and its first
    /// `pool_bytes` hold no array.
    pub fn new(
        device: Box<dyn Device>,
        mode: Option<SimulatorMode>,
        arena: File,
        descriptor: i32,
        pool_bytes: u64,
    ) -> Self {
        Self {
            device,
            mode,
            arena,
            descriptor,
            pool_bytes,
            maps: Vec::new(),
            arena_start: 0,
            parts: BTreeMap::new(),
            streams: vec![(sim::Stream::DEFAULT, StreamId::DEFAULT, 0)],
            waited: HashMap::new(),
            card: OnCard::default(),
            made_in: HashMap::new(),
            live_bytes: 0,
            calls: 0,
            call: CallState::default(),
        }
    }

    pub(super) fn map_arena(&mut self, bytes: u64) -> io::Result<()> {
        if self.maps.last().is_none_or(|map| (map.len() as u64) < bytes) {
            self.maps.push(Arc::new(MmapOptions::new().len(bytes as usize).map_raw(&self.arena)?));
        }
        Ok(())
    }

    /// The first gap of the pool that is wide enough.
    pub(super) fn find_room(&self, bytes: u64, margin: u64) -> Option<Part> {
        let bytes = bytes.checked_add(2 * margin)?.checked_next_multiple_of(ALIGNMENT)?;
        let mut taken: Vec<_> = self.parts.values().collect();
        taken.sort_by_key(|part| part.offset);
        let offset = taken.iter().fold(0, |start: u64, part| {
            if start.saturating_add(bytes) > part.offset { part.offset + part.bytes } else { start }
        });
        (offset.saturating_add(bytes) <= self.pool_bytes).then_some(Part { offset, bytes, margin })
    }

    /// All of `part` after its first margin. Every mapping holds the pool, and the driver knows it by the first.
    pub(super) fn memory_of(&self, part: Part) -> Option<SharedMemory> {
        Some(SharedMemory::within(
            self.maps.first()?,
            (part.offset + part.margin) as usize,
            (part.bytes - part.margin) as usize,
        ))
    }

    /// The part of the arena that holds the arrays.
    pub(super) fn arrays(&self) -> Option<SharedMemory> {
        let map = self.maps.last()?;
        Some(SharedMemory::within(
            map,
            self.pool_bytes as usize,
            map.len().checked_sub(self.pool_bytes as usize)?,
        ))
    }

    /// These bytes of the solution, if they lie in one of its arrays or in the pool.
    pub(super) fn shared(&self, address: u64, bytes: u64) -> Option<SharedMemory> {
        let in_pool = || {
            let (start, part) = self.parts.range(..=address).next_back()?;
            self.memory_of(*part)?.slice(address - start, bytes)
        };
        let in_arrays = || {
            self.arrays()?.slice(address.checked_sub(self.arena_start.checked_add(self.pool_bytes)?)?, bytes)
        };
        in_pool().or_else(|| in_arrays().filter(|_| self.arena_start != 0))
    }

    /// The same as a solution in Rust gets.
    pub(super) fn options(&self) -> sim::Options {
        let mode = self.mode.unwrap_or(SimulatorMode::Plain);
        let sampling = self
            .call
            .samples
            .then(|| sim::Sampling::after(self.call.checking_effort, mode == SimulatorMode::Check));
        sim::Options {
            checks: mode.checks(),
            counters: mode.counts(),
            follow: mode.follows(),
            sampling,
            ..sim::Options::default()
        }
    }

    pub(super) fn add_launch(&mut self, outcome: &sim::Outcome) {
        self.call.checking_effort += outcome.checking_effort;
        self.call.longest_chain += outcome.longest_chain;
    }
}
