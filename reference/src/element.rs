//! The types of number that an array may hold.

use std::ops::RangeInclusive;

use crate::Precision;

/// The type of an array's elements, as a signature gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Element {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
    /// `f32` or `f64`, as the case says.
    Real,
}

impl Element {
    /// Every type.
    pub const ALL: [Self; 11] = [
        Self::U8,
        Self::I8,
        Self::U16,
        Self::I16,
        Self::U32,
        Self::I32,
        Self::U64,
        Self::I64,
        Self::F32,
        Self::F64,
        Self::Real,
    ];

    /// As Rust spells it.
    pub fn rust_name(self) -> &'static str {
        ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "f32", "f64", "Real"][self as usize]
    }

    /// As C spells it.
    pub fn c_name(self) -> &'static str {
        [
            "uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "int32_t", "uint64_t", "int64_t",
            "float", "double", "Real",
        ][self as usize]
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::Real)
    }

    /// The type itself, where `Real` stands for `precision`.
    #[must_use]
    pub fn resolved(self, precision: Precision) -> Self {
        match (self, precision) {
            (Self::Real, Precision::F32) => Self::F32,
            (Self::Real, Precision::F64) => Self::F64,
            _ => self,
        }
    }

    /// The byte that fills an output before the solution runs: NaN for floats, a visible gray otherwise.
    pub const fn junk(self) -> u8 {
        if self.is_float() { 0xff } else { 0xa5 }
    }

    /// The size of one element.
    pub fn bytes(self, precision: Precision) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 4, 8, precision.bytes()][self as usize]
    }

    /// The values of a whole-number type.
    pub fn range(self) -> Option<RangeInclusive<i128>> {
        let values = 1_i128 << (8 * self.bytes(Precision::F64));
        let lowest =
            if matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64) { -values / 2 } else { 0 };
        (!self.is_float()).then(|| lowest..=lowest + values - 1)
    }
}
