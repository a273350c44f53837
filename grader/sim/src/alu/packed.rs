//! Integer instructions on the bytes or halves of a word.

use super::row::{low_bits, scalar};
use super::{AluFunction, Propagation};
use crate::ptx::{Mnemonic, Type};

/// `ty` with its sign but another width.
fn resized(ty: Type, bits: u32) -> Type {
    if ty.is_signed() { Type::Signed(bits) } else { Type::Unsigned(bits) }
}

fn element(ty: Type, word: u64, index: u32) -> i128 {
    ty.value(word >> (index * ty.bits()))
}

/// The word whose elements of `bits` bits are `value(0)`, `value(1)` and so on.
fn assemble(bits: u32, value: impl Fn(u32) -> u64) -> u64 {
    (0..32 / bits).fold(0, |word, index| word | (value(index) & low_bits(bits)) << (index * bits))
}

pub(super) fn dot_product(name: &mut Mnemonic) -> Option<AluFunction> {
    let [left, right] = name.types[..] else { return None };
    let (count, skipped) = match name.opcode {
        "dp4a" => (4, 0),
        _ => (2, if name.take_any(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let (left, right) = (resized(left, 32 / count), resized(right, 8));
    let compute = scalar(move |a, b, c| {
        let products = (0..count).map(|index| element(left, a, index) * element(right, b, index + skipped));
        c.wrapping_add(products.sum::<i128>() as u64)
    });
    Some(AluFunction::uniform(Propagation::Bytes, Type::B32, 3, compute))
}

fn operation(name: &str) -> Option<fn(i128, i128) -> i128> {
    Some(match name {
        "add" => |a, b| a + b,
        "sub" => |a, b| a - b,
        "min" => i128::min,
        "max" => i128::max,
        "absdiff" => |a, b| (a - b).abs(),
        "avrg" => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
        "eq" => |a, b| (a == b).into(),
        "ne" => |a, b| (a != b).into(),
        "lt" => |a, b| (a < b).into(),
        "le" => |a, b| (a <= b).into(),
        "gt" => |a, b| (a > b).into(),
        "ge" => |a, b| (a >= b).into(),
        _ => return None,
    })
}

/// `add`, `min` and `max` on `.u16x2` and `.s16x2`.
pub(super) fn halves(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    let half = if ty == Type::S16x2 { Type::Signed(16) } else { Type::Unsigned(16) };
    let operation = operation(name.opcode)?;
    let floor = if name.take("relu") { 0 } else { i128::MIN };
    let compute = scalar(move |a, b, _| {
        assemble(16, |index| operation(element(half, a, index), element(half, b, index)).max(floor) as u64)
    });
    Some(AluFunction::uniform(Propagation::Bytes, ty, 2, compute))
}

/// The video instructions, such as `vabsdiff4`, without operand selectors.
pub(super) fn video(name: &mut Mnemonic) -> Option<AluFunction> {
    let stem = name.opcode.strip_prefix('v')?;
    let (stem, bits) = match (stem.strip_suffix('4'), stem.strip_suffix('2')) {
        (Some(stem), _) => (stem, 8),
        (_, Some(stem)) => (stem, 16),
        _ => (stem, 32),
    };
    let (operation, [result, left, right]) = match name.types[..] {
        [left, right] if stem == "set" => {
            (operation(name.take_any(&["eq", "ne", "lt", "le", "gt", "ge"])?)?, [Type::B32, left, right])
        }
        [result, left, right] => (operation(stem)?, [result, left, right]),
        _ => return None,
    };
    let [result, left, right] = [result, left, right].map(|ty| resized(ty, bits));
    // On a card a sum of whole unsigned words wraps, `.sat` or not.
    let wraps = stem == "add" && [result, left, right] == [Type::Unsigned(32); 3];
    let saturate = name.take("sat") && !wraps;
    let accumulate = name.take("add");
    let compute = scalar(move |a, b, c| {
        let value = |index| {
            let exact = operation(element(left, a, index), element(right, b, index));
            if saturate { result.saturate(exact) } else { exact as u64 }
        };
        if accumulate { (0..32 / bits).map(value).fold(c, u64::wrapping_add) } else { assemble(bits, value) }
    });
    Some(AluFunction::uniform(
        Propagation::Bytes,
        Type::B32,
        if bits < 32 || accumulate { 3 } else { 2 },
        compute,
    ))
}
