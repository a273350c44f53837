//! Unset values. They may be loaded and copied freely; a finding comes only when one decides something.

use super::context::WarpContext;
use super::registers::Origin;
use super::report::{Fault, Object};
use crate::FindingKind;
use crate::alu::{AluFunction, LANES, Propagation, Row, first_lane};
use crate::program::Register;

/// Values to try in place of the unset bits of each of three inputs. Each bit is tried both ways, and the
/// inputs differ so that unset bits cannot cancel.
const TRIALS: [[u64; 3]; 4] = [
    [0, 0, 0],
    [u64::MAX, u64::MAX, u64::MAX],
    [0x5555_5555_5555_5555, 0xaaaa_aaaa_aaaa_aaaa, 0],
    [0xaaaa_aaaa_aaaa_aaaa, 0x5555_5555_5555_5555, 0x3333_3333_3333_3333],
];

/// What an unset value went on to decide.
#[derive(Clone, Copy)]
pub(super) enum Decision {
    Branch,
    Address,
    Result,
}

impl WarpContext<'_> {
    /// The slow path of arithmetic, for inputs with unset bits in the lanes of `spoilt`. The value is in `scratch`.
    #[cold]
    pub(super) fn write_spoilt(
        &mut self,
        to: Register,
        from: [Register; 3],
        function: &AluFunction,
        spoilt: u32,
    ) {
        let mask = self.path.mask;
        let site = self.site();
        let registers = &self.warp.registers;
        let culprit =
            from.into_iter().find(|&input| registers.unset_lanes(input) & mask != 0).unwrap_or(from[0]);
        let mut origin = registers.origin(culprit);
        origin.site = if origin.site == 0 { site } else { origin.site };
        origin.calculated |= function.spread != Propagation::Bits;
        let changing =
            (function.spread != Propagation::Whole).then(|| self.changing_bits(from, function, spoilt));
        let registers = &mut self.warp.registers;
        registers.write(to, &self.workbench.scratch, mask, function.result_bits > 32);
        match changing {
            Some(bits) => registers.mark_bits(to, spoilt, &bits, function.result_bits, origin),
            None => registers.mark_unset(to, spoilt, origin),
        }
    }

    /// The bits of the result that depend on unset bits, found by trying other values for those.
    fn changing_bits(&self, from: [Register; 3], function: &AluFunction, spoilt: u32) -> Row {
        let registers = &self.warp.registers;
        let unset = from.map(|input| registers.unset_row(input));
        let mut changing = Row::default();
        let mut result = Row::default();
        for trial in TRIALS {
            let [a, b, c] = std::array::from_fn(|input| {
                let mut row = registers.row(from[input]).clone();
                for lane in 0..LANES {
                    let unset = unset[input].get(lane);
                    row.set(lane, row.get(lane) & !unset | trial[input] & unset);
                }
                row
            });
            (function.compute.run)(&mut result, &a, &b, &c, spoilt);
            for lane in 0..LANES {
                changing.set(lane, changing.get(lane) | result.get(lane) ^ self.workbench.scratch.get(lane));
            }
        }
        if function.spread == Propagation::Bytes {
            for lane in 0..LANES {
                let bytes = changing.get(lane).to_le_bytes().map(|byte| if byte == 0 { 0 } else { u8::MAX });
                changing.set(lane, u64::from_le_bytes(bytes));
            }
        }
        changing
    }

    /// Reports `register` if it is unset in an active lane, and returns those lanes.
    #[inline(always)]
    pub(super) fn require_set(&mut self, register: Register, decision: Decision) -> u32 {
        let spoilt = self.warp.registers.unset_lanes(register) & self.path.mask;
        if spoilt != 0 {
            self.report_unset(self.warp.registers.origin(register), spoilt, decision);
        }
        spoilt
    }

    #[cold]
    pub(super) fn report_unset(&mut self, origin: Origin, spoilt: u32, decision: Decision) {
        let kind = match origin.object {
            Object::Nothing | Object::Local(_) => FindingKind::UnsetVariable,
            Object::AbsentLane => FindingKind::WarpMask,
            _ => FindingKind::UnsetMemory,
        };
        let here = self.fault(kind, first_lane(spoilt), origin.object);
        let site = if origin.site == 0 { here.site } else { origin.site };
        let used_at = self.setup.program.place(here.site, site).filter(|_| site != here.site);
        let fault = Fault { site, other_site: used_at.as_ref().map_or(0, |_| here.site), ..here };
        self.report(fault, |words| {
            let who = &words.who;
            let name = &words.name;
            let effect = match decision {
                Decision::Branch => "decides a branch",
                Decision::Address => "is used in an address",
                Decision::Result => "ends up in a result",
            };
            let effect = used_at.map_or(effect.to_owned(), |place| format!("{effect} on {place}"));
            match origin.object {
                Object::AbsentLane => format!(
                    "{who} shuffles from a lane that is not taking part, and the junk it gets {effect}. \
                     Let all 32 lanes reach the shuffle, with a neutral value for those past the end."
                ),
                Object::Shared(_) => format!(
                    "{who} reads a part of {name} that no thread has written, and that value {effect}. \
                     Shared memory starts as junk: fill all that is read, in the last, partial block too."
                ),
                Object::Buffer(_) => format!(
                    "{who} reads a part of {name} that nothing has written, and that value {effect}. \
                     New device memory holds junk, not zeros: copy to it or write it first."
                ),
                _ => format!(
                    "{who} reads {name} before giving it a value, and that junk {effect}. \
                     Variables do not start at zero: set it where it is declared."
                ),
            }
        });
    }
}
