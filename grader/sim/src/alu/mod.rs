//! Arithmetic: every instruction that makes one value from up to three, as a function over a warp.

mod bits;
mod compare;
mod convert;
mod float;
mod integer;
mod library;
mod packed;
mod row;
mod softfloat;

pub(crate) use bits::{extract, insert, pack};
pub(crate) use compare::{compare, select};
pub(crate) use convert::convert;
pub(crate) use integer::{carry_out, sum_with_carry};
pub(crate) use library::{LibraryCall, library};
pub(crate) use row::{Compute, LANES, Row, first_lane, lanes, low_bits, merge_half};
pub(crate) use softfloat::Format;

use crate::ptx::{Mnemonic, Type};

/// How unset bits in the inputs reach the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spread {
    /// Any unset bit spoils the whole result.
    Whole,
    /// The bytes that change with the unset bits are spoilt, so a zero weight or an unused half is harmless.
    Bytes,
    /// Bits are only moved or masked: the result is still a copy, not a calculation.
    Bits,
}

/// A decoded arithmetic instruction.
pub(crate) struct Function {
    pub compute: Compute,
    pub inputs: Vec<Type>,
    pub result_bits: u32,
    pub spread: Spread,
}

impl Function {
    fn new(spread: Spread, inputs: &[Type], result_bits: u32, compute: Compute) -> Self {
        Self { compute, inputs: inputs.to_vec(), result_bits, spread }
    }

    /// A function whose `arity` inputs and result all have one type.
    fn uniform(spread: Spread, ty: Type, arity: usize, compute: Compute) -> Self {
        Self::new(spread, &[ty; 3][..arity], ty.bits(), compute)
    }
}

/// Expands `$body` once for each integer type of 16 to 64 bits, with `$T` naming the Rust type.
macro_rules! for_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        match ($ty.bits(), $ty.is_signed()) {
            (16, false) => {
                type $T = u16;
                $body
            }
            (16, true) => {
                type $T = i16;
                $body
            }
            (32, false) => {
                type $T = u32;
                $body
            }
            (32, true) => {
                type $T = i32;
                $body
            }
            (64, false) => {
                type $T = u64;
                $body
            }
            (64, true) => {
                type $T = i64;
                $body
            }
            _ => return None,
        }
    };
}

/// The same for an operation in which neither the sign nor the bits above the width matter.
macro_rules! for_width {
    ($ty:expr, $T:ident => $body:expr) => {
        if $ty.bits() == 64 {
            type $T = u64;
            $body
        } else {
            type $T = u32;
            $body
        }
    };
}

use {for_integer, for_width};

/// Decodes an instruction of the form `d, a[, b[, c]]`.
pub(crate) fn decode(name: &mut Mnemonic) -> Option<Function> {
    let ty = *name.types.first()?;
    match name.opcode {
        "dp4a" | "dp2a" => packed::dot_product(name),
        opcode if opcode.starts_with('v') => packed::video(name),
        _ if name.types.len() > 1 || ty.bits() > 64 => None,
        _ if matches!(ty, Type::U16x2 | Type::S16x2) => packed::halves(name, ty),
        _ if ty.is_float() => float::decode(name, ty),
        _ => bits::decode(name, ty).or_else(|| integer::decode(name, ty)),
    }
}

/// `lop3`: the bitwise function of three inputs with this truth table.
pub(crate) fn lookup(table: u32) -> Function {
    let compute = row::ternary(move |a: u32, b: u32, c: u32| {
        let literal = |value: u32, wanted: u32| if wanted != 0 { value } else { !value };
        let term = |row: u32| literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1);
        (0..8).fold(0, |sum, row| sum | term(row) & (table >> row & 1).wrapping_neg())
    });
    Function::uniform(Spread::Bits, Type::B32, 3, compute)
}
