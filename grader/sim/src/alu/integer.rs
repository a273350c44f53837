//! Integer arithmetic.

use super::row::{Compute, Lane, ROUNDER, binary, low_bits, scalar, ternary, unary};
use super::widths::{for_integer, for_width};
use super::{AluFunction, Meaning, Propagation};
use crate::ptx::{Mnemonic, Type};

pub(super) fn decode(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    if !ty.is_integer() {
        return None;
    }
    let opcode = name.opcode;
    let meaning = match opcode {
        _ if !name.is_spent() => None,
        "add" => Some(Meaning::Sum),
        "sub" => Some(Meaning::Difference),
        "min" | "max" => Some(Meaning::Extreme { ty, is_greatest: opcode == "max" }),
        _ => None,
    };
    let (arity, compute) = match opcode {
        "add" if name.take("sat") => (2, scalar(move |a, b, _| ty.saturate(ty.value(a) + ty.value(b)))),
        "sub" if name.take("sat") => (2, scalar(move |a, b, _| ty.saturate(ty.value(a) - ty.value(b)))),
        "add" => (2, for_width!(ty, T => binary(T::wrapping_add))),
        "sub" => (2, for_width!(ty, T => binary(T::wrapping_sub))),
        "neg" => (1, for_width!(ty, T => unary(T::wrapping_neg))),
        "abs" if ty.bits() == 32 => (1, unary(i32::wrapping_abs)),
        "abs" => (1, scalar(move |a, _, _| ty.value(a).unsigned_abs() as u64)),
        "min" if name.take("relu") => (2, binary(|a: i32, b: i32| a.min(b).max(0))),
        "max" if name.take("relu") => (2, binary(|a: i32, b: i32| a.max(b).max(0))),
        "min" => (2, for_integer!(ty, T => binary(<T as Ord>::min))),
        "max" => (2, for_integer!(ty, T => binary(<T as Ord>::max))),
        "div" | "rem" => (2, divide(ty, name.opcode == "rem")),
        "sad" => (3, scalar(move |a, b, c| c.wrapping_add(ty.value(a).abs_diff(ty.value(b)) as u64))),
        "mul" | "mad" => return multiply(name, ty),
        "mul24" | "mad24" => return multiply_24_bits(name, ty),
        _ => return None,
    };
    Some(AluFunction::uniform(Propagation::Bytes, ty, arity, compute).meaning(meaning))
}

/// Division by zero does not trap on a card: every bit of the result is set.
fn divide(ty: Type, remainder: bool) -> Compute {
    match ty {
        Type::Signed(32) => return divide_words::<i32>(remainder, i32::cast_unsigned),
        Type::Unsigned(32) => return divide_words::<u32>(remainder, |bits| bits),
        _ => {}
    }
    scalar(move |a, b, _| match (ty.extend(a), ty.extend(b), ty.is_signed(), remainder) {
        (_, 0, ..) => u64::MAX,
        (a, b, true, false) => (a as i64).wrapping_div(b as i64) as u64,
        (a, b, true, true) => (a as i64).wrapping_rem(b as i64) as u64,
        (a, b, false, false) => a / b,
        (a, b, false, true) => a % b,
    })
}

/// The same as vector code. A double is precise enough that a quotient never rounds up to a whole number.
fn divide_words<T: Lane + Into<f64>>(
    remainder: bool,
    bits: impl Fn(T) -> u32 + Copy + Send + Sync + 'static,
) -> Compute {
    binary(move |a: T, b: T| {
        let quotient = ((a.into() / b.into()).trunc() + ROUNDER).to_bits() as u32;
        let result = if remainder { bits(a).wrapping_sub(quotient.wrapping_mul(bits(b))) } else { quotient };
        if bits(b) == 0 { u32::MAX } else { result }
    })
}

/// `mul` is `mad` whose missing third operand reads as zero.
fn multiply(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    let part = name.take_any(&["lo", "hi", "wide"])?;
    let high = move |a, b| ty.value(a).wrapping_mul(ty.value(b)) >> ty.bits();
    let compute = match (part, ty) {
        ("lo", _) => for_width!(ty, T => ternary(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c))),
        ("hi", Type::Signed(32)) if name.take("sat") => {
            scalar(move |a, b, c| ty.saturate(high(a, b) + ty.value(c)))
        }
        ("hi", Type::Signed(32)) => ternary(|a: i32, b: i32, c: i32| {
            c.wrapping_add((i64::from(a).wrapping_mul(b.into()) >> 32) as i32)
        }),
        ("hi", Type::Unsigned(32)) => ternary(|a: u32, b: u32, c: u32| {
            c.wrapping_add((u64::from(a).wrapping_mul(b.into()) >> 32) as u32)
        }),
        ("hi", _) => scalar(move |a, b, c| c.wrapping_add(high(a, b) as u64)),
        (_, Type::Signed(32)) => {
            ternary(|a: i32, b: i32, c: i64| c.wrapping_add(i64::from(a).wrapping_mul(b.into())))
        }
        (_, Type::Unsigned(32)) => {
            ternary(|a: u32, b: u32, c: u64| c.wrapping_add(u64::from(a).wrapping_mul(b.into())))
        }
        (_, Type::Signed(16)) => {
            ternary(|a: i16, b: i16, c: i32| c.wrapping_add(i32::from(a).wrapping_mul(b.into())))
        }
        (_, Type::Unsigned(16)) => {
            ternary(|a: u16, b: u16, c: u32| c.wrapping_add(u32::from(a).wrapping_mul(b.into())))
        }
        _ => return None,
    };
    let bits = if part == "wide" { ty.bits() * 2 } else { ty.bits() };
    let arity = if name.opcode == "mad" { 3 } else { 2 };
    let meaning = match part {
        "lo" => Some(Meaning::Product { bits }),
        "wide" => Some(Meaning::WideProduct(ty)),
        _ => None,
    };
    Some(
        AluFunction::new(Propagation::Bytes, &[ty, ty, Type::Bits(bits)][..arity], bits, compute)
            .meaning(meaning),
    )
}

fn multiply_24_bits(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    let shift = if name.take_any(&["lo", "hi"])? == "hi" { 16 } else { 0 };
    let saturate = name.take("sat");
    let narrow = if ty.is_signed() { Type::Signed(24) } else { Type::Unsigned(24) };
    let compute = scalar(move |a, b, c| {
        let sum = ty.value(((narrow.value(a) * narrow.value(b)) >> shift) as u64) + ty.value(c);
        if saturate { ty.saturate(sum) } else { sum as u64 }
    });
    Some(AluFunction::uniform(Propagation::Bytes, ty, if name.opcode == "mad24" { 3 } else { 2 }, compute))
}

/// `a + b + carry`, or `a + !b + carry` to subtract: as on the card, a set flag means that nothing was borrowed.
fn full_sum(ty: Type, subtract: bool, a: u64, b: u64, carry: u64) -> u128 {
    let mask = low_bits(ty.bits());
    u128::from(a & mask) + u128::from(if subtract { !b } else { b } & mask) + u128::from(carry & 1)
}

/// The result of `addc` or `subc`; the third input is the carry flag.
pub(crate) fn sum_with_carry(ty: Type, subtract: bool) -> AluFunction {
    AluFunction::uniform(
        Propagation::Bytes,
        ty,
        3,
        scalar(move |a, b, carry| full_sum(ty, subtract, a, b, carry) as u64),
    )
}

/// The carry flag that the same operation leaves.
pub(crate) fn carry_out(ty: Type, subtract: bool) -> AluFunction {
    let compute =
        scalar(move |a, b, carry| (full_sum(ty, subtract, a, b, carry) >> ty.bits().min(64)) as u64);
    AluFunction::uniform(Propagation::Whole, ty, 3, compute)
}
