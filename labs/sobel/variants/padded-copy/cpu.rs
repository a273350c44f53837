//! Copies the image into a frame one pixel wider, so that the filter itself has no border.

use rayon::prelude::*;

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let rows = (0..height + 2).map(|y| &input[(y.clamp(1, height) - 1) * width..][..width]);
    let padded: Vec<Vec<i32>> = rows
        .map(|row| [&row[..1], row, &row[width - 1..]].concat().into_iter().map(i32::from).collect())
        .collect();
    output.par_chunks_mut(width).zip(padded.par_windows(3)).for_each(|(output, rows)| {
        for (x, pixel) in output.iter_mut().enumerate() {
            let [a, b, c] = [0, 1, 2].map(|y| &rows[y][x..x + 3]);
            let (gx, gy) = (
                a[2] - a[0] + 2 * (b[2] - b[0]) + c[2] - c[0],
                c[0] - a[0] + 2 * (c[1] - a[1]) + c[2] - a[2],
            );
            *pixel = (((gx * gx + gy * gy) as f32).sqrt() + 0.5) as u8;
        }
    });
}
