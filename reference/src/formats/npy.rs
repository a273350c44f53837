//! NumPy's `.npy` files of floats.
//!
//! The `npyz` crate would add a parser of Python's literals and big integers to every first build, for a header of
//! three keys.

use crate::{Array, BadInput, Precision};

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

impl Npy {
    /// Reads little-endian `float32` or `float64`, in C's order or Fortran's.
    pub fn decode(file: &[u8]) -> Result<Self, BadInput> {
        let damaged =
            || BadInput::new("the .npy file is damaged or cut short; write it again with `numpy.save`");
        let (header, data) = split(file).ok_or_else(damaged)?;
        let shape = shape(header).ok_or_else(damaged)?;
        let (numbers, bytes): (Vec<f64>, usize) = match entry(header, "descr").and_then(|kind| kind.get(1..4))
        {
            Some("<f4") => {
                (data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect(), 4)
            }
            Some("<f8") => (data.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(), 8),
            _ => {
                return Err(BadInput::new(
                    "the array does not hold floats; convert it with `.astype(\"<f8\")`",
                ));
            }
        };
        if shape.iter().try_fold(bytes, |all, &side| all.checked_mul(side)) != Some(data.len()) {
            return Err(damaged());
        }
        if !entry(header, "fortran_order").ok_or_else(damaged)?.starts_with("True") {
            return Ok(Self { shape, numbers });
        }
        let transposed = |index: usize| {
            let digit = |(rest, at): (usize, usize), &side: &usize| (rest / side, at * side + rest % side);
            numbers[shape.iter().rev().fold((index, 0), digit).1]
        };
        let numbers = (0..numbers.len()).map(transposed).collect();
        Ok(Self { shape, numbers })
    }

    /// The file, in version 1 of the format.
    pub fn encode(&self, precision: Precision) -> Vec<u8> {
        let bytes = precision.bytes();
        let sides = self.shape.iter().map(|side| format!("{side}, ")).collect::<String>();
        let header = format!("{{'descr': '<f{bytes}', 'fortran_order': False, 'shape': ({sides}), }}");
        // The data starts at a multiple of 64 bytes.
        let before = MAGIC.len() + 4;
        let length = (before + header.len() + 1).next_multiple_of(64) - before;
        let header = format!("{header:0$}\n", length - 1);
        let data = Array::of_reals(&self.numbers, precision);
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), data.bytes()].concat()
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
