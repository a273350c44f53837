//! The values of `--arg`, `--grid` and `--block`.

use std::io::Read;
use std::path::PathBuf;
use std::str::FromStr;

use half::f16;
use parlab_cuda::ScalarType;
use parlab_reference::{BadInput, Rng};
use serde::{Deserialize, Serialize};

/// The largest buffer that an argument can ask for.
const MAX_BUFFER_BYTES: u64 = 8 << 30;
const EXAMPLES: &str =
    "write a scalar as `i32=4096`, and a buffer as `f32[4096]=0`, `=iota`, `=random` or `=@FILE`";

/// A kernel's argument, as the command line gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentSpec {
    /// A number, by its bit pattern.
    Scalar { ty: ScalarType, bits: u64 },
    /// A buffer.
    Buffer(BufferSpec),
}

/// A buffer to allocate and fill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BufferSpec {
    pub ty: ScalarType,
    pub count: usize,
    /// `None` leaves the memory unset, as `cudaMalloc` does.
    pub fill: Option<Fill>,
}

/// What a buffer holds before the launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fill {
    /// One bit pattern in every element.
    Constant(u64),
    /// 0, 1, 2 and so on, wrapping in a narrow integer.
    Iota,
    /// Any value of an integer type; from 0 up to 1 for floats.
    Random,
    /// Raw little-endian values.
    File(PathBuf),
}

impl FromStr for ArgumentSpec {
    type Err = BadInput;

    fn from_str(text: &str) -> Result<Self, BadInput> {
        let (head, value) = text.split_once('=').map_or((text, None), |(head, value)| (head, Some(value)));
        let Some((ty, count)) = head.split_once('[') else {
            let value = value.ok_or_else(|| BadInput::new(EXAMPLES))?;
            let ty = parse_type(head)?;
            return Ok(Self::Scalar { ty, bits: parse_number(ty, value)? });
        };
        let ty = parse_type(ty)?;
        let count = count.trim_end().strip_suffix(']').ok_or_else(|| BadInput::new(EXAMPLES))?.trim();
        let fill = value.map(|value| parse_fill(ty, value)).transpose()?;
        let count = parse_count(ty, count, fill.as_ref())?;
        Ok(Self::Buffer(BufferSpec { ty, count, fill }))
    }
}

fn parse_type(name: &str) -> Result<ScalarType, BadInput> {
    ScalarType::ALL.into_iter().find(|ty| ty.to_string() == name.trim()).ok_or_else(|| {
        BadInput::new(format!(
            "{name:?} is not a type; the types are {}",
            ScalarType::ALL.map(|ty| ty.to_string()).join(", ")
        ))
    })
}

fn parse_fill(ty: ScalarType, value: &str) -> Result<Fill, BadInput> {
    match (value.trim(), value.strip_prefix('@')) {
        (_, Some(path)) => Ok(Fill::File(path.into())),
        ("iota", _) => Ok(Fill::Iota),
        ("random", _) => Ok(Fill::Random),
        _ => parse_number(ty, value)
            .map(Fill::Constant)
            .map_err(|why| BadInput::new(format!("{why}; {EXAMPLES}"))),
    }
}

/// The count in brackets. A file must agree with it, and gives it where the brackets are empty.
fn parse_count(ty: ScalarType, text: &str, fill: Option<&Fill>) -> Result<usize, BadInput> {
    let size = ty.bytes() as u64;
    let stated = || {
        text.replace('_', "")
            .parse::<u64>()
            .map_err(|_| BadInput::new(format!("{text:?} is not a count of elements")))
    };
    let count = match fill {
        Some(Fill::File(path)) => {
            let metadata =
                path.metadata().map_err(|error| BadInput::new(format!("cannot read {path:?}: {error}")))?;
            let count = if text.is_empty() { metadata.len().div_ceil(size) } else { stated()? };
            if !metadata.is_file() {
                return Err(BadInput::new(format!("{path:?} is not a file")));
            } else if count.checked_mul(size) != Some(metadata.len()) {
                return Err(BadInput::new(format!(
                    "{path:?} has {} bytes, but {count} raw little-endian {ty} take {}",
                    metadata.len(),
                    u128::from(count) * u128::from(size)
                )));
            }
            count
        }
        _ => stated()?,
    };
    let fits = usize::try_from(count).ok().filter(|_| count <= MAX_BUFFER_BYTES / size);
    fits.ok_or_else(|| BadInput::new(format!("a buffer can have at most {} GiB", MAX_BUFFER_BYTES >> 30)))
}

fn parse_number(ty: ScalarType, text: &str) -> Result<u64, BadInput> {
    let digits = text.trim().replace('_', "");
    let not_a_number = || BadInput::new(format!("{text:?} is not a value of {ty}"));
    match ty {
        // Going through `f64` would round twice.
        ScalarType::F32 => digits.parse::<f32>().map(|x| x.to_bits().into()).map_err(|_| not_a_number()),
        _ if ty.is_float() => digits.parse().map(|x| float_bits(ty, x)).map_err(|_| not_a_number()),
        _ => {
            let hex = digits.strip_prefix("0x").map(|hex| i128::from_str_radix(hex, 16));
            let value = hex.unwrap_or_else(|| digits.parse()).map_err(|_| not_a_number())?;
            let values = 1i128 << (8 * ty.bytes());
            let least = if ty.is_signed_integer() { -values / 2 } else { 0 };
            match (least..least + values).contains(&value) {
                true => Ok(value.rem_euclid(values) as u64),
                false => Err(BadInput::new(format!(
                    "{value} does not fit {ty}, which runs from {least} to {}",
                    least + values - 1
                ))),
            }
        }
    }
}

fn float_bits(ty: ScalarType, value: f64) -> u64 {
    match ty {
        ScalarType::F16 => f16::from_f64(value).to_bits().into(),
        ScalarType::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

impl BufferSpec {
    /// Its size.
    pub fn bytes(&self) -> usize {
        self.count * self.ty.bytes()
    }

    fn generate(&self, bits_of: impl Fn(u64) -> u64) -> Vec<u8> {
        let size = self.ty.bytes();
        // Each element is written as 8 bytes, of which the next one replaces those that are too many.
        let mut bytes = vec![0; self.bytes() + 8];
        for index in 0..self.count {
            bytes[index * size..][..8].copy_from_slice(&bits_of(index as u64).to_le_bytes());
        }
        bytes.truncate(self.bytes());
        bytes
    }

    /// Its contents before the launch, unless it is left unset. The same seed gives the same values.
    pub fn contents(&self, seed: u64) -> Result<Option<Vec<u8>>, BadInput> {
        let ty = self.ty;
        Ok(Some(match &self.fill {
            None => return Ok(None),
            Some(Fill::Constant(bits)) => bits.to_le_bytes()[..ty.bytes()].repeat(self.count),
            Some(Fill::Iota) if ty.is_float() => self.generate(|index| float_bits(ty, index as f64)),
            Some(Fill::Iota) => self.generate(|index| index),
            Some(Fill::Random) => {
                let start = mix(seed);
                self.generate(|index| random_bits(ty, mix(start.wrapping_add(index))))
            }
            Some(Fill::File(path)) => {
                let mut bytes = vec![0; self.bytes()];
                let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut bytes));
                read.map_err(|error| BadInput::new(format!("cannot read {path:?}: {error}")))?;
                bytes
            }
        }))
    }
}

/// Turns a counter into random bits.
fn mix(counter: u64) -> u64 {
    // A generator adds this to its state before each draw, so this is draw number `counter` of one stream.
    Rng::new(counter.wrapping_mul(0x9e37_79b9_7f4a_7c15)).bits()
}

/// A float gets only as many random bits as it has digits, so that none rounds up to 1.
fn random_bits(ty: ScalarType, random: u64) -> u64 {
    let digits = match ty {
        ScalarType::F16 => f16::MANTISSA_DIGITS,
        ScalarType::F32 => f32::MANTISSA_DIGITS,
        ScalarType::F64 => f64::MANTISSA_DIGITS,
        _ => return random,
    };
    float_bits(ty, (random >> (64 - digits)) as f64 / (1u64 << digits) as f64)
}

/// One little-endian element as text that reads back as the same value.
pub fn format_element(ty: ScalarType, element: &[u8]) -> String {
    let bits = element.iter().rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - 8 * ty.bytes();
    match ty {
        ScalarType::F16 => format!("{:?}", f16::from_bits(bits as u16).to_f32()),
        ScalarType::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        ScalarType::F64 => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_signed_integer() => (((bits << unused) as i64) >> unused).to_string(),
        _ => bits.to_string(),
    }
}

/// Reads `X[,Y[,Z]]`.
pub fn parse_extent(text: &str) -> Result<[u32; 3], BadInput> {
    let sides: Option<Vec<u32>> =
        text.split(',').map(|side| side.trim().parse().ok().filter(|&side| side > 0)).collect();
    match sides.as_deref() {
        Some(&[x]) => Ok([x, 1, 1]),
        Some(&[x, y]) => Ok([x, y, 1]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(BadInput::new("give one to three whole numbers from 1 up, as in `256` or `16,16`")),
    }
}

/// Reads `NAME=SPEC`.
pub fn parse_constant(text: &str) -> Result<(String, BufferSpec), BadInput> {
    let form = "write it as NAME=SPEC with a value, as in `weights=f32[9]=@FILE` or `count=i32=5`";
    let (name, spec) =
        text.split_once('=').filter(|(_, spec)| spec.contains('=')).ok_or_else(|| BadInput::new(form))?;
    let buffer = match spec.parse()? {
        ArgumentSpec::Scalar { ty, bits } => BufferSpec { ty, count: 1, fill: Some(Fill::Constant(bits)) },
        ArgumentSpec::Buffer(buffer) => buffer,
    };
    Ok((name.trim().to_owned(), buffer))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn elements(spec: &str, seed: u64) -> Vec<String> {
        let Ok(ArgumentSpec::Buffer(buffer)) = spec.parse() else { panic!("{spec} is not a buffer") };
        let bytes = buffer.contents(seed).unwrap().unwrap();
        bytes.chunks(buffer.ty.bytes()).map(|element| format_element(buffer.ty, element)).collect()
    }

    #[test]
    fn fills_give_the_values_that_they_name() {
        assert_eq!(elements("i16[2]=-7", 0), ["-7", "-7"]);
        assert_eq!(elements("f16[3]=iota", 0), ["0.0", "1.0", "2.0"]);
        assert_eq!(elements("u8[258]=iota", 0)[255..], ["255", "0", "1"]);
        assert_eq!(elements("u64[1]=0xffff_ffff_ffff_ffff", 0), [u64::MAX.to_string()]);
    }

    #[test]
    fn random_floats_follow_their_seed_and_stay_below_one() {
        let values: Vec<f64> =
            elements("f16[10000]=random", 1).iter().map(|text| text.parse().unwrap()).collect();
        assert!(values.iter().all(|value| (0.0..1.0).contains(value)));
        assert!((values.iter().sum::<f64>() / 1e4 - 0.5).abs() < 0.02);
        assert_eq!(elements("f64[4]=random", 1), elements("f64[4]=random", 1));
        assert_ne!(elements("f64[4]=random", 1), elements("f64[4]=random", 2));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_printed_element_reads_back_the_same(ty in prop::sample::select(&ScalarType::ALL[..]), bytes: [u8; 8]) {
            let text = format_element(ty, &bytes[..ty.bytes()]);
            let bits = parse_number(ty, &text).unwrap();
            prop_assert!(text == "NaN" || bits.to_le_bytes()[..ty.bytes()] == bytes[..ty.bytes()]);
        }

        #[test]
        fn any_text_is_a_bounded_spec_or_an_error(text in r"[iuf](8|16|32|64|é)(\[-?[0-9_]{0,22}\]?)?=?(-?[0-9x.e]{0,40}|iota|\PC)") {
            if let Ok(ArgumentSpec::Buffer(buffer)) = text.parse() {
                prop_assert!(buffer.bytes() as u64 <= MAX_BUFFER_BYTES);
            }
        }
    }
}
