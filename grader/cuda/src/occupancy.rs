//! How many warps of a kernel a multiprocessor holds at once.

use serde::{Deserialize, Serialize};

use crate::{LaunchShape, Limits, Resources, WARP_SIZE};

/// A warp's registers are handed out in units of this many.
const REGISTER_UNIT: u32 = 256;
/// The register file is split evenly between this many warp schedulers.
const SCHEDULERS: u32 = 4;
/// A block's shared memory is handed out in units of this many bytes.
const SHARED_UNIT_BYTES: u64 = 128;

/// The theoretical occupancy of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occupancy {
    /// Blocks that a multiprocessor holds at once.
    pub blocks: u32,
    /// Warps in those blocks.
    pub warps: u32,
    /// Warps that a multiprocessor could hold.
    pub most_warps: u32,
    /// What keeps one more block out.
    pub limited_by: Limiter,
}

/// The resource that runs out first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limiter {
    /// Slots for warps: the usual limit of a full multiprocessor.
    Threads,
    /// Slots for blocks: the blocks are too small.
    Blocks,
    /// The register file.
    Registers,
    /// Shared memory.
    SharedMemory,
}

impl Occupancy {
    /// The occupancy of a kernel with these resources, launched in this shape.
    pub fn of(resources: &Resources, shape: &LaunchShape, limits: &Limits) -> Self {
        let threads = u32::try_from(shape.threads_per_block()).unwrap_or(u32::MAX);
        let warps_per_block = threads.div_ceil(WARP_SIZE).max(1);
        let most_warps = limits.threads_per_multiprocessor / WARP_SIZE;
        let register_warps = resources
            .registers
            .map_or(u32::MAX, |each| warps_that_fit_registers(each, limits.registers_per_multiprocessor));
        let shared_bytes = u64::from(resources.static_shared_bytes)
            + u64::from(shape.shared_bytes)
            + u64::from(limits.reserved_shared_bytes_per_block);
        let shared_blocks = u64::from(limits.shared_bytes_per_multiprocessor)
            .checked_div(shared_bytes.next_multiple_of(SHARED_UNIT_BYTES))
            .map_or(u32::MAX, |blocks| blocks as u32);
        let others = [
            (limits.blocks_per_multiprocessor, Limiter::Blocks),
            (register_warps / warps_per_block, Limiter::Registers),
            (shared_blocks, Limiter::SharedMemory),
        ];
        let by_threads = (most_warps / warps_per_block, Limiter::Threads);
        let (blocks, limited_by) =
            others.into_iter().fold(by_threads, |least, next| if next.0 < least.0 { next } else { least });
        Self { blocks, warps: blocks * warps_per_block, most_warps, limited_by }
    }

    /// Resident warps as a share of the most possible, from 0 to 1.
    pub fn share(&self) -> f64 {
        f64::from(self.warps) / f64::from(self.most_warps.max(1))
    }
}

/// Warps whose threads each need `per_thread` registers that fit a file of `file` registers.
pub(crate) fn warps_that_fit_registers(per_thread: u32, file: u32) -> u32 {
    let per_warp = per_thread.max(1).saturating_mul(WARP_SIZE).div_ceil(REGISTER_UNIT);
    file / SCHEDULERS / REGISTER_UNIT / per_warp * SCHEDULERS
}
