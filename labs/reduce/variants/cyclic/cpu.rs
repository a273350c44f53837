//! Each thread takes every p-th value, as with OpenMP's `schedule(static, 1)`.

use rayon::prelude::*;

pub fn reduce(values: &[f32], total: &mut [f32]) {
    let threads = rayon::current_num_threads();
    total[0] = (0..threads)
        .into_par_iter()
        .map(|first| values.iter().skip(first).step_by(threads).sum::<f32>())
        .sum();
}
