//! A warp's registers, with the bits of each that are unset. Local memory is held the same way, a word a row.

use std::ops::Range;

use super::report::Object;
use crate::alu::{AluFunction, LANES, Row, lanes, low_bits};
use crate::program::Register;
use crate::site::Site;

/// Where an unset value came from.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Origin {
    /// Where it was first read; 0 if it has only been moved about.
    pub site: Site,
    pub object: Object,
    /// True once it has entered a calculation, and is no longer a mere copy.
    pub calculated: bool,
}

/// Lanes with unset bits. Those in `partly` have their bits in a row of their own; the rest are wholly unset.
#[derive(Clone, Copy, Default)]
struct Unset {
    lanes: u32,
    partly: u32,
}

#[derive(Clone, Default)]
pub(super) struct Registers {
    pub rows: Vec<Row>,
    unset: Vec<Unset>,
    origins: Vec<Origin>,
    /// Grown only as needed, which in most kernels is never.
    unset_bits: Vec<Row>,
}

impl Registers {
    /// Adds rows of zeros, or drops rows, to make `count`.
    pub fn resize(&mut self, count: usize) {
        self.rows.resize(count, Row::default());
        self.unset.resize(count, Unset::default());
        self.origins.resize(count, Origin::default());
    }

    #[inline(always)]
    pub fn row(&self, register: Register) -> &Row {
        &self.rows[register as usize]
    }

    #[inline(always)]
    pub fn unset_lanes(&self, register: Register) -> u32 {
        self.unset[register as usize].lanes
    }

    pub fn origin(&self, register: Register) -> Origin {
        self.origins[register as usize]
    }

    #[inline]
    pub fn unset_bits(&self, register: Register, lane: usize) -> u64 {
        let unset = self.unset[register as usize];
        match (unset.lanes >> lane & 1, unset.partly >> lane & 1) {
            (0, _) => 0,
            (_, 0) => u64::MAX,
            _ => self.unset_bits[register as usize].get(lane),
        }
    }

    /// Writes set values to the lanes of `mask`.
    #[inline(always)]
    pub fn write(&mut self, register: Register, values: &Row, mask: u32, wide: bool) {
        self.rows[register as usize].merge(values, mask, wide);
        self.mark_set(register, mask);
    }

    /// Computes set values for all of a warp's live lanes, unless `to` is one of the inputs. Returns true if it did.
    #[inline(always)]
    pub fn compute_in_place(
        &mut self,
        to: Register,
        from: [Register; 3],
        function: &AluFunction,
        live: u32,
    ) -> bool {
        let (below, [result, above @ ..]) = self.rows.split_at_mut(to as usize) else { return false };
        let row = |from: Register| match from < to {
            true => below.get(from as usize),
            false => above.get((from - to).wrapping_sub(1) as usize),
        };
        let (Some(a), Some(b), Some(c)) = (row(from[0]), row(from[1]), row(from[2])) else { return false };
        (function.compute.run)(result, a, b, c, live);
        self.unset[to as usize].lanes = 0;
        true
    }

    #[inline(always)]
    pub fn mark_set(&mut self, register: Register, mask: u32) {
        self.unset[register as usize].lanes &= !mask;
    }

    #[inline]
    pub fn mark_unset(&mut self, register: Register, mask: u32, origin: Origin) {
        let unset = &mut self.unset[register as usize];
        *unset = Unset { lanes: unset.lanes | mask, partly: unset.partly & !mask };
        self.origins[register as usize] = origin;
    }

    pub fn mark_all_unset(&mut self, registers: Range<Register>, mask: u32) {
        registers.for_each(|register| self.mark_unset(register, mask, Origin::default()));
    }

    /// Gives the lanes of `mask` the unset bits in `bits`, of which the low `width` count.
    pub fn mark_bits(&mut self, register: Register, mask: u32, bits: &Row, width: u32, origin: Origin) {
        for lane in lanes(mask) {
            self.mark_lane(register, lane, bits.get(lane), width, origin);
        }
    }

    #[inline]
    pub fn mark_lane(&mut self, register: Register, lane: usize, bits: u64, width: u32, origin: Origin) {
        let bits = bits & low_bits(width);
        if bits == 0 {
            return self.mark_set(register, 1 << lane);
        }
        self.mark_unset(register, 1 << lane, origin);
        if bits != low_bits(width) {
            self.unset[register as usize].partly |= 1 << lane;
            self.bits_row(register).set(lane, bits);
        }
    }

    fn bits_row(&mut self, register: Register) -> &mut Row {
        if self.unset_bits.len() <= register as usize {
            self.unset_bits.resize(register as usize + 1, Row::default());
        }
        &mut self.unset_bits[register as usize]
    }

    /// Copies one register to another, unset bits and all.
    #[inline(always)]
    pub fn copy(&mut self, to: Register, from: Register, mask: u32, wide: bool) {
        let Ok([target, source]) = self.rows.get_disjoint_mut([to as usize, from as usize]) else { return };
        target.merge(source, mask, wide);
        self.mark_set(to, mask);
        if self.unset_lanes(from) & mask != 0 {
            self.apply_marks(to, self.marks(from, mask));
        }
    }

    /// Copies from another file of registers.
    #[inline]
    pub fn copy_from(&mut self, to: Register, source: &Registers, from: Register, mask: u32, wide: bool) {
        self.write(to, source.row(from), mask, wide);
        if source.unset_lanes(from) & mask != 0 {
            self.apply_marks(to, source.marks(from, mask));
        }
    }

    pub fn marks(&self, register: Register, mask: u32) -> UnsetBits {
        let unset = self.unset[register as usize];
        let unset = Unset { lanes: unset.lanes & mask, partly: unset.partly & unset.lanes & mask };
        let bits = (unset.partly != 0).then(|| Box::new(self.unset_bits[register as usize].clone()));
        UnsetBits { unset, bits, origin: self.origin(register) }
    }

    pub fn apply_marks(&mut self, register: Register, marks: UnsetBits) {
        self.mark_unset(register, marks.unset.lanes, marks.origin);
        if let Some(bits) = marks.bits {
            self.unset[register as usize].partly |= marks.unset.partly;
            self.bits_row(register).merge(&bits, marks.unset.partly, true);
        }
    }

    /// Every lane's unset bits.
    pub fn unset_row(&self, register: Register) -> Row {
        let mut bits = Row::default();
        (0..LANES).for_each(|lane| bits.set(lane, self.unset_bits(register, lane)));
        bits
    }

    /// A copy of some registers, numbered from 0.
    pub fn saved(&self, registers: impl ExactSizeIterator<Item = Register>) -> Registers {
        let mut saved = Registers::default();
        saved.resize(registers.len());
        (0..).zip(registers).for_each(|(to, from)| saved.copy_from(to, self, from, u32::MAX, true));
        saved
    }

    pub fn restore(&mut self, registers: impl Iterator<Item = Register>, saved: &Registers, mask: u32) {
        (0..).zip(registers).for_each(|(from, to)| self.copy_from(to, saved, from, mask, true));
    }
}

/// Which bits of one register are unset, on their way to another.
pub(super) struct UnsetBits {
    unset: Unset,
    bits: Option<Box<Row>>,
    pub origin: Origin,
}
