//! From a warp's addresses to places in memory, or to findings.

use super::Setup;
use super::context::WarpContext;
use super::report::{MessageParts, Object};
use super::unset::Decision;
use crate::FindingKind;
use crate::alu::{LANES, first_lane, lanes, merge_half};
use crate::memory::address::{self, Pointee};
use crate::memory::{BufferKind, Global};
use crate::program::Access;

/// Lanes of one request that reach the same buffer or array.
pub(super) struct AccessTarget {
    pub object: Object,
    pub mask: u32,
    /// Offsets in the buffer, in the block's shared memory, or in the thread's stack.
    pub offsets: [u32; LANES],
    /// Where the object starts, in the same terms.
    pub start: u32,
    /// True if all those lanes have one address.
    pub uniform: bool,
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
    #[inline]
    pub fn of(setup: &Setup, global: &Global, address: u64) -> Option<Self> {
        let (pointee, offset) = address::decode(address);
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
            Pointee::Nothing => return None,
        })
    }

    #[inline]
    pub fn holds(&self, bytes: u64) -> bool {
        self.offset >= 0 && self.offset as u64 + bytes <= self.bytes.into()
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
        let spoilt = self.require_set(access.base, Decision::Address);
        if spoilt == 0
            && let Some(target) = self.single_target(access, writes)
        {
            self.block.extra_effort += if target.uniform { 4 } else { 16 * access.values.len() as u64 };
            visit(self, &target, true);
            return 0;
        }
        self.block.extra_effort += 64;
        let targets = self.targets_lane_by_lane(access, writes, self.path.mask & !spoilt);
        targets.iter().enumerate().for_each(|(index, target)| visit(self, target, index == 0));
        targets.iter().fold(self.path.mask, |rest, target| rest & !target.mask)
    }

    /// The usual case, in which checking the lowest and highest address settles every lane.
    #[inline(always)]
    fn single_target(&self, access: &Access, writes: bool) -> Option<AccessTarget> {
        let row = self.warp.registers.row(access.base);
        let mask = self.path.mask;
        let size = access.bytes();
        let first = first_lane(mask);
        let (mut low, mut high) = ([row.low[first]; LANES], [row.high[first]; LANES]);
        merge_half(&mut low, &row.low, mask);
        merge_half(&mut high, &row.high, if access.narrow { 0 } else { mask });
        let differing = |half: &[u32; LANES]| half.iter().fold(0, |bits, value| bits | value ^ half[first]);
        let spread = differing(&low);
        if differing(&high) != 0 || spread & (size - 1) != 0 {
            return None;
        }
        let (least, most) = match spread {
            0 => (low[0], low[0]),
            _ => low.iter().fold((u32::MAX, 0), |(least, most), &value| (least.min(value), most.max(value))),
        };
        let address = access.address(u64::from(high[0]) << 32 | u64::from(least));
        let place = ResolvedAddress::of(self.setup, self.global, address)?;
        let fits =
            place.holds(u64::from(most - least) + u64::from(size)) && address & u64::from(size - 1) == 0;
        let shift = place.position().wrapping_sub(least);
        if !fits || !self.permits(&place, writes) {
            return None;
        }
        Some(AccessTarget {
            object: place.object,
            mask,
            offsets: shifted(low, shift),
            start: place.start,
            uniform: spread == 0,
        })
    }

    #[inline]
    fn permits(&self, place: &ResolvedAddress, writes: bool) -> bool {
        match place.object {
            Object::Buffer(buffer) => {
                !writes || self.global.buffers[buffer as usize].kind != BufferKind::Constant
            }
            Object::Local(_) => u64::from(place.start) + u64::from(place.bytes) <= self.stack_end().into(),
            _ => !writes || place.object != Object::Arguments,
        }
    }

    #[cold]
    fn targets_lane_by_lane(&mut self, access: &Access, writes: bool, mask: u32) -> Vec<AccessTarget> {
        let mut targets: Vec<AccessTarget> = Vec::new();
        for lane in lanes(mask) {
            let address = access.address(self.warp.registers.row(access.base).get(lane));
            let Some(place) = self.checked_place(lane, address, access.bytes(), writes) else { continue };
            let object = place.object;
            let start = place.start;
            let index = targets
                .iter()
                .position(|target| (target.object, target.start) == (object, start))
                .unwrap_or_else(|| {
                    targets.push(AccessTarget {
                        object,
                        mask: 0,
                        offsets: [0; LANES],
                        start,
                        uniform: false,
                    });
                    targets.len() - 1
                });
            targets[index].mask |= 1 << lane;
            targets[index].offsets[lane] = place.position();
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
                self.fault(FindingKind::OutOfBounds, lane, Object::Nothing),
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
            _ if self.permits(&place, writes) => return Some(place),
            ResolvedAddress { object: Object::Local(_), .. } => FindingKind::UseAfterFree,
            _ => FindingKind::Trap,
        };
        let dynamic = matches!(place.object, Object::Shared(array) if self.setup.program.shared[array as usize].bytes.is_none());
        self.report(self.fault(kind, lane, place.object), |MessageParts { who, name }| match kind {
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
