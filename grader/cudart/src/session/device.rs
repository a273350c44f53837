//! The simulated card as a whole: its properties, its limits, and its reset.

use parlab_cuda::Limits;
use parlab_sim::limits;

use super::state::{Context, Kind, Session};
use crate::status::{Outcome, Status, require};

/// One more than the greatest `cudaDeviceAttr` that is known.
const ATTRIBUTES: usize = 148;
const MAP_HOST_FLAG: u64 = 8;
const HEAP_LIMIT: u64 = 2;
/// An H100's value of each `cudaLimit`. It does not have the fourth.
const LIMITS: [Option<u64>; 7] =
    [Some(1024), Some(8_650_752), Some(limits::HEAP_BYTES), None, Some(2048), Some(64), Some(9_830_400)];

/// An H100's value of a `cudaDeviceAttr`. What the simulator cannot do, it does not claim.
fn attribute(number: usize) -> u32 {
    let card = Limits::H100;
    match number {
        1 => card.threads_per_block,
        2..=4 => card.block[number - 2],
        5..=7 => card.grid[number - 5],
        8 => limits::MAX_STATIC_SHARED_BYTES,
        9 => limits::MAX_CONSTANT_BYTES as u32,
        10 => parlab_cuda::WARP_SIZE,
        12 => card.registers_per_block,
        16 => limits::MULTIPROCESSORS,
        39 => card.threads_per_multiprocessor,
        75 => limits::ARCHITECTURE / 10,
        76 => limits::ARCHITECTURE % 10,
        81 => card.shared_bytes_per_multiprocessor,
        82 => card.registers_per_multiprocessor,
        97 => card.shared_bytes_per_block,
        106 => card.blocks_per_multiprocessor,
        111 => card.reserved_shared_bytes_per_block,
        // The clocks of the cores and of memory in kHz, the bus in bits, the L2 cache, and the copy engines.
        13 => 1_980_000,
        36 => 2_619_000,
        37 => 5120,
        38 => 50 << 20,
        108 => 32_768_000,
        109 => 128 << 20,
        40 => 3,
        // How much faster `float` is than `double`.
        87 => 2,
        // The greatest pitch, and the alignments of textures.
        11 => i32::MAX as u32,
        14 | 30 => 512,
        51 => 32,
        // The greatest sizes of textures and surfaces.
        21 | 22 | 56 | 70 => 131_072,
        23 | 57 => 65_536,
        71 => 65_000,
        72 => 2_097_120,
        69 => 1 << 28,
        27 | 28 | 42 | 52 | 55 | 61 | 63 | 64 => 32_768,
        24..=26 | 58..=60 => 16_384,
        29 | 43 | 62 | 65 => 2048,
        // Overlap, mapped, pinned and managed memory, one address space, priorities, caches and cooperative launches.
        15 | 19 | 31 | 32 | 41 | 78..=80 | 83 | 89..=91 | 95 | 99 | 115 => 1,
        _ => 0,
    }
}

impl Session {
    fn attribute_of_device(&self, number: usize) -> u32 {
        match (self.lab.as_ref().map(|lab| lab.device.info()), number) {
            (Some(card), 16) => card.multiprocessors,
            (Some(card), 39) => card.limits.threads_per_multiprocessor,
            (Some(card), 75) => card.capability.0,
            (Some(card), 76) => card.capability.1,
            (Some(card), 97) => card.limits.shared_bytes_per_block,
            _ => attribute(number),
        }
    }

    pub(super) fn attribute(&mut self, to: u64, number: u64, device: u64) -> Outcome {
        require(device as i32 == 0, Status::InvalidDevice)?;
        require((1..ATTRIBUTES as u64).contains(&number), Status::InvalidValue)?;
        self.store_int(to, self.attribute_of_device(number as usize).into())
    }

    pub(super) fn properties(&mut self, attributes: u64, memory_bytes: u64, device: u64) -> Outcome {
        require(attributes != 0, Status::InvalidValue)?;
        require(device as i32 == 0, Status::InvalidDevice)?;
        let values: [u32; ATTRIBUTES] = std::array::from_fn(|number| self.attribute_of_device(number));
        self.write(attributes, bytemuck::cast_slice(&values))?;
        self.store(memory_bytes, self.memory_bytes)
    }

    pub(super) fn set_flags(&mut self, flags: u64) -> Outcome {
        require(flags <= 0xff, Status::InvalidValue).map(|()| self.context.flags = flags)
    }

    pub(super) fn get_flags(&mut self, to: u64) -> Outcome {
        self.store_int(to, self.context.flags | MAP_HOST_FLAG)
    }

    pub(super) fn set_cache_preference(&mut self, preference: u64) -> Outcome {
        require(preference < 4, Status::InvalidValue).map(|()| self.context.cache_preference = preference)
    }

    pub(super) fn limit(&self, limit: u64) -> Outcome<u64> {
        let usual = LIMITS.get(limit as usize).copied().flatten().ok_or(Status::UnsupportedLimit)?;
        Ok(self.context.limits.get(&limit).copied().unwrap_or(usual))
    }

    pub(super) fn set_limit(&mut self, limit: u64, value: u64) -> Outcome {
        self.limit(limit)?;
        self.context.limits.insert(limit, value);
        if limit == HEAP_LIMIT {
            self.machine.set_heap_bytes(value);
        }
        Ok(())
    }

    pub(super) fn reset(&mut self) -> Outcome {
        (self.context.crash, self.context.sticky) = (None, None);
        self.wait_for_all()?;
        let live = self.allocations.values().filter(|allocation| allocation.freed.is_none());
        for (start, kind) in live.map(|allocation| (allocation.start, allocation.kind)).collect::<Vec<_>>() {
            match kind {
                Kind::Variable | Kind::ManagedVariable => {}
                Kind::Registered => self.unpin(start)?,
                _ => self.release(start)?,
            }
        }
        self.context = Context::default();
        self.machine.set_heap_bytes(limits::HEAP_BYTES);
        self.binaries.values_mut().for_each(|binary| binary.loaded = None);
        self.variables.values_mut().for_each(|variable| variable.address = None);
        self.functions.values_mut().for_each(|function| function.allowed_shared = None);
        self.is_loaded = false;
        Ok(())
    }
}
