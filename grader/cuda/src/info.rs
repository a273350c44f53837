//! What a device is, and what it can hold.

use parlab_sim::limits as simulated;
use serde::{Deserialize, Serialize};

/// Threads in a warp.
pub const WARP_SIZE: u32 = 32;

/// A card, or the card that the simulator stands in for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// The card's product name, or "simulator".
    pub name: String,
    /// A card's UUID as `nvidia-smi` writes it, which is the same in every process and job.
    pub uuid: Option<String>,
    /// Whether this is the simulator, which has counters and no times.
    pub simulated: bool,
    /// Compute capability as (major, minor).
    pub capability: (u32, u32),
    /// Streaming multiprocessors.
    pub multiprocessors: u32,
    /// Global memory.
    pub memory_bytes: u64,
    /// The newest CUDA version that the driver supports, as (major, minor).
    pub driver_version: Option<(u32, u32)>,
    /// What a launch may ask for.
    pub limits: Limits,
}

/// The limits on a launch, and the resources that blocks on one multiprocessor share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Threads in a block.
    pub threads_per_block: u32,
    /// The largest block along x, y and z.
    pub block: [u32; 3],
    /// The largest grid along x, y and z.
    pub grid: [u32; 3],
    /// 32-bit registers for all threads of a block.
    pub registers_per_block: u32,
    /// Static plus dynamic shared memory of a block. Launches opt in to more than 48 KiB by themselves.
    pub shared_bytes_per_block: u32,
    /// Resident threads on a multiprocessor.
    pub threads_per_multiprocessor: u32,
    /// Resident blocks on a multiprocessor.
    pub blocks_per_multiprocessor: u32,
    /// 32-bit registers of a multiprocessor.
    pub registers_per_multiprocessor: u32,
    /// Shared memory of a multiprocessor.
    pub shared_bytes_per_multiprocessor: u32,
    /// Shared memory that the driver keeps for itself in each block.
    pub reserved_shared_bytes_per_block: u32,
}

impl Limits {
    /// The limits of an H100, which the simulator enforces.
    pub const H100: Self = Self {
        threads_per_block: simulated::MAX_BLOCK_THREADS,
        block: simulated::MAX_BLOCK,
        grid: simulated::MAX_GRID,
        registers_per_block: 65_536,
        shared_bytes_per_block: simulated::MAX_SHARED_BYTES,
        threads_per_multiprocessor: simulated::MAX_RESIDENT_THREADS,
        blocks_per_multiprocessor: simulated::MAX_RESIDENT_BLOCKS,
        registers_per_multiprocessor: 65_536,
        shared_bytes_per_multiprocessor: 228 * 1024,
        reserved_shared_bytes_per_block: 1024,
    };
}
