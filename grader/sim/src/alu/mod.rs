//! Arithmetic: every instruction that makes one value from up to three, as a function over a warp.

mod bits;
mod compare;
mod convert;
mod exponential;
mod float;
mod function;
mod integer;
mod library;
mod packed;
mod row;
mod softfloat;
mod widths;

pub(crate) use bits::{extract, insert, pack};
pub(crate) use compare::{compare, select};
pub(crate) use convert::convert;
pub(crate) use function::{AluFunction, Meaning, Propagation};
pub(crate) use integer::{carry_out, sum_with_carry};
pub(crate) use library::{LibraryCall, library};
pub(crate) use row::{Compute, LANE_BITS, LANES, Row, first_lane, lanes, low_bits, merge_half, vectorised};
pub(crate) use softfloat::Format;

use crate::ptx::{Mnemonic, Type};

/// Decodes an instruction of the form `d, a[, b[, c]]`.
pub(crate) fn decode(name: &mut Mnemonic) -> Option<AluFunction> {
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
pub(crate) fn lookup(table: u32) -> AluFunction {
    let compute = row::ternary(move |a: u32, b: u32, c: u32| {
        let literal = |value: u32, wanted: u32| if wanted != 0 { value } else { !value };
        let term = |row: u32| literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1);
        (0..8).fold(0, |sum, row| sum | term(row) & (table >> row & 1).wrapping_neg())
    });
    AluFunction::uniform(Propagation::Bits, Type::B32, 3, compute)
}
