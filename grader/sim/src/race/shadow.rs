//! For each word or byte of memory, its last write and two of the reads or atomics since.

use crate::site::Site;

/// Bytes of memory whose records are allocated together.
const PAGE_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Read,
    /// A plain read that a deciding atomic follows.
    Preview,
    Write,
    VolatileRead,
    VolatileWrite,
    /// An atomic that accumulates, such as `atomicAdd`.
    Accumulate,
    /// An atomic that tests the old value, such as `atomicCAS` or `atomicMax`.
    Decide,
}

use AccessKind::*;

impl AccessKind {
    #[inline]
    pub fn writes(self) -> bool {
        !matches!(self, Read | Preview | VolatileRead)
    }

    #[inline]
    pub fn is_atomic(self) -> bool {
        matches!(self, Accumulate | Decide)
    }

    #[inline]
    fn is_volatile(self) -> bool {
        matches!(self, VolatileRead | VolatileWrite)
    }

    #[inline]
    fn stores(self) -> bool {
        matches!(self, Write | VolatileWrite)
    }
}

/// One thread's access.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AccessRecord {
    /// The block's number, from 1; 0 in an empty record.
    pub block: u32,
    pub time: u32,
    /// Thread (10 bits), kind (3) and site (19).
    packed: u32,
}

impl AccessRecord {
    #[inline]
    pub fn new(block: u32, time: u32, thread: u32, kind: AccessKind, site: Site) -> Self {
        Self { block, time, packed: thread | (kind as u32) << 10 | site << 13 }
    }

    #[inline]
    pub fn thread(self) -> u32 {
        self.packed & 1023
    }

    #[inline]
    pub fn kind(self) -> AccessKind {
        [Read, Preview, Write, VolatileRead, VolatileWrite, Accumulate, Decide, Read]
            [self.packed as usize >> 10 & 7]
    }

    pub fn site(self) -> Site {
        self.packed >> 13
    }

    /// 0 within a warp, 1 within a block, 2 beyond.
    #[inline]
    fn distance(self, other: Self) -> u32 {
        if self.block != other.block { 2 } else { u32::from(self.thread() / 32 != other.thread() / 32) }
    }
}

/// An access to check, with what excuses it.
#[derive(Clone, Copy)]
pub(crate) struct AccessCheck {
    pub touch: AccessRecord,
    /// A store of the value that is already there. Threads that all set one flag do no harm.
    pub silent: bool,
    /// A global atomic whose result is looked at. Its thread has seen the atomics before it, so the block
    /// that draws the last ticket may reset the counter.
    pub observes: bool,
    /// Whether `volatile` alone, within a warp, counts as a race. It did not before Volta.
    pub distrusts_volatile: bool,
}

impl AccessCheck {
    #[inline]
    fn conflicts_with(self, earlier: AccessRecord) -> bool {
        let (a, b) = (earlier.kind(), self.touch.kind());
        if !(a.writes() || b.writes()) || earlier.block == 0 || a.stores() && b.stores() && self.silent {
            return false;
        }
        if a.is_volatile() && b.is_volatile() {
            return self.distrusts_volatile && self.touch.distance(earlier) == 0;
        }
        let strong = |kind: AccessKind| kind.is_atomic() || kind.is_volatile();
        !(strong(a) && strong(b) || matches!((a, b), (Preview, Decide) | (Decide, Preview)))
    }
}

#[derive(Default)]
struct Page {
    /// False while every access has been to whole words, so that one record serves four bytes.
    bytewise: bool,
    /// Each list is empty until it is first needed.
    writes: Vec<AccessRecord>,
    others: Vec<[AccessRecord; 2]>,
}

/// The records for one buffer, or for a block's shared memory.
#[derive(Default)]
pub(crate) struct Shadow {
    pages: Vec<Page>,
}

impl Shadow {
    /// Records an aligned access, and returns an earlier one that it races with. `follows` tells whether an
    /// earlier access happens before this one.
    #[inline]
    pub fn access(
        &mut self,
        offset: u32,
        size: u32,
        probe: AccessCheck,
        follows: impl Fn(AccessRecord) -> bool,
    ) -> Option<AccessRecord> {
        let number = offset as usize / PAGE_BYTES;
        let start = offset as usize % PAGE_BYTES;
        if number >= self.pages.len() {
            self.pages.resize_with(number + 1, Page::default);
        }
        let page = &mut self.pages[number];
        if !page.bytewise && !(offset | size).is_multiple_of(4) {
            page.split();
        }
        let shift = if page.bytewise { 0 } else { 2 };
        let mut race = None;
        for cell in start >> shift..(start + size as usize).min(PAGE_BYTES) >> shift {
            race = race.or(page.access(cell, probe, &follows));
        }
        race
    }
}

impl Page {
    #[cold]
    fn split(&mut self) {
        self.bytewise = true;
        self.writes = self.writes.iter().flat_map(|&touch| [touch; 4]).collect();
        self.others = self.others.iter().flat_map(|&pair| [pair; 4]).collect();
    }

    #[inline]
    fn access(
        &mut self,
        cell: usize,
        probe: AccessCheck,
        follows: &impl Fn(AccessRecord) -> bool,
    ) -> Option<AccessRecord> {
        let races = |earlier: &AccessRecord| probe.conflicts_with(*earlier) && !follows(*earlier);
        let race = self.writes.get(cell).copied().filter(races);
        let race = race.or_else(|| self.others.get(cell).and_then(|pair| pair.iter().copied().find(races)));
        let cells = if self.bytewise { PAGE_BYTES } else { PAGE_BYTES / 4 };
        if probe.touch.kind().stores() {
            self.writes.resize(cells, AccessRecord::default());
            self.writes[cell] = probe.touch;
            if let Some(pair) = self.others.get_mut(cell) {
                *pair = Default::default();
            }
        } else {
            self.others.resize(cells, Default::default());
            remember(&mut self.others[cell], probe, follows);
        }
        race
    }
}

/// Keeps the two accesses that a later write is least likely to be ordered after: the farthest apart.
#[inline]
fn remember(pair: &mut [AccessRecord; 2], probe: AccessCheck, follows: &impl Fn(AccessRecord) -> bool) {
    if probe.observes {
        pair.iter_mut()
            .filter(|earlier| earlier.kind().is_atomic())
            .for_each(|earlier| *earlier = AccessRecord::default());
    }
    let spent = |earlier: AccessRecord| earlier.block == 0 || follows(earlier);
    if spent(pair[0]) {
        pair[0] = probe.touch;
    } else if pair[0].distance(probe.touch) >= pair[0].distance(pair[1]) || spent(pair[1]) {
        pair[1] = probe.touch;
    }
}
