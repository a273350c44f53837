//! A group's loads, stores and atomics.

use super::affine::Affine;
use super::group::Group;
use super::locate::{Region, Regular, Requests};
use super::writes::Writes;
use crate::alu::{LANES, Row, lanes, vectorised};
use crate::exec::direct::{cut_into_pieces, gather, pack};
use crate::exec::patterns::{Pattern, Shape};
use crate::exec::report::Object;
use crate::exec::setup::Setup;
use crate::memory::{Bytes, Global, Word};
use crate::program::{Access, Atomic};

impl Group<'_> {
    #[inline(always)]
    pub fn load(&mut self, global: &Global, writes: &mut Writes, pc: usize, access: &Access) -> Option<()> {
        let (context, element) = ((self.setup, global), access.ty.bytes() as usize);
        let affine = Region::of(context, &self.values, access, false);
        let is_committed =
            affine.as_ref().is_some_and(|(region, _)| !writes.may_hide(region.object, &region.span));
        if let Some((region, address)) = &affine
            && is_committed
            && address.as_uniform().is_some()
        {
            let bytes = bytes_of(context, &self.shared, region.object)?;
            for (offset, &to) in (region.span.start as usize..).step_by(element).zip(&access.values) {
                let value = access.ty.extend(bytes.read(offset, element as u32).value);
                self.values.set(to, Affine::uniform(value), &self.active);
            }
            return Some(());
        }
        let (results, wide) = (&mut self.results[..access.values.len()], access.value_bits > 32);
        match self.locator.requests((self.shape, &mut self.values), (pc, access), affine) {
            Requests::Regular(regular) if is_committed => {
                let bytes = bytes_of(context, &self.shared, regular.region.object)?;
                let warps = if regular.repeats { 1 } else { self.active.warps };
                for (index, result) in results.iter_mut().enumerate() {
                    let data = &bytes.data(0..bytes.len())[index * element..];
                    gather_regular(
                        result.prepare(self.shape, regular.repeats),
                        warps,
                        data,
                        &regular,
                        access,
                    );
                }
            }
            mut requests => {
                results.iter_mut().for_each(|result| _ = result.prepare(self.shape, false));
                for (warp, mask) in self.active.each() {
                    let (object, start, pattern) =
                        requests.of(context, (&self.values, access), (warp, mask), false)?;
                    let span = start..start + pattern.spread + access.bytes();
                    let (mut offsets, mut shape) = (pattern.offsets, shape_of(pattern, access));
                    let data = match object {
                        Object::Buffer(buffer) if writes.may_hide(object, &span) => {
                            let mut read = |start, data: &mut [u8]| writes.read(global, buffer, start, data);
                            if span.len() > self.staging.len() {
                                shape = Shape::Scattered;
                                stage_lanes(&mut self.staging, &mut offsets, start, access.bytes(), read)?;
                            } else {
                                read(start, &mut self.staging[..span.len()])?;
                            }
                            &self.staging[..]
                        }
                        _ => bytes_of(context, &self.shared, object)?.data(start as usize..span.end as usize),
                    };
                    for (index, result) in results.iter_mut().enumerate() {
                        gather(
                            &mut result.rows[warp],
                            &data[index * element..],
                            &offsets,
                            shape,
                            access.ty,
                            wide,
                        );
                    }
                }
            }
        }
        for (result, &to) in results.iter_mut().zip(&access.values) {
            self.values.set_rows(to, result, &self.active, wide);
        }
        Some(())
    }

    #[inline(always)]
    pub fn store(&mut self, global: &Global, writes: &mut Writes, pc: usize, access: &Access) -> Option<()> {
        let (context, element, size) = ((self.setup, global), access.ty.bytes() as usize, access.bytes());
        access.values.iter().for_each(|&from| self.values.spell_out(from));
        let affine = Region::of(context, &self.values, access, true);
        let mut requests = self.locator.requests((self.shape, &mut self.values), (pc, access), affine);
        for (warp, mask) in self.active.each() {
            let (object, start, pattern) =
                requests.of(context, (&self.values, access), (warp, mask), true)?;
            for (index, &from) in access.values.iter().enumerate() {
                pack(
                    &mut self.staging[index * element..],
                    self.values.rows(from).of(warp),
                    element,
                    size as usize,
                );
            }
            let mut offsets = [0; LANES];
            let (count, piece) = cut_into_pieces(&mut offsets, &mut self.staging, start, pattern, mask, size);
            let (offsets, data) = (&offsets[..count], &self.staging[..count * piece]);
            match object {
                Object::Buffer(buffer) => {
                    writes.scatter(global, buffer, offsets, piece, data)?;
                }
                Object::Shared(_) => self.shared.scatter(offsets, piece, data),
                _ => return None,
            }
        }
        Some(())
    }

    /// An atomic whose result is dropped.
    pub fn update(&mut self, global: &Global, writes: &mut Writes, pc: usize, atomic: &Atomic) -> Option<()> {
        let (context, access, update) = ((self.setup, global), &atomic.access, atomic.update);
        atomic.operands.iter().for_each(|&operand| self.values.spell_out(operand));
        let affine = Region::of(context, &self.values, access, true);
        let mut requests = self.locator.requests((self.shape, &mut self.values), (pc, access), affine);
        for (warp, mask) in self.active.each() {
            let (object, start, pattern) =
                requests.of(context, (&self.values, access), (warp, mask), true)?;
            let [a, b] = atomic.operands.map(|operand| self.values.rows(operand).of(warp));
            let parts = lanes(mask).map(|lane| (start + pattern.offsets[lane], [a.get(lane), b.get(lane)]));
            match object {
                Object::Buffer(buffer) => writes.update(buffer, update, parts)?,
                Object::Shared(_) => parts.for_each(|(offset, operands)| {
                    let old = self.shared.read(offset as usize, access.bytes()).value;
                    let new = Word { value: update.apply(old, operands, false), unset: 0 };
                    self.shared.write(offset as usize, access.bytes(), new);
                }),
                _ => return None,
            }
        }
        Some(())
    }
}

/// Declines local memory.
#[inline(always)]
fn bytes_of<'b>(
    (setup, global): (&'b Setup, &'b Global),
    shared: &'b Bytes,
    object: Object,
) -> Option<&'b Bytes> {
    match object {
        Object::Buffer(buffer) => Some(&global.buffers[buffer as usize].bytes),
        Object::Shared(_) => Some(shared),
        Object::Arguments => Some(&setup.arguments),
        _ => None,
    }
}

/// The shape of one element of a vector.
#[inline(always)]
fn shape_of(pattern: &Pattern, access: &Access) -> Shape {
    if pattern.shape == Shape::Run && access.values.len() > 1 { Shape::Scattered } else { pattern.shape }
}

/// Fills every lane of the rows of `warps`.
fn gather_regular(rows: &mut [Row], warps: u32, data: &[u8], regular: &Regular, access: &Access) {
    let (pattern, shape, wide) = (regular.pattern, shape_of(regular.pattern, access), access.value_bits > 32);
    let is_word = access.bytes() == 4 && access.values.len() == 1 && !wide;
    let (words, _) = data.as_chunks::<4>();
    vectorised(
        #[inline(always)]
        || {
            if is_word && pattern.spread == 0 {
                for warp in lanes(warps) {
                    rows[warp].low = [u32::from_le_bytes(words[regular.start(warp) as usize / 4]); LANES];
                }
                return;
            }
            if is_word && pattern.is_one_run {
                for warp in lanes(warps) {
                    let run = &words[regular.start(warp) as usize / 4..][..LANES];
                    // The row is made whole before it is stored, so that it is moved as vectors.
                    let mut values = [0; LANES];
                    for (value, &bytes) in values.iter_mut().zip(run) {
                        *value = u32::from_le_bytes(bytes);
                    }
                    rows[warp].low = values;
                }
                return;
            }
            for warp in lanes(warps) {
                let data = &data[regular.start(warp) as usize..];
                gather(&mut rows[warp], data, &pattern.offsets, shape, access.ty, wide);
            }
        },
    );
}

/// Reads each lane's `size` bytes into `staging`, side by side, and makes `offsets` say where they are.
fn stage_lanes(
    staging: &mut [u8],
    offsets: &mut [u32; LANES],
    start: u32,
    size: u32,
    mut read: impl FnMut(u32, &mut [u8]) -> Option<()>,
) -> Option<()> {
    for ((lane, offset), data) in (0..).zip(offsets).zip(staging.chunks_exact_mut(size as usize)) {
        read(start + std::mem::replace(offset, lane * size), data)?;
    }
    Some(())
}
