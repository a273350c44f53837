//! The size of a part is rounded up, and the last part is not cut short.
//!
//! Diagnosis: index-out-of-range

pub fn reduce(values: &[f32], total: &mut [f32]) {
    let threads = rayon::current_num_threads();
    let each = values.len().div_ceil(threads);
    total[0] = (0..threads * each).map(|index| values[index]).sum();
}
