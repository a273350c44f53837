//! The shared memory in which arrays reach a solution and come back.
//!
//! The grader reads it as a file, and maps it for writing only if it is sealed, so that nothing a solution does to it can
//! crash the grader.

use std::borrow::Borrow;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;

use memmap2::{MmapMut, MmapOptions};
use parlab_api::wire::{Argument, CallBatch};
use parlab_base::os;
use parlab_reference::{Access, Array, Kind, Precision, Signature, Value, Values};
use rayon::prelude::*;

use crate::call::Call;

/// Arrays start on a cache line, and this far apart, so that a short overrun spoils no other array.
const GAP_BYTES: u64 = 256;
const ALIGNMENT: u64 = 64;
const JUNK_PIECE_BYTES: u64 = 1 << 18;
const WRITE_PIECE_BYTES: usize = 2 << 20;
/// Less than this is written as quickly by one thread.
const MAPPED_BYTES: u64 = 4 << 20;
const READ_PIECE_BYTES: usize = 4 << 20;

pub struct Arena {
    file: File,
    /// The bytes at its front that hold no array.
    reserved: u64,
    bytes: u64,
    /// Whether large inputs are written through a mapping, which is quicker but adds to the grader's memory.
    may_map: bool,
    map: Option<MmapMut>,
}

/// What an array starts as.
#[derive(Clone, Copy)]
enum Contents<'a> {
    Bytes(&'a [u8]),
    Junk { byte: u8, len: usize },
}

impl Contents<'_> {
    fn len(self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Junk { len, .. } => len,
        }
    }
}

/// Where the arrays of `job` lie that are `wanted`.
pub(crate) fn stretches(
    signature: &Signature,
    job: &CallBatch,
    wanted: impl Fn(Access) -> bool,
) -> Vec<std::ops::Range<u64>> {
    let stretch =
        |(parameter, argument): (&parlab_reference::Parameter, &Argument)| match (parameter.kind, argument) {
            (Kind::Array { access, .. }, &Argument::Array { offset, bytes }) if wanted(access) => {
                Some(offset..offset + bytes)
            }
            _ => None,
        };
    job.calls
        .iter()
        .flat_map(|arguments| signature.parameters.iter().zip(arguments))
        .filter_map(stretch)
        .collect()
}

impl Arena {
    pub fn new() -> io::Result<Self> {
        os::shared_memory().map(Self::in_file)
    }

    pub fn in_file(file: File) -> Self {
        Self { file, reserved: 0, bytes: 0, may_map: false, map: None }
    }

    /// Keeps the arrays out of its first bytes.
    pub fn reserving(self, reserved: u64) -> Self {
        Self { reserved, ..self }
    }

    /// From now on, large inputs are written by all threads. It must have come from [`Arena::new`].
    pub(crate) fn prefer_speed(&mut self) {
        self.may_map = os::SHARED_MEMORY_IS_SEALED;
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub fn descriptor(&self) -> io::Result<OwnedFd> {
        self.file.try_clone().map(File::into)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The room that its arrays take.
    pub fn array_bytes(&self) -> u64 {
        self.bytes.saturating_sub(self.reserved)
    }

    /// Writes the inputs of each call, fills its outputs with junk, and returns its arguments.
    pub fn load<'a>(
        &mut self,
        signature: &Signature,
        precision: Precision,
        calls: &'a [impl Borrow<Values>],
    ) -> io::Result<Vec<Vec<Argument>>> {
        let mut end = self.reserved;
        let mut all = Vec::new();
        let mut pieces = Vec::new();
        for inputs in calls.iter().map(Borrow::borrow) {
            let mut arguments = Vec::new();
            for parameter in &signature.parameters {
                let offset = (end + GAP_BYTES).next_multiple_of(ALIGNMENT);
                let mut place = |contents: Contents<'a>| {
                    let bytes = contents.len() as u64;
                    pieces.push((offset, contents));
                    end = offset + bytes;
                    Argument::Array { offset, bytes }
                };
                arguments.push(match (inputs.get(&parameter.name), parameter.kind) {
                    (Some(Value::Array(array)), _) => place(Contents::Bytes(array.bytes())),
                    (Some(&Value::Blank(len)), Kind::Array { element, .. }) => {
                        place(Contents::Junk { byte: element.junk(), len: len * element.bytes(precision) })
                    }
                    (Some(&Value::Count(count)), _) => Argument::Count { value: count as u64 },
                    (Some(&Value::Real(value)), _) => Argument::Real { value },
                    _ => {
                        return Err(io::Error::other(format!(
                            "the lab gave no value for `{}`",
                            parameter.name
                        )));
                    }
                });
            }
            let implied = signature.implied_values(inputs).into_iter();
            arguments.extend(implied.map(|value| Argument::Count { value: value as u64 }));
            all.push(arguments);
        }
        // The solution may have made the file longer, and it cannot shrink.
        self.bytes = self.bytes.max(end + GAP_BYTES);
        self.file.set_len(self.bytes.max(self.file.metadata()?.len()))?;
        if self.may_map && end - self.reserved >= MAPPED_BYTES {
            self.write_mapped(pieces)?;
        } else {
            pieces.into_iter().try_for_each(|(offset, contents)| match contents {
                Contents::Bytes(bytes) => self.file.write_all_at(bytes, offset),
                Contents::Junk { byte, len } => self.fill(offset, len as u64, byte),
            })?;
        }
        Ok(all)
    }

    /// Writes to one file take turns, while threads can share those to a mapping. `pieces` are in ascending order.
    fn write_mapped(&mut self, pieces: Vec<(u64, Contents)>) -> io::Result<()> {
        let map = match self.map.take() {
            Some(map) if map.len() as u64 >= self.bytes => map,
            // SAFETY: the file is sealed, so no page can go away. The grader only stores into the mapping, so nothing
            // that another process does to the bytes can mislead it.
            _ => unsafe { MmapOptions::new().len(self.bytes as usize).map_mut(&self.file)? },
        };
        let (mut rest, mut used) = (&mut self.map.insert(map)[..], 0);
        let mut targets = Vec::new();
        for (offset, contents) in pieces {
            let (target, after) = rest[offset as usize - used..].split_at_mut(contents.len());
            (rest, used) = (after, offset as usize + contents.len());
            targets.extend(
                target
                    .chunks_mut(WRITE_PIECE_BYTES)
                    .enumerate()
                    .map(|(at, target)| (target, at * WRITE_PIECE_BYTES, contents)),
            );
        }
        targets.into_par_iter().for_each(|(target, start, contents)| match contents {
            Contents::Bytes(bytes) => target.copy_from_slice(&bytes[start..][..target.len()]),
            Contents::Junk { byte, .. } => target.fill(byte),
        });
        Ok(())
    }

    /// As [`Arena::load`], and returns what asks a solution's harness to make those calls.
    pub fn load_job(
        &mut self,
        signature: &Signature,
        precision: Precision,
        calls: &[impl Borrow<Values>],
        call: &Call,
    ) -> io::Result<CallBatch> {
        let calls = self.load(signature, precision, calls)?;
        Ok(CallBatch {
            arena_bytes: self.bytes,
            threads: call.threads as u32,
            real_bytes: precision.bytes() as u8,
            tunables: call.tunables.clone(),
            calls,
        })
    }

    fn fill(&self, offset: u64, bytes: u64, junk: u8) -> io::Result<()> {
        let piece = vec![junk; bytes.min(JUNK_PIECE_BYTES) as usize];
        let mut starts = (0..bytes).step_by(JUNK_PIECE_BYTES as usize);
        starts.try_for_each(|start| {
            self.file.write_all_at(&piece[..piece.len().min((bytes - start) as usize)], offset + start)
        })
    }

    /// Copies out the arrays that one call was to write.
    pub fn outputs(
        &self,
        signature: &Signature,
        precision: Precision,
        arguments: &[Argument],
    ) -> io::Result<Values> {
        let mut outputs = Values::default();
        for (parameter, argument) in signature.parameters.iter().zip(arguments) {
            if let (
                Kind::Array { element, access: Access::Out | Access::InOut, .. },
                &Argument::Array { offset, bytes },
            ) = (parameter.kind, argument)
            {
                let mut array = Array::zeros(element, precision, bytes as usize / element.bytes(precision));
                // Most of the time goes in touching fresh pages, which threads can share.
                array.bytes_mut().par_chunks_mut(READ_PIECE_BYTES).enumerate().try_for_each(
                    |(at, piece)| self.file.read_exact_at(piece, offset + (at * READ_PIECE_BYTES) as u64),
                )?;
                outputs = outputs.with(&parameter.name, Value::Array(array));
            }
        }
        Ok(signature.trimmed(outputs))
    }
}
