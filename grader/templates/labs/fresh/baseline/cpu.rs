//! The definition, on one thread. It is timed as the baseline, and built with `Real` as f64 it gives the answers.

use super::Real;

pub fn matvec(a: &[Real], x: &[Real], y: &mut [Real], rows: usize, columns: usize) {
    assert_eq!(a.len(), rows * columns);
    y.iter_mut().enumerate().for_each(|(row, y)| {
        *y = (0..columns).map(|column| a[row * columns + column] * x[column]).sum();
    });
}
