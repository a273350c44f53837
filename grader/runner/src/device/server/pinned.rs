//! A solution's pinned memory: parts of its arrays, and allocations from the pool at the front of the arena.

use std::ops::Range;

use parlab_api::wire::{POOL_BYTES, Region};
use parlab_cuda::{DeviceError, Fault, Finding, Leak, Result};
use parlab_report::Link;

use super::state::{Pin, Server, part, refused};
use crate::device::spec::SIMULATOR_JUNK;

/// Allocations start on a page of their own, on every system.
const ALIGNMENT: u64 = 1 << 16;

impl Server {
    /// Locks the pages of a part of the arena.
    fn lock(&mut self, offsets: Range<u64>, place: &str) -> Result<Range<usize>> {
        let host = self.addresses(offsets)?;
        // SAFETY: the arena stays mapped until `unpin_all` is called, and this process leaves it to the copies.
        unsafe { self.device.pin(place, host.clone()) }.map(|()| host)
    }

    fn addresses(&mut self, offsets: Range<u64>) -> Result<Range<usize>> {
        let bytes = part(&mut self.mapped, offsets.start, offsets.end - offsets.start)?;
        let start = bytes.as_mut_ptr().expose_provenance();
        Ok(start..start + bytes.len())
    }

    /// All the arrays are locked together: they share pages, and the next call's lie in the same place.
    pub(super) fn pin(&mut self, host: &Region, place: &str) -> Result<()> {
        part(&mut self.mapped, host.offset, host.bytes)?;
        let end = self.mapped.as_ref().map_or(0, |arena| arena.len() as u64);
        self.lock(self.pool_bytes.min(end)..end, place)?;
        self.pins.insert(
            host.buffer,
            Pin { offsets: host.offset..host.offset + host.bytes, place: place.to_owned() },
        );
        Ok(())
    }

    /// Takes the first gap of the pool that is wide enough, and returns its offset.
    pub(super) fn alloc_pinned(&mut self, buffer: u32, bytes: u64, place: &str) -> Result<u32> {
        let pooled =
            self.pins.values().map(|pin| &pin.offsets).filter(|offsets| offsets.start < self.pool_bytes);
        let mut taken: Vec<_> = pooled.cloned().collect();
        taken.sort_by_key(|offsets| offsets.start);
        let mut start = 0u64;
        for offsets in &taken {
            if start.saturating_add(bytes.max(1)) > offsets.start {
                start = start.max(offsets.end.max(offsets.start + 1).next_multiple_of(ALIGNMENT));
            }
        }
        if start.saturating_add(bytes.max(1)) > POOL_BYTES {
            return Err(Fault::OutOfMemory.error(format!(
                "there is no room for {bytes} bytes of pinned memory beside {} other pinned buffers; there are \
                 {} MiB in all, so allocate a few buffers once, and reuse them",
                taken.len(),
                POOL_BYTES >> 20
            )));
        }
        if start + bytes.max(1) > self.pool_bytes {
            return Err(DeviceError::Unsupported(format!(
                "this machine's cap on the size of a file (`ulimit -f`) leaves only {} MiB for pinned memory",
                self.pool_bytes >> 20
            )));
        }
        self.lock(start..(start + bytes).next_multiple_of(ALIGNMENT), place)?;
        if self.device.info().simulated {
            part(&mut self.mapped, start, bytes)?.fill(SIMULATOR_JUNK);
        }
        self.pins.insert(buffer, Pin { offsets: start..start + bytes, place: place.to_owned() });
        Ok(start as u32)
    }

    pub(super) fn unpin(&mut self, buffer: u32) -> Result<()> {
        self.pins.remove(&buffer).ok_or_else(|| refused("pinned memory"))?;
        self.device.synchronize_all()
    }

    /// The addresses of a stretch of pinned memory.
    pub(super) fn pinned(&mut self, host: &Region) -> Result<Range<usize>> {
        let offsets = self.pins.get(&host.buffer).and_then(|pin| {
            let start = pin.offsets.start.checked_add(host.offset)?;
            Some(start..start.checked_add(host.bytes).filter(|&end| end <= pin.offsets.end)?)
        });
        self.addresses(offsets.ok_or_else(|| refused("pinned memory"))?)
    }

    /// Forgets what the solution still holds pinned, and describes the oldest of it.
    pub(super) fn release_pins(&mut self) -> Option<Finding> {
        let (_, Pin { offsets, place }) = std::mem::take(&mut self.pins).pop_first()?;
        let leak = Leak { label: place, bytes: offsets.end - offsets.start };
        let message = format!(
            "the pinned memory `{}` ({} bytes) was never released; in a loop this fills the host's memory",
            leak.label, leak.bytes
        );
        Some(Finding { message, ..leak.finding() })
    }

    pub(super) fn measure_link(&mut self) -> Result<Link> {
        let pool = self.lock(0..self.pool_bytes, "the link")?;
        super::link::measure(&mut *self.device, pool)
    }
}
