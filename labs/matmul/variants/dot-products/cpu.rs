//! B is transposed first, and each element of C is then a dot product of two rows.

use rayon::prelude::*;

pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], _m: usize, n: usize, k: usize) {
    let columns: Vec<f32> = (0..n * k).into_par_iter().map(|at| b[at % k * n + at / k]).collect();
    c.par_iter_mut().enumerate().for_each(|(at, c)| {
        *c = a[at / n * k..][..k].iter().zip(&columns[at % n * k..]).map(|(a, b)| a * b).sum();
    });
}
