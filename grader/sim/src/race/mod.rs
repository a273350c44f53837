//! Finds accesses that nothing orders. Threads are judged one by one, so running a warp in step hides nothing.

mod order;
mod shadow;
mod streams;

pub(crate) use order::{Order, Releases, Sync};
pub(crate) use shadow::{AccessKind, Probe, Shadow, Touch};
pub(crate) use streams::{Clock, Footprint, Streams, Usage, Use};
