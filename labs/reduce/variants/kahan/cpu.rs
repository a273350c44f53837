//! Kahan's sum, which carries each rounding error into the next addition.

pub fn reduce(values: &[f32], total: &mut [f32]) {
    let (mut sum, mut lost) = (0.0, 0.0);
    for value in values {
        let corrected = value - lost;
        let next = sum + corrected;
        (sum, lost) = (next, (next - sum) - corrected);
    }
    total[0] = sum;
}
