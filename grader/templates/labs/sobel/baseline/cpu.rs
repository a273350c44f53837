//! The definition, on one thread. It is timed as the baseline, and gives the answers.

/// Across the direction of each gradient. Sobel's are 1, 2, 1, and Scharr's are 3, 10, 3.
const WEIGHTS: [i32; 3] = [1, 2, 1];

/// The border rule: which row or column stands in for `at`. `at.rem_euclid(size)` would wrap round.
fn inside(at: isize, size: isize) -> isize {
    at.clamp(0, size - 1)
}

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let (w, h) = (width as isize, height as isize);
    let at = |x: isize, y: isize| i32::from(input[(inside(y, h) * w + inside(x, w)) as usize]);
    output.chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.iter_mut().enumerate() {
            let (x, y) = (x as isize, y as isize);
            let (mut gx, mut gy) = (0, 0);
            for (d, weight) in (-1..=1).zip(WEIGHTS) {
                gx += weight * (at(x + 1, y + d) - at(x - 1, y + d));
                gy += weight * (at(x + d, y + 1) - at(x + d, y - 1));
            }
            *pixel = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
        }
    });
}
