//! A run of bytes, each with a mask of its set bits.

use std::ops::Range;

use super::storage::{HostMemory, Storage};
use crate::alu::low_bits;

/// What unset memory holds. It is never zero, which would hide a missing initialisation.
const JUNK: u8 = 0xcd;
/// Room past the end, so that any value can be read as part of 8 bytes.
const SLACK: usize = 8;

/// Up to 8 bytes of memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    pub value: u64,
    pub unset: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Bytes {
    data: Storage,
    /// Empty while every bit is set. It starts as zeros, which take no memory until they are written.
    set: Vec<u8>,
}

#[inline]
fn load(bytes: &[u8], offset: usize) -> u64 {
    bytes[offset..].first_chunk().map_or(0, |chunk| u64::from_le_bytes(*chunk))
}

#[inline]
fn store(bytes: &mut [u8], offset: usize, size: u32, value: u64) {
    let value = value.to_le_bytes();
    match size {
        1 => bytes[offset] = value[0],
        2 => bytes[offset..offset + 2].copy_from_slice(&value[..2]),
        4 => bytes[offset..offset + 4].copy_from_slice(&value[..4]),
        _ => bytes[offset..offset + 8].copy_from_slice(&value),
    }
}

impl Bytes {
    pub fn zeroed(length: usize) -> Self {
        Self { data: Storage::Own(vec![0; length + SLACK]), set: Vec::new() }
    }

    pub fn junk(length: usize) -> Self {
        Self { data: Storage::Own(vec![JUNK; length + SLACK]), set: vec![0; length + SLACK] }
    }

    pub fn of_host(memory: Box<dyn HostMemory>, length: usize) -> Self {
        Self { data: Storage::Host(memory, length + SLACK), set: Vec::new() }
    }

    /// The host's own writes are not seen, so its memory always counts as set.
    #[inline]
    fn can_be_unset(&self) -> bool {
        matches!(self.data, Storage::Own(_))
    }

    /// Becomes `length` bytes of junk, which count as unset only if `tracked`.
    pub fn refill(&mut self, length: usize, tracked: bool) {
        if let Storage::Own(data) = &mut self.data {
            data.clear();
            data.resize(length + SLACK, JUNK);
        }
        self.set.clear();
        self.set.resize(if tracked { length + SLACK } else { 0 }, 0);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.data.len().saturating_sub(SLACK)
    }

    /// Reads 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn read(&self, offset: usize, size: u32) -> Word {
        let unset = if self.set.is_empty() { 0 } else { !load(&self.set, offset) };
        let mask = low_bits(size * 8);
        Word { value: load(&self.data, offset) & mask, unset: unset & mask }
    }

    #[inline]
    pub fn write(&mut self, offset: usize, size: u32, word: Word) {
        store(&mut self.data, offset, size, word.value);
        if word.unset != 0 && self.can_be_unset() {
            self.set.resize(self.data.len(), u8::MAX);
        }
        if !self.set.is_empty() {
            store(&mut self.set, offset, size, !word.unset);
        }
    }

    #[inline]
    pub fn data(&self, range: Range<usize>) -> &[u8] {
        &self.data[range]
    }

    /// True if no bit is unset. False may also mean that nobody has looked.
    #[inline]
    pub fn is_wholly_set(&self) -> bool {
        self.set.is_empty()
    }

    /// The bytes of `range` that have an unset bit.
    pub fn count_unset(&self, range: Range<usize>) -> usize {
        self.set.get(range).map_or(0, |masks| masks.iter().filter(|&&mask| mask != u8::MAX).count())
    }

    /// Marks `range` as set and returns it to be filled.
    #[inline(always)]
    pub fn overwrite(&mut self, range: Range<usize>) -> &mut [u8] {
        if let Some(set) = self.set.get_mut(range.clone()) {
            if set.len() + SLACK == self.data.len() { self.set = Vec::new() } else { set.fill(u8::MAX) }
        }
        &mut self.data[range]
    }

    /// Writes each piece of `data`, which has `size` bytes, at its offset.
    #[inline]
    pub fn scatter(&mut self, offsets: &[u32], size: usize, data: &[u8]) {
        // With the size as a constant, a small piece is one move and not a call.
        match size {
            1 => self.scatter_pieces(offsets, 1, data),
            4 => self.scatter_pieces(offsets, 4, data),
            8 => self.scatter_pieces(offsets, 8, data),
            _ => self.scatter_pieces(offsets, size, data),
        }
    }

    #[inline(always)]
    fn scatter_pieces(&mut self, offsets: &[u32], size: usize, data: &[u8]) {
        for (&offset, piece) in offsets.iter().zip(data.chunks_exact(size)) {
            self.overwrite(offset as usize..offset as usize + size).copy_from_slice(piece);
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let padded = range.start..range.end + SLACK;
        Self {
            data: Storage::Own(self.data[padded.clone()].to_vec()),
            set: self.set.get(padded).unwrap_or_default().to_vec(),
        }
    }

    pub fn paste(&mut self, offset: usize, source: &Self) {
        let (from, to) = (0..source.len(), offset..offset + source.len());
        self.overwrite(to.clone()).copy_from_slice(source.data(from.clone()));
        if !source.set.is_empty() && self.can_be_unset() {
            self.set.resize(self.data.len(), u8::MAX);
            self.set[to].copy_from_slice(&source.set[from]);
        }
    }
}
