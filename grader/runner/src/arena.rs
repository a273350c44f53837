//! The shared memory in which arrays reach a solution and come back.
//!
//! The grader reads and writes it as a file, so that nothing a solution does to it can crash the grader.

use std::borrow::Borrow;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;

use parlab_api::wire::{Argument, CallBatch};
use parlab_base::os;
use parlab_reference::{Access, Array, Kind, Precision, Signature, Value, Values};
use rayon::prelude::*;

use crate::call::Call;

/// Arrays start on a cache line, and this far apart, so that a short overrun spoils no other array.
const GAP_BYTES: u64 = 256;
const ALIGNMENT: u64 = 64;
const JUNK_PIECE_BYTES: u64 = 1 << 18;
const READ_PIECE_BYTES: usize = 4 << 20;

pub struct Arena {
    file: File,
    /// The bytes at its front that hold no array.
    reserved: u64,
    bytes: u64,
}

impl Arena {
    pub fn new() -> io::Result<Self> {
        os::shared_memory().map(Self::in_file)
    }

    pub fn in_file(file: File) -> Self {
        Self { file, reserved: 0, bytes: 0 }
    }

    /// Keeps the arrays out of its first bytes.
    pub fn reserving(self, reserved: u64) -> Self {
        Self { reserved, ..self }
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
    pub fn load(
        &mut self,
        signature: &Signature,
        precision: Precision,
        calls: &[impl Borrow<Values>],
    ) -> io::Result<Vec<Vec<Argument>>> {
        let mut end = self.reserved;
        let mut all = Vec::new();
        for inputs in calls.iter().map(Borrow::borrow) {
            let mut arguments = Vec::new();
            for parameter in &signature.parameters {
                let offset = (end + GAP_BYTES).next_multiple_of(ALIGNMENT);
                let argument = match (inputs.get(&parameter.name), parameter.kind) {
                    (Some(Value::Array(array)), _) => {
                        self.file.write_all_at(array.bytes(), offset)?;
                        Argument::Array { offset, bytes: array.bytes().len() as u64 }
                    }
                    (Some(&Value::Blank(len)), Kind::Array { element, .. }) => {
                        let bytes = (len * element.bytes(precision)) as u64;
                        self.fill(offset, bytes, element.junk())?;
                        Argument::Array { offset, bytes }
                    }
                    (Some(&Value::Count(count)), _) => Argument::Count { value: count as u64 },
                    (Some(&Value::Real(value)), _) => Argument::Real { value },
                    _ => {
                        return Err(io::Error::other(format!(
                            "the lab gave no value for `{}`",
                            parameter.name
                        )));
                    }
                };
                if let Argument::Array { bytes, .. } = argument {
                    end = offset + bytes;
                }
                arguments.push(argument);
            }
            all.push(arguments);
        }
        self.bytes = self.bytes.max(end + GAP_BYTES);
        self.file.set_len(self.bytes)?;
        Ok(all)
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
        Ok(outputs)
    }
}
