//! For each word or byte of memory, its last write and two of the reads or atomics since.

use super::{AccessCheck, AccessRecord};

/// Bytes of memory whose records are allocated together.
const PAGE_BYTES: usize = 1024;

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
            .filter(|earlier| earlier.kind().updates())
            .for_each(|earlier| *earlier = AccessRecord::default());
    }
    let spent = |earlier: AccessRecord| earlier.block == 0 || follows(earlier);
    if spent(pair[0]) {
        pair[0] = probe.touch;
    } else if pair[0].distance(probe.touch) >= pair[0].distance(pair[1]) || spent(pair[1]) {
        pair[1] = probe.touch;
    }
}
