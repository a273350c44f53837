//! One task for each image.
//!
//! The output is cut into one slice an image before the parallel loop, so the compiler can see that no two overlap.

use rayon::prelude::*;

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    images(input, output, sizes).into_par_iter().for_each(|(image, edges, width)| {
        edges.chunks_mut(width).enumerate().for_each(|(y, row)| filter_row(image, y, row));
    });
}

/// Each image's pixels, the room for its edges, and its width.
fn images<'a>(
    mut input: &'a [u8],
    mut output: &'a mut [u8],
    sizes: &[[i32; 2]],
) -> Vec<(&'a [u8], &'a mut [u8], usize)> {
    let next = |&[width, height]: &[i32; 2]| {
        let len = (width * height) as usize;
        Some((input.split_off(..len)?, output.split_off_mut(..len)?, width as usize))
    };
    sizes.iter().map_while(next).collect()
}

/// Row `y` of an image's edges.
fn filter_row(image: &[u8], y: usize, row: &mut [u8]) {
    let width = row.len();
    let (up, down) = (y.saturating_sub(1), (y + 1).min(image.len() / width - 1));
    for (x, pixel) in row.iter_mut().enumerate() {
        let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
        let at = |x: usize, y: usize| i32::from(image[y * width + x]);
        let column = |x| at(x, up) + 2 * at(x, y) + at(x, down);
        let line = |y| at(left, y) + 2 * at(x, y) + at(right, y);
        let (gx, gy) = (column(right) - column(left), line(down) - line(up));
        *pixel = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
    }
}
