//! Reading a texture, and finding a place in a surface.

use super::context::{Step, WarpContext};
use super::registers::Origin;
use super::report::{MessageParts, Object};
use super::unset::Decision;
use crate::alu::{Row, lanes};
use crate::memory::BufferKind;
use crate::program::{TexelOp, TexelUse};
use crate::{FindingKind, Texture};

impl WarpContext<'_> {
    pub(super) fn texel(&mut self, op: &TexelOp) -> Step {
        op.point.iter().chain([&op.handle]).for_each(|&input| _ = self.require_set(input, Decision::Address));
        let (mask, global) = (self.path.mask, self.global);
        let mut results: [Row; 4] = Default::default();
        let mut unset = None;
        self.block.extra_effort += 4 * u64::from(mask.count_ones());
        for lane in lanes(mask) {
            let Some(texture) = global.texture(self.warp.registers.row(op.handle).get(lane)) else {
                return self.abort(FindingKind::Trap, |MessageParts { who, .. }| {
                    format!("{who} uses a texture or surface object that was never created, or has been destroyed.")
                });
            };
            let Some((buffer, start)) = global
                .find(texture.address)
                .filter(|&(buffer, _)| global.buffers[buffer].kind != BufferKind::Freed)
            else {
                return self.abort(FindingKind::Trap, |MessageParts { who, .. }| {
                    format!("{who} uses a texture or surface whose memory has been freed.")
                });
            };
            let point = op.point.map(|coordinate| self.warp.registers.row(coordinate).low[lane]);
            match op.usage {
                TexelUse::Sample { .. } => {
                    let mut read = |offset: u64, size| {
                        let word = global.buffers[buffer].bytes.read(start as usize + offset as usize, size);
                        if word.unset != 0 {
                            unset.get_or_insert((0, buffer)).0 |= 1 << lane;
                        }
                        word.value as u32
                    };
                    let channels = sample_lane(texture, op, point, &mut read);
                    results.iter_mut().zip(channels).for_each(|(row, bits)| row.low[lane] = bits);
                }
                TexelUse::Address { bytes, clamps, traps } => match place_in(texture, point, bytes, clamps) {
                    Some(offset) => {
                        (results[0].set(lane, texture.address + offset), results[1].set(lane, u64::MAX)).0
                    }
                    None if traps => {
                        let [x, y, _] = point.map(u32::cast_signed);
                        return self.abort(FindingKind::Trap, |MessageParts { who, .. }| {
                            format!("{who} uses byte {x} of row {y} of a surface, which lies outside it. There `x` counts bytes.")
                        });
                    }
                    None => {}
                },
            }
        }
        for (&to, row) in op.to.iter().zip(&results) {
            self.warp.registers.write(to, row, mask, true);
            if let Some((spoilt, buffer)) = unset.filter(|_| self.setup.checks()) {
                let origin =
                    Origin { site: self.site(), object: Object::Buffer(buffer as u32), calculated: true };
                self.warp.registers.mark_unset(to, spoilt, origin);
            }
        }
        self.advance()
    }
}

/// The four channels at one lane's `point`. `read` is as for [`Texture::sample`].
pub(super) fn sample_lane(
    texture: &Texture,
    op: &TexelOp,
    point: [u32; 3],
    read: &mut impl FnMut(u64, u32) -> u32,
) -> [u32; 4] {
    let number = |axis: usize| match op.usage {
        TexelUse::Sample { is_float: true } if axis < op.dimensions => f32::from_bits(point[axis]).into(),
        _ => point[axis].cast_signed().into(),
    };
    texture.sample([0, 1, 2].map(number), op.dimensions, read)
}

/// The offset of `bytes` bytes at `point`, whose first coordinate counts bytes.
fn place_in(surface: &Texture, point: [u32; 3], bytes: u32, clamps: bool) -> Option<u64> {
    let [width, height, depth] = surface.extent.map(i64::from);
    let last = [width * i64::from(surface.format.bytes()) - i64::from(bytes), height - 1, depth - 1];
    let mut at = [0; 3];
    for axis in 0..3 {
        let wanted = i64::from(point[axis].cast_signed());
        let nearest = wanted.min(last[axis]).max(0);
        at[axis] = Some(nearest as u64).filter(|_| last[axis] >= 0 && (clamps || nearest == wanted))?;
    }
    Some(surface.offset(at))
}
