//! The operands that instruction forms are tried on.

use crate::support::scrambled;

/// Operand triples for each form.
pub const CASES: usize = 1024;
/// Edge values of each type. The first `EDGES * EDGES` cases pair each with each.
const EDGES: usize = 24;

/// The widths of a float type's exponent and fraction.
pub fn float_layout(ty: &str) -> Option<(u32, u32)> {
    match ty {
        "f16" => Some((5, 10)),
        "bf16" => Some((8, 7)),
        "f32" => Some((8, 23)),
        "f64" => Some((11, 52)),
        _ => None,
    }
}

/// The width of the register that holds a `ty`. A predicate is 1, and a count is a small `u32`.
pub fn register_bits(ty: &str) -> u32 {
    match ty {
        "pred" => 1,
        _ if ty.ends_with("64") => 64,
        _ if ty.ends_with("16") || ty.ends_with('8') => 16,
        _ => 32,
    }
}

fn integer_edges(bits: u32) -> [u64; EDGES] {
    let top = 1u64 << (bits - 1);
    let half = 1u64 << (bits / 2);
    let small = [0, 1, 2, 3, 7, 31, 32, 33, 127, 128, 255, 256, !0, !1, !127, !128];
    let large = [top, top - 1, top + 1, half, half - 1, half / 2, (1 << 24) + 1, 0x5555_5555_5555_5555];
    std::array::from_fn(|index| if index < small.len() { small[index] } else { large[index - small.len()] })
}

fn float_edges(exponent: u32, fraction: u32) -> [u64; EDGES] {
    let sign = 1u64 << (exponent + fraction);
    let unit = 1u64 << fraction;
    let infinity = sign - unit;
    let one = ((1 << (exponent - 1)) - 1) * unit;
    let power = |exponent: u64| (one + exponent * unit).min(infinity - unit);
    [
        0,
        sign,
        1,
        sign | 1,
        unit - 1,
        unit,
        sign | (unit + 1),
        one,
        sign | one,
        one + 1,
        one - 1,
        one - unit,
        one + unit / 2,
        power(1) + unit / 4,
        sign | (power(1) + unit / 4),
        power(1) + unit / 2,
        power(8) - 1,
        power(31),
        sign | (power(31) + 1),
        power(63),
        infinity - 1,
        infinity,
        sign | infinity,
        infinity + unit / 2 + 1,
    ]
}

/// Operand number `position` of case number `case`.
pub fn operand(ty: &str, case: usize, position: usize) -> u64 {
    let random = scrambled((case * 3 + position) as u64);
    if let Some(half) = ty.strip_suffix("x2") {
        return operand(half, case, position) | operand(half, (case * 7 + 5) % CASES, position) << 16;
    }
    let edge = (case < EDGES * EDGES).then(|| [case, case / EDGES, random as usize][position] % EDGES);
    let value = match (float_layout(ty), edge) {
        _ if ty == "pred" => random & 1,
        _ if ty == "count" => random % 72,
        (Some((exponent, fraction)), Some(edge)) => float_edges(exponent, fraction)[edge],
        (None, Some(edge)) => integer_edges(register_bits(ty))[edge],
        // Most random floats lie near 1, where sums cancel and round.
        (Some((exponent, fraction)), None) if !case.is_multiple_of(4) => {
            let biased = (1 << (exponent - 1)) - 6 + (random >> 56) % 12;
            (random >> 55 & 1) << (exponent + fraction) | biased << fraction | random & ((1 << fraction) - 1)
        }
        _ => random,
    };
    value & u64::MAX >> (64 - register_bits(ty))
}
