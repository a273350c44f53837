//! What a block has done to global memory and not yet committed.
//!
//! Blocks run side by side against memory that does not change under them. Their journals are then
//! committed in the order of the blocks, so no result depends on the number of cores or on timing.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bytes, Global, Update, Word};
use crate::alu::{LANES, lanes};
use crate::race::{AccessKind, AccessRecord, HappensBefore, Scope, SyncEvent};
use crate::site::Site;

/// The size of the pieces in which a block keeps its own view of what it wrote.
const LINE_BYTES: u32 = 128;
/// Entries and lanes after which a block pauses to commit: about 5 MB.
const CAPACITY: usize = 1 << 18;

#[derive(Clone, Copy)]
pub(crate) enum Effect {
    Read,
    Write,
    Update(Update),
}

/// One warp's access to one buffer.
#[derive(Clone, Copy)]
pub(crate) struct MemoryRequest {
    pub buffer: usize,
    pub warp: u32,
    pub mask: u32,
    pub size: u32,
    pub effect: Effect,
    pub kind: AccessKind,
    pub scope: Scope,
    /// True for a poll, and for an atomic whose result is looked at.
    pub observes: bool,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub(crate) enum JournalEntry {
    /// A request, and where its lanes' offsets and operands start in the journal's lists.
    Access {
        request: MemoryRequest,
        offsets: usize,
        operands: usize,
    },
    Sync(SyncEvent),
}

#[derive(Default)]
pub(crate) struct Journal {
    pub entries: Vec<JournalEntry>,
    offsets: Vec<u32>,
    /// For a write, the value and its unset bits; for an update, its two operands.
    operands: Vec<[u64; 2]>,
    written: FxHashSet<usize>,
    /// Lines as this block sees them. They are built only once it reads a buffer that it wrote.
    view: FxHashMap<(usize, u32), Bytes>,
    /// Entries that `view` reflects.
    viewed: usize,
}

impl MemoryRequest {
    /// One lane's part, at this moment of its block.
    #[inline]
    pub fn record(&self, order: &HappensBefore, lane: usize) -> AccessRecord {
        let thread = self.warp * 32 + lane as u32;
        AccessRecord::new(order.block, order.now, thread, self.kind, self.scope, self.site)
    }

    /// Carries out one lane's part on `bytes`, and returns what was there before.
    #[inline]
    pub fn perform(&self, bytes: &mut Bytes, offset: u32, operands: [u64; 2], global: bool) -> Word {
        let old = bytes.read(offset as usize, self.size);
        let new = match self.effect {
            Effect::Read => return old,
            Effect::Write => Word { value: operands[0], unset: operands[1] },
            Effect::Update(update) => Word {
                value: update.apply(old.value, operands, global),
                unset: update.unset_after(old.unset, operands[0]).unwrap_or(0),
            },
        };
        bytes.write(offset as usize, self.size, new);
        old
    }
}

impl Journal {
    pub fn is_full(&self) -> bool {
        self.entries.len() + self.offsets.len() > CAPACITY
    }

    pub fn record(
        &mut self,
        request: MemoryRequest,
        offsets: &[u32; LANES],
        operands: impl Fn(usize) -> [u64; 2],
    ) {
        self.entries.push(JournalEntry::Access {
            request,
            offsets: self.offsets.len(),
            operands: self.operands.len(),
        });
        self.offsets.extend(lanes(request.mask).map(|lane| offsets[lane]));
        if !matches!(request.effect, Effect::Read) {
            self.written.insert(request.buffer);
            self.operands.extend(lanes(request.mask).map(operands));
        }
    }

    pub fn record_sync(&mut self, sync: SyncEvent) {
        if !matches!(self.entries.last(), Some(JournalEntry::Sync(last)) if *last == sync) {
            self.entries.push(JournalEntry::Sync(sync));
        }
    }

    /// Each lane of an entry, with its offset and operands.
    pub fn parts(
        &self,
        request: MemoryRequest,
        offsets: usize,
        operands: usize,
    ) -> impl Iterator<Item = (usize, u32, [u64; 2])> {
        let operands = self.operands[operands..].iter().copied().chain(std::iter::repeat([0; 2]));
        lanes(request.mask)
            .zip(&self.offsets[offsets..])
            .zip(operands)
            .map(|((lane, &offset), operands)| (lane, offset, operands))
    }

    pub fn has_written(&self, buffer: usize) -> bool {
        self.written.contains(&buffer)
    }

    /// Brings the view up to date, telling `replaced` what each lane of the newest entry found.
    pub fn catch_up(&mut self, global: &Global, mut replaced: impl FnMut(usize, Word)) {
        let mut view = std::mem::take(&mut self.view);
        for (index, entry) in self.entries.iter().enumerate().skip(self.viewed) {
            let JournalEntry::Access { request, offsets, operands } = *entry else { continue };
            if matches!(request.effect, Effect::Read) {
                continue;
            }
            let committed = &global.buffers[request.buffer].bytes;
            for (lane, offset, operands) in self.parts(request, offsets, operands) {
                let start = (offset - offset % LINE_BYTES) as usize;
                let fetch = || committed.slice(start..committed.len().min(start + LINE_BYTES as usize));
                let line = view.entry((request.buffer, offset / LINE_BYTES)).or_insert_with(fetch);
                let old = request.perform(line, offset % LINE_BYTES, operands, true);
                if index + 1 == self.entries.len() {
                    replaced(lane, old);
                }
            }
        }
        (self.view, self.viewed) = (view, self.entries.len());
    }

    /// Reads as this block sees memory, after [`Self::catch_up`].
    #[inline]
    pub fn read(&self, global: &Global, buffer: usize, offset: u32, size: u32) -> Word {
        match self.view.get(&(buffer, offset / LINE_BYTES)) {
            Some(line) => line.read((offset % LINE_BYTES) as usize, size),
            None => global.buffers[buffer].bytes.read(offset as usize, size),
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.offsets.clear();
        self.operands.clear();
        self.written.clear();
        self.view.clear();
        self.viewed = 0;
    }
}
