//! Races between streams, by vector clocks over whole copies and launches.

use std::collections::BTreeMap;
use std::ops::Range;

/// For each stream, how many of its operations are known to be complete.
#[derive(Clone, Debug, Default)]
pub(crate) struct VectorClock(Vec<u64>);

impl VectorClock {
    fn of(&self, stream: usize) -> u64 {
        self.0.get(stream).copied().unwrap_or(0)
    }

    pub fn join(&mut self, other: &VectorClock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = other.max(*own));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    Read,
    Write,
    Atomic,
}

/// What one operation did to one buffer.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub usage: Usage,
    /// Ascending, and apart from each other.
    pub ranges: Vec<Range<usize>>,
    /// Such as "a copy from the host" or "kernel `step`".
    pub what: String,
    /// Of a kernel, a file and a line.
    pub place: Option<(String, u32)>,
}

impl Use {
    fn first_shared_byte(&self, other: &Use) -> Option<usize> {
        self.ranges.iter().find_map(|range| {
            let next = other.ranges.get(other.ranges.partition_point(|other| other.end <= range.start))?;
            (next.start < range.end).then(|| next.start.max(range.start))
        })
    }
}

/// The bytes of a buffer that a launch has touched in one way, a bit each.
#[derive(Default)]
pub(crate) struct Footprint(Vec<u64>);

impl Footprint {
    /// Adds an aligned access of up to 8 bytes.
    pub fn add(&mut self, offset: u32, size: u32) {
        let word = offset as usize / 64;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] |= crate::alu::low_bits(size) << (offset % 64);
    }

    pub fn ranges(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (index, mut word) in self.0.iter().copied().enumerate() {
            while word != 0 {
                let skipped = word.trailing_zeros();
                let length = (word >> word.trailing_zeros()).trailing_ones();
                let start = index * 64 + skipped as usize;
                match ranges.last_mut() {
                    Some(last) if last.end == start => last.end += length as usize,
                    _ => ranges.push(start..start + length as usize),
                }
                word &= !crate::alu::low_bits(skipped + length);
            }
        }
        ranges
    }
}

#[derive(Debug)]
pub(crate) struct Streams {
    clocks: Vec<VectorClock>,
    /// What the host has waited for.
    host: VectorClock,
    /// By buffer, the uses that the host has not waited for, each with its stream and time.
    pending: BTreeMap<usize, Vec<(usize, u64, Use)>>,
}

impl Streams {
    pub fn new() -> Self {
        Self { clocks: vec![VectorClock::default()], host: VectorClock::default(), pending: BTreeMap::new() }
    }

    pub fn count(&self) -> usize {
        self.clocks.len()
    }

    /// Adds a stream. Nothing is recorded while there is only one, so the second waits for all before it.
    pub fn create(&mut self) -> usize {
        self.clocks.push(VectorClock::default());
        self.clocks.len() - 1
    }

    pub fn clock(&self, stream: usize) -> &VectorClock {
        &self.clocks[stream]
    }

    pub fn wait(&mut self, stream: usize, event: &VectorClock) {
        self.clocks[stream].join(event);
    }

    pub fn host_has_waited_for(&self, event: &VectorClock) -> bool {
        event.0.iter().enumerate().all(|(stream, &time)| time <= self.host.of(stream))
    }

    pub fn host_wait(&mut self, event: &VectorClock) {
        self.host.join(event);
        self.pending.retain(|_, uses| {
            uses.retain(|&(stream, time, _)| time > self.host.of(stream));
            !uses.is_empty()
        });
    }

    pub fn host_wait_for_all(&mut self) {
        self.clocks.iter().for_each(|clock| self.host.join(clock));
        self.pending.clear();
    }

    /// Starts the next operation on `stream`.
    pub fn begin(&mut self, stream: usize) {
        let VectorClock(times) = &mut self.clocks[stream];
        times.resize(times.len().max(stream + 1), 0);
        times[stream] += 1;
    }

    /// Records a use by the operation just begun. Returns one that it races with, its stream, and a byte of both.
    pub fn record(&mut self, stream: usize, buffer: usize, new: Use) -> Option<(Use, usize, usize)> {
        if self.count() == 1 {
            return None;
        }
        let clock = &self.clocks[stream];
        let uses = self.pending.entry(buffer).or_default();
        let unordered = uses.iter().filter(|&&(other, time, _)| time > clock.of(other));
        let race = unordered
            .filter(|(.., old)| old.usage != new.usage || new.usage == Usage::Write)
            .find_map(|(other, _, old)| old.first_shared_byte(&new).map(|byte| (old.clone(), *other, byte)));
        uses.retain(|(other, _, old)| {
            !(*other == stream && old.usage == new.usage && old.ranges == new.ranges)
        });
        uses.push((stream, clock.of(stream), new));
        race
    }
}
