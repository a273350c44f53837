//! Finds accesses that nothing orders. Threads are judged one by one, so running a warp in step hides nothing.

mod order;
mod shadow;
mod streams;

pub(crate) use order::{HappensBefore, Releases, SyncEvent};
pub(crate) use shadow::{AccessCheck, AccessKind, AccessRecord, Shadow};
pub(crate) use streams::{Footprint, Streams, Usage, Use, VectorClock};
