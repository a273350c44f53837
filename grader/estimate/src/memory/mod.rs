//! Where a sample's requests are served: the first-level cache, the second, or device memory.

mod atomics;
mod dram;
mod first_level;
mod geometry;

pub(crate) use atomics::HotSpots;
pub(crate) use dram::{Footprint, Traffic};
pub(crate) use first_level::{BlockMemory, FirstLevel, Served};
