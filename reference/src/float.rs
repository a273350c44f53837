//! Precisions, and the arithmetic that the oracles are written over.

use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

/// What `Real` stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// `f32` and `float`.
    F32,
    /// `f64` and `double`.
    F64,
}

impl Precision {
    /// The largest relative error of one rounding.
    pub fn unit_roundoff(self) -> f64 {
        match self {
            Self::F32 => f64::from(f32::EPSILON) / 2.0,
            Self::F64 => f64::EPSILON / 2.0,
        }
    }

    /// The nearest number that this precision holds.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => f64::from(value as f32),
            Self::F64 => value,
        }
    }

    /// The size of one number.
    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The shortest text that reads back as `value` in this precision.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::F32 => format!("{:?}", value as f32),
            Self::F64 => format!("{value:?}"),
        }
    }
}

impl std::fmt::Display for Precision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        })
    }
}

impl std::str::FromStr for Precision {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "f32" => Ok(Self::F32),
            "f64" => Ok(Self::F64),
            _ => Err("a precision is f32 or f64"),
        }
    }
}

/// How many representable numbers apart `a` and `b` are. A NaN is `u64::MAX` from everything.
pub fn ulps_between(a: f64, b: f64, precision: Precision) -> u64 {
    if a.is_nan() || b.is_nan() {
        return u64::MAX;
    }
    let rank = |value: f64| {
        let magnitude = match precision {
            Precision::F32 => i64::from((value as f32).abs().to_bits()),
            Precision::F64 => value.abs().to_bits() as i64,
        };
        if value < 0.0 { -magnitude } else { magnitude }
    };
    rank(a).abs_diff(rank(b))
}

/// The largest size among `values`, or NaN if there is one: `f64::max` would drop it.
pub(crate) fn peak(values: impl IntoIterator<Item = f64>) -> f64 {
    values
        .into_iter()
        .fold(0.0, |peak, value| if value.abs() > peak || value.is_nan() { value.abs() } else { peak })
}

/// A floating-point type.
pub(crate) trait Float:
    Copy + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// The precision's unit roundoff.
    const ROUNDOFF: f64;
    fn of(value: f64) -> Self;
    fn to_f64(self) -> f64;
    /// `1 / sqrt(self)`.
    fn rsqrt(self) -> Self;
    /// `self * factor + addend`, rounded once.
    fn fused(self, factor: Self, addend: Self) -> Self;
}

macro_rules! hardware_float {
    ($($type:ty),*) => {$(
        impl Float for $type {
            const ROUNDOFF: f64 = <$type>::EPSILON as f64 / 2.0;
            fn of(value: f64) -> Self {
                value as Self
            }
            fn to_f64(self) -> f64 {
                self.into()
            }
            fn rsqrt(self) -> Self {
                self.sqrt().recip()
            }
            fn fused(self, factor: Self, addend: Self) -> Self {
                self.mul_add(factor, addend)
            }
        }
    )*};
}
hardware_float!(f32, f64);

/// An unevaluated sum of two doubles: about 104 bits (Dekker, 1971).
///
/// Products are split rather than fused, so that they are quick on a processor without FMA too.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct DoubleDouble {
    high: f64,
    low: f64,
}

impl DoubleDouble {
    fn normalised(high: f64, low: f64) -> Self {
        let sum = high + low;
        Self { high: sum, low: low - (sum - high) }
    }
}

fn halves(value: f64) -> (f64, f64) {
    let scaled = value * f64::from((1 << 27) + 1);
    let high = scaled - (scaled - value);
    (high, value - high)
}

impl Add for DoubleDouble {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let sum = self.high + other.high;
        let share = sum - self.high;
        let error = (self.high - (sum - share)) + (other.high - share);
        Self::normalised(sum, error + (self.low + other.low))
    }
}

impl Sub for DoubleDouble {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + Self { high: -other.high, low: -other.low }
    }
}

impl Mul for DoubleDouble {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = self.high * other.high;
        let ((a, b), (c, d)) = (halves(self.high), halves(other.high));
        let error = ((a * c - product) + a * d + b * c) + b * d;
        Self::normalised(product, error + (self.high * other.low + self.low * other.high))
    }
}

impl Float for DoubleDouble {
    const ROUNDOFF: f64 = f64::EPSILON * f64::EPSILON;
    fn of(value: f64) -> Self {
        Self { high: value, low: 0.0 }
    }
    fn to_f64(self) -> f64 {
        self.high
    }
    #[inline(always)]
    fn rsqrt(self) -> Self {
        // One Newton step doubles the 52 bits of the guess.
        let guess = self.high.rsqrt();
        let residual = Self::of(1.0) - self * Self::of(guess) * Self::of(guess);
        Self::normalised(guess, 0.5 * guess * residual.high)
    }
    fn fused(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn double_double_products_are_exact_and_roots_hold_100_bits() {
        let mut rng = Rng::new(1);
        for _ in 0..1000 {
            let (a, b) = (rng.between(1e-3, 1e3), rng.between(-1e3, 1e3));
            let product = DoubleDouble::of(a) * DoubleDouble::of(b);
            assert_eq!((product.high, product.low), (a * b, a.mul_add(b, -(a * b))));
            let root = DoubleDouble::of(a).rsqrt();
            let residual = root * root * DoubleDouble::of(a) - DoubleDouble::of(1.0);
            assert!(residual.high.abs() < 2f64.powi(-100), "{a}: {residual:?}");
        }
    }

    #[test]
    fn ulps_count_across_zero_and_never_forgive_nan() {
        assert_eq!(ulps_between(1.0, f64::from(1f32.next_up()), Precision::F32), 1);
        assert_eq!(ulps_between(0f64.next_down(), 0f64.next_up(), Precision::F64), 2);
        assert_eq!(ulps_between(0.0, -0.0, Precision::F64), 0);
        assert_eq!(ulps_between(f64::NAN, f64::NAN, Precision::F64), u64::MAX);
    }
}
