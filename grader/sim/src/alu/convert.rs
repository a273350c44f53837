//! `cvt` between any two number types.

use super::bits::extract;
use super::float::FloatModifiers;
use super::row::{Compute, scalar, unary};
use super::softfloat::{Exact, Format, Rounding};
use super::{AluFunction, Propagation};
use crate::ptx::{Mnemonic, Type};

/// Decodes `cvt`. An integer result is widened to its register's `register_bits`.
pub(crate) fn convert(name: &mut Mnemonic, register_bits: u32) -> Option<AluFunction> {
    if name.take("pack") {
        return pack_saturated(name);
    }
    let [to, from] = name.types[..] else { return None };
    let compute = match (Format::of(to), Format::of(from)) {
        _ if to.bits() > 64 || from.bits() > 64 => return None,
        (None, None) => return Some(between_integers(name, to, from, register_bits)),
        (None, Some(format)) => to_integer(name, to, format, register_bits)?,
        (Some(format), None) => from_integer(name, format, from)?,
        (Some(format), Some(source)) if matches!(to, Type::F16x2 | Type::Bf16x2) => {
            let one = between_floats(name, format, source);
            let compute = scalar(move |high, low, _| one(high) << 16 | one(low));
            return Some(AluFunction::new(Propagation::Bytes, &[from, from], 32, compute));
        }
        (Some(Format::DOUBLE), Some(Format::SINGLE)) if name.is_spent() => unary(|a: f32| f64::from(a)),
        (Some(Format::SINGLE), Some(Format::BRAIN)) if name.is_spent() => unary(|a: u16| u32::from(a) << 16),
        (Some(Format::SINGLE), Some(Format::DOUBLE)) if has_only(name, "rn") => unary(|a: f64| {
            if a.is_nan() {
                converted_nan(Format::SINGLE, Format::DOUBLE, a.to_bits()) as u32
            } else {
                (a as f32).to_bits()
            }
        }),
        (Some(Format::SINGLE), Some(Format::SINGLE)) if has_only(name, "sat") => {
            unary(|a: f32| if a > 0.0 { a.min(1.0) } else { 0.0 })
        }
        (Some(Format::SINGLE), Some(Format::SINGLE)) if has_only(name, "rmi") => unary(f32::floor),
        (Some(Format::SINGLE), Some(Format::SINGLE)) if has_only(name, "rni") => unary(f32::round_ties_even),
        (Some(format), Some(source)) => {
            let one = between_floats(name, format, source);
            scalar(move |a, _, _| one(a))
        }
    };
    Some(AluFunction::new(Propagation::Whole, &[from], register_bits, compute))
}

/// Takes `modifier` if no other is left.
fn has_only(name: &mut Mnemonic, modifier: &str) -> bool {
    let mut rest = name.clone();
    rest.take(modifier) && rest.is_spent() && name.take(modifier)
}

fn between_integers(name: &mut Mnemonic, to: Type, from: Type, register_bits: u32) -> AluFunction {
    let compute = if name.take("sat") {
        scalar(move |a, _, _| to.saturate(from.value(a)))
    } else if to.bits() <= from.bits() {
        return extract(to, 0, register_bits);
    } else if register_bits == to.bits() {
        return extract(from, 0, register_bits);
    } else {
        scalar(move |a, _, _| to.extend(from.extend(a)))
    };
    AluFunction::new(Propagation::Bytes, &[from], register_bits, compute)
}

fn to_integer(name: &mut Mnemonic, to: Type, format: Format, register_bits: u32) -> Option<Compute> {
    let rounding = Rounding::take_integral(name)?;
    // The result saturates whether or not `.sat` says so.
    let finish = FloatModifiers::take(name);
    if (format, to, register_bits, rounding) == (Format::SINGLE, Type::Signed(32), 32, Rounding::TowardZero) {
        return Some(unary(|a: f32| a as i32));
    }
    // The card turns NaN into 0, or into the top bit alone where either side has 64 bits.
    let nan = if format == Format::DOUBLE || to.bits() == 64 { to.extend(1 << (to.bits() - 1)) } else { 0 };
    Some(scalar(move |a, _, _| match format.widen(finish.input(format, a)) {
        value if value.is_nan() => nan,
        value => to.saturate(rounding.to_integral(value) as i128),
    }))
}

fn from_integer(name: &mut Mnemonic, format: Format, from: Type) -> Option<Compute> {
    let rounding = Rounding::take(name)?;
    let finish = FloatModifiers::take(name);
    let plain = rounding == Rounding::NearestEven && finish == FloatModifiers::PLAIN;
    Some(match (format, from) {
        (Format::SINGLE, Type::Signed(32)) if plain => unary(|a: i32| a as f32),
        (Format::SINGLE, Type::Unsigned(32)) if plain => unary(|a: u32| a as f32),
        (Format::SINGLE, Type::Unsigned(16)) if plain => unary(|a: u16| f32::from(a)),
        (Format::DOUBLE, Type::Signed(32)) if plain => unary(|a: i32| f64::from(a)),
        _ => scalar(move |a, _, _| {
            finish.output(format, format.round(Exact::from_integer(from.value(a)), rounding))
        }),
    })
}

fn between_floats(name: &mut Mnemonic, to: Format, from: Format) -> impl Fn(u64) -> u64 + use<> {
    let integral = Rounding::take_integral(name);
    let rounding = Rounding::take(name).unwrap_or(Rounding::NearestEven);
    let finite = name.take("satfinite");
    let finish = FloatModifiers::take(name);
    // `.ftz` applies only to the side that is single precision.
    let [before, after] = [from, to].map(|format| {
        let mut side = finish;
        side.flush &= format == Format::SINGLE;
        side
    });
    move |bits| {
        let bits = before.input(from, bits);
        let result = match integral {
            Some(direction) => to.narrow(direction.to_integral(from.widen(bits))),
            None if from.is_nan(bits) => converted_nan(to, from, bits),
            None => to.round(from.unpack(bits), rounding),
        };
        after.output(to, result - u64::from(finite && to.magnitude(result) == to.infinity()))
    }
}

/// A NaN keeps its sign and the top of its payload on its way to or from a double.
fn converted_nan(to: Format, from: Format, bits: u64) -> u64 {
    if to != Format::DOUBLE && from != Format::DOUBLE {
        return to.nan();
    }
    let [to_bits, from_bits] = [to, from].map(|format| format.infinity().trailing_zeros());
    let payload = bits << (64 - from_bits) >> (64 - to_bits);
    let sign = if bits & from.sign_bit() == 0 { 0 } else { to.sign_bit() };
    sign | to.infinity() | 1 << (to_bits - 1) | payload
}

/// `cvt.pack.sat`: two integers clamped and packed, below the low bits of a third if they leave room.
fn pack_saturated(name: &mut Mnemonic) -> Option<AluFunction> {
    let to = *name.types.first().filter(|to| to.bits() <= 16 && name.types.len() > 1)?;
    let part = move |value| Type::Bits(to.bits()).extend(to.saturate(Type::Signed(32).value(value)));
    let compute = scalar(move |a, b, c| c << (2 * to.bits()) | part(a) << to.bits() | part(b));
    name.take("sat")
        .then(|| AluFunction::uniform(Propagation::Bytes, Type::B32, name.types.len().min(3), compute))
}
