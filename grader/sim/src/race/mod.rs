//! Finds accesses that nothing orders. Threads are judged one by one, so running a warp in step hides nothing.

mod access;
mod order;
mod releases;
mod shadow;
mod streams;

pub(crate) use access::{AccessCheck, AccessKind, AccessRecord, Scope};
pub(crate) use order::{HappensBefore, SyncEvent};
pub(crate) use releases::Releases;
pub(crate) use shadow::Shadow;
pub(crate) use streams::{Footprint, Streams, Usage, Use, VectorClock};
