//! Counts of memory traffic and branching. They are exact and repeatable, and they are not times.

use serde::{Deserialize, Serialize};

/// Counters for a whole launch or for one source line, named after Nsight Compute's.
///
/// A request is one warp's load or store, a sector is 32 bytes, and a bank conflict is each pass through
/// shared memory beyond the fewest that the request's size needs. Atomics are counted apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    /// Loads from global memory.
    pub global_load_requests: u64,
    /// Sectors that those loads touched.
    pub global_load_sectors: u64,
    /// Sectors that they would touch if each request's distinct bytes lay side by side.
    pub global_load_ideal_sectors: u64,
    /// Stores to global memory.
    pub global_store_requests: u64,
    /// Sectors that those stores touched.
    pub global_store_sectors: u64,
    /// Sectors that they would touch if each request's distinct bytes lay side by side.
    pub global_store_ideal_sectors: u64,
    /// Loads from shared memory.
    pub shared_load_requests: u64,
    /// Extra passes that those loads needed.
    pub shared_load_bank_conflicts: u64,
    /// Stores to shared memory.
    pub shared_store_requests: u64,
    /// Extra passes that those stores needed.
    pub shared_store_bank_conflicts: u64,
    /// Atomic requests, in global or shared memory.
    pub atomic_requests: u64,
    /// Threads whose atomic had to queue behind another thread of its warp on the same address.
    pub atomic_conflicts: u64,
    /// Loads and stores in local memory: arrays that did not fit in registers.
    pub local_requests: u64,
    /// Conditional branches, counted once a warp.
    pub branches: u64,
    /// Those on which the warp's threads disagreed.
    pub divergent_branches: u64,
    /// Block-wide barriers, counted once a warp.
    pub barriers: u64,
    /// PTX instructions, counted once a warp.
    pub warp_instructions: u64,
    /// PTX instructions, counted once for each active thread.
    pub thread_instructions: u64,
}

impl Counters {
    /// The bank conflicts of loads and stores together.
    pub fn bank_conflicts(&self) -> u64 {
        self.shared_load_bank_conflicts + self.shared_store_bank_conflicts
    }

    #[inline(always)]
    pub(crate) fn add_request(
        &mut self,
        space: MemorySpace,
        store: bool,
        requests: u64,
        cost: u64,
        ideal: u64,
    ) {
        match (space, store) {
            (MemorySpace::Global, false) => {
                self.global_load_requests += requests;
                self.global_load_sectors += cost;
                self.global_load_ideal_sectors += ideal;
            }
            (MemorySpace::Global, true) => {
                self.global_store_requests += requests;
                self.global_store_sectors += cost;
                self.global_store_ideal_sectors += ideal;
            }
            (MemorySpace::Shared, false) => {
                self.shared_load_requests += requests;
                self.shared_load_bank_conflicts += cost - ideal;
            }
            (MemorySpace::Shared, true) => {
                self.shared_store_requests += requests;
                self.shared_store_bank_conflicts += cost - ideal;
            }
        }
    }
}

impl std::ops::AddAssign<&Counters> for Counters {
    fn add_assign(&mut self, other: &Counters) {
        self.global_load_requests += other.global_load_requests;
        self.global_load_sectors += other.global_load_sectors;
        self.global_load_ideal_sectors += other.global_load_ideal_sectors;
        self.global_store_requests += other.global_store_requests;
        self.global_store_sectors += other.global_store_sectors;
        self.global_store_ideal_sectors += other.global_store_ideal_sectors;
        self.shared_load_requests += other.shared_load_requests;
        self.shared_load_bank_conflicts += other.shared_load_bank_conflicts;
        self.shared_store_requests += other.shared_store_requests;
        self.shared_store_bank_conflicts += other.shared_store_bank_conflicts;
        self.atomic_requests += other.atomic_requests;
        self.atomic_conflicts += other.atomic_conflicts;
        self.local_requests += other.local_requests;
        self.branches += other.branches;
        self.divergent_branches += other.divergent_branches;
        self.barriers += other.barriers;
        self.warp_instructions += other.warp_instructions;
        self.thread_instructions += other.thread_instructions;
    }
}

/// What one line of the user's file did, with the header code that it called.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineProfile {
    /// The line, from 1.
    pub line: u32,
    /// Its share of the launch's counters.
    pub counters: Counters,
    /// For each space and direction that the line uses, the first of its most wasteful requests.
    pub samples: Vec<WarpSample>,
}

/// The memory that a [`WarpSample`] touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemorySpace {
    /// Device memory, moved in sectors of 32 bytes.
    Global,
    /// A block's shared memory, in 32 banks of 4 bytes.
    Shared,
}

/// The addresses of one request by one warp.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WarpSample {
    /// Which memory.
    pub space: MemorySpace,
    /// True for a store, false for a load.
    pub store: bool,
    /// The buffer or array that the first active lane touched.
    pub buffer: String,
    /// Bytes that each lane moved.
    pub bytes_per_lane: u32,
    /// For each of the 32 lanes, its byte offset in the buffer, or `None` if it was inactive.
    /// Sector and bank follow from it: `offset / 32` and `offset / 4 % 32`.
    pub offsets: Vec<Option<u64>>,
    /// Sectors (global) or passes (shared) that the request took.
    pub cost: u32,
    /// The fewest that it could have taken.
    pub ideal_cost: u32,
    /// `blockIdx` of the warp.
    pub block: [u32; 3],
    /// The warp's number in its block.
    pub warp: u32,
}
