use super::Real;
pub fn assign(points: &[Real], centres: &[Real], label: &mut [i32], d: usize) {
    label.iter_mut().enumerate().for_each(|(i, l)| {
        let p = &points[i * d..][..d];
        let mut best = Real::INFINITY;
        for (j, c) in centres.chunks(d).enumerate() {
            let s: Real = p.iter().zip(c).map(|(a, b)| (a - b) * (a - b)).sum();
            if s < best {
                best = s;
                *l = j as i32;
            }
        }
    });
}
