//! NumPy's `.npy` files.
//!
//! The `npyz` crate would add a parser of Python's literals and big integers to every first build, for a header of
//! three keys.

use crate::{Array, BadInput, Element, Precision};

/// How every such file starts.
pub const MAGIC: &[u8] = b"\x93NUMPY";

/// An array in C's order: the last index runs fastest.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub struct Npy {
    pub shape: Vec<usize>,
    pub numbers: Vec<f64>,
}

/// The header's dictionary, and the data after it.
fn split(file: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match file.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
}

/// What follows `key` in the dictionary.
fn entry<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(key)?.1.split_once(':')?.1.trim_start())
}

fn shape(header: &str) -> Option<Vec<usize>> {
    let sides = entry(header, "shape")?.strip_prefix('(')?.split_once(')')?.0;
    sides.split(',').map(str::trim).filter(|side| !side.is_empty()).map(|side| side.parse().ok()).collect()
}

/// The shape and the numbers of a file of any whole-number type, `bool`, `float32` or `float64`, in either order of bytes
/// and of axes.
pub fn decode(file: &[u8]) -> Result<(Vec<usize>, Array), BadInput> {
    let damaged = || BadInput::new("the .npy file is damaged or cut short; write it again with `numpy.save`");
    let (header, data) = split(file).ok_or_else(damaged)?;
    let shape = shape(header).ok_or_else(damaged)?;
    let kind = entry(header, "descr").and_then(|kind| kind.split(['\'', '"']).nth(1)).ok_or_else(damaged)?;
    let code = kind.trim_start_matches(['<', '>', '|', '=']).replace('b', "u");
    let element = Element::ALL.into_iter().find(|&element| type_code(element) == code).ok_or_else(|| {
        BadInput::new(
            "the array holds neither whole numbers, float32 nor float64; convert it with `.astype(\"<f8\")`",
        )
    })?;
    let size = element.bytes(Precision::F64);
    if shape.iter().try_fold(size, |all, &side| all.checked_mul(side)) != Some(data.len()) {
        return Err(damaged());
    }
    let mut numbers = Array::zeros(element, Precision::F64, data.len() / size);
    numbers.bytes_mut().copy_from_slice(data);
    if kind.starts_with('>') {
        numbers.bytes_mut().chunks_mut(size).for_each(<[u8]>::reverse);
    }
    if entry(header, "fortran_order").ok_or_else(damaged)?.starts_with("True") {
        let transposed = |index: usize| {
            let digit = |(rest, at): (usize, usize), &side: &usize| (rest / side, at * side + rest % side);
            shape.iter().rev().fold((index, 0), digit).1
        };
        numbers = numbers.reordered(1, (0..numbers.len()).map(transposed));
    }
    Ok((shape, numbers))
}

/// Such as `u4`.
fn type_code(element: Element) -> String {
    format!("{}{}", &element.rust_name()[..1], element.bytes(Precision::F64))
}

/// The file, in version 1 of the format.
pub fn encode(shape: &[usize], numbers: &Array) -> Vec<u8> {
    let sides = shape.iter().map(|side| format!("{side}, ")).collect::<String>();
    let code = type_code(numbers.element());
    let header = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({sides}), }}");
    // The data starts at a multiple of 64 bytes.
    let before = MAGIC.len() + 4;
    let length = (before + header.len() + 1).next_multiple_of(64) - before;
    let header = format!("{header:0$}\n", length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), numbers.bytes()].concat()
}

impl Npy {
    /// As [`decode`], in f64.
    pub fn decode(file: &[u8]) -> Result<Self, BadInput> {
        decode(file).map(|(shape, numbers)| Self { shape, numbers: numbers.to_f64() })
    }

    /// As [`encode`].
    pub fn encode(&self, precision: Precision) -> Vec<u8> {
        encode(&self.shape, &Array::of_reals(&self.numbers, precision))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn counting() -> Npy {
        Npy { shape: vec![2, 3, 4], numbers: (0..24).map(f64::from).collect() }
    }

    #[test]
    fn what_is_written_reads_back_and_fortran_order_is_transposed() {
        for precision in [Precision::F32, Precision::F64] {
            assert_eq!(Npy::decode(&counting().encode(precision)), Ok(counting()));
        }
        let mut file = counting().encode(Precision::F64);
        let at = file.windows(5).position(|word| word == b"False").unwrap();
        file[at..at + 5].copy_from_slice(b"True ");
        assert_eq!(Npy::decode(&file).unwrap().numbers[..6], [0.0, 6.0, 12.0, 18.0, 2.0, 8.0]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_file_is_refused_or_read_whole(at in 0..90usize, byte: u8, kept in 1..400usize) {
            let mut file = counting().encode(Precision::F64);
            prop_assert!(kept >= file.len() || Npy::decode(&file[..kept]).is_err());
            file[at] = byte;
            if let Ok(array) = Npy::decode(&file) {
                prop_assert_eq!(array.shape.iter().product::<usize>(), array.numbers.len());
            }
        }
    }
}
