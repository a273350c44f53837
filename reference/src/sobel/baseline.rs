//! The sequential baseline: the definition, a pixel at a time, on one thread.

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    for y in 0..height {
        let (up, down) = (y.saturating_sub(1), (y + 1).min(height - 1));
        for x in 0..width {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let at = |x: usize, y: usize| i32::from(input[y * width + x]);
            let gx = at(right, up) + 2 * at(right, y) + at(right, down)
                - at(left, up)
                - 2 * at(left, y)
                - at(left, down);
            let gy = at(left, down) + 2 * at(x, down) + at(right, down)
                - at(left, up)
                - 2 * at(x, up)
                - at(right, up);
            output[y * width + x] = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
        }
    }
}
