//! No floating point at all, and one task a pixel.

use rayon::prelude::*;

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let at = |x: isize, y: isize| {
        i32::from(
            input[y.clamp(0, height as isize - 1) as usize * width + x.clamp(0, width as isize - 1) as usize],
        )
    };
    output.par_iter_mut().enumerate().for_each(|(index, pixel)| {
        let (x, y) = ((index % width) as isize, (index / width) as isize);
        let gx: i32 = [-1, 0, 0, 1].iter().map(|d| at(x + 1, y + d) - at(x - 1, y + d)).sum();
        let gy: i32 = [-1, 0, 0, 1].iter().map(|d| at(x + d, y + 1) - at(x + d, y - 1)).sum();
        *pixel = (((4 * (gx * gx + gy * gy)).isqrt() + 1) / 2).min(255) as u8;
    });
}
