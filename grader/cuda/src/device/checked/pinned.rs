//! Pinned host memory, and the copies that do not make the host wait.

use std::ops::Range;

use super::state::Checked;
use crate::device::Backend;
use crate::device::schedule::{InFlight, overlap};
use crate::{BufferOffset, DeviceOperation, Fault, OperationKind, Result, StreamId};

pub(super) fn addresses(bytes: &[u8]) -> Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

impl<B: Backend> Checked<B> {
    pub(super) fn is_pinned(&self, host: &Range<usize>) -> bool {
        self.pinned.iter().any(|known| overlap(known, host))
    }

    /// The driver refuses a copy that spans two locked ranges, so ranges that overlap are locked again as one.
    pub(super) fn lock_pages(&mut self, label: &str, host: Range<usize>) -> Result<()> {
        self.traced(DeviceOperation::new(OperationKind::Pin, label, None, host.len()), |this| {
            if host.is_empty() || this.pinned.iter().any(|known| contains(known, &host)) {
                return Ok(());
            }
            let mut whole = host;
            while let Some(index) = this.pinned.iter().position(|known| overlap(known, &whole)) {
                this.backend.synchronize_all()?;
                let old = this.pinned.swap_remove(index);
                this.backend.unpin(old.start)?;
                whole = whole.start.min(old.start)..whole.end.max(old.end);
            }
            this.backend.pin(whole.clone())?;
            this.pinned.push(whole);
            Ok(())
        })
    }

    pub(super) fn unlock_pages(&mut self) -> Result<()> {
        self.wait_for_all()?;
        std::mem::take(&mut self.pinned).into_iter().try_for_each(|host| self.backend.unpin(host.start))
    }

    /// `kind` is [`OperationKind::Upload`] or [`OperationKind::Download`].
    pub(super) fn queue_copy(
        &mut self,
        kind: OperationKind,
        stream: StreamId,
        device: BufferOffset,
        host: Range<usize>,
    ) -> Result<()> {
        self.check_stream(stream)?;
        let (address, copy) = self.access(kind, stream, device, host.len())?;
        if host.is_empty() {
            return Ok(());
        }
        if !self.pinned.iter().any(|known| contains(known, &host)) {
            return Err(Fault::BadArguments.error("a copy that does not wait needs pinned host memory"));
        }
        let writes = kind == OperationKind::Download;
        self.check_race(Some(stream), &host, writes)?;
        self.schedule.add_copy(stream, host.clone(), writes);
        let start = std::ptr::with_exposed_provenance_mut::<u8>(host.start);
        self.traced(DeviceOperation { queued: true, ..copy }, |this| {
            if writes {
                // SAFETY: the range is pinned, and whoever pinned it keeps it mapped and leaves it to the copies.
                let bytes = unsafe { std::slice::from_raw_parts_mut(start, host.len()) };
                this.backend.download(stream, address, bytes).map(drop)
            } else {
                // SAFETY: as above.
                this.backend.upload(stream, address, unsafe { std::slice::from_raw_parts(start, host.len()) })
            }
        })
    }

    pub(super) fn check_race(&self, user: Option<StreamId>, host: &Range<usize>, writes: bool) -> Result<()> {
        let Some(InFlight { stream, writes_host }) = self.schedule.conflict(user, host, writes) else {
            return Ok(());
        };
        let (who, advice) = match user {
            Some(user) => (format!("a copy on stream {}", user.0), "give each stream memory of its own"),
            None => ("the host".to_owned(), "synchronize that stream first"),
        };
        Err(Fault::PinnedRace.error(format!(
            "{who} {} pinned memory that a copy on stream {} may still be {}; {advice}",
            if writes { "writes" } else { "reads" },
            stream.0,
            if writes_host { "writing" } else { "reading" },
        )))
    }
}

fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
