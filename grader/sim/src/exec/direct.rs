//! The usual load or store: a plain one, whose lanes all lie within one buffer or array. If nothing watches it,
//! it moves a whole warp's values at a time.

use super::context::{Step, WarpContext};
use super::locate::{AccessTarget, Located};
use super::patterns::{GROUP, Pattern, Shape};
use super::report::Object;
use super::traffic::space_of;
use crate::alu::{LANES, Row, lanes};
use crate::program::Access;
use crate::ptx::Type;

/// The most that one request moves: eight doubles for each lane.
pub(super) const MAX_REQUEST_BYTES: usize = 64 * LANES;

impl WarpContext<'_> {
    #[inline(always)]
    pub(super) fn plain_access<const STORE: bool, const COUNT: bool>(&mut self, access: &Access) -> Step {
        let (setup, global, mask) = (self.setup, self.global, self.path.mask);
        let patterns = &mut self.workbench.patterns;
        let Some(located) = Located::of((setup, global), self.warp, &self.path, patterns, access, STORE)
        else {
            return if STORE { self.store(access) } else { self.load(access) };
        };
        self.block.extra_effort += located.effort(access);
        let Located { object, start, ref span, pattern } = located;
        let space = space_of(global, object);
        let mut is_counted = !COUNT || space.is_none() && matches!(object, Object::Buffer(_));
        if COUNT && let Some(space) = space {
            let cost = pattern.cost(span.start - start, space, STORE);
            is_counted = self.block.profile.count_unless_best(
                (self.path.site(setup.program), space, STORE),
                cost,
                mask,
            );
        }
        let is_watched = match object {
            _ if STORE => setup.checks(),
            Object::Buffer(buffer) => {
                let buffer = buffer as usize;
                setup.checks()
                    && (setup.watches_reads(buffer) || !global.buffers[buffer].bytes.is_wholly_set())
                    || self.block.journal.hides(global, buffer, span)
            }
            _ => setup.checks(),
        };
        if is_watched || !is_counted || !matches!(object, Object::Buffer(_) | Object::Shared(_)) {
            let target = AccessTarget::new(object, start, span, pattern, mask);
            return self.watched_access(access, &target, STORE, is_counted);
        }
        let registers = &mut self.warp.registers;
        if STORE {
            let data = &mut self.workbench.staging;
            data.resize(MAX_REQUEST_BYTES, 0);
            let element = access.ty.bytes() as usize;
            for (index, &from) in access.values.iter().enumerate() {
                pack(&mut data[index * element..], registers.row(from), element, access.bytes() as usize);
            }
            let mut offsets = [0; LANES];
            let (count, size) =
                cut_into_pieces(&mut offsets, data, span.start, pattern, mask, access.bytes());
            let (offsets, data) = (&offsets[..count], &data[..count * size]);
            match object {
                Object::Buffer(buffer) => {
                    self.block.journal.record_pieces(buffer as usize, span, offsets, size, data)
                }
                _ => self.shared.bytes.scatter(offsets, size, data),
            }
            return self.advance();
        }
        let bytes = if let Object::Buffer(buffer) = object {
            &global.buffers[buffer as usize].bytes
        } else {
            &self.shared.bytes
        };
        let data = bytes.data(span.start as usize..span.end as usize);
        let shape = if pattern.shape == Shape::Run && access.values.len() > 1 {
            Shape::Scattered
        } else {
            pattern.shape
        };
        let (is_whole, wide) = (mask == self.warp.live, access.value_bits > 32);
        for (index, &to) in access.values.iter().enumerate() {
            let row = if is_whole { &mut registers.rows[to as usize] } else { &mut self.workbench.scratch };
            gather(
                row,
                &data[index * access.ty.bytes() as usize..],
                &pattern.offsets,
                shape,
                access.ty,
                wide,
            );
            if is_whole {
                registers.mark_set(to, u32::MAX);
            } else {
                registers.write(to, &self.workbench.scratch, mask, wide);
            }
        }
        self.advance()
    }

    #[inline(never)]
    fn watched_access(
        &mut self,
        access: &Access,
        target: &AccessTarget,
        store: bool,
        is_counted: bool,
    ) -> Step {
        if !is_counted {
            self.count_request(access, target, store, true);
        }
        if store {
            self.note_store();
            self.store_elements(access, target);
        } else {
            self.load_elements(access, access.kind, target);
        }
        self.advance()
    }
}

/// Fills every lane of `row` from `data`; the high halves only if `wide`.
#[inline(always)]
pub(super) fn gather(row: &mut Row, data: &[u8], offsets: &[u32; LANES], shape: Shape, ty: Type, wide: bool) {
    let low = &mut row.low;
    match (ty.bytes(), ty.is_signed()) {
        (4, _) => gather_half(low, data, offsets, shape, u32::from_le_bytes),
        (1, false) => gather_half(low, data, offsets, shape, |[byte]| byte.into()),
        (1, true) => gather_half(low, data, offsets, shape, |[byte]| byte as i8 as u32),
        (2, false) => gather_half(low, data, offsets, shape, |bytes| u16::from_le_bytes(bytes).into()),
        (2, true) => gather_half(low, data, offsets, shape, |bytes| i16::from_le_bytes(bytes) as u32),
        _ if shape == Shape::Run => return gather_runs_of_doubles(row, data, offsets),
        _ => {
            gather_half(low, data, offsets, shape, |bytes| u64::from_le_bytes(bytes) as u32);
            let high = |bytes| (u64::from_le_bytes(bytes) >> 32) as u32;
            return gather_half(&mut row.high, data, offsets, shape, high);
        }
    }
    if wide {
        let sign = u32::from(ty.is_signed()).wrapping_neg();
        for lane in 0..LANES {
            row.high[lane] = (row.low[lane] as i32 >> 31) as u32 & sign;
        }
    }
}

/// With both halves taken in one loop, it becomes vector code.
#[inline(always)]
fn gather_runs_of_doubles(row: &mut Row, data: &[u8], offsets: &[u32; LANES]) {
    let (words, _) = data.as_chunks::<4>();
    for first in (0..LANES).step_by(GROUP) {
        let run = &words[offsets[first] as usize / 4..][..2 * GROUP];
        let (mut low, mut high) = ([0; GROUP], [0; GROUP]);
        for lane in 0..GROUP {
            (low[lane], high[lane]) =
                (u32::from_le_bytes(run[2 * lane]), u32::from_le_bytes(run[2 * lane + 1]));
        }
        row.low[first..][..GROUP].copy_from_slice(&low);
        row.high[first..][..GROUP].copy_from_slice(&high);
    }
}

#[inline(always)]
fn gather_half<const SIZE: usize>(
    half: &mut [u32; LANES],
    data: &[u8],
    offsets: &[u32; LANES],
    shape: Shape,
    widen: impl Fn([u8; SIZE]) -> u32,
) {
    // An access is aligned to its size, so its offset is a whole number of elements.
    let (elements, _) = data.as_chunks::<SIZE>();
    for (group, offsets) in half.as_chunks_mut::<GROUP>().0.iter_mut().zip(offsets.as_chunks::<GROUP>().0) {
        let first = offsets[0] as usize / SIZE;
        // Each group is made whole before it is stored, so that it is stored as one vector.
        let mut values = [0; GROUP];
        match shape {
            Shape::Same => values = [widen(elements[first]); GROUP],
            Shape::Run => {
                for (value, &bytes) in values.iter_mut().zip(&elements[first..first + GROUP]) {
                    *value = widen(bytes);
                }
            }
            Shape::Scattered => {
                for (value, &offset) in values.iter_mut().zip(offsets) {
                    *value = widen(elements[offset as usize / SIZE]);
                }
            }
        }
        *group = values;
    }
}

/// Writes the low `size` bytes of each lane, `stride` bytes apart.
#[inline(always)]
pub(super) fn pack(data: &mut [u8], row: &Row, size: usize, stride: usize) {
    match (size, stride) {
        (1, 1) => pack_sized::<1>(data, row, 1),
        (4, 4) => pack_sized::<4>(data, row, 4),
        (8, 8) => pack_sized::<8>(data, row, 8),
        _ => pack_strided(data, row, size, stride),
    }
}

#[inline(never)]
fn pack_strided(data: &mut [u8], row: &Row, size: usize, stride: usize) {
    match size {
        1 => pack_sized::<1>(data, row, stride),
        2 => pack_sized::<2>(data, row, stride),
        4 => pack_sized::<4>(data, row, stride),
        _ => pack_sized::<8>(data, row, stride),
    }
}

#[inline(always)]
fn pack_sized<const SIZE: usize>(data: &mut [u8], row: &Row, stride: usize) {
    let data = &mut data[..(LANES - 1) * stride + SIZE];
    for lane in 0..LANES {
        data[lane * stride..][..SIZE].copy_from_slice(&row.get(lane).to_le_bytes()[..SIZE]);
    }
}

/// Cuts a store of `size` bytes a lane into pieces of one size: the whole warp, groups, or the active lanes.
/// Fills in their `offsets`, closes the gaps in `data`, and returns their count and their size.
#[inline(always)]
pub(super) fn cut_into_pieces(
    offsets: &mut [u32; LANES],
    data: &mut [u8],
    lowest: u32,
    pattern: &Pattern,
    mask: u32,
    size: u32,
) -> (usize, usize) {
    if pattern.is_one_run && mask == u32::MAX {
        offsets[0] = lowest;
        return (1, LANES * size as usize);
    }
    if pattern.shape == Shape::Run && mask == u32::MAX {
        (0..LANES / GROUP).for_each(|group| offsets[group] = lowest + pattern.offsets[group * GROUP]);
        return (LANES / GROUP, GROUP * size as usize);
    }
    let size = size as usize;
    for (piece, lane) in lanes(mask).enumerate() {
        offsets[piece] = lowest + pattern.offsets[lane];
        if piece != lane {
            data.copy_within(lane * size..(lane + 1) * size, piece * size);
        }
    }
    (mask.count_ones() as usize, size)
}
