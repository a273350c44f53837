//! Allocating and freeing.

use std::rc::Rc;

use parlab_cuda::FindingKind;

use super::state::{Allocation, Kind, Session};
use crate::channel::Order;
use crate::status::{Outcome, Status, require};

/// Unused addresses on each side of memory that the host shares, so that an overrun never lands in a neighbour.
pub(super) const MARGIN_BYTES: usize = 1 << 20;
const PITCH_UNIT: u64 = 512;
/// What the simulator calls every allocation, with its start after it. A report puts a better name in its place.
pub(super) const LABEL: &str = "@allocation";

impl Session {
    pub(super) fn allocate(&mut self, bytes: u64, kind: Kind) -> Outcome<u64> {
        let start = if self.is_on_card() {
            self.allocate_on_card(bytes, kind)?
        } else if kind.is_device_only() {
            self.machine.alloc(bytes, "")?
        } else {
            self.machine.check_room(bytes)?;
            let (memory, start) = self.share(bytes as usize, MARGIN_BYTES)?;
            self.machine.alloc_on_host(bytes, start, Box::new(memory), MARGIN_BYTES as u64)?;
            start
        };
        self.machine.relabel(start, &format!("{LABEL}{start}"));
        self.trace_allocation(start, bytes, kind)?;
        let made = Rc::clone(&self.call);
        self.allocations.insert(start, Allocation { start, bytes, kind, name: None, made, freed: None });
        Ok(start)
    }

    pub(super) fn allocate_into(&mut self, to: u64, bytes: u64, kind: Kind) -> Outcome {
        self.store(to, 0)?;
        let start = if bytes == 0 { 0 } else { self.allocate(bytes, kind)? };
        self.store(to, start)
    }

    pub(super) fn allocate_pitched(&mut self, (to, pitch_to): (u64, u64), width: u64, rows: u64) -> Outcome {
        let pitch = width.checked_next_multiple_of(PITCH_UNIT).ok_or(Status::InvalidValue)?;
        self.store(pitch_to, pitch)?;
        self.allocate_into(to, pitch.saturating_mul(rows), Kind::Device)
    }

    pub(super) fn allocate_pinned(&mut self, to: u64, bytes: u64, flags: u64) -> Outcome {
        require(flags < 8, Status::InvalidValue)?;
        self.allocate_into(to, bytes, Kind::Pinned)
    }

    pub(super) fn allocate_managed(&mut self, to: u64, bytes: u64, flags: u64) -> Outcome {
        require(matches!(flags, 1 | 2), Status::InvalidValue)?;
        self.allocate_into(to, bytes, Kind::Managed)
    }

    /// `cudaFree`, or with a `stream` `cudaFreeAsync`.
    pub(super) fn free(&mut self, address: u64, stream: Option<u64>) -> Outcome {
        let is_freeable = |kind| matches!(kind, Kind::Device | Kind::Managed);
        match stream {
            Some(stream) => self.stream(stream).and_then(|_| self.free_if(address, is_freeable, false)),
            None => self.free_if(address, is_freeable, true),
        }
    }

    pub(super) fn free_pinned(&mut self, address: u64) -> Outcome {
        self.free_if(address, |kind| kind == Kind::Pinned, true)
    }

    pub(super) fn free_array(&mut self, address: u64) -> Outcome {
        self.free_if(address, |kind| matches!(kind, Kind::Array(_)), true)
    }

    fn free_if(&mut self, address: u64, suits: impl Fn(Kind) -> bool, waits: bool) -> Outcome {
        if address == 0 {
            return Ok(());
        }
        let function = self.call.name.clone();
        let Some(allocation) = self.allocation_near(address).cloned() else {
            let message = format!(
                "{function} is given a pointer that CUDA did not allocate. Memory from malloc or `new` goes back \
                 through free or `delete`."
            );
            return Err(self.refuse(Status::InvalidValue, FindingKind::InvalidCall, message));
        };
        if allocation.freed.is_none() && allocation.start == address && suits(allocation.kind) {
            return if waits { self.wait_for_all() } else { Ok(()) }.and_then(|()| self.release(address));
        }
        let name = self.name_of(&allocation);
        let (kind, other, message) = match &allocation.freed {
            Some(first) => {
                let message = format!("{name} is freed a second time; it was first freed{}.", self.at(first));
                (FindingKind::DoubleFree, first, message)
            }
            None if allocation.start != address => {
                let offset = address.wrapping_sub(allocation.start) as i64;
                let message = format!(
                    "{function} is given byte {offset} of {name}. Pass the pointer as it was allocated."
                );
                (FindingKind::InvalidCall, &allocation.made, message)
            }
            None => {
                let message = format!("{function} cannot free {name}: {}.", how_to_free(allocation.kind));
                (FindingKind::InvalidCall, &allocation.made, message)
            }
        };
        self.report(kind, &Rc::clone(&self.call), Some(other), Some(&allocation), message);
        Err(crate::status::Failure::Reported(Status::InvalidValue))
    }

    pub(super) fn release(&mut self, start: u64) -> Outcome {
        let Some(allocation) = self.allocations.get_mut(&start) else { return Ok(()) };
        allocation.freed = Some(Rc::clone(&self.call));
        let (bytes, kind, margin) = (allocation.bytes, allocation.kind, MARGIN_BYTES as u64);
        self.trace_release(start, bytes, kind)?;
        if self.is_on_card() {
            return self.release_on_card(start, bytes, kind);
        }
        self.machine.free_without_waiting(start)?;
        if !kind.is_device_only() {
            self.context.pending.retain(|pending| pending.allocation != start);
            self.order(&Order::Unmap { start: start - margin, bytes: bytes + 2 * margin })?;
        }
        Ok(())
    }

    pub(super) fn pin(&mut self, start: u64, bytes: u64) -> Outcome {
        let end =
            start.checked_add(bytes).filter(|_| start != 0 && bytes != 0).ok_or(Status::InvalidValue)?;
        let last_below = self.allocations.range(..end).next_back();
        require(
            last_below.is_none_or(|(_, other)| other.range().end <= start),
            Status::HostMemoryAlreadyRegistered,
        )?;
        self.trace_allocation(start, bytes, Kind::Registered)?;
        let made = Rc::clone(&self.call);
        self.allocations.insert(
            start,
            Allocation { start, bytes, kind: Kind::Registered, name: None, made, freed: None },
        );
        Ok(())
    }

    pub(super) fn unpin(&mut self, start: u64) -> Outcome {
        let is_registered = self.allocations.get(&start).is_some_and(|found| found.kind == Kind::Registered);
        require(is_registered, Status::HostMemoryNotRegistered)?;
        self.wait_for_all()?;
        self.allocations.remove(&start);
        if self.mirrored.contains(&start) {
            self.mirrored.retain(|&other| other != start);
            self.machine.free_without_waiting(start)?;
            self.machine.unmap_host(start);
        }
        Ok(())
    }

    /// Lets kernels reach the registered memory that `address` lies in, if there is any.
    pub(super) fn mirror(&mut self, address: u64) -> Outcome {
        let registered = self
            .allocation_near(address)
            .filter(|found| found.kind == Kind::Registered && !self.is_on_card());
        if let Some(&Allocation { start, bytes, .. }) =
            registered.filter(|found| !self.mirrored.contains(&found.start))
        {
            let buffer = self.machine.alloc(bytes, &format!("{LABEL}{start}"))?;
            self.machine.map_host(buffer, start);
            self.mirrored.push(start);
        }
        Ok(())
    }

    fn live_kind(&self, address: u64) -> Option<Kind> {
        let found = self.allocation_near(address)?;
        (found.freed.is_none() && found.range().contains(&address)).then_some(found.kind)
    }

    pub(super) fn device_pointer(&mut self, to: u64, address: u64) -> Outcome {
        if self.live_kind(address).is_none_or(Kind::is_device_only) {
            return Err(
                Status::InvalidValue.because("the memory is not pinned; allocate it with cudaHostAlloc")
            );
        }
        self.mirror(address)?;
        self.store(to, address)
    }

    pub(super) fn check_managed(&mut self, address: u64) -> Outcome {
        match self.live_kind(address) {
            Some(kind) if kind.is_managed() => Ok(()),
            _ => {
                Err(Status::InvalidValue
                    .because("the memory is not managed; allocate it with cudaMallocManaged"))
            }
        }
    }

    /// Returns a `cudaMemoryType`.
    pub(super) fn memory_type(&mut self, to: u64, address: u64) -> Outcome {
        let number = match self.live_kind(address) {
            None => 0,
            Some(Kind::Pinned | Kind::Registered) => 1,
            Some(kind) => 2 + u64::from(kind.is_managed()),
        };
        self.store_int(to, number)
    }
}

pub(super) fn how_to_free(kind: Kind) -> &'static str {
    match kind {
        Kind::Device | Kind::Managed => "free it with cudaFree",
        Kind::Pinned => "free it with cudaFreeHost",
        Kind::Array(_) => "free it with cudaFreeArray",
        Kind::Registered => "give it back with cudaHostUnregister",
        Kind::Variable | Kind::ManagedVariable => "it lasts as long as the program",
    }
}
