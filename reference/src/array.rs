//! An array of numbers of any one type.
#![allow(clippy::unnecessary_cast, clippy::cast_lossless, reason = "one expression serves every type")]

use crate::{Element, Precision, parallel};

/// Work on a long array is shared out in pieces of this many values.
const PIECE: usize = 1 << 16;

/// An array's contents, lanes flattened.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Array {
    U8(Vec<u8>),
    I8(Vec<i8>),
    U16(Vec<u16>),
    I16(Vec<i16>),
    U32(Vec<u32>),
    I32(Vec<i32>),
    U64(Vec<u64>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

macro_rules! with_numbers {
    ($array:expr, $numbers:ident => $body:expr) => {
        match $array {
            Array::U8($numbers) => $body,
            Array::I8($numbers) => $body,
            Array::U16($numbers) => $body,
            Array::I16($numbers) => $body,
            Array::U32($numbers) => $body,
            Array::I32($numbers) => $body,
            Array::U64($numbers) => $body,
            Array::I64($numbers) => $body,
            Array::F32($numbers) => $body,
            Array::F64($numbers) => $body,
        }
    };
}

impl Array {
    /// `values`, rounded to `precision`.
    pub fn of_reals(values: &[f64], precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32(values.iter().map(|&value| value as f32).collect()),
            Precision::F64 => Self::F64(values.to_vec()),
        }
    }

    /// `len` zeros.
    pub fn zeros(element: Element, precision: Precision, len: usize) -> Self {
        match element.resolved(precision) {
            Element::U8 => Self::U8(vec![0; len]),
            Element::I8 => Self::I8(vec![0; len]),
            Element::U16 => Self::U16(vec![0; len]),
            Element::I16 => Self::I16(vec![0; len]),
            Element::U32 => Self::U32(vec![0; len]),
            Element::I32 => Self::I32(vec![0; len]),
            Element::U64 => Self::U64(vec![0; len]),
            Element::I64 => Self::I64(vec![0; len]),
            Element::F32 => Self::F32(vec![0.0; len]),
            Element::F64 | Element::Real => Self::F64(vec![0.0; len]),
        }
    }

    /// `len` zeros of its own type.
    #[must_use]
    pub fn zeros_like(&self, len: usize) -> Self {
        Self::zeros(self.element(), Precision::F64, len)
    }

    /// The type of its elements, which is never `Real`.
    pub fn element(&self) -> Element {
        match self {
            Self::U8(_) => Element::U8,
            Self::I8(_) => Element::I8,
            Self::U16(_) => Element::U16,
            Self::I16(_) => Element::I16,
            Self::U32(_) => Element::U32,
            Self::I32(_) => Element::I32,
            Self::U64(_) => Element::U64,
            Self::I64(_) => Element::I64,
            Self::F32(_) => Element::F32,
            Self::F64(_) => Element::F64,
        }
    }

    /// The size of one element.
    pub fn element_bytes(&self) -> usize {
        self.element().bytes(Precision::F64)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        with_numbers!(self, numbers => numbers.len())
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements as they lie in memory.
    pub fn bytes(&self) -> &[u8] {
        with_numbers!(self, numbers => bytemuck::cast_slice(numbers))
    }

    /// The elements as they lie in memory, to be overwritten.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_numbers!(self, numbers => bytemuck::cast_slice_mut(numbers))
    }

    /// One element. A whole number beyond 2^53 is rounded.
    pub fn get(&self, index: usize) -> f64 {
        with_numbers!(self, numbers => numbers[index] as f64)
    }

    /// One element, exactly, if there is one and the type is a whole number.
    pub fn whole(&self, index: usize) -> Option<i128> {
        with_numbers!(self, numbers => numbers.get(index).map(|&number| number as i128))
            .filter(|_| self.precision().is_none())
    }

    /// The shortest text that reads back as this element.
    pub fn show(&self, index: usize) -> String {
        match self.precision() {
            Some(precision) => precision.show(self.get(index)),
            None => with_numbers!(self, numbers => numbers[index].to_string()),
        }
    }

    /// How far its element `index` is from that of `other`. Whole numbers that differ are never 0 apart.
    pub fn distance(&self, other: &Self, index: usize) -> f64 {
        match (self.whole(index), other.whole(index)) {
            (Some(own), Some(other)) => own.abs_diff(other) as f64,
            _ => (self.get(index) - other.get(index)).abs(),
        }
    }

    /// How two of its elements compare. NaN comes last, and the two zeros are equal.
    pub fn order(&self, a: usize, b: usize) -> std::cmp::Ordering {
        with_numbers!(self, numbers => numbers[a].partial_cmp(&numbers[b]))
            .unwrap_or_else(|| self.get(a).is_nan().cmp(&self.get(b).is_nan()))
    }

    /// Whether an element is NaN, or has the bytes that, repeating, fill an output at the start.
    pub fn is_junk(&self, index: usize, junk: [u8; 4]) -> bool {
        let size = self.element_bytes();
        self.get(index).is_nan()
            || (index * size..(index + 1) * size).all(|at| self.bytes()[at] == junk[at % 4])
    }

    /// Whether any element is.
    pub fn holds_junk(&self, junk: [u8; 4]) -> bool {
        let size = self.element_bytes();
        let may_be =
            |&index: &usize| self.precision().is_some() || junk.contains(&self.bytes()[index * size]);
        (0..self.len()).filter(may_be).any(|index| self.is_junk(index, junk))
    }

    /// Where the first NaN or infinity is.
    pub fn first_not_finite(&self) -> Option<usize> {
        with_numbers!(self, numbers => numbers.iter().position(|&number| !(number as f64).is_finite()))
    }

    /// Every element, as [`Array::get`] gives it.
    pub fn to_f64(&self) -> Vec<f64> {
        with_numbers!(self, numbers => numbers.iter().map(|&number| number as f64).collect())
    }

    /// Sets the elements in `range` to `value`, as nearly as their type holds it.
    pub fn fill(&mut self, range: std::ops::Range<usize>, value: f64) {
        with_numbers!(self, numbers => numbers[range].fill(value as _));
    }

    /// Fills it on every core. `make` is given the number of a piece of `len` values, and the piece. Whole-number types
    /// round each value, and limit it to their range.
    pub(crate) fn fill_with(&mut self, len: usize, make: &(dyn Fn(usize, &mut [f64]) + Sync)) {
        let is_whole = self.precision().is_none();
        with_numbers!(self, numbers => parallel::for_each(numbers.chunks_mut(len), |piece, numbers| {
            let mut values = vec![0.0; numbers.len()];
            make(piece, &mut values);
            for (number, value) in numbers.iter_mut().zip(values) {
                *number = if is_whole { value.round() } else { value } as _;
            }
        }));
    }

    /// What `summarise` makes of each of its pieces, in their order. The pieces do not depend on the number of cores.
    fn map_pieces(&self, summarise: &(dyn Fn(&[f64]) -> [f64; 2] + Sync)) -> Vec<[f64; 2]> {
        parallel::map(self.len().div_ceil(PIECE), |piece| {
            summarise(&self.part(piece * PIECE..self.len().min((piece + 1) * PIECE)).to_f64())
        })
    }

    /// The root of the mean square. The pieces are added in their order, so that it is the same on every run.
    pub fn rms(&self) -> f64 {
        let squares = self.map_pieces(&|piece| [piece.iter().map(|value| value * value).sum(), 0.0]);
        (squares.iter().map(|[sum, _]| sum).sum::<f64>() / self.len().max(1) as f64).sqrt()
    }

    /// Whether its sum as floats is exact in any order. That holds for whole numbers, as long as neither the positive nor
    /// the negative ones outgrow the precision.
    pub fn adds_up_exactly(&self) -> bool {
        let add = |[plus, minus]: [f64; 2], &value: &f64| match value == value as i64 as f64 {
            true => [plus + value.max(0.0), minus - value.min(0.0)],
            false => [f64::INFINITY; 2],
        };
        let pieces = self.map_pieces(&|piece| piece.iter().fold([0.0; 2], add));
        let digits = if matches!(self, Self::F64(_)) { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        (0..2).all(|sign| pieces.iter().map(|totals| totals[sign]).sum::<f64>() < (1_u64 << digits) as f64)
    }

    /// Keeps at most `len` elements.
    pub fn truncate(&mut self, len: usize) {
        with_numbers!(self, numbers => numbers.truncate(len));
    }

    /// The elements in `range`.
    #[must_use]
    pub fn part(&self, range: std::ops::Range<usize>) -> Self {
        let mut part = self.zeros_like(range.len());
        let size = self.element_bytes();
        part.bytes_mut().copy_from_slice(&self.bytes()[range.start * size..range.end * size]);
        part
    }

    /// Adds the elements of `other`, which has the same type, at its end.
    pub fn extend(&mut self, other: &Self) {
        with_numbers!(self, numbers => numbers.extend_from_slice(bytemuck::cast_slice(other.bytes())));
    }

    /// Its items of `width` elements each, in the order of these indices.
    #[must_use]
    pub fn reordered(&self, width: usize, order: impl ExactSizeIterator<Item = usize>) -> Self {
        let mut moved = self.zeros_like(order.len() * width);
        let size = (width * self.element_bytes()).max(1);
        for (to, from) in moved.bytes_mut().chunks_mut(size).zip(order) {
            to.copy_from_slice(&self.bytes()[from * size..][..size]);
        }
        moved
    }

    /// The same numbers in another type. Floats are rounded. The error is the index of a number that the type cannot
    /// hold: one that is not finite, or for a whole-number type one with a fraction or out of range.
    pub fn converted(&self, element: Element, precision: Precision) -> Result<Self, usize> {
        let mut converted = Self::zeros(element, precision, self.len());
        let range = element.range();
        with_numbers!(&mut converted, numbers => {
            for (index, number) in numbers.iter_mut().enumerate() {
                let value = self.get(index);
                *number = match &range {
                    Some(range) => {
                        let whole = self.whole(index).or((value.fract() == 0.0).then_some(value as i128));
                        whole.filter(|whole| range.contains(whole)).ok_or(index)? as _
                    }
                    None => value as _,
                };
                if !(*number as f64).is_finite() {
                    return Err(index);
                }
            }
        });
        Ok(converted)
    }

    /// A floating-point array in f64, and any other as it is.
    #[must_use]
    pub fn widened(&self) -> Self {
        let Self::F32(narrow) = self else { return self.clone() };
        let mut wide = vec![0.0; narrow.len()];
        parallel::for_each(wide.chunks_mut(PIECE).zip(narrow.chunks(PIECE)), |_, (wide, narrow)| {
            wide.iter_mut().zip(narrow).for_each(|(wide, &narrow)| *wide = narrow.into());
        });
        Self::F64(wide)
    }

    /// The precision of a floating-point array.
    pub fn precision(&self) -> Option<Precision> {
        match self {
            Self::F32(_) => Some(Precision::F32),
            Self::F64(_) => Some(Precision::F64),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_whole_numbers_stay_exact() {
        let (a, b) = (Array::U64(vec![u64::MAX]), Array::U64(vec![u64::MAX - 1]));
        assert_eq!(a.distance(&b, 0), 1.0);
        assert_eq!(b.show(0), "18446744073709551614");
        assert_eq!(
            Array::I64(vec![i64::MAX - 1]).converted(Element::U64, Precision::F64),
            Ok(Array::U64(vec![(1 << 63) - 2]))
        );
    }

    #[test]
    fn a_conversion_names_the_first_number_that_does_not_fit() {
        let convert =
            |values: &[f64], element| Array::F64(values.to_vec()).converted(element, Precision::F32);
        assert_eq!(convert(&[127.0, -128.0], Element::I8), Ok(Array::I8(vec![127, -128])));
        assert_eq!(convert(&[0.0, 128.0], Element::I8), Err(1));
        assert_eq!(convert(&[0.5], Element::U32), Err(0));
        assert_eq!(convert(&[1.0, -1.0], Element::U64), Err(1));
        assert_eq!(convert(&[0.1, 1e300], Element::Real), Err(1));
        assert_eq!(convert(&[f64::NAN], Element::I32), Err(0));
    }
}
