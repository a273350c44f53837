use super::Real;
pub fn mandelbrot(
    counts: &mut [i32],
    width: usize,
    _height: usize,
    limit: usize,
    x0: Real,
    y0: Real,
    step: Real,
) {
    counts.chunks_mut(width).enumerate().for_each(|(j, row)| {
        for (i, count) in row.iter_mut().enumerate() {
            let (cx, cy) = (x0 + i as Real * step, y0 + j as Real * step);
            let (mut x, mut y, mut k) = (cx, cy, 0);
            while k < limit && x * x + y * y <= 4.0 {
                (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
                k += 1;
            }
            *count = k as i32;
        }
    });
}
