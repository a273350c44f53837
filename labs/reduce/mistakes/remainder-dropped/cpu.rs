//! Each thread takes `n / threads` values.
//!
//! Diagnosis: remainder-dropped

pub fn reduce(values: &[f32], total: &mut [f32]) {
    let threads = rayon::current_num_threads();
    let each = values.len() / threads;
    total[0] = (0..threads).map(|thread| values[thread * each..][..each].iter().sum::<f32>()).sum();
}
