//! What is known of the low bits of each register, which decides whether neighbouring accesses can be joined.

use parlab_sim::listing::{Instruction, Listing, Operand};

/// No access is wider than 16 bytes.
const BITS: u32 = 4;

/// A value is `residue` modulo 2 to the power of `bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LowBits {
    bits: u32,
    residue: i64,
}

const UNKNOWN: LowBits = LowBits { bits: 0, residue: 0 };

impl LowBits {
    fn new(bits: u32, residue: i64) -> Self {
        Self { bits: bits.min(BITS), residue: residue & ((1 << bits.min(BITS)) - 1) }
    }

    fn zeros(self) -> u32 {
        self.residue.trailing_zeros().min(self.bits)
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.bits.min(other.bits), self.residue + other.residue)
    }

    fn times(self, other: Self) -> Self {
        Self::new((self.bits + other.zeros()).min(other.bits + self.zeros()), self.residue * other.residue)
    }

    /// What holds of a value that may be either.
    fn or(self, other: Self) -> Self {
        Self::new(
            self.bits.min(other.bits).min((self.residue ^ other.residue).trailing_zeros()),
            self.residue,
        )
    }

    /// Whether the value plus `offset` is certain to be a multiple of `width`.
    pub fn aligns(self, offset: i64, width: i64) -> bool {
        self.bits >= width.trailing_zeros() && self.residue.wrapping_add(offset) % width == 0
    }

    pub fn is_known(self) -> bool {
        self.bits == BITS
    }
}

pub(super) struct Alignment(Vec<Option<LowBits>>);

impl Alignment {
    pub fn new(listing: &Listing) -> Self {
        let mut alignment = Self(vec![None; listing.register_bits.len()]);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for instruction in &listing.instructions {
                let Some(result) = alignment.of_result(instruction) else { continue };
                for &register in &instruction.writes {
                    let known = &mut alignment.0[register as usize];
                    let merged = Some(known.map_or(result, |known| known.or(result)));
                    changed |= std::mem::replace(known, merged) != merged;
                }
            }
        }
        alignment
    }

    /// `None` until an instruction that writes it has been looked at.
    pub fn of(&self, operand: Operand) -> Option<LowBits> {
        match operand {
            Operand::Register(register) => self.0[register as usize],
            Operand::Number(number) => Some(LowBits::new(BITS, number)),
            // The assembler knows where it has put an array, and arrays nearly always begin at a multiple of 16.
            Operand::Variable(_) => Some(LowBits::new(BITS, 0)),
            _ => Some(UNKNOWN),
        }
    }

    pub fn of_result(&self, instruction: &Instruction) -> Option<LowBits> {
        let of = |operand: &Operand| self.of(*operand);
        Some(match (instruction.opcode(), &instruction.reads[..]) {
            _ if instruction.is_float() || instruction.has("hi") || instruction.writes.len() > 1 => UNKNOWN,
            ("mov" | "cvt" | "cvta", [a]) => of(a)?,
            ("add", [a, b]) => of(a)?.plus(of(b)?),
            ("sub", [a, b]) => of(a)?.plus(of(b)?.times(LowBits::new(BITS, -1))),
            ("or", [a, b]) => LowBits::new(of(a)?.bits.min(of(b)?.bits), of(a)?.residue | of(b)?.residue),
            ("xor", [a, b]) => LowBits::new(of(a)?.bits.min(of(b)?.bits), of(a)?.residue ^ of(b)?.residue),
            ("selp", [a, b, _]) => of(a)?.or(of(b)?),
            ("and", [a, b]) => LowBits::new(of(a)?.zeros().max(of(b)?.zeros()), 0),
            ("mul", [a, b]) => of(a)?.times(of(b)?),
            ("mad", [a, b, c]) => of(a)?.times(of(b)?).plus(of(c)?),
            ("shl", [a, Operand::Number(bits)]) => of(a)?.times(LowBits::new(BITS, 1 << (*bits).clamp(0, 8))),
            _ => UNKNOWN,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_known_of_a_result_is_true(a in -999..999i64, b in -999..999i64, bits in [0..=BITS, 0..=BITS]) {
            let (x, y) = (LowBits::new(bits[0], a), LowBits::new(bits[1], b));
            for (known, value) in [(x.plus(y), a + b), (x.times(y), a * b), (x.or(y), a), (x.or(y), b)] {
                prop_assert_eq!(known, LowBits::new(known.bits, value));
            }
        }
    }
}
