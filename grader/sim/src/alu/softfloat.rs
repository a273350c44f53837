//! IEEE arithmetic in any format and rounding direction, for what the host's own cannot do.

use super::row::low_bits;
use crate::ptx::{Mnemonic, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
}

impl Rounding {
    /// Takes one of four modifiers, given in the order of the variants.
    fn take_among(name: &mut Mnemonic, modifiers: [&str; 4]) -> Option<Self> {
        let directions = [Self::NearestEven, Self::TowardZero, Self::Down, Self::Up];
        modifiers.into_iter().zip(directions).find(|(modifier, _)| name.take(modifier)).map(|found| found.1)
    }

    pub fn take(name: &mut Mnemonic) -> Option<Self> {
        Self::take_among(name, ["rn", "rz", "rm", "rp"])
    }

    pub fn take_integral(name: &mut Mnemonic) -> Option<Self> {
        Self::take_among(name, ["rni", "rzi", "rmi", "rpi"])
    }

    pub fn to_integral(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::TowardZero => value.trunc(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
        }
    }

    fn is_away_from_zero(self, negative: bool) -> bool {
        self == if negative { Self::Down } else { Self::Up }
    }
}

/// An unrounded number. An inexact one has its lowest bit set, far below where rounding looks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Exact {
    Nan,
    Infinite { negative: bool },
    Finite { negative: bool, digits: u128, exponent: i32 },
}

use Exact::{Finite, Infinite, Nan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

impl Format {
    pub const HALF: Self = Self { exponent_bits: 5, fraction_bits: 10 };
    pub const BRAIN: Self = Self { exponent_bits: 8, fraction_bits: 7 };
    pub const SINGLE: Self = Self { exponent_bits: 8, fraction_bits: 23 };
    pub const DOUBLE: Self = Self { exponent_bits: 11, fraction_bits: 52 };

    /// The format of a float type, or of each half of a packed one.
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::F16 | Type::F16x2 => Some(Self::HALF),
            Type::Bf16 | Type::Bf16x2 => Some(Self::BRAIN),
            Type::F32 => Some(Self::SINGLE),
            Type::F64 => Some(Self::DOUBLE),
            _ => None,
        }
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> u64 {
        low_bits(self.exponent_bits) << self.fraction_bits
    }

    pub fn one(self) -> u64 {
        low_bits(self.exponent_bits - 1) << self.fraction_bits
    }

    /// The NaN that the card makes.
    pub fn nan(self) -> u64 {
        if self == Self::DOUBLE { 0xfff8 << 48 } else { self.sign_bit() - 1 }
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    /// Replaces a subnormal number by a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// The exponent of the smallest subnormal number.
    fn least_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    pub fn unpack(self, bits: u64) -> Exact {
        let negative = bits & self.sign_bit() != 0;
        let magnitude = self.magnitude(bits);
        if magnitude >= self.infinity() {
            return if magnitude == self.infinity() { Infinite { negative } } else { Nan };
        }
        let steps = (magnitude >> self.fraction_bits).saturating_sub(1);
        let digits = (magnitude - (steps << self.fraction_bits)).into();
        Finite { negative, digits, exponent: self.least_exponent() + steps as i32 }
    }

    pub fn round(self, value: Exact, rounding: Rounding) -> u64 {
        let (negative, magnitude) = match value {
            Nan => return self.nan(),
            Infinite { negative } => (negative, self.infinity()),
            Finite { negative, digits: 0, .. } => (negative, 0),
            Finite { negative, digits, exponent } => {
                (negative, self.round_finite(negative, digits, exponent, rounding))
            }
        };
        magnitude | if negative { self.sign_bit() } else { 0 }
    }

    /// Whether `value`, rounded to full precision, is below the normal numbers. Rounding it as a subnormal
    /// number could lift it to the least of them, which `.ftz` on a card does not do.
    pub fn underflows(self, value: Exact, rounding: Rounding) -> bool {
        self.magnitude(self.round(value.times(Exact::from_integer(2)), rounding)) < 2 << self.fraction_bits
    }

    fn round_finite(self, negative: bool, digits: u128, exponent: i32, rounding: Rounding) -> u64 {
        let unit = (exponent + digits.ilog2() as i32 - self.fraction_bits as i32).max(self.least_exponent());
        // Two extra bits: the half, and whether anything lies below it.
        let guarded = shift_keeping_sticky(digits, unit - 2 - exponent);
        let up = match rounding {
            Rounding::NearestEven => guarded & 3 == 3 || guarded & 7 == 6,
            directed => guarded & 3 != 0 && directed.is_away_from_zero(negative),
        };
        let base = ((unit - self.least_exponent()) as u128) << self.fraction_bits;
        let overflows_to_infinity = rounding == Rounding::NearestEven || rounding.is_away_from_zero(negative);
        let largest = self.infinity() - u64::from(!overflows_to_infinity);
        (base + (guarded >> 2) + u128::from(up)).min(largest.into()) as u64
    }

    /// The value as a double, which holds every format exactly.
    pub fn widen(self, bits: u64) -> f64 {
        match self {
            Self::DOUBLE => f64::from_bits(bits),
            Self::SINGLE => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(Self::DOUBLE.round(self.unpack(bits), Rounding::NearestEven)),
        }
    }

    /// The nearest value in this format.
    pub fn narrow(self, value: f64) -> u64 {
        match self {
            Self::DOUBLE => value.to_bits(),
            Self::SINGLE => super::row::single_bits(value as f32).into(),
            _ => self.round(Self::DOUBLE.unpack(value.to_bits()), Rounding::NearestEven),
        }
    }
}

/// Shifts right (left if `places` is negative), setting the lowest bit if any set bit is lost.
fn shift_keeping_sticky(digits: u128, places: i32) -> u128 {
    match places {
        ..=0 => digits << -places,
        1..128 => digits >> places | u128::from(digits << (128 - places) != 0),
        _ => u128::from(digits != 0),
    }
}

/// Moves the leading bit of nonzero `digits` to position `top`.
fn normalize(digits: u128, exponent: i32, top: u32) -> (u128, i32) {
    let places = top - digits.ilog2();
    (digits << places, exponent - places as i32)
}

impl Exact {
    pub fn from_integer(value: i128) -> Self {
        Finite { negative: value < 0, digits: value.unsigned_abs(), exponent: 0 }
    }

    fn is_negative(self) -> bool {
        matches!(self, Infinite { negative: true } | Finite { negative: true, .. })
    }

    pub fn times(self, other: Self) -> Self {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Finite { digits: a, exponent: p, .. }, Finite { digits: b, exponent: q, .. }) => {
                Finite { negative, digits: a * b, exponent: p + q }
            }
            (Nan | Finite { digits: 0, .. }, _) | (_, Nan | Finite { digits: 0, .. }) => Nan,
            _ => Infinite { negative },
        }
    }

    /// The sum. `rounding` decides only the sign of an exact zero.
    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        let opposed = self.is_negative() != other.is_negative();
        let cancelled = Finite { negative: rounding == Rounding::Down, digits: 0, exponent: 0 };
        let (a, b) = match (self, other) {
            (Nan, _) | (_, Nan) => return Nan,
            (Infinite { .. }, Infinite { .. }) if opposed => return Nan,
            (Finite { digits: 0, .. }, Finite { digits: 0, .. }) if opposed => return cancelled,
            (Infinite { .. }, _) | (_, Finite { digits: 0, .. }) => return self,
            (_, Infinite { .. }) | (Finite { digits: 0, .. }, _) => return other,
            (Finite { digits: a, exponent: p, .. }, Finite { digits: b, exponent: q, .. }) => {
                (normalize(a, p, 125), normalize(b, q, 125))
            }
        };
        let first_is_larger = (a.1, a.0) >= (b.1, b.0);
        let (large, small, sign) = if first_is_larger { (a, b, self) } else { (b, a, other) };
        let aligned = shift_keeping_sticky(small.0, large.1 - small.1);
        match if opposed { large.0 - aligned } else { large.0 + aligned } {
            0 => cancelled,
            digits => Finite { negative: sign.is_negative(), digits, exponent: large.1 },
        }
    }

    pub fn over(self, other: Self) -> Self {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Nan, _) | (_, Nan) | (Infinite { .. }, Infinite { .. }) => Nan,
            (Finite { digits: 0, .. }, Finite { digits: 0, .. }) => Nan,
            (Infinite { .. }, _) | (_, Finite { digits: 0, .. }) => Infinite { negative },
            (_, Infinite { .. }) | (Finite { digits: 0, .. }, _) => {
                Finite { negative, digits: 0, exponent: 0 }
            }
            (Finite { digits: a, exponent: p, .. }, Finite { digits: b, exponent: q, .. }) => {
                let (a, p) = normalize(a, p, 126);
                Finite { negative, digits: (a / b) | u128::from(a % b != 0), exponent: p - q }
            }
        }
    }

    pub fn sqrt(self) -> Self {
        match self {
            Finite { digits: 0, .. } | Infinite { negative: false } => self,
            Finite { negative: false, digits, exponent } => {
                let (digits, exponent) = normalize(digits, exponent, 124);
                let digits = digits << (exponent & 1);
                let root = digits.isqrt();
                Finite {
                    negative: false,
                    digits: root | u128::from(root * root != digits),
                    exponent: exponent >> 1,
                }
            }
            _ => Nan,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Format, Rounding::NearestEven};

    /// Bit patterns with few set bits in the fraction and nearby exponents, so that ties and cancellation occur.
    fn double() -> impl Strategy<Value = f64> {
        let nearby =
            (-9i32..9, any::<i64>(), 0u32..63).prop_map(|(e, m, s)| (m >> s) as f64 * 2f64.powi(e * 7));
        prop_oneof![any::<u64>().prop_map(f64::from_bits), nearby, prop::num::f64::ANY]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn rounding_to_nearest_matches_the_host(a in double(), b in double(), c in double()) {
            let [x, y, z] = [a, b, c].map(|value| Format::DOUBLE.unpack(value.to_bits()));
            for (exact, host) in [
                (x.plus(y, NearestEven), a + b),
                (x.times(y), a * b),
                (x.times(y).plus(z, NearestEven), a.mul_add(b, c)),
                (x.over(y), a / b),
                (x.sqrt(), a.sqrt()),
            ] {
                let soft = f64::from_bits(Format::DOUBLE.round(exact, NearestEven));
                prop_assert!(soft.to_bits() == host.to_bits() || soft.is_nan() && host.is_nan());
            }
            prop_assert_eq!(Format::SINGLE.round(x, NearestEven), Format::SINGLE.narrow(a));
        }
    }
}
