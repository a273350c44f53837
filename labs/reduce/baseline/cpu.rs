//! The definition, on one thread. It is timed as the baseline, and built with `Real` as f64 it gives the answers.

use super::Real;

pub fn reduce(values: &[Real], total: &mut [Real]) {
    total[0] = values.iter().sum();
}
