//! Halves, added by recursion.

fn sum(values: &[f32]) -> f32 {
    if values.len() <= 8 {
        return values.iter().sum();
    }
    let (left, right) = values.split_at(values.len() / 2);
    let (left, right) = rayon::join(|| sum(left), || sum(right));
    left + right
}

pub fn reduce(values: &[f32], total: &mut [f32]) {
    total[0] = sum(values);
}
