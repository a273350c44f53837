//! A warp's lanes, as paths that part at branches and meet again.
//!
//! Lanes wait for each other at a branch's post-dominator, but, as on Volta and later, only while the
//! others are getting somewhere. So a lock held by one lane does not hang its neighbours.

use std::sync::Arc;

use super::registers::{Origin, Registers};
use crate::alu::{LANES, low_bits};
use crate::memory::Word;
use crate::program::Program;
use crate::site::Site;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum State {
    #[default]
    Ready,
    AtJoin,
    AtCollective,
    AtBarrier,
}

/// A call in progress.
#[derive(Clone)]
pub(super) struct Frame {
    pub call_pc: usize,
    pub routine: usize,
    /// Where its local memory starts.
    pub stack_start: u32,
    /// The innermost of the user's lines on the way here.
    pub site: Site,
    pub result_dropped: bool,
    /// For a recursive call, the routine's registers as they were.
    pub saved: Option<Arc<Registers>>,
}

/// A place where the lanes of `mask` are due to meet.
#[derive(Clone, Copy)]
pub(super) struct Join {
    pub pc: usize,
    pub depth: usize,
    pub mask: u32,
}

#[derive(Clone, Default)]
pub(super) struct Path {
    pub pc: usize,
    pub mask: u32,
    pub state: State,
    pub frames: Vec<Frame>,
    /// The innermost last.
    pub joins: Vec<Join>,
}

#[derive(Default)]
pub(super) struct Warp {
    pub index: u32,
    pub registers: Registers,
    pub local: Registers,
    pub paths: Vec<Path>,
    /// The lanes that exist and have not exited.
    pub live: u32,
    /// For each lane, one more than the kernel's pc at its last store since the last barrier; or 0.
    pub last_store: [u32; LANES],
    /// The lanes for which the struct being copied has so far been wholly unset.
    pub unset_copy: u32,
    /// Addresses lately read by atomics or volatile loads, and how often they were read again for nothing.
    pub polled: [u64; 4],
    pub idle_polls: u32,
    /// The instructions on the longest chain that ends in this warp: its own, and others' that it waited for.
    pub chain: u64,
}

impl Join {
    pub fn same_place(&self, other: &Join) -> bool {
        (self.pc, self.depth) == (other.pc, other.depth)
    }
}

impl Path {
    /// True if both came to one operation by the same calls.
    pub fn same_place(&self, other: &Path) -> bool {
        let calls = |frame: &Frame| frame.call_pc;
        self.pc == other.pc && self.frames.iter().map(calls).eq(other.frames.iter().map(calls))
    }

    fn can_merge(&self, other: &Path) -> bool {
        let saved = |frame: &Frame| frame.saved.as_ref().map(Arc::as_ptr);
        self.state == other.state
            && self.same_place(other)
            && self.frames.iter().map(saved).eq(other.frames.iter().map(saved))
    }

    /// Where it is in the kernel itself: the outermost call, if it is in one.
    pub fn kernel_pc(&self) -> usize {
        self.frames.first().map_or(self.pc, |frame| frame.call_pc)
    }

    /// The pc at which it must stop for a join, or `usize::MAX`.
    #[inline]
    pub fn join_pc(&self) -> usize {
        self.joins.last().filter(|join| join.depth == self.frames.len()).map_or(usize::MAX, |join| join.pc)
    }

    /// The user's line for an operation of this path whose own site is `site`.
    #[inline]
    pub fn resolve(&self, site: Site) -> Site {
        if site != 0 { site } else { self.frames.last().map_or(0, |frame| frame.site) }
    }

    /// The user's line for the operation that it is at.
    #[inline]
    pub fn site(&self, program: &Program) -> Site {
        self.resolve(program.ops[self.pc].site)
    }

    /// Where the local memory of the routine in hand ends.
    pub fn stack_end(&self, program: &Program) -> u32 {
        let (routine, start) = self.frames.last().map_or((0, 0), |frame| (frame.routine, frame.stack_start));
        start + program.routines[routine].frame_bytes
    }

    fn leave_join(&mut self) -> Option<Join> {
        self.state = State::Ready;
        self.joins.pop_if(|join| join.pc == self.pc)
    }
}

impl Warp {
    /// Puts the lanes of `live` at the start of the kernel.
    pub fn restart(&mut self, live: u32) {
        self.local.resize(0);
        self.paths.clear();
        self.paths.push(Path { mask: live, ..Path::default() });
        self.live = live;
        (self.last_store, self.unset_copy, self.polled, self.idle_polls, self.chain) = Default::default();
    }

    /// The lanes of `mask`, or all 32 if no others are live: writing a whole row is quicker.
    #[inline(always)]
    pub fn writable(&self, mask: u32) -> u32 {
        if mask == self.live { u32::MAX } else { mask }
    }

    #[inline]
    pub fn take_ready(&mut self) -> Option<Path> {
        let index = self.paths.iter().position(|path| path.state == State::Ready)?;
        if index + 1 == self.paths.len() { self.paths.pop() } else { Some(self.paths.remove(index)) }
    }

    /// Makes one path of those in `state` that are at the same place.
    pub fn merge(&mut self, state: State) {
        for index in (1..self.paths.len()).rev() {
            let (earlier, [path, ..]) = self.paths.split_at_mut(index) else { continue };
            if let Some(kept) = earlier.iter_mut().find(|kept| kept.state == state && kept.can_merge(path)) {
                let common = kept.joins.iter().zip(&path.joins).take_while(|(a, b)| a.same_place(b)).count();
                kept.joins.truncate(common);
                kept.mask |= path.mask;
                self.paths.remove(index);
            }
        }
    }

    /// Lets go the paths whose joins are complete. Returns true if there were any.
    pub fn complete_joins(&mut self) -> bool {
        self.merge(State::AtJoin);
        let mut any = false;
        for path in self.paths.iter_mut().filter(|path| path.state == State::AtJoin) {
            let missing = path.joins.last().map_or(0, |join| join.mask & self.live & !path.mask);
            if missing == 0 {
                path.leave_join();
                any = true;
            }
        }
        any
    }

    /// Lets the innermost waiting path go on alone. Returns false if none waits at a join.
    pub fn abandon_join(&mut self) -> bool {
        let waiting = self.paths.iter_mut().filter(|path| path.state == State::AtJoin);
        let Some(path) = waiting.max_by_key(|path| path.joins.len()) else { return false };
        let gone = path.mask;
        let left = path.leave_join();
        for join in self.paths.iter_mut().flat_map(|path| &mut path.joins) {
            if left.is_some_and(|left| left.same_place(join)) {
                join.mask &= !gone;
            }
        }
        true
    }

    #[inline]
    pub fn read_local(&self, lane: usize, offset: u32, size: u32) -> Word {
        let mut value = 0;
        let mut unset = 0;
        for index in 0..size.div_ceil(4) {
            let word = offset / 4 + index;
            value |= u64::from(self.local.row(word).low[lane]) << (32 * index);
            unset |= (self.local.unset_bits(word, lane) & low_bits(32)) << (32 * index);
        }
        let part = |bits: u64| bits >> (offset % 4 * 8) & low_bits(size * 8);
        Word { value: part(value), unset: part(unset) }
    }

    #[inline]
    pub fn write_local(&mut self, lane: usize, offset: u32, size: u32, new: Word, origin: Origin) {
        let shift = offset % 4 * 8;
        let replaced = low_bits(size.min(4) * 8) << shift;
        for index in 0..size.div_ceil(4) {
            let word = offset / 4 + index;
            let blend = |old: u64, new: u64| old & !replaced | new >> (32 * index) << shift & replaced;
            let unset = blend(self.local.unset_bits(word, lane), new.unset);
            let origin = if new.unset == 0 { self.local.origin(word) } else { origin };
            let value = &mut self.local.rows[word as usize].low[lane];
            *value = blend((*value).into(), new.value) as u32;
            self.local.mark_lane(word, lane, unset, 32, origin);
        }
    }
}
