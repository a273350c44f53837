//! The places in global memory that atomics queue for.

use rustc_hash::FxHashMap;

use super::first_level::BlockMemory;
use crate::card::Atomics;

/// So many neighbouring sectors lie in one slice of the second-level cache, which updates one at a time.
const SECTORS_IN_A_SLICE: u64 = 16;

/// The cycles that the blocks of a sample keep each sector and each slice busy, and how many of them do.
#[derive(Default)]
pub(crate) struct HotSpots {
    sectors: FxHashMap<u64, (f64, u32)>,
    slices: FxHashMap<u64, (f64, u32)>,
    blocks: u32,
}

impl HotSpots {
    pub fn add(&mut self, block: &BlockMemory, card: &Atomics) {
        let mut slices: FxHashMap<u64, f64> = FxHashMap::default();
        let note = |known: &mut (f64, u32), cycles| *known = (known.0 + cycles, known.1 + 1);
        for (&sector, &(updates, is_float)) in &block.updates {
            *slices.entry(sector / SECTORS_IN_A_SLICE).or_default() += updates * card.one_slice;
            if is_float {
                note(self.sectors.entry(sector).or_default(), updates * card.one_float);
            }
        }
        slices.into_iter().for_each(|(slice, cycles)| note(self.slices.entry(slice).or_default(), cycles));
        self.blocks += 1;
    }

    /// The cycles for which a launch of `blocks` keeps the busiest place busy. A place that only a block or two of the
    /// sample use is taken to be theirs alone.
    pub fn busiest(&self, blocks: f64) -> f64 {
        let whole = |&(cycles, users): &(f64, u32)| match users >= self.blocks.clamp(2, 3) {
            true => cycles * (blocks / f64::from(self.blocks)),
            false => cycles,
        };
        self.sectors.values().chain(self.slices.values()).map(whole).fold(0.0, f64::max)
    }
}
