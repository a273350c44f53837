//! Copies and fills.

use std::ops::Range;

use super::{Machine, Transfer, stream_race};
use crate::Stream;
use crate::memory::BufferKind;
use crate::race::{Usage, Use};
use crate::{Error, Finding, FindingKind};

/// Bytes of a live buffer.
type BufferRange = (usize, Range<usize>);

impl Machine {
    /// Copies from the host.
    pub fn write(&mut self, stream: Stream, address: u64, data: &[u8]) -> Result<Transfer, Error> {
        let (transfer, spans) =
            self.begin(stream, "a copy from the host", data.len() as u64, [(address, Usage::Write)])?;
        if let [Some((buffer, range))] = spans {
            self.global.buffers[buffer].bytes.overwrite(range).copy_from_slice(data);
        }
        Ok(transfer)
    }

    /// Copies to the host. Follow it with `synchronize` to model a blocking copy.
    pub fn read(&mut self, stream: Stream, address: u64, data: &mut [u8]) -> Result<Transfer, Error> {
        let (transfer, spans) =
            self.begin(stream, "a copy to the host", data.len() as u64, [(address, Usage::Read)])?;
        if let [Some((buffer, range))] = spans {
            data.copy_from_slice(self.global.buffers[buffer].bytes.data(range));
        }
        Ok(transfer)
    }

    /// Sets `bytes` bytes to `value`.
    pub fn fill(&mut self, stream: Stream, address: u64, bytes: u64, value: u8) -> Result<Transfer, Error> {
        let (transfer, spans) = self.begin(stream, "a fill", bytes, [(address, Usage::Write)])?;
        if let [Some((buffer, range))] = spans {
            self.global.buffers[buffer].bytes.overwrite(range).fill(value);
        }
        Ok(transfer)
    }

    /// Copies within the device. Unset bytes stay unset.
    pub fn copy(&mut self, stream: Stream, to: u64, from: u64, bytes: u64) -> Result<Transfer, Error> {
        let is_on_host = |address| {
            self.global.find(address).is_some_and(|(buffer, _)| self.global.buffers[buffer].on_host.is_some())
        };
        let what = match (is_on_host(from), is_on_host(to)) {
            (true, false) => "a copy from the host",
            (false, true) => "a copy to the host",
            _ => "a copy on the device",
        };
        let (transfer, spans) = self.begin(stream, what, bytes, [(from, Usage::Read), (to, Usage::Write)])?;
        if let [Some((source, from)), Some((target, to))] = spans {
            match self.global.buffers.get_disjoint_mut([source, target]) {
                Ok([source, target]) if source.bytes.is_wholly_set() => {
                    target.bytes.overwrite(to).copy_from_slice(source.bytes.data(from))
                }
                _ => {
                    let copied = self.global.buffers[source].bytes.slice(from);
                    self.global.buffers[target].bytes.paste(to.start, &copied);
                }
            }
        }
        Ok(transfer)
    }

    /// Checks each end of a transfer and queues it on its stream. An end in a freed buffer has no span.
    fn begin<const ENDS: usize>(
        &mut self,
        stream: Stream,
        what: &str,
        bytes: u64,
        ends: [(u64, Usage); ENDS],
    ) -> Result<(Transfer, [Option<BufferRange>; ENDS]), Error> {
        let stream = self.stream_index(stream)?;
        let mut transfer = Transfer::default();
        let mut spans = [const { None }; ENDS];
        for (span, (address, _)) in spans.iter_mut().zip(ends) {
            *span = self.span(what, address, bytes, &mut transfer.findings)?;
        }
        self.streams.begin(stream);
        for ((index, range), usage) in
            spans.iter().zip(ends).filter_map(|(span, (_, usage))| Some((span.clone()?, usage)))
        {
            let buffer = &self.global.buffers[index];
            if usage == Usage::Read {
                transfer.unset_bytes = buffer.bytes.count_unset(range.clone()) as u64;
            }
            let ranges = Some(range).into_iter().filter(|range| !range.is_empty()).collect();
            let new = Use { usage, ranges, what: what.to_owned(), place: None };
            transfer.findings.extend(stream_race(&mut self.streams, stream, index, &buffer.label, new));
        }
        Ok((transfer, spans))
    }

    fn span(
        &self,
        what: &str,
        address: u64,
        bytes: u64,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<BufferRange>, Error> {
        let Some((index, offset)) = self.global.find(address) else {
            return Err(Error::InvalidAddress(format!(
                "{what} uses address {address:#x}, which is in no buffer"
            )));
        };
        let buffer = &self.global.buffers[index];
        let label = &buffer.label;
        let size = buffer.bytes.len() as u64;
        if buffer.kind == BufferKind::Freed {
            findings.push(Finding::new(
                FindingKind::UseAfterFree,
                Some(label),
                format!("{what} uses `{label}` after it was freed."),
            ));
            return Ok(None);
        }
        match u64::try_from(offset).ok().and_then(|start| start.checked_add(bytes)) {
            Some(end) if end <= size => Ok(Some((index, offset as usize..end as usize))),
            _ => Err(Error::InvalidAddress(format!(
                "{what} uses {bytes} bytes from byte {offset} of `{label}`, which has {size}"
            ))),
        }
    }
}
