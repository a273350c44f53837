//! One thread's access to memory, and which pairs of accesses may go unordered.

use crate::site::Site;

/// The kinds that only read come first, then those that only store, then those that do both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AccessKind {
    Read,
    /// A plain read that a deciding atomic follows.
    Preview,
    /// A volatile read of data, which is no safer than a plain one.
    VolatileRead,
    /// A volatile read of a flag: its value decides a branch.
    Poll,
    /// A poll whose value also goes into a volatile store.
    Relay,
    /// A load with an explicit memory order.
    AtomicRead,
    Write,
    VolatileWrite,
    /// A volatile write after a fence, as when a flag is raised or a lock is given up.
    Signal,
    /// A store with an explicit memory order.
    AtomicWrite,
    /// An atomic that accumulates, such as `atomicAdd`.
    Accumulate,
    /// An atomic that tests the old value, such as `atomicCAS` or `atomicMax`, or that only looks at it.
    Decide,
}

use AccessKind::*;

/// By their numbers, and padded to the four bits that a record has for them.
const KINDS: [AccessKind; 16] = [
    Read,
    Preview,
    VolatileRead,
    Poll,
    Relay,
    AtomicRead,
    Write,
    VolatileWrite,
    Signal,
    AtomicWrite,
    Accumulate,
    Decide,
    Read,
    Read,
    Read,
    Read,
];

impl AccessKind {
    #[inline]
    pub fn writes(self) -> bool {
        self >= Write
    }

    /// True if it replaces the value without reading it.
    #[inline]
    pub fn stores(self) -> bool {
        self.writes() && !self.updates()
    }

    #[inline]
    pub fn updates(self) -> bool {
        self >= Accumulate
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        self == AtomicRead || self >= AtomicWrite
    }

    #[inline]
    pub fn is_volatile(self) -> bool {
        matches!(self, VolatileRead | Poll | Relay | VolatileWrite | Signal)
    }
}

/// The threads for which an atomic is atomic, or a fence is a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    Block,
    Device,
}

/// How far apart two threads are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    SameWarp,
    SameBlock,
    OtherBlock,
}

/// One thread's access.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AccessRecord {
    /// The block's number, from 1; 0 in an empty record.
    pub block: u32,
    pub time: u32,
    /// Thread (10 bits), kind (4), scope (1) and site (17).
    packed: u32,
}

impl AccessRecord {
    #[inline]
    pub fn new(block: u32, time: u32, thread: u32, kind: AccessKind, scope: Scope, site: Site) -> Self {
        Self { block, time, packed: thread | (kind as u32) << 10 | (scope as u32) << 14 | site << 15 }
    }

    #[inline]
    pub fn thread(self) -> u32 {
        self.packed & 1023
    }

    #[inline]
    pub fn kind(self) -> AccessKind {
        KINDS[self.packed as usize >> 10 & 15]
    }

    #[inline]
    pub fn is_block_scoped(self) -> bool {
        self.packed >> 14 & 1 == Scope::Block as u32
    }

    pub fn site(self) -> Site {
        self.packed >> 15
    }

    #[inline]
    pub(super) fn distance(self, other: Self) -> Distance {
        match (self.block == other.block, self.thread() / 32 == other.thread() / 32) {
            (false, _) => Distance::OtherBlock,
            (true, false) => Distance::SameBlock,
            (true, true) => Distance::SameWarp,
        }
    }
}

/// An access to check, with what excuses it.
#[derive(Clone, Copy)]
pub(crate) struct AccessCheck {
    pub touch: AccessRecord,
    /// A store of the value that is already there. Threads that all set one flag do no harm.
    pub silent: bool,
    /// A poll, or a global atomic whose result is looked at. Its thread has seen the atomics before it, so
    /// the block that draws the last ticket may reset the counter.
    pub observes: bool,
}

impl AccessCheck {
    /// True if it races with `earlier`, unless something orders the two.
    #[inline]
    pub(super) fn conflicts_with(self, earlier: AccessRecord) -> bool {
        let (a, b) = (earlier.kind(), self.touch.kind());
        if !(a.writes() || b.writes()) || earlier.block == 0 || a.stores() && b.stores() && self.silent {
            return false;
        }
        let distance = self.touch.distance(earlier);
        let out_of_scope = earlier.is_block_scoped() || self.touch.is_block_scoped();
        out_of_scope && distance == Distance::OtherBlock || !may_overlap(a.min(b), a.max(b), distance)
    }
}

/// `volatile` serves for flags, and for nothing else. `first` is not after `second` in the order of the kinds.
#[inline]
fn may_overlap(first: AccessKind, second: AccessKind, distance: Distance) -> bool {
    match (first, second) {
        (Preview | VolatileRead, Decide) => true,
        (Read | Preview | VolatileRead | Write, _) | (_, Write) => false,
        // Lanes that hand values on to each other are counting on running in step.
        (Relay, VolatileWrite) => distance != Distance::SameWarp,
        (VolatileWrite, VolatileWrite | Accumulate) => false,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conflict(earlier: (u32, AccessKind, Scope), later: (u32, AccessKind, Scope)) -> bool {
        let record = |(block, kind, scope), thread| AccessRecord::new(block, 0, thread, kind, scope, 0);
        AccessCheck { touch: record(later, 40), silent: false, observes: false }
            .conflicts_with(record(earlier, 0))
    }

    #[test]
    fn a_record_keeps_each_of_its_fields() {
        for &kind in &KINDS {
            let record = AccessRecord::new(1, 2, 1023, kind, Scope::Block, (1 << 17) - 1);
            let fields = (record.thread(), record.kind(), record.is_block_scoped(), record.site());
            assert_eq!(fields, (1023, kind, true, (1 << 17) - 1));
        }
    }

    #[test]
    fn volatile_accesses_may_overlap_only_as_flags() {
        let races = |a, b| conflict((1, a, Scope::Device), (2, b, Scope::Device));
        assert!(races(VolatileWrite, VolatileRead) && races(VolatileWrite, VolatileWrite));
        assert!(races(Accumulate, VolatileWrite) && races(Write, Poll));
        assert!(!races(VolatileWrite, Poll) && !races(Decide, Signal) && !races(Poll, Accumulate));
    }

    #[test]
    fn an_atomic_of_block_scope_is_atomic_only_within_its_block() {
        let narrow = (1, Accumulate, Scope::Block);
        assert!(!conflict(narrow, narrow));
        assert!(conflict(narrow, (2, Accumulate, Scope::Device)));
    }
}
