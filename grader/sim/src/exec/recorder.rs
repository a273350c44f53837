//! Takes note of what a block's warps do, and winds their long loops forward.
//!
//! A loop is wound forward once the operands of all the comparisons that may end it have moved by equal steps, which
//! tells how many iterations are left. Every integer that has moved by equal steps is then moved on by that many.
//! Sums and the like come out wrong, but no result of a recorded block is kept.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::registers::Registers;
use crate::alu::{LANES, Row, first_lane, lanes};
use crate::memory::address::{self, Pointee};
use crate::memory::{BufferKind, Global};
use crate::program::{Access, OpKind, Program, Watched};
use crate::recording::{Abridgement, Pattern, Recording, Request, RequestSpace, Step};

/// The last iterations of a loop are always run, so that it ends as it would have.
const LAST_ITERATIONS: i64 = 2;

pub(super) struct Recorder {
    watched: Arc<Watched>,
    abridgement: Abridgement,
    pub recording: Recording,
    patterns: FxHashMap<Pattern, u32>,
    /// For each warp, each loop.
    loops: Vec<Vec<LoopWatch>>,
}

#[derive(Clone, Default)]
struct LoopWatch {
    /// Since it was entered or wound forward.
    iterations: u32,
    /// How often that has been.
    skips: u32,
    /// The step at which the later half of those iterations began. Caches have settled by then.
    settled: u32,
    /// The lanes and the counters at the start of each of the last iterations.
    counters: Vec<(u32, Vec<Row>)>,
    /// For each comparison, its second operand less its first in those iterations.
    gaps: Vec<Vec<[i64; LANES]>>,
}

/// The warp that is about to run an operation.
pub(super) struct Moment<'a> {
    pub program: &'a Program,
    pub global: &'a Global,
    pub warp: usize,
    pub pc: usize,
    pub mask: u32,
    pub registers: &'a mut Registers,
}

fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Recorder {
    pub fn new(watched: Arc<Watched>, abridgement: Abridgement, warps: usize) -> Self {
        Self {
            loops: vec![vec![LoopWatch::default(); watched.loops.len()]; warps],
            recording: Recording { warps: vec![Vec::new(); warps], ..Recording::default() },
            patterns: FxHashMap::default(),
            watched,
            abridgement,
        }
    }

    /// Returns the next operation that must be shown to it, unless one that is no arithmetic comes first.
    #[inline(never)]
    pub fn observe(&mut self, mut now: Moment) -> usize {
        if let Some(block) = self.watched.points[now.pc].enters {
            if let Some(index) = self.watched.points[now.pc].heads {
                self.begin_iteration(index, &mut now);
            }
            for &index in &self.watched.points[now.pc].precedes {
                self.loops[now.warp][index] = LoopWatch::default();
            }
            self.recording.warps[now.warp].push(Step::Enter { block, mask: now.mask });
        }
        match &now.program.ops[now.pc].kind {
            OpKind::Load(access) => self.request(access, false, &now),
            OpKind::Store(access) => self.request(access, true, &now),
            OpKind::Atomic(atomic) => self.request(&atomic.access, true, &now),
            OpKind::Compute { from, .. } => {
                for &(index, test) in &self.watched.points[now.pc].tests {
                    let bits = self.watched.loops[index].test_bits[test];
                    let [a, b] = [from[0], from[1]].map(|register| now.registers.row(register));
                    if let Some(gaps) = self.loops[now.warp][index].gaps.get_mut(test) {
                        gaps.push(std::array::from_fn(|lane| {
                            signed(b.get(lane).wrapping_sub(a.get(lane)), bits)
                        }));
                    }
                }
            }
            _ => {}
        }
        self.watched.points[now.pc].next
    }

    fn request(&mut self, access: &Access, writes: bool, now: &Moment) {
        let row = now.registers.row(access.base);
        let first = access.address(row.get(first_lane(now.mask)));
        let (space, address) = match (now.global.find(first), address::decode(first)) {
            (Some((buffer, offset)), _) => {
                let is_constant = now.global.buffers[buffer].kind == BufferKind::Constant;
                let address = address::of_buffer(buffer).wrapping_add_signed(offset);
                (if is_constant { RequestSpace::Constant } else { RequestSpace::Global }, address)
            }
            (_, (Pointee::Shared(array), offset)) => {
                let start = now.program.shared.get(array).map_or(0, |array| array.start);
                (RequestSpace::Shared, u64::from(start).wrapping_add_signed(offset))
            }
            (_, (Pointee::Local { frame, .. }, offset)) => {
                (RequestSpace::Local, u64::from(frame).wrapping_add_signed(offset))
            }
            (_, (Pointee::Arguments, _)) => (RequestSpace::Constant, first),
            _ => return,
        };
        let mut pattern = Pattern { mask: now.mask, offsets: [0; LANES] };
        for lane in lanes(now.mask) {
            pattern.offsets[lane] = access.address(row.get(lane)).wrapping_sub(first) as i64;
        }
        let known = &mut self.recording.patterns;
        let pattern = *self.patterns.entry(pattern).or_insert_with_key(|pattern| {
            known.push(pattern.clone());
            known.len() as u32 - 1
        });
        let (instruction, bytes) = (self.watched.points[now.pc].instruction, access.bytes() as u8);
        let request = Request { instruction, space, writes, bytes, pattern, address };
        self.recording.warps[now.warp].push(Step::Request(request));
    }

    fn begin_iteration(&mut self, index: usize, now: &mut Moment) {
        let (exits, watch) = (&self.watched.loops[index], &mut self.loops[now.warp][index]);
        let (steps, most) = (&mut self.recording.warps[now.warp], self.abridgement.iterations);
        if watch.iterations == most / 2 {
            watch.settled = steps.len() as u32;
        }
        if watch.iterations + 3 == most {
            watch.gaps = vec![Vec::new(); exits.test_bits.len()];
        }
        if watch.iterations + 2 >= most {
            let rows = exits.counters.iter().map(|&(register, _)| now.registers.row(register).clone());
            watch.counters.push((now.mask, rows.collect()));
        }
        if watch.iterations == most {
            let is_foreseen = self.abridgement.ignores_early_exits || !exits.has_other_exit;
            let left = watch.iterations_left(now.mask, self.abridgement).filter(|_| is_foreseen);
            let is_uniform = self.watched.listing.loops[index].blocks.len() == 1;
            let places =
                if is_uniform { 1 } else { self.abridgement.places.saturating_sub(watch.skips).max(1) };
            // Each of the other places takes `most` iterations too. Whole windows keep their place within a line.
            let skipped = left.map_or(0, |left| match i64::from(places) {
                1 => left - LAST_ITERATIONS,
                places => {
                    (left + i64::from(most)) / places / i64::from(most) * i64::from(most) - i64::from(most)
                }
            });
            if skipped > 0 {
                watch.wind_forward(&exits.counters, skipped as u64, now);
                let times = skipped as f32 / (most - most / 2) as f32;
                steps.push(Step::Skip { like: watch.settled..steps.len() as u32, times });
            }
            *watch = LoopWatch { skips: watch.skips + u32::from(skipped > 0), ..LoopWatch::default() };
        }
        watch.iterations += 1;
    }
}

impl LoopWatch {
    /// For the lane that will leave first, if that can be told.
    fn iterations_left(&self, mask: u32, abridgement: Abridgement) -> Option<i64> {
        if self.counters.iter().any(|&(lanes, _)| lanes != mask) && !abridgement.ignores_early_exits {
            return None;
        }
        let mut least = None;
        for gaps in &self.gaps {
            let steady = |lane: usize| match gaps[..] {
                [a, b, c] if a[lane].wrapping_sub(b[lane]) == b[lane].wrapping_sub(c[lane]) => {
                    Some(c[lane].checked_div(b[lane].wrapping_sub(c[lane])).filter(|&left| left >= 0))
                }
                _ => None,
            };
            match lanes(mask).map(steady).collect::<Option<Vec<_>>>() {
                Some(left) => least = left.into_iter().flatten().chain(least).min(),
                None if abridgement.ignores_early_exits => {}
                None => return None,
            }
        }
        least.map(|left: i64| left.min(i64::MAX / 2))
    }

    fn wind_forward(&self, counters: &[(u32, u32)], iterations: u64, now: &mut Moment) {
        let [(_, first), (_, second), (_, third)] = &self.counters[..] else { return };
        for (position, &(register, bits)) in counters.iter().enumerate() {
            let step = |from: &[Row], to: &[Row], lane| {
                signed(to[position].get(lane).wrapping_sub(from[position].get(lane)), bits)
            };
            if lanes(now.mask).all(|lane| step(first, second, lane) == step(second, third, lane)) {
                let mut row = third[position].clone();
                for lane in lanes(now.mask) {
                    let moved = (step(second, third, lane) as u64).wrapping_mul(iterations);
                    row.set(lane, row.get(lane).wrapping_add(moved) << (64 - bits) >> (64 - bits));
                }
                now.registers.write(register, &row, now.mask, bits > 32);
            }
        }
    }
}
