//! The value of a formula for given inputs.

use parlab_reference::{Array, Values};

use super::formula::{Formula, Name};

pub fn evaluate(formula: &Formula, values: &Values) -> f64 {
    formula.value(&|name| match name {
        // A negative whole number is held as the `usize` with its bits.
        Name::Number(name) => values.count(name).cast_signed() as f64 + values.real(name),
        Name::Rms(array) => values.array(array).rms(),
        Name::Roundings(array) => roundings(values.array(array)),
    })
}

/// Where a sum is exact, the answer is 1, which allows for one last rounding. Otherwise it is the length.
fn roundings(array: &Array) -> f64 {
    if array.adds_up_exactly() { 1.0 } else { array.len() as f64 }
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
