//! Logic, shifts and bit fields.

use super::row::{Compute, binary, lanes, low_bits, scalar, ternary, unary};
use super::widths::{for_integer, for_width};
use super::{AluFunction, Meaning, Propagation};
use crate::ptx::{Mnemonic, Type};

pub(super) fn decode(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    let bits = ty.bits();
    let moves = |arity, compute| Some(AluFunction::uniform(Propagation::Bits, ty, arity, compute));
    let counts = |arity, compute| Some(AluFunction::new(Propagation::Whole, &[ty; 3][..arity], 32, compute));
    match name.opcode {
        "and" => moves(2, for_width!(ty, T => binary(|a: T, b: T| a & b))),
        "or" => moves(2, for_width!(ty, T => binary(|a: T, b: T| a | b))),
        "xor" => moves(2, for_width!(ty, T => binary(|a: T, b: T| a ^ b))),
        "not" => moves(1, for_width!(ty, T => unary(|a: T| !a))),
        "cnot" => moves(1, scalar(move |a, _, _| u64::from(ty.extend(a) == 0))),
        "shl" => moves(2, for_width!(ty, T => binary(T::unbounded_shl)))
            .map(|shift| shift.meaning(Some(Meaning::ShiftLeft))),
        "shr" => moves(2, for_integer!(ty, T => binary(T::unbounded_shr))),
        "shf" => moves(3, funnel_shift(name)?),
        "prmt" => moves(3, permute(name)),
        "brev" => moves(1, scalar(move |a, _, _| a.reverse_bits() >> (64 - bits))),
        "bfe" => {
            moves(3, scalar(move |a, start, length| field(ty, a, start as u32 & 255, length as u32 & 255)))
        }
        "bmsk" => moves(2, bit_mask(name.take_any(&["clamp", "wrap"])? == "clamp")),
        "szext" => moves(2, extend_from(ty, name.take_any(&["clamp", "wrap"])? == "clamp")),
        "popc" => counts(1, scalar(move |a, _, _| (a & low_bits(bits)).count_ones().into())),
        "clz" => counts(1, scalar(move |a, _, _| (a << (64 - bits)).leading_zeros().min(bits).into())),
        "bfind" => counts(1, find_leading(ty, name.take("shiftamt"))),
        "fns" => counts(3, scalar(|mask, base, nth| find_nth(mask as u32, base as u32, nth as i32))),
        _ => None,
    }
}

fn funnel_shift(name: &mut Mnemonic) -> Option<Compute> {
    let left = name.take_any(&["l", "r"])? == "l";
    let kept = if name.take_any(&["clamp", "wrap"])? == "clamp" { u32::MAX } else { 31 };
    Some(ternary(move |low: u32, high: u32, amount: u32| {
        let amount = (amount & kept).min(32);
        ((u64::from(high) << 32 | u64::from(low)) >> if left { 32 - amount } else { amount }) as u32
    }))
}

fn permute(name: &mut Mnemonic) -> Compute {
    // Each named mode is four ordinary selectors, chosen by the low two bits of the third operand.
    let selectors: Option<[u32; 4]> =
        name.take_any(&["f4e", "b4e", "rc8", "ecl", "ecr", "rc16"]).map(|mode| match mode {
            "f4e" => [0x3210, 0x4321, 0x5432, 0x6543],
            "b4e" => [0x5670, 0x6701, 0x7012, 0x0123],
            "rc8" => [0x0000, 0x1111, 0x2222, 0x3333],
            "ecl" => [0x3210, 0x3211, 0x3222, 0x3333],
            "ecr" => [0x0000, 0x1110, 0x2210, 0x3210],
            _ => [0x1010, 0x3232, 0x1010, 0x3232],
        });
    ternary(move |a: u32, b: u32, control: u32| {
        let selector = selectors.map_or(control, |selectors| selectors[control as usize & 3]);
        u32::from_le_bytes(std::array::from_fn(|index| {
            let nibble = selector >> (4 * index);
            let byte = (if nibble & 4 == 0 { a } else { b } >> (8 * (nibble & 3))) as u8;
            if nibble & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }
        }))
    })
}

fn field(ty: Type, value: u64, start: u32, length: u32) -> u64 {
    let shifted = (ty.value(value) >> start.min(64)) as u64;
    match length.min(64) {
        0 => 0,
        length if ty.is_signed() => Type::Signed(length).extend(shifted),
        length => shifted & low_bits(length),
    }
}

fn bit_mask(clamp: bool) -> Compute {
    let limit = move |value: u64| if clamp { (value as u32).min(32) } else { value as u32 & 31 };
    scalar(move |start, length, _| low_bits(limit(length)) << limit(start))
}

fn extend_from(ty: Type, clamp: bool) -> Compute {
    scalar(move |a, bits, _| field(ty, a, 0, if clamp { (bits as u32).min(32) } else { bits as u32 & 31 }))
}

fn find_leading(ty: Type, as_shift: bool) -> Compute {
    scalar(move |a, _, _| {
        let value = ty.value(a);
        match if value < 0 { !value } else { value }.checked_ilog2() {
            Some(position) if as_shift => (ty.bits() - 1 - position).into(),
            Some(position) => position.into(),
            None => u64::MAX,
        }
    })
}

/// The position of the `nth` set bit from `base`, counting downwards if `nth` is negative.
fn find_nth(mask: u32, base: u32, nth: i32) -> u64 {
    let base = base % 32;
    let skipped = nth.unsigned_abs().saturating_sub(1) as usize;
    let found = match nth {
        0 => lanes(mask & 1 << base).next(),
        1.. => lanes(mask >> base << base).nth(skipped),
        _ => lanes((mask & low_bits(base + 1) as u32).reverse_bits()).nth(skipped).map(|lane| 31 - lane),
    };
    found.map_or(u64::MAX, |lane| lane as u64)
}

/// `bfi`: the first input put into the second. The third holds the start, and the length from bit 8.
pub(crate) fn insert(ty: Type) -> AluFunction {
    let compute = scalar(|part, whole, place| {
        let (start, length) = (place as u32 & 255, place as u32 >> 8 & 255);
        let mask = low_bits(length).unbounded_shl(start);
        whole & !mask | part.unbounded_shl(start) & mask
    });
    AluFunction::uniform(Propagation::Bits, ty, 3, compute)
}

/// Two values of `bits` bits side by side, the first lowest.
pub(crate) fn pack(bits: u32) -> AluFunction {
    let mask = low_bits(bits) as u32;
    let compute = match bits {
        32 => binary(|low: u32, high: u32| u64::from(low) | u64::from(high) << 32),
        _ => binary(move |low: u32, high: u32| low & mask | high.wrapping_shl(bits)),
    };
    AluFunction::new(Propagation::Bits, &[Type::Bits(bits); 2], bits * 2, compute)
}

/// The value of type `ty` that starts at bit `start`, widened to `result_bits`.
pub(crate) fn extract(ty: Type, start: u32, result_bits: u32) -> AluFunction {
    let end = (start + ty.bits()).min(64);
    let above = 64 - end;
    let spare = 64 - ty.bits().min(64);
    let compute = match (end <= 32 && result_bits <= 32, ty.is_signed()) {
        (true, true) => unary(move |a: i32| a.wrapping_shl(above).wrapping_shr(spare)),
        (true, false) => unary(move |a: u32| a.wrapping_shl(above).wrapping_shr(spare)),
        _ if (ty, start) == (Type::Signed(32), 0) => unary(|a: i32| i64::from(a)),
        (false, true) => unary(move |a: i64| a.wrapping_shl(above).wrapping_shr(spare)),
        (false, false) => unary(move |a: u64| a.wrapping_shl(above).wrapping_shr(spare)),
    };
    let meaning = if result_bits <= ty.bits() { Meaning::Truncation } else { Meaning::Extension(ty) };
    AluFunction::new(Propagation::Bits, &[ty], result_bits, compute).meaning((start == 0).then_some(meaning))
}
