//! Counts sectors and bank conflicts as the card's memory system would.

use super::context::WarpContext;
use super::locate::AccessTarget;
use super::profile::{merit, merit_of};
use super::report::{Object, object_name};
use crate::alu::{LANES, lanes, low_bits};
use crate::memory::BufferKind;
use crate::program::Access;
use crate::{Counters, MemorySpace, WarpSample};

const SECTOR_BYTES: u32 = 32;
const BANKS: u32 = 32;

/// The distinct offsets of some lanes, ascending, and how many they are.
fn distinct(target: &AccessTarget, mask: u32, unit: u32) -> ([u32; LANES], usize) {
    let mut values = [0; LANES];
    let mut count = 0;
    for lane in lanes(if target.uniform { mask & mask.wrapping_neg() } else { mask }) {
        values[count] = (target.offsets[lane] - target.start) / unit;
        count += 1;
    }
    values[..count].sort_unstable();
    let mut kept = 0;
    for index in 0..count {
        values[kept] = values[index];
        kept += usize::from(index + 1 == count || values[index] != values[index + 1]);
    }
    (values, kept)
}

/// Sectors touched, and the fewest that could hold the bytes wanted.
fn sectors(target: &AccessTarget, size: u32) -> (u32, u32) {
    let wanted = distinct(target, target.mask, size).1 as u32 * size;
    (distinct(target, target.mask, SECTOR_BYTES).1 as u32, wanted.div_ceil(SECTOR_BYTES))
}

/// Passes through shared memory, and the fewest for this size. A pass moves 128 bytes, so 8-byte requests
/// go by half warps and 16-byte ones by quarters, unless neighbouring lanes of a load pair up on one address.
fn passes(target: &AccessTarget, size: u32, store: bool) -> (u32, u32) {
    let size = size.max(4);
    let paired = |distance: usize| {
        lanes(target.mask).all(|lane| {
            target.mask >> (lane ^ distance) & 1 == 0
                || target.offsets[lane] == target.offsets[lane ^ distance]
        })
    };
    let together = if size > 4 && !store && (paired(1) || paired(2)) { 2 } else { 1 };
    let group_lanes = BANKS * 4 / size * together;
    let groups = (0..32)
        .step_by(group_lanes as usize)
        .map(|first| target.mask & (low_bits(group_lanes) << first) as u32);
    groups.filter(|&group| group != 0).fold((0, 0), |(passes, ideal), group| {
        let (elements, count) = distinct(target, group, size);
        let mut depth = [0; BANKS as usize];
        elements[..count].iter().for_each(|element| depth[(element * (size / 4) % BANKS) as usize] += 1);
        (passes + depth.into_iter().max().unwrap_or(0), ideal + 1)
    })
}

impl WarpContext<'_> {
    /// A request that reaches several objects counts once, with its `first`.
    #[inline]
    pub(super) fn count_request(&mut self, access: &Access, target: &AccessTarget, store: bool, first: bool) {
        if self.setup.launch.options.counters {
            self.count_traffic(access.bytes(), target, store, first.into());
        }
    }

    fn count_traffic(&mut self, size: u32, target: &AccessTarget, store: bool, requests: u64) {
        let site = self.site();
        let counters = self.block.profile.at(site);
        let (space, (cost, ideal_cost)) = match target.object {
            Object::Buffer(buffer) if self.global.buffers[buffer as usize].kind != BufferKind::Constant => {
                (MemorySpace::Global, sectors(target, size))
            }
            Object::Shared(_) => (MemorySpace::Shared, passes(target, size, store)),
            Object::Local(_) => return counters.local_requests += requests,
            _ => return,
        };
        counters.add_request(space, store, requests, cost.into(), ideal_cost.into());
        let samples = &mut self.block.profile.samples;
        let merit = merit(cost, ideal_cost, target.mask.count_ones() as usize);
        if samples.get(&(site, space, store)).is_none_or(|known| merit > merit_of(known)) {
            let offset = |lane: usize| {
                (target.mask >> lane & 1 != 0).then(|| (target.offsets[lane] - target.start).into())
            };
            let sample = WarpSample {
                space,
                store,
                buffer: object_name(self.setup, self.global, target.object).unwrap_or_default(),
                bytes_per_lane: size,
                offsets: (0..LANES).map(offset).collect(),
                cost,
                ideal_cost,
                block: self.setup.block_index(self.block.number),
                warp: self.warp.index,
            };
            samples.insert((site, space, store), sample);
        }
    }

    pub(super) fn count_atomic(&mut self, target: &AccessTarget, first: bool) {
        if let Some(counters) = self.counters() {
            counters.atomic_requests += u64::from(first);
            counters.atomic_conflicts +=
                u64::from(target.mask.count_ones()) - distinct(target, target.mask, 1).1 as u64;
        }
    }
}

impl Counters {
    /// The bank conflicts of loads and stores together.
    pub fn bank_conflicts(&self) -> u64 {
        self.shared_load_bank_conflicts + self.shared_store_bank_conflicts
    }

    fn add_request(&mut self, space: MemorySpace, store: bool, requests: u64, cost: u64, ideal: u64) {
        match (space, store) {
            (MemorySpace::Global, false) => {
                self.global_load_requests += requests;
                self.global_load_sectors += cost;
                self.global_load_ideal_sectors += ideal;
            }
            (MemorySpace::Global, true) => {
                self.global_store_requests += requests;
                self.global_store_sectors += cost;
                self.global_store_ideal_sectors += ideal;
            }
            (MemorySpace::Shared, false) => {
                self.shared_load_requests += requests;
                self.shared_load_bank_conflicts += cost - ideal;
            }
            (MemorySpace::Shared, true) => {
                self.shared_store_requests += requests;
                self.shared_store_bank_conflicts += cost - ideal;
            }
        }
    }
}
