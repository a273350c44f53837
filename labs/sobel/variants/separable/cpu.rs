//! Two passes: each 3x3 kernel is a column of three times a row of three.

use rayon::prelude::*;

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let row = |y: usize| &input[y.min(height - 1) * width..][..width];
    output.par_chunks_mut(width).enumerate().for_each(|(y, output)| {
        let columns = row(y.saturating_sub(1)).iter().zip(row(y)).zip(row(y + 1));
        let (smooth, slope): (Vec<f32>, Vec<f32>) = columns
            .map(|((&a, &b), &c)| {
                (f32::from(a) + 2.0 * f32::from(b) + f32::from(c), f32::from(c) - f32::from(a))
            })
            .unzip();
        for (x, pixel) in output.iter_mut().enumerate() {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            *pixel = (smooth[right] - smooth[left]).hypot(slope[left] + 2.0 * slope[x] + slope[right]).round()
                as u8;
        }
    });
}
