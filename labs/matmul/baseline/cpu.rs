//! The definition, on one thread. It is timed as the baseline, and built with `Real` as f64 it gives the answers.
//!
//! The innermost loop runs along rows of B and C, because a loop down B's columns would be too easy to beat.

use super::Real;

pub fn matmul(a: &[Real], b: &[Real], c: &mut [Real], m: usize, n: usize, k: usize) {
    for i in 0..m {
        let sums = &mut c[i * n..][..n];
        sums.fill(0.0);
        for p in 0..k {
            let (factor, row) = (a[i * k + p], &b[p * n..][..n]);
            for j in 0..n {
                sums[j] += factor * row[j];
            }
        }
    }
}
