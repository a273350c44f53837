//! What a group does a warp at a time: shuffles, votes and reading textures.

use super::group::Group;
use crate::alu::{Row, first_lane, lanes, vectorised};
use crate::exec::collective::{agreeing, exchange};
use crate::exec::texels::sample_lane;
use crate::memory::{BufferKind, Global};
use crate::program::{Collective, CollectiveKind, Register, TexelOp, TexelUse};

impl Group<'_> {
    pub fn read_active_lanes(&mut self, to: Register) {
        let rows = self.results[0].prepare(self.shape, false);
        self.active.each().for_each(|(warp, mask)| rows[warp] = Row::splat(mask.into()));
        self.values.set_rows(to, &mut self.results[0], &self.active, true);
    }

    /// Declines unless the lanes that each mask names are all here.
    pub fn exchange(&mut self, collective: &Collective) -> Option<()> {
        collective.from.iter().chain([&collective.members]).for_each(|&from| self.values.spell_out(from));
        let [values, flags, ..] = &mut self.results;
        let (value_rows, flag_rows) = (values.prepare(self.shape, false), flags.prepare(self.shape, false));
        vectorised(
            #[inline(always)]
            || {
                for (warp, mask) in self.active.each() {
                    let (members, mut rest) = (self.values.rows(collective.members).of(warp), mask);
                    while rest != 0 {
                        let named = members.low[first_lane(rest)];
                        let present = agreeing(members, mask, named);
                        if named & self.live[warp] != present {
                            return None;
                        }
                        rest &= !present;
                        if collective.kind == CollectiveKind::Sync {
                            continue;
                        }
                        let mut inputs: [Row; 3] = Default::default();
                        for (input, from) in inputs.iter_mut().zip(collective.from) {
                            input.merge(self.values.rows(from).of(warp), present, true);
                        }
                        let result = exchange(collective.kind, &inputs, present);
                        value_rows[warp].merge(&result.values, present, false);
                        flag_rows[warp].merge(&result.flags, present, false);
                    }
                }
                Some(())
            },
        )?;
        if collective.kind != CollectiveKind::Sync {
            self.values.set_rows(collective.to, values, &self.active, false);
            self.values.set_rows(collective.to_predicate, flags, &self.active, false);
        }
        Some(())
    }

    /// Declines surfaces.
    pub fn sample(&mut self, global: &Global, op: &TexelOp) -> Option<()> {
        let TexelUse::Sample { is_float } = op.usage else { return None };
        let texture = global.texture(self.values.affine(op.handle)?.as_uniform()?)?;
        let (buffer, start) = global.find(texture.address)?;
        let bytes = &Some(&global.buffers[buffer]).filter(|buffer| buffer.kind != BufferKind::Freed)?.bytes;
        let data = bytes.data(start as usize..bytes.len());
        op.point.iter().for_each(|&from| self.values.spell_out(from));
        let results = &mut self.results[..op.to.len()];
        results.iter_mut().for_each(|result| _ = result.prepare(self.shape, false));
        let mut read = |offset: u64, size| bytes.read(start as usize + offset as usize, size).value as u32;
        vectorised(
            #[inline(always)]
            || {
                for (warp, mask) in self.active.each() {
                    let point = op.point.map(|from| &self.values.rows(from).of(warp).low);
                    if let Some(offsets) = texture.offsets_within(point, op.dimensions, is_float) {
                        for (channel, result) in (0..).zip(&mut *results) {
                            texture.read_channel(data, &offsets, channel, &mut result.rows[warp].low);
                        }
                        continue;
                    }
                    for lane in lanes(mask) {
                        let channels = sample_lane(texture, op, point.map(|row| row[lane]), &mut read);
                        results
                            .iter_mut()
                            .zip(channels)
                            .for_each(|(result, bits)| result.rows[warp].low[lane] = bits);
                    }
                }
            },
        );
        for (result, &to) in results.iter_mut().zip(&op.to) {
            self.values.set_rows(to, result, &self.active, false);
        }
        Some(())
    }
}
