//! Carries out a lab's calls on a card. The solution's process never holds one, so its managed memory is kept twice.

use std::ops::Range;

use parlab_cuda::{BufferOffset, Compiled, DeviceError, DeviceInfo, Fault, Source, StreamId};
use parlab_sim::HostMemory;

use super::lab::ALIGNMENT;
use super::state::{Kind, Session};
use super::work::{Launch, Region, Work};
use crate::DeviceCode;
use crate::channel::{Order, SharedMemory};
use crate::status::{Failure, Outcome, Status};

/// `ptx` with a heading that the card's driver accepts. Ordinary kernels use nothing that is newer.
fn for_card(ptx: &str, card: &DeviceInfo) -> Vec<u8> {
    let architecture = (card.capability.0 * 10 + card.capability.1).min(DeviceCode::ARCHITECTURE);
    let line = |line: &str| match line.split_once(' ') {
        Some((".version", _)) if card.driver_version.is_some_and(|(major, _)| major < 13) => {
            ".version 8.0\n".to_owned()
        }
        Some((".target", _)) => format!(".target sm_{architecture}\n"),
        _ => format!("{line}\n"),
    };
    (ptx.lines().map(line).collect::<String>() + "\0").into_bytes()
}

impl Session {
    pub(super) fn lack_on_card(&mut self, what: &str) -> Failure {
        self.stop_for(&format!("a lab cannot use {what} on a card; grade it with `--device sim`"))
    }

    pub(super) fn load_on_card(&mut self, binary: u64) -> Outcome {
        let (Some(lab), true) = (&self.lab, self.is_on_card()) else { return Ok(()) };
        let DeviceCode { ptx, kernels, .. } = &self.binaries[&binary].code;
        let compiled = Compiled {
            cubin: Some(for_card(ptx, lab.device.info())),
            kernels: kernels.clone(),
            ..Compiled::read(String::new(), String::new(), "", &[])
        };
        let source = Source { compiled: Some(Box::new(compiled)), ..Source::new("gpu.cu", "") };
        let functions = self.functions.iter().filter(|(_, function)| function.binary == binary);
        let symbols: Vec<_> =
            functions.map(|(&stub, function)| (stub, function.kernel.symbol.clone())).collect();
        self.with_lab(|lab| {
            let module = lab.device.load(&source)?;
            lab.card.modules.insert(binary, module);
            symbols.iter().try_for_each(|(stub, symbol)| {
                lab.device
                    .find_kernel(module, symbol)
                    .map(|kernel| _ = lab.card.kernels.insert(*stub, kernel))
            })
        })
    }

    /// Returns its address.
    pub(super) fn variable_on_card(&mut self, shadow: u64) -> Outcome<u64> {
        let variable = &self.variables[&shadow];
        let (binary, name) = (variable.binary, variable.name.clone());
        if variable.is_managed {
            return Err(self.lack_on_card("a `__managed__` variable"));
        }
        self.with_lab(|lab| {
            let module = lab.card.modules.get(&binary).copied();
            let Some(buffer) = module.map(|module| lab.device.variable(module, &name)).transpose()?.flatten()
            else {
                return Ok(0);
            };
            let address = lab.device.address(buffer)?;
            lab.card.buffers.insert(address, (buffer, 0));
            Ok(address)
        })
    }

    pub(super) fn allocate_on_card(&mut self, bytes: u64, kind: Kind) -> Outcome<u64> {
        if kind == Kind::Pinned {
            return Ok(self.share_from_pool(bytes as usize, 0, 0)?.1);
        }
        // The host's copy of managed memory lies at the card's own address, so that pointers mean the same to both.
        let alignment = if kind.is_managed() { ALIGNMENT } else { 1 };
        let name = self.call.name.clone();
        let start = self.with_lab(|lab| {
            let buffer = match lab.device.alloc(&name, bytes.saturating_add(2 * (alignment - 1)) as usize) {
                Err(DeviceError::Solution { fault: Fault::OutOfMemory, .. }) => return Ok(None),
                allocated => allocated?,
            };
            let address = lab.device.address(buffer)?;
            let start = address.next_multiple_of(alignment);
            lab.card.buffers.insert(start, (buffer, (start - address) as usize));
            Ok(Some(start))
        })?;
        let start = start.ok_or(Status::MemoryAllocation)?;
        // The card hands out the addresses of freed memory again.
        let stale: Vec<_> = self.allocations.range(start..start + bytes).map(|(&start, _)| start).collect();
        stale.iter().for_each(|start| _ = self.allocations.remove(start));
        if kind.is_managed() {
            self.move_managed_memory(false)?;
            self.share_from_pool(bytes as usize, 0, start)?.0.bytes_mut().fill(0);
        }
        Ok(start)
    }

    pub(super) fn release_on_card(&mut self, start: u64, bytes: u64, kind: Kind) -> Outcome {
        // The simulator has looked for any use of freed memory, and these addresses may come back as other memory.
        self.allocations.remove(&start);
        if !kind.is_device_only() {
            self.order(&Order::Release { start, bytes: bytes.next_multiple_of(ALIGNMENT) })?;
        }
        self.with_lab(|lab| {
            lab.card.buffers.remove(&start).map_or(Ok(()), |(buffer, _)| lab.device.free(buffer))
        })
    }

    /// Pages stay locked for later calls. Memory of the solution's own cannot be locked, and is copied as it is.
    pub(super) fn pin_for_card(&mut self, start: u64, kind: Kind) -> Outcome {
        let name = self.call.name.clone();
        self.with_lab(|lab| {
            let memory = match lab.parts.get(&start) {
                Some(&part) if kind == Kind::Pinned => lab.memory_of(part),
                _ => lab.shared(start, 1).and_then(|_| lab.arrays()),
            };
            // SAFETY: the lab keeps every mapping of the arena, and this process leaves pinned memory to the copies.
            memory.map_or(Ok(()), |memory| unsafe { lab.device.pin(&name, memory.addresses()) })
        })
    }

    /// Brings the card's copy of all managed memory up to date, or the host's.
    pub(super) fn move_managed_memory(&mut self, to_card: bool) -> Outcome {
        if !self.is_on_card() || self.lab.as_ref().is_some_and(|lab| lab.card.has_managed_memory == to_card) {
            return Ok(());
        }
        let managed =
            self.allocations.values().filter(|found| found.kind == Kind::Managed && found.freed.is_none());
        let managed: Vec<_> = managed.map(|found| (found.start, found.bytes)).collect();
        self.with_lab(|lab| {
            lab.card.has_managed_memory = to_card && !managed.is_empty();
            for (start, bytes) in managed {
                let (Some(mut memory), Some(&(buffer, offset))) =
                    (lab.shared(start, bytes), lab.card.buffers.get(&start))
                else {
                    continue;
                };
                lab.device.synchronize_all()?;
                match to_card {
                    true => lab.device.upload(StreamId::DEFAULT, buffer.at(offset), memory.bytes())?,
                    false => lab.device.download(StreamId::DEFAULT, buffer.at(offset), memory.bytes_mut())?,
                }
                lab.device.synchronize_all()?;
            }
            Ok(())
        })
    }

    /// Where `address` of `region` lies on the card, unless it is the host's.
    fn place_on_card(&self, region: &Region, address: u64) -> Option<BufferOffset> {
        let start = region.allocation.filter(|_| self.is_on_device(region))?;
        let (buffer, offset) = self.lab.as_ref()?.card.buffers.get(&start)?;
        Some(buffer.at(offset + (address - start) as usize))
    }

    pub(super) fn run_on_card(&mut self, stream: StreamId, work: &Work, is_queued: bool) -> Outcome {
        match *work {
            Work::Launch(ref launch) => self.launch_on_card(stream, launch),
            Work::Fill { region, value } => {
                region.pieces(region.is_contiguous()).into_iter().try_for_each(|piece| {
                    let bytes = (piece.end - piece.start) as usize;
                    match self.place_on_card(&region, piece.start) {
                        Some(place) => self.with_lab(|lab| lab.device.fill(stream, place, bytes, value)),
                        None => self.write(piece.start, &vec![value; bytes]),
                    }
                })
            }
            Work::Copy { to, from } => {
                if [to, from].iter().any(|end| self.kind_of(end).is_some_and(Kind::is_managed)) {
                    self.move_managed_memory(false)?;
                }
                let as_one = to.is_contiguous() && from.is_contiguous();
                let mut pieces = to.pieces(as_one).into_iter().zip(from.pieces(as_one));
                pieces.try_for_each(|(target, source)| {
                    self.copy_on_card(stream, (&to, target), (&from, source), is_queued)
                })
            }
            _ => Ok(()),
        }
    }

    fn copy_on_card(
        &mut self,
        stream: StreamId,
        (to, target): (&Region, Range<u64>),
        (from, source): (&Region, Range<u64>),
        is_queued: bool,
    ) -> Outcome {
        let bytes = source.end - source.start;
        let places = [self.place_on_card(to, target.start), self.place_on_card(from, source.start)];
        let on_host = if places[0].is_some() { source.start } else { target.start };
        let shared: Option<SharedMemory> = self.lab.as_ref().and_then(|lab| lab.shared(on_host, bytes));
        match (places, shared) {
            ([Some(to), Some(from)], _) => {
                self.with_lab(|lab| lab.device.copy(stream, to, from, bytes as usize))
            }
            ([Some(to), None], Some(host)) if is_queued => {
                self.with_lab(|lab| lab.device.queue_upload(stream, to, host.addresses()))
            }
            ([Some(to), None], Some(host)) => {
                self.with_lab(|lab| lab.device.upload(stream, to, host.bytes()))
            }
            ([Some(to), None], None) => {
                let data = self.read(source.start, bytes)?;
                self.with_lab(|lab| lab.device.upload(stream, to, &data))
            }
            ([None, Some(from)], Some(host)) if is_queued => {
                self.with_lab(|lab| lab.device.queue_download(stream, from, host.addresses()))
            }
            ([None, Some(from)], Some(mut host)) => {
                self.with_lab(|lab| lab.device.download(stream, from, host.bytes_mut()))
            }
            ([None, Some(from)], None) => {
                let mut data = vec![0; bytes as usize];
                self.with_lab(|lab| lab.device.download(stream, from, &mut data))?;
                self.write(target.start, &data)
            }
            ([None, None], _) => {
                self.read(source.start, bytes).and_then(|data| self.write(target.start, &data))
            }
        }
    }

    fn launch_on_card(&mut self, stream: StreamId, launch: &Launch) -> Outcome {
        self.move_managed_memory(true)?;
        let mut arguments = launch.arguments.clone();
        // The card knows pinned memory by this process's addresses.
        for (index, _) in self.pinned_arguments(launch) {
            let address = arguments[index].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
            let Some(memory) = self.lab.as_ref().and_then(|lab| lab.shared(address, 0)) else {
                return Err(self.lack_on_card(
                    "a kernel that reads registered memory other than the function's own arrays",
                ));
            };
            arguments[index] = (memory.addresses().start as u64).to_le_bytes().to_vec();
        }
        self.with_lab(|lab| {
            let unknown = || Fault::UnknownName.error("the card has no such kernel");
            let kernel = *lab.card.kernels.get(&launch.function).ok_or_else(unknown)?;
            lab.device.launch_bytes(stream, kernel, &launch.shape, &arguments, launch.is_cooperative)
        })
    }
}
