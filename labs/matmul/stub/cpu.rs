//! Matrix multiplication on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Writes A times B to `c`, which starts as junk. A is `m` by `k`, B is `k` by `n`, and all are stored row by row.
pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    // TODO: replace these two lines.
    let _ = (a, b, c, m, n, k);
    todo!()
}
