//! Tells a lab's device what the runtime does, so that the grader gets the same trace as of a solution in Rust.

use parlab_base::hash;
use parlab_cuda::{DeviceError, DeviceOperation, OperationKind, ParameterKind, StreamId};
use parlab_sim::{self as sim, HostMemory};

use super::lab::Lab;
use super::state::{Allocation, Kind, Session};
use super::work::{Launch, Region, Work};
use crate::channel::{Order, SharedMemory};
use crate::status::{Failure, Outcome, Status, require};

/// Enough for the arrays of any lab, and few enough to report.
const KEPT_HASHES: usize = 1000;

impl Lab {
    /// The position of a queue among its streams.
    fn find_stream(&mut self, queue: sim::Stream) -> parlab_cuda::Result<usize> {
        if let Some(index) = self.streams.iter().position(|(known, ..)| *known == queue) {
            return Ok(index);
        }
        self.streams.push((queue, self.device.create_stream()?, 0));
        Ok(self.streams.len() - 1)
    }
}

impl Session {
    /// Asks the lab's device, if there is one. Its errors end the call, as they do for a solution in Rust.
    pub(super) fn with_lab<T: Default>(
        &mut self,
        ask: impl FnOnce(&mut Lab) -> parlab_cuda::Result<T>,
    ) -> Outcome<T> {
        let Some(lab) = &mut self.lab else { return Ok(T::default()) };
        ask(lab).map_err(|error| {
            lab.call.error.get_or_insert(error);
            Failure::Stop
        })
    }

    pub(super) fn is_on_card(&self) -> bool {
        self.lab.as_ref().is_some_and(|lab| lab.mode.is_none())
    }

    /// As [`Session::share`]. The program's address is `wish`, unless that is 0.
    pub(super) fn share_from_pool(
        &mut self,
        bytes: usize,
        margin: usize,
        wish: u64,
    ) -> Outcome<(SharedMemory, u64)> {
        let full =
            || Status::MemoryAllocation.because("a lab has no more room for pinned and managed memory");
        let lab = self.lab.as_ref().ok_or_else(full)?;
        let part = lab.find_room(bytes as u64, margin as u64).ok_or_else(full)?;
        let (mut memory, descriptor) = (lab.memory_of(part).ok_or_else(full)?, lab.descriptor);
        let start =
            self.order(&Order::MapPart { descriptor, offset: part.offset, bytes: part.bytes, wish })?;
        require(start != 0, Status::MemoryAllocation)?;
        if wish != 0 && start != wish {
            return Err(self.lack_on_card("managed memory at an address that the host is using"));
        }
        let start = start.saturating_add(part.margin);
        self.lab.iter_mut().for_each(|lab| _ = lab.parts.insert(start, part));
        // An earlier answer must not be found there.
        if self.lab.as_ref().is_some_and(|lab| lab.mode.is_some()) {
            memory.bytes_mut()[..bytes].fill(0);
        }
        Ok((memory, start))
    }

    /// A card traces its own work.
    fn note(&mut self, operation: DeviceOperation) -> Outcome {
        self.with_lab(|lab| if lab.mode.is_some() { lab.device.note(operation) } else { Ok(()) })
    }

    pub(super) fn trace_allocation(&mut self, start: u64, bytes: u64, kind: Kind) -> Outcome {
        let Some(lab) = &mut self.lab else { return Ok(()) };
        let is_on_host = matches!(kind, Kind::Pinned | Kind::Registered);
        lab.made_in.insert(start, lab.calls);
        self.timekeeper.iter_mut().for_each(parlab_cuda::Timekeeper::manage_memory);
        lab.live_bytes += if is_on_host { 0 } else { bytes };
        lab.call.peak_bytes = lab.call.peak_bytes.max(lab.live_bytes);
        if is_on_host && lab.mode.is_none() {
            return self.pin_for_card(start, kind);
        }
        let (operation, name) =
            (if is_on_host { OperationKind::Pin } else { OperationKind::Alloc }, self.call.name.clone());
        self.note(DeviceOperation::new(operation, &name, None, bytes as usize))?;
        if kind.is_managed() {
            self.note(DeviceOperation::new(
                OperationKind::Download,
                &name,
                Some(StreamId::DEFAULT),
                bytes as usize,
            ))?;
        }
        Ok(())
    }

    pub(super) fn trace_release(&mut self, start: u64, bytes: u64, kind: Kind) -> Outcome {
        let Some(lab) = &mut self.lab else { return Ok(()) };
        lab.made_in.remove(&start);
        self.timekeeper.iter_mut().for_each(parlab_cuda::Timekeeper::manage_memory);
        lab.parts.remove(&start);
        if kind == Kind::Pinned {
            return Ok(());
        }
        lab.live_bytes -= bytes;
        self.note(DeviceOperation::new(OperationKind::Free, &self.call.name.clone(), None, bytes as usize))
    }

    pub(super) fn trace_order(&mut self, waiter: sim::Stream, other: sim::Stream) -> Outcome {
        self.with_lab(|lab| {
            let (waiter, other) = (lab.find_stream(waiter)?, lab.find_stream(other)?);
            let ((_, waiter_id, _), (_, other_id, work)) = (lab.streams[waiter], lab.streams[other]);
            if waiter == other || lab.waited.insert((waiter_id, other_id), work).unwrap_or(0) == work {
                return Ok(());
            }
            // Whoever waits for this stream next must wait for the other too. The default stream's waiters do anyway.
            lab.streams[waiter].2 += u64::from(waiter != 0 && other != 0);
            lab.device.stream_wait(waiter_id, other_id)
        })
    }

    /// The host has waited for `queue`, or for all.
    pub(super) fn trace_wait(&mut self, queue: Option<sim::Stream>) -> Outcome {
        self.with_lab(|lab| match queue.map(|queue| lab.find_stream(queue)).transpose()? {
            Some(index) => lab.device.synchronize(lab.streams[index].1),
            None => lab.device.synchronize_all(),
        })?;
        self.move_managed_memory(false)
    }

    /// Returns whether the simulator is to carry out `work`: not if the call leaves it out, or a card has done it.
    pub(super) fn trace_work(&mut self, queue: sim::Stream, work: &Work) -> Outcome<bool> {
        let Some(mut operation) = self.operation_of(work) else {
            if let (Work::Copy { .. } | Work::Fill { .. }, true) = (work, self.is_on_card()) {
                self.trace_wait(Some(queue))?;
                return self.run_on_card(StreamId::DEFAULT, work, false).map(|()| false);
            }
            return Ok(true);
        };
        let index = self.with_lab(|lab| lab.find_stream(queue))?;
        let Some((_, stream, given)) = self.lab.as_mut().map(|lab| &mut lab.streams[index]) else {
            return Ok(true);
        };
        *given += 1;
        let stream = *stream;
        operation.stream = Some(stream);
        if self.leaves_out(work, operation.kind)? {
            return Ok(false);
        }
        if let Work::Launch(launch) = work {
            // What a kernel writes straight to the host's memory comes from the device as much as a copy does.
            for bytes in self.pinned_arguments(launch).into_iter().map(|(_, allocation)| allocation.bytes) {
                let direct = DeviceOperation::new(
                    OperationKind::Download,
                    &operation.name,
                    Some(stream),
                    bytes as usize,
                );
                self.with_lab(|lab| lab.device.note(DeviceOperation { queued: true, ..direct }))?;
            }
        }
        if self.is_on_card() {
            return self.run_on_card(stream, work, operation.queued).map(|()| false);
        }
        self.note(operation).map(|()| true)
    }

    pub(super) fn is_on_device(&self, region: &Region) -> bool {
        self.kind_of(region).is_some_and(Kind::is_device_only)
    }

    /// `None` for work that the device has no part in.
    fn operation_of(&self, work: &Work) -> Option<DeviceOperation> {
        let bytes = |region: &Region| {
            region.width.saturating_mul(region.height).saturating_mul(region.depth) as usize
        };
        let new = |kind, bytes| DeviceOperation::new(kind, &self.call.name, None, bytes);
        Some(match work {
            Work::Launch(launch) => DeviceOperation {
                name: self.functions.get(&launch.function)?.kernel.name.clone(),
                shape: Some(launch.shape),
                ..new(OperationKind::Launch, 0)
            },
            Work::Fill { region, .. } if self.is_on_device(region) => new(OperationKind::Fill, bytes(region)),
            Work::Copy { to, from } => {
                let (kind, host) = match [to, from].map(|end| self.is_on_device(end)) {
                    [true, true] => return Some(new(OperationKind::Copy, bytes(to))),
                    [true, false] => (OperationKind::Upload, from),
                    [false, true] => (OperationKind::Download, to),
                    [false, false] => return None,
                };
                let is_pinned = matches!(self.kind_of(host), Some(Kind::Pinned | Kind::Registered));
                let waits = self.call.operation == "copy" && !self.call.name.ends_with("Async");
                DeviceOperation { queued: is_pinned && !waits, ..new(kind, bytes(to)) }
            }
            _ => return None,
        })
    }

    /// The arguments of a launch that point into pinned memory, by their positions.
    pub(super) fn pinned_arguments(&self, launch: &Launch) -> Vec<(usize, Allocation)> {
        let parameters =
            self.functions.get(&launch.function).into_iter().flat_map(|function| &function.kernel.parameters);
        let pinned = |(index, (parameter, bytes)): (usize, (&parlab_cuda::Parameter, &Vec<u8>))| {
            let is_pointer = matches!(parameter.kind, ParameterKind::Pointer { .. });
            let found =
                self.allocation_near(u64::from_le_bytes(*bytes.first_chunk().filter(|_| is_pointer)?))?;
            (matches!(found.kind, Kind::Pinned | Kind::Registered) && found.freed.is_none())
                .then(|| (index, found.clone()))
        };
        parameters.zip(&launch.arguments).enumerate().filter_map(pinned).collect()
    }

    /// The grader leaves out the launches or the uploads, to see whether an answer needs them.
    fn leaves_out(&mut self, work: &Work, kind: OperationKind) -> Outcome<bool> {
        let Some(left_out) = self.lab.as_ref().and_then(|lab| lab.call.left_out) else { return Ok(false) };
        if let (Work::Copy { from, .. }, OperationKind::Upload) = (work, kind) {
            let span = from.span();
            let hash = hash::sha256(
                self.unwatched(from.allocation, |session| session.read(span.start, span.end - span.start))?,
            );
            self.with_lab(|lab| {
                lab.call.upload_hashes.extend((lab.call.upload_hashes.len() < KEPT_HASHES).then_some(hash));
                Ok::<_, DeviceError>(())
            })?;
        }
        // A kernel that can reach the host's memory needs no upload, so there the launch must go instead.
        let is_in_reach = |found: &Allocation| found.freed.is_none() && found.kind.is_managed();
        let reaches_host =
            |launch| !self.pinned_arguments(launch).is_empty() || self.allocations.values().any(is_in_reach);
        Ok(kind == left_out || matches!(work, Work::Launch(launch) if reaches_host(launch)))
    }
}
