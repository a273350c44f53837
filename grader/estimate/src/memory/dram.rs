//! What a launch moves between the second-level cache and device memory.
//!
//! The footprint of n consecutive blocks is worked out from a block's own, from what it shares with its neighbours
//! along each axis of the grid, and from the extent of each buffer. The cache holds the footprint of the last so many
//! blocks, so one more block costs what the footprint grows by at that size.

use std::collections::BTreeMap;

use parlab_sim::recording::Request;
use rustc_hash::{FxHashMap, FxHashSet};

use super::first_level::{BlockMemory, Touch};
use super::geometry::{LINE_BYTES, SECTOR_BYTES, sectors_of};
use crate::card::CardModel;

/// Accesses within so many bytes of each other count as one visit to device memory.
const VISIT_BYTES: u64 = 256;
/// A launch that uses this share of a range's bytes uses all of it, but for its edges.
const DENSE: f64 = 0.9;

/// A buffer, and whether it is written.
type Key = (u64, bool);

/// The reads or the writes of one buffer. Sizes are in bytes, and summed over the sampled blocks.
#[derive(Clone, Default)]
struct Stream {
    /// In whole units of transfer.
    moved: f64,
    wanted: f64,
    scattered: f64,
    /// Of the scattered, those in lines that many blocks use.
    popular: f64,
    visits: f64,
    /// From each block's lowest line to its highest.
    extents: f64,
    /// The same over the whole sample.
    lines: Option<(u64, u64)>,
    /// What was fetched again, and how many lines the block had fetched meanwhile.
    refetched: Vec<(f32, f32)>,
    /// Of the blocks whose neighbours are known, by the axes along which a neighbour uses the same.
    by_sharing: [f64; 8],
}

pub(crate) struct Footprint {
    streams: BTreeMap<Key, Stream>,
    sampled: f64,
    grid: [f64; 3],
    fetch_bytes: u32,
}

/// Of a whole launch.
#[derive(Default)]
pub(crate) struct Traffic {
    /// For each buffer's reads and writes: the bytes moved, and the cycles that this takes.
    pub streams: BTreeMap<Key, StreamTraffic>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct StreamTraffic {
    pub bytes: f64,
    pub cycles: f64,
    /// The share of those bytes that the kernel wants.
    pub useful: f64,
}

fn key_of(touch: &Touch) -> Key {
    ((touch.line * LINE_BYTES) >> Request::BUFFER_SHIFT, touch.writes)
}

impl Footprint {
    pub fn new(grid: [u32; 3], card: &CardModel) -> Self {
        Self {
            streams: BTreeMap::new(),
            sampled: 0.0,
            grid: grid.map(f64::from),
            fetch_bytes: card.dram.fetch_bytes,
        }
    }

    /// The sectors that move with these bytes.
    fn units(&self, bytes: u128, writes: bool) -> u8 {
        let sectors = sectors_of(bytes);
        match self.fetch_bytes {
            64 if !writes => sectors | (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1,
            128 if !writes && sectors != 0 => 0b1111,
            _ => sectors,
        }
    }

    fn new_units(&self, touch: &Touch) -> u8 {
        self.units(touch.new, touch.writes) & !self.units(touch.old, touch.writes)
    }

    /// A block that shows only how far the buffers reach.
    pub fn add_extent(&mut self, block: &BlockMemory) {
        for touch in &block.touches {
            let lines =
                self.streams.entry(key_of(touch)).or_default().lines.get_or_insert((touch.line, touch.line));
            *lines = (lines.0.min(touch.line), lines.1.max(touch.line));
        }
    }

    pub fn add(&mut self, block: &BlockMemory) {
        self.add_extent(block);
        self.sampled += 1.0;
        let mut visited = FxHashSet::default();
        let mut extents: BTreeMap<Key, (u64, u64)> = BTreeMap::new();
        for touch in &block.touches {
            let weight = f64::from(touch.weight);
            let moved = weight * f64::from(self.new_units(touch).count_ones()) * SECTOR_BYTES as f64;
            let stream = self.streams.entry(key_of(touch)).or_default();
            stream.moved += moved;
            stream.wanted += weight * f64::from(touch.new.count_ones());
            stream.scattered += moved * f64::from(touch.is_scattered);
            stream.popular += moved * f64::from(touch.is_scattered && touch.is_popular);
            stream.visits +=
                weight * f64::from(visited.insert((touch.line * LINE_BYTES / VISIT_BYTES, touch.writes)));
            if touch.refetched.0 > 0.0 {
                let is_alone = touch.refetched.0 <= 1.0 && !touch.writes;
                let unit = if is_alone { self.fetch_bytes as f32 } else { SECTOR_BYTES as f32 };
                stream.refetched.push((touch.refetched.0 * touch.weight * unit, touch.refetched.1));
            }
            let extent = extents.entry(key_of(touch)).or_insert((touch.line, touch.line));
            *extent = (extent.0.min(touch.line), extent.1.max(touch.line));
        }
        for (key, (low, high)) in extents {
            self.streams.entry(key).or_default().extents += ((high - low + 1) * LINE_BYTES) as f64;
        }
    }

    /// `neighbours` are the blocks next to `block`, each with its axis.
    pub fn add_sharing(&mut self, block: &BlockMemory, neighbours: &[(usize, BlockMemory)]) {
        let mut theirs: FxHashMap<(u64, bool), [u8; 3]> = FxHashMap::default();
        for (axis, neighbour) in neighbours {
            for touch in &neighbour.touches {
                theirs.entry((touch.line, touch.writes)).or_default()[*axis] |= self.new_units(touch);
            }
        }
        for touch in &block.touches {
            let (own, theirs) =
                (self.new_units(touch), theirs.get(&(touch.line, touch.writes)).unwrap_or(&[0; 3]));
            let stream = self.streams.entry(key_of(touch)).or_default();
            for sector in (0..4).filter(|sector| own >> sector & 1 == 1) {
                let axes: u8 = (0..3).map(|axis| (theirs[axis] >> sector & 1) << axis).sum();
                stream.by_sharing[usize::from(axes)] += f64::from(touch.weight);
            }
        }
    }

    fn blocks(&self) -> f64 {
        self.grid.iter().product()
    }

    fn is_dense(&self, stream: &Stream) -> bool {
        !stream.is_scattered() && stream.wanted / self.sampled * self.blocks() >= DENSE * stream.extent()
    }

    /// The footprint of `count` consecutive blocks, `at_once` of which run side by side.
    fn of(&self, stream: &Stream, count: f64, at_once: f64) -> f64 {
        let (own, extent) = (stream.moved / self.sampled, stream.extent());
        if stream.is_scattered() {
            let spread = (stream.moved - stream.popular) / self.sampled;
            let reach =
                extent.min(stream.extents / self.sampled + extent * count.max(at_once) / self.blocks());
            return reach * -(-count * spread / reach).exp_m1();
        }
        if count < at_once {
            return self.of(stream, at_once, at_once) * count / at_once;
        }
        let [width, height, _] = self.grid;
        let sides = [count.min(width), (count / width).clamp(1.0, height), (count / width / height).max(1.0)];
        let copies = |axes: usize| {
            (0..3).filter(|axis| axes >> axis & 1 == 0).map(|axis| sides[axis]).product::<f64>()
        };
        let known: f64 = stream.by_sharing.iter().sum();
        let shared: f64 =
            stream.by_sharing.iter().enumerate().map(|(axes, bytes)| bytes * copies(axes)).sum();
        let by_neighbours = own * if known > 0.0 { shared / known } else { count };
        let by_extent = extent.min(stream.extents / self.sampled + extent * count / self.blocks());
        // Whoever uses the rest of a sector is taken to run at about the same time.
        let by_bytes =
            if self.is_dense(stream) { own + count * stream.wanted / self.sampled } else { f64::MAX };
        by_neighbours.min(by_extent).min(by_bytes)
    }

    /// What the cache holds of all buffers. One that is both read and written is held once.
    fn of_all(&self, count: f64, at_once: f64) -> f64 {
        let mut buffers: BTreeMap<u64, f64> = BTreeMap::new();
        for (&(buffer, _), stream) in &self.streams {
            let known = buffers.entry(buffer).or_default();
            *known = known.max(self.of(stream, count, at_once));
        }
        buffers.values().sum()
    }

    /// A launch whose data fits the cache is taken to find it there, as it does when it is repeated.
    pub fn traffic(&self, at_once: f64, card: &CardModel) -> Traffic {
        let (blocks, capacity, dram) = (self.blocks(), card.l2.bytes, &card.dram);
        if self.sampled == 0.0 || self.of_all(blocks, at_once) <= capacity {
            return Traffic::default();
        }
        let (mut fewest, mut held) = (blocks * 1e-9, blocks);
        for _ in 0..40 {
            let middle = (fewest * held).sqrt();
            *if self.of_all(middle, at_once) > capacity { &mut held } else { &mut fewest } = middle;
        }
        let fetched = self.streams.values().map(|stream| stream.moved).sum::<f64>() / self.sampled;
        let crowd = self.of_all(at_once, at_once) / fetched;
        let mut bytes: BTreeMap<Key, f64> = BTreeMap::new();
        for (&key, stream) in &self.streams {
            let growth =
                (self.of(stream, held, at_once) - self.of(stream, 0.8 * held, at_once)) / (0.2 * held);
            let least = match (stream.is_scattered(), self.is_dense(stream)) {
                (true, _) => 0.0,
                (_, true) => stream.extent(),
                _ => self.of(stream, blocks, at_once),
            };
            let lost = stream.refetched.iter().map(|&(bytes, age)| {
                f64::from(bytes)
                    * (f64::from(age) * LINE_BYTES as f64 * crowd / capacity - 0.5).clamp(0.0, 1.0)
            });
            let once = (growth * blocks).max(least);
            let again = lost.sum::<f64>() / self.sampled
                * blocks
                * (once / (stream.moved / self.sampled * blocks).max(1.0)).min(1.0);
            bytes.insert(key, once + again);
        }
        let mut traffic = Traffic::default();
        let (mut read, mut written) = (0.0, 0.0);
        for (&(buffer, writes), stream) in &self.streams {
            let own = bytes[&(buffer, writes)];
            let useful = (stream.wanted / self.sampled * blocks / own.max(1.0)).min(1.0);
            // A sector that is written only in part is read first.
            let is_filled = writes && useful < DENSE;
            let fill =
                if is_filled { (own - bytes.get(&(buffer, false)).unwrap_or(&0.0)).max(0.0) } else { 0.0 };
            let visits_a_byte =
                if self.is_dense(stream) { 0.0 } else { stream.visits / stream.moved.max(1.0) };
            let reading = |bytes: f64| {
                bytes * (visits_a_byte * dram.scattered_read).max(1.0 / dram.read_bytes_per_cycle)
            };
            let writing = |bytes: f64| {
                bytes * (visits_a_byte * dram.scattered_write).max(1.0 / dram.write_bytes_per_cycle)
            };
            let cycles = if writes { writing(own) + reading(fill) } else { reading(own) };
            read += if writes { fill } else { own };
            written += if writes { own } else { 0.0 };
            traffic.streams.insert((buffer, writes), StreamTraffic { bytes: own + fill, cycles, useful });
        }
        // Turning from reads to writes and back costs time.
        let apart = 1.0 / dram.read_bytes_per_cycle + 1.0 / dram.write_bytes_per_cycle;
        let turning = (2.0 / dram.copy_bytes_per_cycle - apart).max(0.0) * f64::min(read, written);
        traffic
            .streams
            .values_mut()
            .for_each(|stream| stream.cycles += turning * stream.bytes / (read + written).max(1.0));
        traffic
    }
}

impl Stream {
    fn is_scattered(&self) -> bool {
        self.scattered > self.moved / 2.0
    }

    fn extent(&self) -> f64 {
        self.lines.map_or(0.0, |(low, high)| ((high - low + 1) * LINE_BYTES) as f64)
    }
}
