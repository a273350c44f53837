//! The sequential baseline: one image after another, a pixel at a time, on one thread.

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let mut start = 0;
    for &[width, height] in sizes {
        let (width, height) = (width as usize, height as usize);
        for y in 0..height {
            let (up, down) = (y.saturating_sub(1), (y + 1).min(height - 1));
            for x in 0..width {
                let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
                let at = |x: usize, y: usize| i32::from(input[start + y * width + x]);
                let column = |x| at(x, up) + 2 * at(x, y) + at(x, down);
                let line = |y| at(left, y) + 2 * at(x, y) + at(right, y);
                let (gx, gy) = (column(right) - column(left), line(down) - line(up));
                output[start + y * width + x] = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
            }
        }
        start += width * height;
    }
}
