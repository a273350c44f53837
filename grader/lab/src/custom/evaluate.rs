//! The value of a formula for given inputs.

use parlab_reference::{Array, Values};
use rayon::prelude::*;

use super::formula::{Formula, Name};

pub fn rms(array: &Array) -> f64 {
    // The pieces are added in their order, so that a limit is the same on every run.
    fn squares<T: Copy + Sync + Into<f64>>(values: &[T]) -> f64 {
        let of_piece = |piece: &[T]| piece.iter().map(|&value| value.into() * value.into()).sum();
        values.par_chunks(1 << 16).map(of_piece).collect::<Vec<f64>>().iter().sum()
    }
    let sum = match array {
        Array::U8(values) => squares(values),
        Array::I32(values) => squares(values),
        Array::F32(values) => squares(values),
        Array::F64(values) => squares(values),
    };
    (sum / array.len().max(1) as f64).sqrt()
}

pub fn evaluate(formula: &Formula, values: &Values) -> f64 {
    formula.value(&|name| match name {
        Name::Number(name) => values.count(name) as f64 + values.real(name),
        Name::Rms(array) => rms(values.array(array)),
        Name::Roundings(array) => roundings(values.array(array)),
    })
}

/// Whole numbers add up exactly in any order, as long as neither the positive nor the negative ones outgrow the
/// precision. The answer is then 1, which allows for one last rounding. Otherwise it is the length.
fn roundings(array: &Array) -> f64 {
    fn is_exact<T: Copy + Sync + Into<f64>>(values: &[T], digits: u32) -> bool {
        let add = |a: Option<[f64; 2]>, b: Option<[f64; 2]>| Some([a?[0] + b?[0], a?[1] + b?[1]]);
        let parts = |&value: &T| {
            let value: f64 = value.into();
            (value == value as i64 as f64).then_some([value.max(0.0), -value.min(0.0)])
        };
        let of_piece =
            |piece: &[T]| piece.iter().try_fold([0.0; 2], |totals, value| add(Some(totals), parts(value)));
        let totals = values.par_chunks(1 << 16).map(of_piece).reduce(|| Some([0.0; 2]), add);
        totals.is_some_and(|[plus, minus]| plus.max(minus) < (1_u64 << digits) as f64)
    }
    let is_exact = match array {
        Array::U8(values) => is_exact(values, f32::MANTISSA_DIGITS),
        Array::I32(values) => is_exact(values, f32::MANTISSA_DIGITS),
        Array::F32(values) => is_exact(values, f32::MANTISSA_DIGITS),
        Array::F64(values) => is_exact(values, f64::MANTISSA_DIGITS),
    };
    if is_exact { 1.0 } else { array.len() as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_numbers_with_small_totals_are_free_of_rounding() {
        assert_eq!(roundings(&Array::F32(vec![16_000_000.0, -16_000_000.0, 3.0])), 1.0);
        assert_eq!(roundings(&Array::F32(vec![16_000_000.0, -16_000_000.0, 1_000_000.0])), 3.0);
        assert_eq!(roundings(&Array::F64(vec![16_000_000.0, -16_000_000.0, 1_000_000.0])), 1.0);
        assert_eq!(roundings(&Array::F32(vec![1.0, 0.5])), 2.0);
        assert_eq!(roundings(&Array::F32(vec![1.0, f32::NAN])), 2.0);
    }
}
