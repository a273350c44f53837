//! Floating-point arithmetic. Approximate instructions give the nearest value to the true one, which is
//! within the card's documented error, except where the card is far coarser than its format.

use super::exponential::exp2;
use super::row::{Compute, binary, scalar, ternary, unary};
use super::softfloat::{Exact, Format, Rounding};
use super::{AluFunction, Propagation};
use crate::ptx::{Mnemonic, Type};

/// The modifiers that apply before and after any float operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FloatModifiers {
    pub flush: bool,
    saturate: bool,
    relu: bool,
}

impl FloatModifiers {
    pub const PLAIN: Self = Self { flush: false, saturate: false, relu: false };

    pub fn take(name: &mut Mnemonic) -> Self {
        Self { flush: name.take("ftz"), saturate: name.take("sat"), relu: name.take("relu") }
    }

    pub fn input(self, format: Format, bits: u64) -> u64 {
        let bits = format.magnitude(bits) | bits & format.sign_bit();
        if self.flush { format.flush(bits) } else { bits }
    }

    pub fn output(self, format: Format, bits: u64) -> u64 {
        let bits = self.input(format, bits);
        match (format.is_nan(bits), bits & format.sign_bit() != 0) {
            (true, _) if self.saturate => 0,
            (false, true) if self.saturate || self.relu => 0,
            (false, false) if self.saturate => bits.min(format.one()),
            _ => bits,
        }
    }
}

/// One element's operation, on raw bits.
type ElementFunction = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

pub(super) fn decode(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    let format = Format::of(ty)?;
    let finish = FloatModifiers::take(name);
    let rounding = Rounding::take(name).unwrap_or(Rounding::NearestEven);
    let approximate = name.take("approx");
    let arity = match name.opcode {
        "fma" | "mad" => 3,
        "add" | "sub" | "mul" | "div" | "min" | "max" | "copysign" => 2,
        _ => 1,
    };
    if name.opcode == "div" {
        name.take("full");
    }
    let native = match (name.opcode, rounding) {
        ("div", _) if approximate => None,
        (opcode, Rounding::NearestEven) => native(opcode, ty, finish).filter(|_| name.is_spent()),
        ("fma", Rounding::Down) if ty == Type::F32 && finish == FloatModifiers::PLAIN => {
            Some(ternary(fma_rounded_down))
        }
        _ => None,
    };
    let paired = matches!(ty, Type::F16x2 | Type::Bf16x2);
    let compute = match native {
        Some(compute) => compute,
        None if approximate => {
            elementwise(format, finish, paired, approximation(name.opcode, format, finish)?)
        }
        None => elementwise(format, finish, paired, exact(name, format, rounding, finish.flush)?),
    };
    Some(AluFunction::uniform(
        if paired { Propagation::Bytes } else { Propagation::Whole },
        ty,
        arity,
        compute,
    ))
}

fn elementwise(format: Format, finish: FloatModifiers, paired: bool, element: ElementFunction) -> Compute {
    let one = move |a, b, c| {
        let [a, b, c] = [a, b, c].map(|bits| finish.input(format, bits));
        finish.output(format, element(a, b, c))
    };
    scalar(move |a, b, c| one(a, b, c) | if paired { one(a >> 16, b >> 16, c >> 16) << 16 } else { 0 })
}

fn flushed(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0f32.copysign(value) } else { value }
}

/// `fma.rm.f32`, which `expf` is built on. The product is exact as a double, and so is the error of the sum.
#[inline(always)]
fn fma_rounded_down(a: f32, b: f32, c: f32) -> f32 {
    // Rounding the negative up gives a zero the right sign.
    let (product, c) = (-f64::from(a) * f64::from(b), -f64::from(c));
    let sum = product + c;
    let error = (product - (sum - (sum - product))) + (c - (sum - product));
    let nearest = sum as f32;
    let is_below = (f64::from(nearest) < sum) | (f64::from(nearest) == sum) & (error > 0.0);
    let away_from_zero = if nearest.is_sign_negative() { -1 } else { 1 };
    -f32::from_bits(nearest.to_bits().wrapping_add_signed(if is_below { away_from_zero } else { 0 }))
}

/// The common cases, which the host's vector unit computes directly.
fn native(opcode: &str, ty: Type, finish: FloatModifiers) -> Option<Compute> {
    macro_rules! basic {
        ($T:ty) => {
            match opcode {
                "add" => binary(|a: $T, b: $T| a + b),
                "sub" => binary(|a: $T, b: $T| a - b),
                "mul" => binary(|a: $T, b: $T| a * b),
                "div" => binary(|a: $T, b: $T| a / b),
                "fma" | "mad" => ternary(<$T>::mul_add),
                "sqrt" => unary(<$T>::sqrt),
                "rcp" => unary(<$T>::recip),
                "rsqrt" => unary(|a: $T| f64::from(a).sqrt().recip() as $T),
                _ => return None,
            }
        };
    }
    let only_flush = finish == FloatModifiers { flush: true, ..FloatModifiers::PLAIN };
    Some(match (ty, opcode) {
        (Type::F32, "rsqrt") if only_flush => unary(|a: f32| f64::from(flushed(a)).sqrt().recip() as f32),
        (Type::F32, "sqrt") if only_flush => unary(|a: f32| flushed(a).sqrt()),
        (Type::F32, "ex2") if only_flush => unary(
            #[inline(always)]
            |a: f32| flushed(exp2(a.into())),
        ),
        _ if finish != FloatModifiers::PLAIN => return None,
        (Type::F32, "ex2") => unary(
            #[inline(always)]
            |a: f32| exp2(a.into()),
        ),
        (Type::F32, "min") => {
            binary(|a: f32, b: f32| if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_lt() { b } else { a })
        }
        (Type::F32, "max") => {
            binary(|a: f32, b: f32| if a.is_nan() || !b.is_nan() && b.total_cmp(&a).is_gt() { b } else { a })
        }
        (Type::F32, "neg") => unary(|a: f32| -a),
        (Type::F32, "abs") => unary(f32::abs),
        (Type::F32, _) => basic!(f32),
        (Type::F64, _) => basic!(f64),
        _ => return None,
    })
}

fn exact(name: &mut Mnemonic, format: Format, rounding: Rounding, flush: bool) -> Option<ElementFunction> {
    let sign = format.sign_bit();
    let rounded = |operation: fn(Exact, Exact, Exact, Rounding) -> Exact| -> ElementFunction {
        Box::new(move |a, b, c| {
            let value = operation(format.unpack(a), format.unpack(b), format.unpack(c), rounding);
            let bits = format.round(value, rounding);
            if flush && format.underflows(value, rounding) { bits & sign } else { bits }
        })
    };
    let signed = move |a: u64, result: u64| if format.is_nan(a) { quiet(format, a) } else { result };
    Some(match name.opcode {
        "add" => rounded(|a, b, _, rounding| a.plus(b, rounding)),
        "sub" => rounded(|a, b, _, rounding| a.plus(b.times(Exact::from_integer(-1)), rounding)),
        "mul" => rounded(|a, b, _, _| a.times(b)),
        "fma" | "mad" => rounded(|a, b, c, rounding| a.times(b).plus(c, rounding)),
        "div" => rounded(|a, b, _, _| a.over(b)),
        "rcp" => rounded(|a, _, _, _| Exact::from_integer(1).over(a)),
        "sqrt" => rounded(|a, _, _, _| a.sqrt()),
        "neg" => Box::new(move |a, _, _| signed(a, a ^ sign)),
        "abs" => Box::new(move |a, _, _| signed(a, a & !sign)),
        "copysign" => Box::new(move |a, b, _| a & sign | b & !sign),
        "min" | "max" => extreme(name, format),
        _ => return None,
    })
}

/// What an operation on a NaN returns: doubles keep their payload.
fn quiet(format: Format, nan: u64) -> u64 {
    if format == Format::DOUBLE { nan | 1 << 51 } else { format.nan() }
}

/// `min` and `max`, in which -0 is less than +0 and a lone NaN is ignored unless `.NaN` is given.
fn extreme(name: &mut Mnemonic, format: Format) -> ElementFunction {
    let largest = name.opcode == "max";
    let keep_nan = name.take("NaN");
    let sign = format.sign_bit();
    let xor_signs = name.take("xorsign") && name.take("abs");
    let rank = move |bits: u64| if bits & sign == 0 { bits as i64 } else { !(format.magnitude(bits) as i64) };
    Box::new(move |a, b, _| {
        let (a, b, result_sign) = if xor_signs { (a & !sign, b & !sign, (a ^ b) & sign) } else { (a, b, 0) };
        match (format.is_nan(a), format.is_nan(b)) {
            (true, true) => quiet(format, b),
            (true, _) | (_, true) if keep_nan => format.nan(),
            (true, _) => b | result_sign,
            (_, true) => a | result_sign,
            _ => result_sign | if (rank(a) > rank(b)) == largest { a } else { b },
        }
    })
}

fn approximation(opcode: &str, format: Format, finish: FloatModifiers) -> Option<ElementFunction> {
    let function: fn(f64, f64) -> f64 = match opcode {
        "rcp" => |a, _| a.recip(),
        "sqrt" => |a, _| a.sqrt(),
        "rsqrt" => |a, _| a.sqrt().recip(),
        "sin" => |a, _| libm::sin(a),
        "cos" => |a, _| libm::cos(a),
        "ex2" => |a, _| libm::exp2(a),
        "lg2" => |a, _| libm::log2(a),
        "tanh" => |a, _| libm::tanh(a),
        // The card multiplies by a reciprocal, which is flushed to zero for the largest divisors.
        "div" => {
            |a, b| if b.abs() > f64::from(f32::MIN_POSITIVE.recip()) { a * 0f64.copysign(b) } else { a / b }
        }
        _ => return None,
    };
    // `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64` read and write only the upper word: 20 bits of fraction.
    let kept = if format == Format::DOUBLE && finish.flush { u64::MAX << 32 } else { u64::MAX };
    Some(Box::new(move |a, b, _| format.narrow(function(format.widen(a & kept), format.widen(b))) & kept))
}
