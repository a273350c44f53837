//! Winograd's inner product, which halves the multiplications. Its terms are larger, so it rounds worse than any order of
//! the plain sum, as Strassen's method does.

pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], _m: usize, n: usize, k: usize) {
    let pairs = || (0..k - 1).step_by(2);
    let of_column: Vec<f32> =
        (0..n).map(|j| pairs().map(|p| b[p * n + j] * b[(p + 1) * n + j]).sum()).collect();
    for (c, a) in c.chunks_mut(n).zip(a.chunks(k)) {
        let of_row: f32 = pairs().map(|p| a[p] * a[p + 1]).sum();
        for (j, c) in c.iter_mut().enumerate() {
            let mixed: f32 = pairs().map(|p| (a[p] + b[(p + 1) * n + j]) * (a[p + 1] + b[p * n + j])).sum();
            let odd = if k % 2 == 1 { a[k - 1] * b[(k - 1) * n + j] } else { 0.0 };
            *c = mixed - of_row - of_column[j] + odd;
        }
    }
}
