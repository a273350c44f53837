//! Device memory: every buffer that a machine has allocated, freed ones included.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Bytes;
use super::address::{self, Pointee};
use crate::limits::HEAP_BYTES;
use crate::{Error, Texture};

/// Offsets in a buffer are held in 32 bits.
const MAX_BUFFER_BYTES: u64 = u32::MAX as u64 - 64;
/// The size of the pieces in which memory is copied, so that changes can be undone.
const PAGE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferKind {
    /// Allocated by the host.
    Host,
    /// Allocated by a kernel's `malloc`.
    Heap,
    /// A `__device__` variable.
    Variable,
    /// A `__constant__` variable.
    Constant,
    Freed,
}

#[derive(Debug)]
pub(crate) struct Buffer {
    pub label: String,
    pub kind: BufferKind,
    pub bytes: Bytes,
    /// The host's address for it, if it has one.
    pub on_host: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Global {
    pub buffers: Vec<Buffer>,
    /// By their handles, less 1.
    pub textures: Vec<Option<Texture>>,
    /// What a kernel's `malloc` can hand out.
    pub heap_bytes: u64,
    /// During a cooperative launch, the buffer in which its blocks meet.
    pub grid_workspace: Option<usize>,
    /// By the first of the host's addresses that lead to a buffer: the end of those, and the buffer.
    on_host: BTreeMap<u64, (u64, usize)>,
    limit: u64,
    used: u64,
    heap_used: u64,
    before: Option<Before>,
}

/// What memory held before the changes that can be undone.
#[derive(Debug, Default)]
struct Before {
    buffer_count: usize,
    used: u64,
    heap_used: u64,
    /// By buffer and number.
    pages: FxHashMap<(usize, usize), Bytes>,
    /// Those that a kernel has freed since.
    freed: Vec<(usize, Bytes)>,
}

impl Global {
    pub fn new(limit: u64) -> Self {
        Self {
            buffers: Vec::new(),
            textures: Vec::new(),
            heap_bytes: HEAP_BYTES,
            grid_workspace: None,
            on_host: BTreeMap::new(),
            limit,
            used: 0,
            heap_used: 0,
            before: None,
        }
    }

    /// From now on, keeps what a checked kernel's changes replace.
    pub fn remember_changes(&mut self) {
        let Self { used, heap_used, .. } = *self;
        self.before = Some(Before { buffer_count: self.buffers.len(), used, heap_used, ..Before::default() });
    }

    /// Comes before a checked kernel's write of one aligned value.
    #[inline]
    pub fn before_write(&mut self, buffer: usize, offset: u32) {
        if let Some(before) = self.before.as_mut().filter(|before| buffer < before.buffer_count) {
            let (bytes, page) = (&self.buffers[buffer].bytes, offset as usize / PAGE_BYTES);
            let copy = || bytes.slice(page * PAGE_BYTES..bytes.len().min((page + 1) * PAGE_BYTES));
            before.pages.entry((buffer, page)).or_insert_with(copy);
        }
    }

    pub fn keep_changes(&mut self) {
        self.before = None;
    }

    /// Goes back to the moment of [`Self::remember_changes`], and remembers no more.
    pub fn undo_changes(&mut self) {
        let Some(before) = self.before.take() else { return };
        self.buffers.truncate(before.buffer_count);
        (self.used, self.heap_used) = (before.used, before.heap_used);
        for (buffer, bytes) in before.freed {
            (self.buffers[buffer].kind, self.buffers[buffer].bytes) = (BufferKind::Heap, bytes);
        }
        for ((buffer, page), bytes) in before.pages {
            self.buffers[buffer].bytes.paste(page * PAGE_BYTES, &bytes);
        }
    }

    /// Returns the new buffer's number. Variables start as zero, and all else as unset.
    pub fn allocate(&mut self, size: u64, label: &str, kind: BufferKind) -> Result<usize, Error> {
        let variable = matches!(kind, BufferKind::Variable | BufferKind::Constant);
        self.add(size, label, kind, || {
            if variable { Bytes::zeroed(size as usize) } else { Bytes::junk(size as usize) }
        })
    }

    pub fn add(
        &mut self,
        size: u64,
        label: &str,
        kind: BufferKind,
        bytes: impl FnOnce() -> Bytes,
    ) -> Result<usize, Error> {
        self.check_room(size)?;
        self.used += size;
        self.buffers.push(Buffer { label: label.to_owned(), kind, bytes: bytes(), on_host: None });
        Ok(self.buffers.len() - 1)
    }

    pub fn free_bytes(&self) -> u64 {
        self.limit - self.used
    }

    pub fn check_room(&self, size: u64) -> Result<(), Error> {
        let room = if self.buffers.len() < address::MAX_BUFFERS { MAX_BUFFER_BYTES } else { 0 };
        let available = self.free_bytes().min(room);
        if size > available || room == 0 {
            return Err(Error::OutOfMemory { requested: size, available, limit: self.limit });
        }
        Ok(())
    }

    /// A kernel's `malloc`: the address, or null.
    pub fn malloc(&mut self, size: u64) -> u64 {
        if size > self.heap_bytes.saturating_sub(self.heap_used) {
            return 0;
        }
        let Ok(buffer) = self.allocate(size, &format!("malloc({size})"), BufferKind::Heap) else { return 0 };
        self.heap_used += size;
        address::of_buffer(buffer)
    }

    pub fn free(&mut self, index: usize) {
        let buffer = &mut self.buffers[index];
        let bytes = std::mem::take(&mut buffer.bytes);
        let size = bytes.len() as u64;
        if let Some(before) = self.before.as_mut().filter(|before| index < before.buffer_count) {
            before.freed.push((index, bytes));
        }
        self.used -= size;
        self.heap_used -= if buffer.kind == BufferKind::Heap { size } else { 0 };
        buffer.kind = BufferKind::Freed;
    }

    /// The buffer that an address came from, and its offset there, which may be out of bounds.
    pub fn find(&self, address: u64) -> Option<(usize, i64)> {
        match address::decode(address) {
            (Pointee::Buffer(buffer), offset) if buffer < self.buffers.len() => Some((buffer, offset)),
            (Pointee::Host, _) => self.find_on_host(address),
            _ => None,
        }
    }

    #[inline(never)]
    pub fn find_on_host(&self, address: u64) -> Option<(usize, i64)> {
        let (_, &(_, buffer)) =
            self.on_host.range(..=address).next_back().filter(|(_, (end, _))| address < *end)?;
        Some((buffer, address.wrapping_sub(self.buffers[buffer].on_host?) as i64))
    }

    pub fn map_host(&mut self, buffer: usize, start: u64, margin: u64) {
        self.buffers[buffer].on_host = Some(start);
        self.on_host
            .insert(start - margin, (start + self.buffers[buffer].bytes.len() as u64 + margin, buffer));
    }

    pub fn unmap_host(&mut self, start: u64) {
        self.on_host.remove(&start);
    }

    pub fn shares_with_host(&self) -> bool {
        !self.on_host.is_empty()
    }

    pub fn texture(&self, handle: u64) -> Option<&Texture> {
        self.textures.get(handle.wrapping_sub(1) as usize)?.as_ref()
    }
}
