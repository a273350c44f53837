//! What a block has done to global memory and not yet committed.
//!
//! Blocks run side by side against memory that does not change under them. Their journals are then
//! committed in the order of the blocks, so no result depends on the number of cores or on timing.

use std::ops::Range;

use rustc_hash::FxHashMap;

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
    /// An unchecked store: `count` pieces of `size` bytes, and where their offsets and bytes start in the lists.
    Pieces {
        buffer: usize,
        count: usize,
        size: usize,
        offsets: usize,
        data: usize,
    },
    Sync(SyncEvent),
}

/// Lines of memory, by buffer and number.
type View = FxHashMap<(usize, u32), Bytes>;

#[derive(Default)]
pub(crate) struct Journal {
    pub entries: Vec<JournalEntry>,
    offsets: Vec<u32>,
    /// For a write, the value and its unset bits; for an update, its two operands.
    operands: Vec<[u64; 2]>,
    data: Vec<u8>,
    /// For each buffer that it has written, from the first byte written to the last.
    written: FxHashMap<usize, Range<u32>>,
    /// Lines as this block sees them. They are built only once it reads among what it wrote.
    view: View,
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
    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() + self.offsets.len() + self.data.len() / 16 > CAPACITY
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
            let added = &self.offsets[self.offsets.len() - request.mask.count_ones() as usize..];
            let (least, most) =
                added.iter().fold((u32::MAX, 0), |(least, most), &at| (least.min(at), most.max(at)));
            self.note_written(request.buffer, &(least..most + request.size));
            self.operands.extend(lanes(request.mask).map(operands));
        }
    }

    /// Records a store of `data`, in pieces of `size` bytes that all lie within `span`.
    #[inline]
    pub fn record_pieces(
        &mut self,
        buffer: usize,
        span: &Range<u32>,
        offsets: &[u32],
        size: usize,
        data: &[u8],
    ) {
        self.entries.push(JournalEntry::Pieces {
            buffer,
            count: offsets.len(),
            size,
            offsets: self.offsets.len(),
            data: self.data.len(),
        });
        self.offsets.extend_from_slice(offsets);
        self.data.extend_from_slice(data);
        self.note_written(buffer, span);
    }

    #[inline]
    fn note_written(&mut self, buffer: usize, span: &Range<u32>) {
        let written = self.written.entry(buffer).or_insert(span.clone());
        *written = written.start.min(span.start)..written.end.max(span.end);
    }

    /// The offsets of an entry's `count` pieces, and their bytes followed by those of later entries.
    #[inline]
    pub fn pieces(&self, count: usize, offsets: usize, data: usize) -> (&[u32], &[u8]) {
        (&self.offsets[offsets..offsets + count], &self.data[data..])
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

    /// True if the block may have written within `span`, so that it must read through [`Self::read`].
    #[inline(always)]
    pub fn hides(&mut self, global: &Global, buffer: usize, span: &Range<u32>) -> bool {
        let overlaps = |written: &Range<u32>| written.start < span.end && span.start < written.end;
        self.written.get(&buffer).is_some_and(overlaps) && self.has_line_in(global, buffer, span)
    }

    fn has_line_in(&mut self, global: &Global, buffer: usize, span: &Range<u32>) -> bool {
        self.catch_up(global, |_, _| {});
        let mut lines = span.start / LINE_BYTES..span.end.div_ceil(LINE_BYTES);
        lines.len() > LANES || lines.any(|line| self.view.contains_key(&(buffer, line)))
    }

    /// Brings the view up to date, telling `replaced` what each lane of the newest entry found.
    pub fn catch_up(&mut self, global: &Global, mut replaced: impl FnMut(usize, Word)) {
        let mut view = std::mem::take(&mut self.view);
        for (index, entry) in self.entries.iter().enumerate().skip(self.viewed) {
            match *entry {
                JournalEntry::Access { request, offsets, operands }
                    if !matches!(request.effect, Effect::Read) =>
                {
                    for (lane, offset, operands) in self.parts(request, offsets, operands) {
                        let line = line_at(&mut view, global, request.buffer, offset);
                        let old = request.perform(line, offset % LINE_BYTES, operands, true);
                        if index + 1 == self.entries.len() {
                            replaced(lane, old);
                        }
                    }
                }
                JournalEntry::Pieces { buffer, count, size, offsets, data } => {
                    let (offsets, data) = self.pieces(count, offsets, data);
                    for (&offset, piece) in offsets.iter().zip(data.chunks_exact(size)) {
                        write_lines(&mut view, global, buffer, offset, piece);
                    }
                }
                _ => {}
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
        self.data.clear();
        self.written.clear();
        self.view.clear();
        self.viewed = 0;
    }
}

/// The line that holds `offset`, copied from committed memory if the view lacks it.
fn line_at<'v>(view: &'v mut View, global: &Global, buffer: usize, offset: u32) -> &'v mut Bytes {
    view.entry((buffer, offset / LINE_BYTES)).or_insert_with(|| {
        let committed = &global.buffers[buffer].bytes;
        let start = (offset - offset % LINE_BYTES) as usize;
        committed.slice(start..committed.len().min(start + LINE_BYTES as usize))
    })
}

fn write_lines(view: &mut View, global: &Global, buffer: usize, mut offset: u32, mut data: &[u8]) {
    while !data.is_empty() {
        let start = (offset % LINE_BYTES) as usize;
        let (part, rest) = data.split_at(data.len().min(LINE_BYTES as usize - start));
        line_at(view, global, buffer, offset).overwrite(start..start + part.len()).copy_from_slice(part);
        (offset, data) = (offset + part.len() as u32, rest);
    }
}
