//! Compares a row of pixels with the oracle's.

use crate::{Tally, Tolerance};

/// `place` names a column of this row.
pub(super) fn judge_row(
    expected: &[u8],
    got: &[u8],
    tolerance: &Tolerance,
    place: impl Fn(usize) -> String,
) -> Tally {
    let mut tally = Tally::default();
    if expected == got {
        tally.add_exact(got.len());
        return tally;
    }
    for (x, (&expected, &got)) in expected.iter().zip(got).enumerate() {
        tally.add(expected.abs_diff(got).into(), limit(tolerance, expected), || {
            [place(x), expected.to_string(), got.to_string()]
        });
    }
    tally
}

/// The answer is exact, so the limit is 0 unless the lab says otherwise. A last place is one gray level.
pub(super) fn limit(tolerance: &Tolerance, expected: u8) -> f64 {
    tolerance.abs.unwrap_or(0.0)
        + tolerance.ulps.unwrap_or(0.0)
        + tolerance.rel.unwrap_or(0.0) * f64::from(expected)
}
