//! The definition, on one thread.

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    output.chunks_mut(width).enumerate().for_each(|(y, row)| {
        let (up, down) = (y.saturating_sub(1), (y + 1).min(height - 1));
        for (x, pixel) in row.iter_mut().enumerate() {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let at = |x: usize, y: usize| i32::from(input[y * width + x]);
            let column = |x| at(x, up) + 2 * at(x, y) + at(x, down);
            let line = |y| at(left, y) + 2 * at(x, y) + at(right, y);
            let (gx, gy) = (column(right) - column(left), line(down) - line(up));
            *pixel = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
        }
    });
}
