//! Copies and fills: which are allowed, which make the host wait, and carrying them out.

use std::rc::Rc;

use parlab_cuda::FindingKind;
use parlab_sim as sim;

use super::state::{Allocation, Kind, Session};
use super::work::{Region, Work};
use crate::status::{Failure, Outcome, Status, require};

const END_WORDS: usize = 7;
/// The values of `cudaMemcpyKind`. In the first four, bit 0 is set if the target is the device, and bit 1 if the source is.
const KINDS: [&str; 5] = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice", "Default"];
const DEFAULT_KIND: u64 = 4;
/// What an end of a copy is.
const ARRAY: u64 = 1;
const SYMBOL: u64 = 2;

impl Session {
    pub(super) fn copy(&mut self, words: &[u64]) -> Outcome {
        let (stream, is_async) = (words[2 * END_WORDS + 5], words[2 * END_WORDS + 6] != 0);
        let work = self.copy_of(words)?;
        let Work::Copy { to, from } = work else { return Ok(()) };
        let [target, source] = [to, from].map(|end| self.kind_of(&end));
        // A copy to ordinary memory is over when the call returns, and one within the device never need be.
        let is_within_device = [target, source].iter().all(|kind| kind.is_some_and(Kind::is_device_only));
        let waits = target.is_none() || !is_async && !is_within_device;
        if waits && self.context.crash.is_some() {
            return self.wait_for_stream(stream);
        }
        if self.submit(stream, work)? && waits { self.wait_for_stream(stream) } else { Ok(()) }
    }

    pub(super) fn fill(&mut self, words: &[u64]) -> Outcome {
        let &[start, pitch, rows, width, height, depth, value, stream, is_async, ..] = words else {
            return Ok(());
        };
        let mut region = Region {
            start,
            width,
            height,
            depth,
            pitch,
            slice_pitch: pitch.saturating_mul(rows),
            allocation: None,
        };
        if region.is_empty() {
            return Ok(());
        }
        require(width <= pitch, Status::InvalidValue)?;
        if self.locate(&mut region, "writes")?.is_none() {
            let message =
                format!("{} is given ordinary memory of the host. For that there is memset.", self.call.name);
            return Err(self.refuse(Status::InvalidValue, FindingKind::InvalidCall, message));
        }
        self.check_for_count(&[region]);
        let waits = is_async == 0 && !self.kind_of(&region).is_some_and(Kind::is_device_only);
        let ran = self.submit(stream, Work::Fill { region, value: value as u8 })?;
        if ran && waits { self.wait_for_stream(stream) } else { Ok(()) }
    }

    pub(super) fn kind_of(&self, region: &Region) -> Option<Kind> {
        Some(self.allocations.get(&region.allocation?)?.kind)
    }

    /// Checks a copy. An empty one is an empty graph.
    pub(super) fn copy_of(&mut self, words: &[u64]) -> Outcome<Work> {
        let (to, rest) = words.split_at(END_WORDS);
        let (from, rest) = rest.split_at(END_WORDS);
        let &[width, height, depth, counts_texels, kind, ..] = rest else {
            return Err(Status::InvalidValue.into());
        };
        let against = |end: &[u64], bit: u64| end[0] != 0 && kind != DEFAULT_KIND && kind & bit == 0;
        if kind > DEFAULT_KIND || against(to, 1) || against(from, 2) {
            return Err(Status::InvalidMemcpyDirection.because("its kind of copy does not suit this call"));
        }
        let array = [to, from].into_iter().find(|end| end[0] == ARRAY && counts_texels != 0);
        let texel = array.map_or(Ok(1), |end| self.array(end[1]).map(|shape| shape.format.bytes().into()))?;
        let extent = [width.saturating_mul(texel), height, depth];
        let (mut to, mut from) = (self.region(to, extent, texel)?, self.region(from, extent, texel)?);
        if to.is_empty() {
            return Ok(Work::Graph(Default::default()));
        }
        let ends = [self.locate(&mut to, "writes")?, self.locate(&mut from, "reads")?];
        self.check_direction(kind, &ends)?;
        self.check_for_count(&[to, from]);
        Ok(Work::Copy { to, from })
    }

    fn region(&mut self, end: &[u64], [width, height, depth]: [u64; 3], texel: u64) -> Outcome<Region> {
        let &[what, handle, x, y, z, pitch, rows] = end else { return Err(Status::InvalidValue.into()) };
        let (base, x, pitch, rows) = match what {
            ARRAY => {
                let shape = self.array(handle)?;
                let pitch = u64::from(shape.extent[0]) * u64::from(shape.format.bytes());
                (handle, x.saturating_mul(texel), pitch, shape.extent[1].into())
            }
            SYMBOL => (self.symbol(handle)?.start, x, width, 1),
            _ => (handle, x, pitch, rows),
        };
        if width > pitch && (what != ARRAY || height > 1) {
            let reason = format!("its rows have {width} bytes, which is more than the pitch of {pitch}");
            return Err(Status::InvalidPitchValue.because(reason));
        }
        let slice_pitch = pitch.saturating_mul(rows);
        let start = [x, y.saturating_mul(pitch), z.saturating_mul(slice_pitch)]
            .into_iter()
            .fold(base, u64::saturating_add);
        Ok(Region { start, width, height, depth, pitch, slice_pitch, allocation: None })
    }

    /// Finds the allocation that `region` lies in, unless it is ordinary memory of the host.
    fn locate(&mut self, region: &mut Region, verb: &str) -> Outcome<Option<Allocation>> {
        let (function, span) = (self.call.name.clone(), region.span());
        let Some(allocation) = self.allocation_near(span.start).cloned() else {
            if span.start >= 4096 && sim::is_host_address(span.start) {
                return Ok(None);
            }
            let what = if span.start < 4096 { "a null pointer" } else { "an address that no allocation has" };
            let message = format!(
                "{function} {verb} through {what}. Allocate the memory first, and check that it worked."
            );
            return Err(self.refuse(Status::InvalidValue, FindingKind::InvalidCall, message));
        };
        let is_inside = allocation.start <= span.start && span.end <= allocation.range().end;
        if allocation.freed.is_none() && is_inside {
            region.allocation = Some(allocation.start);
            return Ok(Some(allocation));
        }
        let (name, call) = (self.name_of(&allocation), Rc::clone(&self.call));
        let (bytes, offset) = (span.end - span.start, span.start.wrapping_sub(allocation.start) as i64);
        if let Some(freed) = &allocation.freed {
            let message = format!("{function} {verb} {name}, which was freed{}.", self.at(freed));
            self.report(FindingKind::UseAfterFree, &call, Some(freed), Some(&allocation), message);
        } else if !(offset == 0
            && bytes.is_multiple_of(allocation.bytes)
            && self.blame_count(&allocation, false))
        {
            let message = format!(
                "{function} {verb} {bytes} bytes from byte {offset} of {name}, which has only {}. A card refuses the \
                 whole call. Check the size here against that of the allocation.",
                allocation.bytes
            );
            let made = allocation.name.is_none().then_some(&allocation.made);
            self.report(FindingKind::OutOfBounds, &call, made, Some(&allocation), message);
        }
        Err(Failure::Reported(Status::InvalidValue))
    }

    /// A card refuses to take ordinary memory for its own, and puts up with the reverse. Both are mistakes.
    fn check_direction(&mut self, kind: u64, ends: &[Option<Allocation>; 2]) -> Outcome {
        let said = [kind & 1 != 0, kind & 2 != 0];
        let on_device = [0, 1].map(|end| match &ends[end] {
            Some(allocation) => allocation.kind.is_device_only() || said[end],
            None => false,
        });
        if kind == DEFAULT_KIND || on_device == said {
            return Ok(());
        }
        let is_refused = (0..2).any(|end| said[end] && !on_device[end]);
        let [to, from] = on_device.map(|on_device| if on_device { "the device" } else { "the host" });
        let right = KINDS[usize::from(on_device[0]) + 2 * usize::from(on_device[1])];
        let advice = match on_device == [said[1], said[0]] {
            true => format!("The target comes first: swap the two pointers, or say cudaMemcpy{right}."),
            false => format!("Check the pointers, or say cudaMemcpy{right}."),
        };
        let message = format!(
            "{} is told cudaMemcpy{}, but its source is on {from} and its target on {to}. {}{advice}",
            self.call.name,
            KINDS[kind as usize],
            if is_refused { "A card refuses the call, and copies nothing. " } else { "" },
        );
        let refusal = self.refuse(Status::InvalidValue, FindingKind::WrongDirection, message);
        if is_refused { Err(refusal) } else { Ok(()) }
    }

    /// Whether the simulator holds the bytes of `region` itself.
    fn is_simulated(&self, region: &Region) -> bool {
        region.allocation.is_some_and(|start| !self.mirrored.contains(&start))
            && self.kind_of(region) != Some(Kind::Registered)
    }

    pub(super) fn run_copy(&mut self, queue: sim::Stream, to: Region, from: Region) -> Outcome {
        let as_one = to.is_contiguous() && from.is_contiguous();
        let (targets, sources) = (to.pieces(as_one), from.pieces(as_one));
        let (mut unset, mut total) = (0, 0);
        for (target, source) in targets.iter().zip(&sources) {
            let bytes = source.end - source.start;
            let transfer = match [&to, &from].map(|end| self.is_simulated(end)) {
                [true, true] => self.machine.copy(queue, target.start, source.start, bytes)?,
                [false, true] => {
                    let mut data = vec![0; bytes as usize];
                    let transfer = self.machine.read(queue, source.start, &mut data)?;
                    self.write_unwatched(&to, target.start, &data)?;
                    transfer
                }
                [is_simulated, false] => {
                    let data = self.read_unwatched(from.allocation, source.clone())?;
                    match is_simulated {
                        true => self.machine.write(queue, target.start, &data)?,
                        false => self
                            .write_unwatched(&to, target.start, &data)
                            .map(|()| sim::Transfer::default())?,
                    }
                }
            };
            (unset, total) = (unset + transfer.unset_bytes, total + bytes);
            self.report_of_transfer(transfer.findings);
        }
        if unset == total && !self.kind_of(&to).is_some_and(Kind::is_device_only) {
            self.caution_of_junk(&from);
        }
        self.watch(queue, to.allocation, targets, true, "a copy")?;
        self.watch(queue, from.allocation, sources, false, "a copy")
    }

    pub(super) fn run_fill(&mut self, queue: sim::Stream, region: Region, value: u8) -> Outcome {
        let pieces = region.pieces(region.is_contiguous());
        for piece in &pieces {
            let bytes = piece.end - piece.start;
            if self.is_simulated(&region) {
                let transfer = self.machine.fill(queue, piece.start, bytes, value)?;
                self.report_of_transfer(transfer.findings);
            } else {
                self.write_unwatched(&region, piece.start, &vec![value; bytes as usize])?;
            }
        }
        self.watch(queue, region.allocation, pieces, true, "a fill")
    }

    fn write_unwatched(&mut self, region: &Region, start: u64, data: &[u8]) -> Outcome {
        self.unwatched(region.allocation, |session| session.write(start, data))
    }

    fn read_unwatched(&mut self, allocation: Option<u64>, range: std::ops::Range<u64>) -> Outcome<Vec<u8>> {
        self.unwatched(allocation, |session| session.read(range.start, range.end - range.start))
    }
}
