//! One multiprocessor's cache, through which the sampled blocks pass one after another.
//!
//! A block's warps take turns, a burst of requests each. Its neighbours on the multiprocessor are taken to do as it does, so they
//! age its lines as many times faster. A line is evicted by age, counted in the lines that were fetched since its use.

use parlab_sim::recording::{Recording, Request, RequestSpace, Step};
use rustc_hash::FxHashMap;

use super::geometry::{Geometry, LINE_BYTES, sectors_of};
use crate::code::{Code, Kind};

/// A warp that wants a line within so many turns of its fetch still waits for it.
const TURNS_IN_FLIGHT: u32 = 2;
/// A warp's turn ends with its trace, at a load that follows a store, or after so many requests.
const BURST: u32 = 16;
/// Local memory lies above every buffer, in a part for each warp.
const LOCAL: u64 = 1 << 62;

/// What became of one request. Counts are expected values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Served {
    pub lines: u8,
    pub is_scattered: bool,
    pub bytes: u16,
    pub passes: u8,
    pub ideal_passes: u8,
    pub serial_passes: u8,
    pub addresses: u8,
    /// The most lanes that share an address.
    pub sharers: u8,
    /// Of an atomic: the updates of a sector that it needs. Of a store: the sectors that it fills only in part.
    pub updates: u8,
    /// What goes on to the second-level cache.
    pub missed_sectors: f32,
    pub missed_lines: f32,
    /// The sectors that it waits for, whether it or another warp has asked for them.
    pub awaited_sectors: f32,
}

/// A block's use of sectors that it has not used before, or not lately.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub line: u64,
    pub writes: bool,
    /// The bytes that are new to the block, and those that it had used already.
    pub new: u128,
    pub old: u128,
    pub weight: f32,
    pub is_scattered: bool,
    /// Whether an earlier block of the sample has used the line too.
    pub is_popular: bool,
    /// The sectors that it asks the second-level cache for again, and the lines that it has fetched meanwhile.
    pub refetched: (f32, f32),
}

#[derive(Default)]
pub(crate) struct BlockMemory {
    /// For each step of each warp: how many it stands for, and what became of it if it is a request.
    pub weights: Vec<Vec<f32>>,
    pub served: Vec<Vec<Served>>,
    pub(super) touches: Vec<Touch>,
    /// For each sector that atomics update: how often, and whether it holds floats.
    pub(super) updates: FxHashMap<u64, (f64, bool)>,
}

#[derive(Clone, Copy, Default)]
struct Line {
    /// The block that used it last, counted from 1, and the bytes that this has read and written.
    block: u32,
    used: [u128; 2],
    is_popular: bool,
    cached: u8,
    last_use: f64,
    fetched_in_turn: u32,
    awaited: f32,
    /// The warps that have waited for that fetch.
    waited: u32,
}

pub(crate) struct FirstLevel {
    lines: FxHashMap<u64, Line>,
    capacity_lines: f64,
    resident_blocks: f64,
    clock: f64,
    block: u32,
    turn: u32,
}

/// One warp's place in its steps.
#[derive(Clone, Default)]
struct Cursor {
    step: usize,
    /// The lines that it had fetched before each step so far.
    fetched: Vec<f64>,
    total: f64,
    at_barrier: bool,
    /// Its requests in this turn.
    burst: u32,
    has_stored: bool,
}

fn weights_of(steps: &[Step]) -> Vec<f32> {
    let mut weights = vec![1.0; steps.len()];
    for step in steps {
        if let Step::Skip { like, times } = step {
            weights[like.start as usize..like.end as usize]
                .iter_mut()
                .for_each(|weight| *weight *= 1.0 + times);
        }
    }
    weights
}

impl FirstLevel {
    pub fn new(capacity_bytes: f64, resident_blocks: f64) -> Self {
        let capacity_lines = capacity_bytes / LINE_BYTES as f64;
        Self { lines: FxHashMap::default(), capacity_lines, resident_blocks, clock: 0.0, block: 0, turn: 0 }
    }

    /// The next block runs on another multiprocessor.
    pub fn flush(&mut self) {
        self.clock += 2.0 * self.capacity_lines;
    }

    pub fn run(&mut self, code: &Code, recording: &Recording) -> BlockMemory {
        self.block += 1;
        let mut memory = BlockMemory {
            weights: recording.warps.iter().map(|steps| weights_of(steps)).collect(),
            served: recording.warps.iter().map(|steps| vec![Served::default(); steps.len()]).collect(),
            ..BlockMemory::default()
        };
        let mut geometries = FxHashMap::default();
        let mut cursors = vec![Cursor::default(); recording.warps.len()];
        while cursors.iter().zip(&recording.warps).any(|(cursor, steps)| cursor.step < steps.len()) {
            self.turn += 1;
            let mut is_stalled = true;
            for (warp, cursor) in cursors.iter_mut().enumerate() {
                cursor.burst = 0;
                while let Some(mut request) = self.next_request(code, &recording.warps[warp], cursor) {
                    is_stalled = false;
                    request.bytes =
                        code.ops[request.instruction as usize].joined_bytes.unwrap_or(request.bytes);
                    if request.space == RequestSpace::Local {
                        request.address =
                            LOCAL | (warp as u64) << 32 | u64::from((request.address as u32 & !3) << 5);
                    }
                    let Request { pattern, bytes, space, writes, .. } = request;
                    let start = request.address % LINE_BYTES;
                    let geometry =
                        geometries.entry((pattern, start, bytes, space, writes)).or_insert_with(|| {
                            Geometry::new(&recording.patterns[pattern as usize], start, bytes, space, writes)
                        });
                    let (before, step) = (self.clock, cursor.step - 1);
                    let weight = memory.weights[warp][step];
                    memory.served[warp][step] =
                        self.serve(code, &request, geometry, (warp, weight), &mut memory);
                    cursor.total += self.clock - before;
                }
            }
            if is_stalled {
                self.turn += TURNS_IN_FLIGHT;
                cursors.iter_mut().for_each(|cursor| cursor.at_barrier = false);
            }
        }
        memory
    }

    /// Unless the warp has ended, has had its turn, or waits at a barrier.
    fn next_request(&mut self, code: &Code, steps: &[Step], cursor: &mut Cursor) -> Option<Request> {
        loop {
            let step = steps.get(cursor.step)?;
            match *step {
                Step::Enter { block, .. } => {
                    if let Some(trace) = &code.traces[block as usize] {
                        if cursor.at_barrier || cursor.burst > 0 {
                            return None;
                        }
                        cursor.at_barrier =
                            trace.instructions.last().is_some_and(|&at| code.ops[at].kind == Kind::Barrier);
                    }
                }
                Step::Skip { ref like, times } => {
                    let skipped = (cursor.total - cursor.fetched[like.start as usize]) * f64::from(times);
                    self.clock += skipped;
                    cursor.total += skipped;
                }
                Step::Request(next)
                    if cursor.burst == BURST || cursor.burst > 0 && cursor.has_stored && !next.writes =>
                {
                    return None;
                }
                Step::Request(_) => {}
            }
            cursor.fetched.push(cursor.total);
            cursor.step += 1;
            if let Step::Request(request) = *step
                && code.ops[request.instruction as usize].kind != Kind::Plain
            {
                (cursor.burst, cursor.has_stored) =
                    (cursor.burst + 1, request.writes && request.space == RequestSpace::Global);
                return Some(request);
            }
        }
    }

    fn serve(
        &mut self,
        code: &Code,
        request: &Request,
        geometry: &Geometry,
        (warp, weight): (usize, f32),
        memory: &mut BlockMemory,
    ) -> Served {
        let op = &code.ops[request.instruction as usize];
        let mut served = Served {
            lines: geometry.lines.len() as u8,
            is_scattered: geometry.is_scattered,
            bytes: geometry.addresses as u16 * u16::from(request.bytes),
            passes: geometry.passes as u8,
            ideal_passes: geometry.ideal_passes as u8,
            serial_passes: geometry.serial_passes as u8,
            addresses: geometry.addresses as u8,
            sharers: geometry.sharers.iter().map(|&(_, lanes)| lanes).max().unwrap_or(0) as u8,
            ..Served::default()
        };
        if matches!(request.space, RequestSpace::Shared | RequestSpace::Constant) {
            return served;
        }
        let first_line = request.address / LINE_BYTES;
        if op.kind == Kind::Atomic {
            for &(sector, lanes) in &geometry.sharers {
                let updates = if op.combines_lanes { 1 } else { lanes };
                served.updates += updates as u8;
                let known = memory.updates.entry((first_line * 4).wrapping_add_signed(sector)).or_default();
                *known = (known.0 + f64::from(weight) * f64::from(updates), op.is_float);
            }
        }
        for &(offset, wanted) in &geometry.lines {
            let number = first_line.wrapping_add_signed(offset);
            let line = self.lines.entry(number).or_default();
            let is_own = line.block == self.block;
            let age = self.clock - line.last_use;
            // Eviction is not strictly by age, so the odds of it rise from half the capacity to one and a half.
            let crowding = if is_own { self.resident_blocks } else { 1.0 };
            let evicted = (age * crowding / self.capacity_lines - 0.5).clamp(0.0, 1.0) as f32;
            if !is_own {
                (line.is_popular, line.block, line.used) = (line.block != 0, self.block, [0; 2]);
            }
            let sectors = sectors_of(wanted);
            let is_cached =
                if request.writes { request.space == RequestSpace::Local } else { !op.is_uncached };
            let held = if is_cached { sectors & line.cached } else { 0 };
            let missed = (sectors & !held).count_ones() as f32 + held.count_ones() as f32 * evicted;
            if request.writes {
                served.missed_sectors += sectors.count_ones() as f32;
                served.missed_lines += 1.0;
                let is_partial = |sector: &u32| !matches!((wanted >> (32 * sector)) as u32, 0 | u32::MAX);
                served.updates +=
                    if op.kind == Kind::Store { (0..4).filter(is_partial).count() as u8 } else { 0 };
            } else {
                served.missed_sectors += missed;
                served.missed_lines += missed.min(1.0);
                let is_in_flight = is_own
                    && self.turn - line.fetched_in_turn <= TURNS_IN_FLIGHT
                    && line.waited >> warp & 1 == 0;
                served.awaited_sectors += if is_in_flight { missed.max(line.awaited) } else { missed };
                if missed > 0.0 {
                    (line.fetched_in_turn, line.awaited, line.waited) = (self.turn, missed, 0);
                }
                line.waited |= 1 << warp;
            }
            if is_cached {
                self.clock += if line.cached == 0 { 1.0 } else { f64::from(evicted) };
                line.cached = if evicted > 0.5 { sectors } else { line.cached | sectors };
            }
            line.last_use = self.clock;
            let directions = [!request.writes || op.kind == Kind::Atomic, request.writes];
            for writes in [false, true].into_iter().filter(|&writes| directions[usize::from(writes)]) {
                let old = line.used[usize::from(writes)];
                line.used[usize::from(writes)] |= wanted;
                let again = (sectors & sectors_of(old)).count_ones() as f32;
                let refetched = (again.min(missed), age as f32);
                if request.space == RequestSpace::Global && (wanted & !old != 0 || refetched.0 > 0.0) {
                    let (is_scattered, is_popular) = (geometry.is_scattered, line.is_popular);
                    let new = wanted & !old;
                    memory.touches.push(Touch {
                        line: number,
                        writes,
                        new,
                        old,
                        weight,
                        is_scattered,
                        is_popular,
                        refetched,
                    });
                }
            }
        }
        served
    }
}
