//! Powers of two without a table or a branch, so that a row of them becomes vector code.

use std::f64::consts::LN_2;

use super::row::ROUNDER;

/// Terms of the series of 2^x. For x within a half of 0, the first that is left out is below 10^-14.
const TERMS: [f64; 12] = {
    let mut terms = [1.0; 12];
    let mut power = 1;
    while power < terms.len() {
        terms[power] = terms[power - 1] * LN_2 / power as f64;
        power += 1;
    }
    terms
};

/// 2^x, rounded to single precision.
#[inline(always)]
pub(super) fn exp2(x: f64) -> f32 {
    let x = x.clamp(-200.0, 200.0);
    let rounded = x + ROUNDER;
    let fraction = x - (rounded - ROUNDER);
    // The even and the odd terms are summed apart, which halves the chain of operations that wait for each other.
    let (square, mut even, mut odd) = (fraction * fraction, TERMS[10], TERMS[11]);
    for power in [8, 6, 4, 2, 0] {
        (even, odd) = (even.mul_add(square, TERMS[power]), odd.mul_add(square, TERMS[power + 1]));
    }
    (odd.mul_add(fraction, even) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)) as f32
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_gives_the_nearest_float_over_the_whole_range() {
        for x in
            (0..=u32::MAX).step_by(4099).map(f32::from_bits).chain([f32::INFINITY, f32::NEG_INFINITY, -150.0])
        {
            let (ours, nearest) = (super::exp2(x.into()), libm::exp2(x.into()) as f32);
            assert!(ours == nearest || ours.is_nan() && x.is_nan(), "2^{x} is {nearest}, not {ours}");
        }
    }
}
