//! The `__nv_*` functions of NVIDIA's libdevice, which PTX from clang calls but does not contain.

use super::exponential::exp2;
use super::row::{scalar, unary};
use super::softfloat::Format;
use super::{AluFunction, Propagation};
use crate::ptx::Type;

/// How to carry out a call.
pub(crate) enum LibraryCall {
    /// As this PTX instruction on the arguments.
    Instruction(String),
    /// A returned value, if any, and values stored through the pointers that end the argument list.
    Values { returned: Option<AluFunction>, stored: Vec<AluFunction> },
}

type RealFunction = fn(f64, f64, f64) -> f64;

/// The meaning of a call to `symbol`, if it is a known library function.
pub(crate) fn library(symbol: &str) -> Option<LibraryCall> {
    let name = symbol.strip_prefix("__nv_")?;
    if let Some(instruction) = intrinsic(name) {
        return Some(LibraryCall::Instruction(instruction));
    }
    let name = name.strip_prefix("fast_").unwrap_or(name);
    // `erf` and `modf` end in f yet take doubles, so the whole name is tried first.
    mathematical(name, Type::F64)
        .or_else(|| mathematical(name.strip_suffix('f')?, Type::F32))
        .or_else(|| mathematical(name.strip_suffix('d')?, Type::F64))
}

fn intrinsic(name: &str) -> Option<String> {
    let fixed = match name {
        "abs" => "abs.s32",
        "llabs" => "abs.s64",
        "min" => "min.s32",
        "max" => "max.s32",
        "umin" => "min.u32",
        "umax" => "max.u32",
        "llmin" => "min.s64",
        "llmax" => "max.s64",
        "ullmin" => "min.u64",
        "ullmax" => "max.u64",
        "mulhi" => "mul.hi.s32",
        "umulhi" => "mul.hi.u32",
        "mul64hi" => "mul.hi.s64",
        "umul64hi" => "mul.hi.u64",
        "mul24" => "mul24.lo.s32",
        "umul24" => "mul24.lo.u32",
        "popc" => "popc.b32",
        "popcll" => "popc.b64",
        "clz" => "clz.b32",
        "clzll" => "clz.b64",
        "brev" => "brev.b32",
        "brevll" => "brev.b64",
        "sad" => "sad.s32",
        "usad" => "sad.u32",
        "saturatef" => "cvt.sat.f32.f32",
        "fast_fdividef" => "div.approx.f32",
        "frsqrt_rn" => "rsqrt.approx.f32",
        "float_as_int" | "int_as_float" | "float_as_uint" | "uint_as_float" => "mov.b32",
        "double_as_longlong" | "longlong_as_double" => "mov.b64",
        _ => return rounded_intrinsic(name).or_else(|| single_instruction(name)),
    };
    Some(fixed.to_owned())
}

/// Names like `fadd_rz` and `float2int_rn`.
fn rounded_intrinsic(name: &str) -> Option<String> {
    let (stem, direction) = name.rsplit_once('_')?;
    let rounding =
        [("rn", "rn"), ("rz", "rz"), ("rd", "rm"), ("ru", "rp")].iter().find(|pair| pair.0 == direction)?.1;
    if let Some((from, to)) = stem.split_once('2') {
        let types = [
            ("int", "s32"),
            ("uint", "u32"),
            ("ll", "s64"),
            ("ull", "u64"),
            ("float", "f32"),
            ("double", "f64"),
        ];
        let ptx = |name| types.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
        let (from, to) = (ptx(from)?, ptx(to)?);
        return Some(format!("cvt.{rounding}{}.{to}.{from}", if to.starts_with('f') { "" } else { "i" }));
    }
    let (opcode, ty) = match stem {
        "fma" => ("fma", "f64"),
        "fmaf" => ("fma", "f32"),
        _ => stem
            .strip_prefix('f')
            .map(|opcode| (opcode, "f32"))
            .or(stem.strip_prefix('d').map(|opcode| (opcode, "f64")))?,
    };
    Some(format!("{opcode}.{rounding}.{ty}"))
}

/// Functions of C that are one exactly rounded instruction.
fn single_instruction(name: &str) -> Option<String> {
    let (stem, ty) = name.strip_suffix('f').map_or((name, "f64"), |stem| (stem, "f32"));
    Some(match stem {
        "sqrt" | "fma" => format!("{stem}.rn.{ty}"),
        "rsqrt" => format!("rsqrt.approx.{ty}"),
        "fabs" | "fmin" | "fmax" => format!("{}.{ty}", &stem[1..]),
        "floor" => format!("cvt.rmi.{ty}.{ty}"),
        "ceil" => format!("cvt.rpi.{ty}.{ty}"),
        "trunc" => format!("cvt.rzi.{ty}.{ty}"),
        "rint" | "nearbyint" => format!("cvt.rni.{ty}.{ty}"),
        "lrint" | "llrint" => format!("cvt.rni.s64.{ty}"),
        _ => return None,
    })
}

/// Computes in double precision and rounds once, which is within libdevice's documented error.
fn through_doubles(inputs: &[Type], result: Type, function: RealFunction) -> AluFunction {
    let types: [Type; 3] = std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(Type::F64));
    let compute = scalar(move |a, b, c| {
        let read = |ty: Type, bits| Format::of(ty).map_or(ty.value(bits) as f64, |format| format.widen(bits));
        let value = function(read(types[0], a), read(types[1], b), read(types[2], c));
        Format::of(result).map_or(result.saturate(value as i128), |format| format.narrow(value))
    });
    AluFunction::new(Propagation::Whole, inputs, result.bits(), compute)
}

fn mathematical(name: &str, ty: Type) -> Option<LibraryCall> {
    const INT: Type = Type::Signed(32);
    let of_one = |result, function| through_doubles(&[ty], result, function);
    let mut stored = Vec::new();
    let returned = match name {
        "sincos" | "sincospi" => {
            let [sine, cosine] = if name == "sincos" { ["sin", "cos"] } else { ["sinpi", "cospi"] };
            let stored = vec![of_one(ty, real(sine)?.1), of_one(ty, real(cosine)?.1)];
            return Some(LibraryCall::Values { returned: None, stored });
        }
        "frexp" => {
            stored.push(of_one(INT, |a, _, _| libm::frexp(a).1.into()));
            of_one(ty, |a, _, _| libm::frexp(a).0)
        }
        "modf" => {
            stored.push(of_one(ty, |a, _, _| a.trunc()));
            of_one(ty, |a, _, _| libm::modf(a).0)
        }
        "ldexp" | "scalbn" => through_doubles(&[ty, INT], ty, |a, n, _| libm::scalbn(a, n as i32)),
        "powi" => through_doubles(&[ty, INT], ty, |a, n, _| libm::pow(a, n)),
        "nextafter" if ty == Type::F32 => {
            through_doubles(&[ty, ty], ty, |a, b, _| libm::nextafterf(a as f32, b as f32).into())
        }
        "exp" if ty == Type::F32 => {
            let compute = unary(
                #[inline(always)]
                |a: f32| exp2(f64::from(a) * std::f64::consts::LOG2_E),
            );
            AluFunction::uniform(Propagation::Whole, ty, 1, compute)
        }
        "lround" | "llround" => of_one(Type::Signed(64), |a, _, _| a.round()),
        "ilogb" => of_one(INT, |a, _, _| libm::ilogb(a).into()),
        "isnan" => of_one(INT, |a, _, _| a.is_nan().into()),
        "isinf" => of_one(INT, |a, _, _| a.is_infinite().into()),
        "finite" | "isfinite" => of_one(INT, |a, _, _| a.is_finite().into()),
        "signbit" => of_one(INT, |a, _, _| a.is_sign_negative().into()),
        _ => real(name).map(|(arity, function)| through_doubles(&[ty; 3][..arity], ty, function))?,
    };
    Some(LibraryCall::Values { returned: Some(returned), stored })
}

/// sin(pi x), reduced first so that whole and half turns are exact.
fn sin_pi(x: f64) -> f64 {
    let whole = x.round_ties_even();
    libm::sin((x - whole) * std::f64::consts::PI) * if whole % 2.0 == 0.0 { 1.0 } else { -1.0 }
}

/// The functions from reals to a real, with their number of arguments.
fn real(name: &str) -> Option<(usize, RealFunction)> {
    macro_rules! from_libm {
        ($($one:ident)* ; $($two:ident)*) => {
            match name {
                $(stringify!($one) => return Some((1, |a, _, _| libm::$one(a))),)*
                $(stringify!($two) => return Some((2, |a, b, _| libm::$two(a, b))),)*
                _ => {}
            }
        };
    }
    from_libm!(
        sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p
        cbrt erf erfc lgamma tgamma round j0 j1 y0 y1;
        pow atan2 hypot fmod remainder fdim copysign nextafter
    );
    Some(match name {
        "sinpi" => (1, |a, _, _| sin_pi(a)),
        "cospi" => (1, |a, _, _| sin_pi(0.5 - (a % 2.0).abs())),
        "rcbrt" => (1, |a, _, _| libm::cbrt(a).recip()),
        "logb" => {
            (1, |a, _, _| if a.is_finite() && a != 0.0 { libm::ilogb(a).into() } else { libm::log2(a.abs()) })
        }
        "normcdf" => (1, |a, _, _| 0.5 * libm::erfc(-a * std::f64::consts::FRAC_1_SQRT_2)),
        "fdivide" => (2, |a, b, _| a / b),
        "rhypot" => (2, |a, b, _| libm::hypot(a, b).recip()),
        "norm3d" => (3, |a, b, c| libm::hypot(libm::hypot(a, b), c)),
        "rnorm3d" => (3, |a, b, c| libm::hypot(libm::hypot(a, b), c).recip()),
        _ => return None,
    })
}
