//! The definition, with the rows of C shared among the threads.
//!
//! A row of C is a weighted sum of B's rows. In that order every loop walks along memory, and the innermost becomes SIMD.

use rayon::prelude::*;

pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], _m: usize, n: usize, k: usize) {
    c.par_chunks_mut(n).zip(a.par_chunks(k)).for_each(|(sums, factors)| {
        sums.fill(0.0);
        for (factor, row) in factors.iter().zip(b.chunks(n)) {
            sums.iter_mut().zip(row).for_each(|(sum, b)| *sum += factor * b);
        }
    });
}
