//! Reading and writing the program's memory, which its library does on order.

use std::io;
use std::os::unix::ffi::OsStringExt;

use parlab_sim::HostMemory;

use super::state::Session;
use crate::channel::{Order, SharedMemory};
use crate::library;
use crate::status::{Failure, Outcome, Status, require};

const STAGING_BYTES: usize = 2 << 20;
/// The longest name or path that is read.
const MAX_TEXT_BYTES: u64 = 1 << 20;

impl Session {
    /// Gives an order, and returns its answer.
    pub(super) fn order(&mut self, order: &Order) -> Outcome<u64> {
        self.channel.send(order)?;
        loop {
            let message = self.channel.receive()?;
            if message.operation.is_empty() {
                return Ok(message.words[0]);
            }
            self.answer(message)?;
        }
    }

    pub(super) fn greet(&mut self, protocol: u64, path: (u64, u64), base: u64) -> Outcome {
        self.log().started = true;
        if protocol != library::protocol() {
            return Err(self.stop_for("this program was built by another version of parlab; build it again"));
        }
        let staging = self.share(STAGING_BYTES, 0);
        self.staging = Some(staging.map_err(|_| self.stop_for("no memory can be shared with the program"))?);
        self.places.program =
            std::ffi::OsString::from_vec(self.read(path.0, path.1.min(MAX_TEXT_BYTES))?).into();
        self.places.base = base;
        Ok(())
    }

    /// New memory that both processes have, and the program's address for it.
    pub(super) fn share(&mut self, bytes: usize, margin: usize) -> Outcome<(SharedMemory, u64)> {
        let refused =
            |error: io::Error| Status::MemoryAllocation.because(format!("the system refuses: {error}"));
        if self.lab.is_some() {
            return self.share_from_pool(bytes, margin, 0);
        }
        let (memory, file) = SharedMemory::new(bytes, margin).map_err(refused)?;
        let start = self.order(&Order::Map { file: &file, bytes: (bytes + 2 * margin) as u64 })?;
        require(start != 0, Status::MemoryAllocation)?;
        Ok((memory, start + margin as u64))
    }

    fn staging(&self) -> Outcome<(SharedMemory, u64)> {
        self.staging.clone().ok_or(Failure::Leaving)
    }

    pub(super) fn read(&mut self, address: u64, bytes: u64) -> Outcome<Vec<u8>> {
        if let Some(memory) = self.lab.as_ref().and_then(|lab| lab.shared(address, bytes)) {
            return Ok(memory.bytes().to_vec());
        }
        let (staging, to) = self.staging()?;
        let mut data = Vec::new();
        data.try_reserve_exact(bytes as usize).map_err(|_| Status::InvalidValue)?;
        while let left @ 1.. = bytes - data.len() as u64 {
            let bytes = left.min(STAGING_BYTES as u64);
            self.order(&Order::Copy { to, from: address.wrapping_add(data.len() as u64), bytes })?;
            data.extend_from_slice(&staging.bytes()[..bytes as usize]);
        }
        Ok(data)
    }

    pub(super) fn read_text(&mut self, (address, bytes): (u64, u64)) -> Outcome<String> {
        Ok(String::from_utf8_lossy(&self.read(address, bytes.min(MAX_TEXT_BYTES))?).into_owned())
    }

    pub(super) fn read_words(&mut self, address: u64, count: u64) -> Outcome<Vec<u64>> {
        require(address != 0 || count == 0, Status::InvalidValue)?;
        let bytes = self.read(address, count.saturating_mul(8))?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect())
    }

    /// Hands `data` over in pieces. `order` is given each piece's address, its offset and its length.
    fn hand_over(&mut self, data: &[u8], order: impl Fn(u64, u64, u64) -> Order<'static>) -> Outcome {
        let (mut staging, address) = self.staging()?;
        for (offset, piece) in (0..).step_by(STAGING_BYTES).zip(data.chunks(STAGING_BYTES)) {
            staging.bytes_mut()[..piece.len()].copy_from_slice(piece);
            self.order(&order(address, offset, piece.len() as u64))?;
        }
        Ok(())
    }

    pub(super) fn write(&mut self, address: u64, data: &[u8]) -> Outcome {
        if let Some(mut memory) = self.lab.as_ref().and_then(|lab| lab.shared(address, data.len() as u64)) {
            memory.bytes_mut().copy_from_slice(data);
            return Ok(());
        }
        self.hand_over(data, |from, offset, bytes| Order::Copy {
            to: address.wrapping_add(offset),
            from,
            bytes,
        })
    }

    /// Writes to the program's standard output, in order with what it prints itself.
    pub(super) fn print(&mut self, text: &[u8]) -> Outcome {
        self.hand_over(text, |from, _, bytes| Order::Print { from, bytes })
    }

    /// Returns a pointer, a handle or a size through the call's pointer `to`.
    pub(super) fn store(&mut self, to: u64, value: u64) -> Outcome {
        self.store_bytes(to, value, 8)
    }

    /// The same for a value of 32 bits.
    pub(super) fn store_int(&mut self, to: u64, value: u64) -> Outcome {
        self.store_bytes(to, value, 4)
    }

    fn store_bytes(&mut self, to: u64, value: u64, bytes: u64) -> Outcome {
        if to == 0 {
            return Err(
                Status::InvalidValue.because("the pointer for its result is null; pass a variable's address")
            );
        }
        self.order(&Order::Store { to, value, bytes }).map(drop)
    }
}
