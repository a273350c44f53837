//! A run of bytes, each with a mask of its unset bits.

use std::ops::Range;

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

#[derive(Clone, Debug, Default)]
pub(crate) struct Bytes {
    data: Vec<u8>,
    /// Empty while every bit is set.
    unset: Vec<u8>,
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
        Self { data: vec![0; length + SLACK], unset: Vec::new() }
    }

    pub fn junk(length: usize) -> Self {
        Self { data: vec![JUNK; length + SLACK], unset: vec![u8::MAX; length + SLACK] }
    }

    pub fn len(&self) -> usize {
        self.data.len().saturating_sub(SLACK)
    }

    /// Reads 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn read(&self, offset: usize, size: u32) -> Word {
        let unset = if self.unset.is_empty() { 0 } else { load(&self.unset, offset) };
        let mask = low_bits(size * 8);
        Word { value: load(&self.data, offset) & mask, unset: unset & mask }
    }

    #[inline]
    pub fn write(&mut self, offset: usize, size: u32, word: Word) {
        store(&mut self.data, offset, size, word.value);
        if word.unset != 0 {
            self.unset.resize(self.data.len(), 0);
        }
        if !self.unset.is_empty() {
            store(&mut self.unset, offset, size, word.unset);
        }
    }

    pub fn data(&self, range: Range<usize>) -> &[u8] {
        &self.data[range]
    }

    /// The masks of `range`, or none if all are zero.
    pub fn unset(&self, range: Range<usize>) -> &[u8] {
        self.unset.get(range).unwrap_or_default()
    }

    /// Marks `range` as set and returns it to be filled.
    pub fn overwrite(&mut self, range: Range<usize>) -> &mut [u8] {
        if range.len() == self.len() {
            self.unset = Vec::new();
        } else if let Some(unset) = self.unset.get_mut(range.clone()) {
            unset.fill(0);
        }
        &mut self.data[range]
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let padded = range.start..range.end + SLACK;
        Self { data: self.data[padded.clone()].to_vec(), unset: self.unset(padded).to_vec() }
    }

    pub fn paste(&mut self, offset: usize, source: &Self) {
        let (from, to) = (0..source.len(), offset..offset + source.len());
        self.overwrite(to.clone()).copy_from_slice(source.data(from.clone()));
        if !source.unset.is_empty() {
            self.unset.resize(self.data.len(), 0);
            self.unset[to].copy_from_slice(source.unset(from));
        }
    }
}
