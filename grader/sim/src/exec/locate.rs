//! From a warp's addresses to places in memory, or to findings.

use std::ops::Range;

use super::Setup;
use super::context::WarpContext;
use super::patterns::{Pattern, Patterns};
use super::report::{Fault, MessageParts, Object};
use super::unset::Decision;
use super::warp::{Path, Warp};
use crate::FindingKind;
use crate::alu::{LANES, Row, first_lane, lanes, merge_half};
use crate::memory::address::{self, Pointee};
use crate::memory::{BufferKind, Global};
use crate::program::Access;

/// Lanes of one request that reach the same buffer or array.
pub(super) struct AccessTarget {
    pub object: Object,
    pub mask: u32,
    /// Offsets in the buffer, in the block's shared memory, or in the thread's stack. A lane outside the mask
    /// has that of the first lane in it.
    pub offsets: [u32; LANES],
    /// From the first byte that is touched to the last, in the same terms.
    pub span: Range<u32>,
    /// Where the object starts, in the same terms.
    pub start: u32,
    /// True if all those lanes have one address.
    pub uniform: bool,
}

impl AccessTarget {
    #[inline(always)]
    pub fn new(object: Object, start: u32, span: &Range<u32>, pattern: &Pattern, mask: u32) -> Self {
        let offsets = shifted(pattern.offsets, span.start);
        Self { object, mask, offsets, span: span.clone(), start, uniform: pattern.spread == 0 }
    }
}

/// A request whose lanes all lie within one buffer or array. The fields are those of [`AccessTarget`].
pub(super) struct Located<'p> {
    pub object: Object,
    pub start: u32,
    pub span: Range<u32>,
    pub pattern: &'p mut Pattern,
}

impl<'p> Located<'p> {
    /// The usual case, in which checking the lowest and highest address settles every lane.
    #[inline(always)]
    pub fn of(
        context: (&Setup, &Global),
        warp: &Warp,
        path: &Path,
        patterns: &'p mut Patterns,
        access: &Access,
        writes: bool,
    ) -> Option<Self> {
        if warp.registers.unset_lanes(access.base) & path.mask != 0 {
            return None;
        }
        Self::of_row(context, warp.registers.row(access.base), path, patterns, access, writes)
    }

    /// The same, given the row of the base register.
    #[inline(always)]
    pub fn of_row(
        (setup, global): (&Setup, &Global),
        row: &Row,
        path: &Path,
        patterns: &'p mut Patterns,
        access: &Access,
        writes: bool,
    ) -> Option<Self> {
        let (mask, size) = (path.mask, access.bytes());
        let first = first_lane(mask);
        let (low, high) = (row.low[first], row.high[first]);
        let steps = masked(shifted(row.low, low.wrapping_neg()), mask);
        let mut differing = 0;
        if !access.narrow {
            for step in masked(shifted(row.high, high.wrapping_neg()), mask) {
                differing |= step;
            }
        }
        if differing != 0 {
            return None;
        }
        let pattern = patterns.find(&steps, mask, size);
        // A step is taken round 2^32, so it is the true one only if neither end wraps.
        let least = low.checked_sub(pattern.first_offset())?;
        least.checked_add(pattern.spread)?;
        let address = access.address(u64::from(high) << 32 | u64::from(least));
        let place = ResolvedAddress::of(setup, global, address)?;
        let is_sound = place.holds(u64::from(pattern.spread) + u64::from(size))
            && pattern.is_aligned
            && address & u64::from(size - 1) == 0
            && place.permits(setup, global, path, writes);
        let at = place.position();
        is_sound.then(|| Self {
            object: place.object,
            start: place.start,
            span: at..at + pattern.spread + size,
            pattern,
        })
    }

    /// The host's work for it, if it is checked.
    #[inline(always)]
    pub fn effort(&self, access: &Access) -> u64 {
        if self.pattern.spread == 0 { 4 } else { 16 * access.values.len() as u64 }
    }
}

/// With zeros in the lanes outside `mask`.
#[inline(always)]
fn masked(mut values: [u32; LANES], mask: u32) -> [u32; LANES] {
    if mask != u32::MAX {
        merge_half(&mut values, &[0; LANES], !mask);
    }
    values
}

/// A loop, because `map` on an array is neither inlined nor vectorised.
#[inline(always)]
pub(super) fn shifted(mut offsets: [u32; LANES], by: u32) -> [u32; LANES] {
    for offset in &mut offsets {
        *offset = offset.wrapping_add(by);
    }
    offsets
}

/// The object that an address came from.
#[derive(Clone, Copy)]
pub(super) struct ResolvedAddress {
    pub object: Object,
    pub start: u32,
    pub bytes: u32,
    /// From the object's start.
    pub offset: i64,
}

impl ResolvedAddress {
    #[inline(always)]
    pub fn of(setup: &Setup, global: &Global, address: u64) -> Option<Self> {
        let (pointee, offset) = match address::decode(address) {
            (Pointee::Host, _) => {
                global.find_on_host(address).map(|(buffer, offset)| (Pointee::Buffer(buffer), offset))?
            }
            decoded => decoded,
        };
        Some(match pointee {
            Pointee::Buffer(buffer) => {
                let bytes = global.buffers.get(buffer)?.bytes.len() as u32;
                Self { object: Object::Buffer(buffer as u32), start: 0, bytes, offset }
            }
            Pointee::Shared(index) => {
                let array = setup.program.shared.get(index)?;
                let bytes = array.bytes.unwrap_or(setup.launch.dynamic_shared_bytes);
                Self { object: Object::Shared(index as u32), start: array.start, bytes, offset }
            }
            Pointee::Local { array: index, frame } => {
                let array = setup.program.locals.get(index)?;
                let start = frame.checked_add(array.start)?;
                let offset = offset - i64::from(array.start);
                Self { object: Object::Local(index as u32), start, bytes: array.bytes?, offset }
            }
            Pointee::Arguments => {
                Self { object: Object::Arguments, start: 0, bytes: setup.arguments.len() as u32, offset }
            }
            Pointee::Host | Pointee::Nothing => return None,
        })
    }

    #[inline]
    pub fn holds(&self, bytes: u64) -> bool {
        self.offset >= 0 && self.offset as u64 + bytes <= self.bytes.into()
    }

    #[inline(always)]
    pub fn permits(&self, setup: &Setup, global: &Global, path: &Path, writes: bool) -> bool {
        match self.object {
            Object::Buffer(buffer) => !writes || global.buffers[buffer as usize].kind != BufferKind::Constant,
            Object::Local(_) => {
                u64::from(self.start) + u64::from(self.bytes) <= path.stack_end(setup.program).into()
            }
            _ => !writes || self.object != Object::Arguments,
        }
    }

    /// The offset in the object's memory. The place must be within the object.
    #[inline]
    pub fn position(&self) -> u32 {
        self.start.wrapping_add(self.offset as u32)
    }
}

impl WarpContext<'_> {
    /// Calls `visit` for each object that the active lanes reach, with true for the first. Returns the lanes
    /// whose address is at fault, which have been reported.
    #[inline(always)]
    pub(super) fn for_each_target(
        &mut self,
        access: &Access,
        writes: bool,
        mut visit: impl FnMut(&mut Self, &AccessTarget, bool),
    ) -> u32 {
        let patterns = &mut self.workbench.patterns;
        if let Some(located) =
            Located::of((self.setup, self.global), self.warp, &self.path, patterns, access, writes)
        {
            self.block.extra_effort += located.effort(access);
            let Located { object, start, span, pattern } = located;
            let target = AccessTarget::new(object, start, &span, pattern, self.path.mask);
            visit(self, &target, true);
            return 0;
        }
        let spoilt = self.require_set(access.base, Decision::Address);
        self.block.extra_effort += 64;
        let targets = self.targets_lane_by_lane(access, writes, self.path.mask & !spoilt);
        targets.iter().enumerate().for_each(|(index, target)| visit(self, target, index == 0));
        targets.iter().fold(self.path.mask, |rest, target| rest & !target.mask)
    }

    #[cold]
    fn targets_lane_by_lane(&mut self, access: &Access, writes: bool, mask: u32) -> Vec<AccessTarget> {
        let mut targets: Vec<AccessTarget> = Vec::new();
        for lane in lanes(mask) {
            let address = access.address(self.warp.registers.row(access.base).get(lane));
            let Some(place) = self.checked_place(lane, address, access.bytes(), writes) else { continue };
            let object = place.object;
            let (start, at) = (place.start, place.position());
            let index = targets
                .iter()
                .position(|target| (target.object, target.start) == (object, start))
                .unwrap_or_else(|| {
                    targets.push(AccessTarget {
                        object,
                        mask: 0,
                        offsets: [at; LANES],
                        span: at..at,
                        start,
                        uniform: false,
                    });
                    targets.len() - 1
                });
            let target = &mut targets[index];
            target.mask |= 1 << lane;
            target.offsets[lane] = at;
            target.span = target.span.start.min(at)..target.span.end.max(at + access.bytes());
        }
        targets
    }

    fn checked_place(
        &mut self,
        lane: usize,
        address: u64,
        size: u32,
        writes: bool,
    ) -> Option<ResolvedAddress> {
        let verb = if writes { "writes" } else { "reads" };
        let Some(place) = ResolvedAddress::of(self.setup, self.global, address) else {
            let cause = if address < 1 << 32 {
                "The pointer is null, or was never set"
            } else {
                "It may be a host pointer, or the index may be wild"
            };
            self.report(
                Fault {
                    address: Some(address),
                    ..self.fault(FindingKind::OutOfBounds, lane, Object::Nothing)
                },
                |MessageParts { who, .. }| {
                    format!("{who} {verb} address {address:#x}, which is in no buffer. {cause}.")
                },
            );
            return None;
        };
        let freed = matches!(place.object, Object::Buffer(buffer) if self.global.buffers[buffer as usize].kind == BufferKind::Freed);
        let kind = match place {
            _ if freed => FindingKind::UseAfterFree,
            _ if !place.holds(size.into()) => FindingKind::OutOfBounds,
            _ if !address.is_multiple_of(size.into()) => FindingKind::Misaligned,
            _ if place.permits(self.setup, self.global, &self.path, writes) => return Some(place),
            ResolvedAddress { object: Object::Local(_), .. } => FindingKind::UseAfterFree,
            _ => FindingKind::Trap,
        };
        let dynamic = matches!(place.object, Object::Shared(array) if self.setup.program.shared[array as usize].bytes.is_none());
        let address = matches!(place.object, Object::Buffer(_)).then_some(address);
        self.report(Fault { address, ..self.fault(kind, lane, place.object) }, |MessageParts { who, name }| match kind {
            FindingKind::UseAfterFree if !freed => format!(
                "{who} {verb} {name} after its function returned. Let the caller own it, and pass a pointer in."
            ),
            FindingKind::UseAfterFree => format!("{who} {verb} {name} after it was freed. Free it only once no kernel needs it."),
            FindingKind::OutOfBounds => format!("{who} {verb} {}", overrun(&place, size, name, dynamic)),
            FindingKind::Misaligned => format!(
                "{who} {verb} {size} bytes at byte {} of {name}, but such an access must start at a multiple of \
                 {size}. Use a narrower type there, or pad each row.",
                place.offset
            ),
            _ => format!("{who} {verb} {name}, which a kernel may not do."),
        });
        None
    }
}

fn overrun(place: &ResolvedAddress, size: u32, name: &str, dynamic: bool) -> String {
    let (offset, bytes) = (place.offset, place.bytes);
    let side = if offset < 0 { "before the start" } else { "past the end" };
    let place = if offset % i64::from(size) == 0 && bytes.is_multiple_of(size) {
        let count = bytes / size;
        let index = offset / i64::from(size);
        let plural = |number| if number == 1 { "" } else { "s" };
        format!("index {index}, where it has {count} element{} of {size} byte{}", plural(count), plural(size))
    } else {
        format!("{size} bytes at byte {offset} of {bytes}")
    };
    let advice = match (dynamic, offset < 0) {
        (true, false) => "Its size is the shared memory that the launch asks for, in bytes",
        (_, true) => "Check the index at the first element, row or column",
        (false, false) => "Check the index, and that threads beyond the data skip this line",
    };
    format!("{side} of {name}: {place}. {advice}.")
}
