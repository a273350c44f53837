//! Memory that knows which of its bits were ever set, and the addresses that lead to it.

pub(crate) mod address;
mod bytes;
mod global;
mod journal;
mod storage;
mod update;

pub(crate) use bytes::{Bytes, Word};
pub(crate) use global::{BufferKind, Global};
pub(crate) use journal::{Effect, Journal, JournalEntry, MemoryRequest};
pub use storage::HostMemory;
pub(crate) use update::Update;
