//! The table of allocations, which turns places into checked addresses.

use std::collections::BTreeMap;

use crate::{BufferId, BufferOffset, Fault, Result};

pub(super) struct Buffer {
    pub label: String,
    pub address: u64,
    pub bytes: usize,
}

#[derive(Default)]
pub(super) struct Buffers {
    live: BTreeMap<BufferId, Buffer>,
    /// The labels of the latest freed buffers, to name one that is used again.
    freed: BTreeMap<BufferId, String>,
    issued: u32,
    live_bytes: u64,
}

impl Buffers {
    const LABELS_KEPT: usize = 4096;

    pub fn insert(&mut self, buffer: Buffer) -> BufferId {
        let id = BufferId(self.issued);
        self.issued += 1;
        self.live_bytes += buffer.bytes as u64;
        self.live.insert(id, buffer);
        id
    }

    pub fn remove(&mut self, id: BufferId) -> Result<Buffer> {
        let buffer = self.live.remove(&id).ok_or_else(|| self.not_live(id, "is freed a second time"))?;
        self.live_bytes -= buffer.bytes as u64;
        self.freed.insert(id, buffer.label.clone());
        if self.freed.len() > Self::LABELS_KEPT {
            self.freed.pop_first();
        }
        Ok(buffer)
    }

    pub fn oldest(&self) -> Option<BufferId> {
        self.live.keys().next().copied()
    }

    pub fn live_bytes(&self) -> u64 {
        self.live_bytes
    }

    pub fn get(&self, id: BufferId) -> Result<&Buffer> {
        self.live.get(&id).ok_or_else(|| self.not_live(id, "is used after it was freed"))
    }

    /// The address of `bytes` bytes at `place`. `action` names the request in an error.
    pub fn address(&self, place: BufferOffset, bytes: usize, action: &str) -> Result<u64> {
        let buffer = self.get(place.buffer)?;
        if place.offset.checked_add(bytes).is_some_and(|end| end <= buffer.bytes) {
            return Ok(buffer.address + place.offset as u64);
        }
        let amount = if bytes == 0 { String::new() } else { format!(" of {bytes} bytes") };
        Err(Fault::BadArguments.error(format!(
            "{action}{amount} at byte {} runs past the end of `{}`, which has {} bytes",
            place.offset, buffer.label, buffer.bytes
        )))
    }

    fn not_live(&self, id: BufferId, what_happened: &str) -> crate::DeviceError {
        match self.freed.get(&id) {
            Some(label) => Fault::UseAfterFree.error(format!("the buffer `{label}` {what_happened}")),
            None if id.0 < self.issued => Fault::UseAfterFree.error(format!("a buffer {what_happened}")),
            None => Fault::BadArguments.error(format!("buffer number {} was never allocated", id.0)),
        }
    }
}
