//! Handles to streams and events.

use crate::race::VectorClock;

/// A queue of work. No stream waits for another unless told to, not even the default one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream(pub(crate) u32);

impl Stream {
    /// The stream that every machine starts with.
    pub const DEFAULT: Stream = Stream(0);

    /// It differs from that of every other stream of its machine.
    pub fn number(self) -> u64 {
        self.0.into()
    }
}

/// A point in a stream that other streams can wait for.
#[derive(Clone, Debug, Default)]
pub struct Event(pub(crate) VectorClock);
