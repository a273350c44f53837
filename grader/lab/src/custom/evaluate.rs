//! The value of a formula for given inputs.

use parlab_reference::{Array, Values};

use super::formula::{Formula, Name};

pub fn rms(array: &Array) -> f64 {
    // The pieces are added in their order, so that a limit is the same on every run.
    let squares = array.map_pieces(&|piece| [piece.iter().map(|value| value * value).sum(), 0.0]);
    (squares.iter().map(|[sum, _]| sum).sum::<f64>() / array.len().max(1) as f64).sqrt()
}

pub fn evaluate(formula: &Formula, values: &Values) -> f64 {
    formula.value(&|name| match name {
        // A negative whole number is held as the `usize` with its bits.
        Name::Number(name) => values.count(name).cast_signed() as f64 + values.real(name),
        Name::Rms(array) => rms(values.array(array)),
        Name::Roundings(array) => roundings(values.array(array)),
    })
}

/// Whole numbers add up exactly in any order, as long as neither the positive nor the negative ones outgrow the
/// precision. The answer is then 1, which allows for one last rounding. Otherwise it is the length.
fn roundings(array: &Array) -> f64 {
    let add = |[plus, minus]: [f64; 2], &value: &f64| match value == value as i64 as f64 {
        true => [plus + value.max(0.0), minus - value.min(0.0)],
        false => [f64::INFINITY; 2],
    };
    let pieces = array.map_pieces(&|piece| piece.iter().fold([0.0; 2], add));
    let digits = if matches!(array, Array::F64(_)) { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
    let is_exact =
        (0..2).all(|sign| pieces.iter().map(|totals| totals[sign]).sum::<f64>() < (1_u64 << digits) as f64);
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
