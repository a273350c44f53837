//! One call's message, and what each rank should hold afterwards.

use crate::mpi::{RankLayout, on_rank};
use crate::{Element, Values};

/// What the root's buffer holds after the message, and what every other rank's holds throughout.
pub(super) const PADDING: u8 = 0x3c;
pub(super) const JUNK: u8 = Element::U8.junk();
/// What one rank holds.
#[derive(Clone, Copy)]
pub(super) struct RankBuffer<'a> {
    pub buffer: &'a [u8],
    pub length: usize,
}

impl<'a> RankBuffer<'a> {
    /// The root's inputs, and rank 0's outputs, have the plain names.
    pub fn on(values: &'a Values, rank: usize) -> Self {
        let length = values.array(&on_rank("length", rank)).bytes().try_into().map_or(0, u64::from_ne_bytes);
        Self { buffer: values.array(&on_rank("buffer", rank)).bytes(), length: length as usize }
    }
}

/// One call's inputs.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub message: &'a [u8],
    pub room: usize,
    pub root: usize,
    pub ranks: usize,
}

impl<'a> Instance<'a> {
    pub fn of(inputs: &'a Values) -> Self {
        let RankBuffer { buffer, length } = RankBuffer::on(inputs, 0);
        let root = inputs.count("root");
        let ranks = RankLayout::of(inputs).ranks;
        Self { message: &buffer[..length], room: buffer.len(), root, ranks }
    }

    pub fn spare(&self, rank: usize) -> u8 {
        if rank == self.root { PADDING } else { JUNK }
    }

    pub fn expected(&self, rank: usize, index: usize) -> u8 {
        self.message.get(index).copied().unwrap_or(self.spare(rank))
    }

    pub fn first_wrong_byte(&self, rank: usize, held: RankBuffer) -> Option<usize> {
        held.buffer.iter().enumerate().position(|(index, &byte)| byte != self.expected(rank, index))
    }
}
