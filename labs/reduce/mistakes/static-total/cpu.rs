//! The running sum is a `static`, and is never set back to 0.
//!
//! Diagnosis: state-between-calls

pub fn reduce(values: &[f32], total: &mut [f32]) {
    static SUM: std::sync::Mutex<f32> = std::sync::Mutex::new(0.0);
    let mut sum = SUM.lock().unwrap();
    *sum += values.iter().sum::<f32>();
    total[0] = *sum;
}
