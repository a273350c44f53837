//! A loop that the compiler can vectorise, as in the Sobel lab.
//!
//! Changed: a row's two ends are done apart, the sums are 16 bits wide, and an addition does the rounding.
//! Limit relieved: one pixel an instruction.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

/// About as much as a core filters in a few microseconds, which is what handing out a task costs.
const TASK_PIXELS: usize = 1 << 15;
/// 2^23. From there on floats are whole numbers, so adding it rounds a small one and leaves it in the low bits.
const ROUNDER: f32 = 8_388_608.0;

/// The input rows above, at and below an output row.
type Rows<'a> = [&'a [u8]; 3];

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let level = Level::new();
    images(input, output, sizes).into_par_iter().for_each(|(image, edges, width)| {
        let (row, last) = (|y: usize| &image[y * width..][..width], width - 1);
        let outputs = edges.par_chunks_mut(width).with_min_len(TASK_PIXELS.div_ceil(width));
        outputs.enumerate().for_each(|(y, output)| {
            let rows = [row(y.saturating_sub(1)), row(y), row((y + 1).min(image.len() / width - 1))];
            output[0] = filter_pixel(rows, [0, 0, last.min(1)]);
            output[last] = filter_pixel(rows, [last.saturating_sub(1), last, last]);
            dispatch!(level, _ => filter_inside(rows, output));
        });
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

/// All of a row but its two ends.
#[inline(always)]
fn filter_inside([above, centre, below]: Rows, output: &mut [u8]) {
    let windows = above.windows(3).zip(centre.windows(3)).zip(below.windows(3));
    for (output, ((above, centre), below)) in output[1..].iter_mut().zip(windows) {
        *output = filter_pixel([above, centre, below], [0, 1, 2]);
    }
}

/// One pixel from its three columns of the three rows.
#[inline(always)]
fn filter_pixel([above, centre, below]: Rows, [left, x, right]: [usize; 3]) -> u8 {
    let at = |row: &[u8], x: usize| i16::from(row[x]);
    let column = |x: usize| at(above, x) + 2 * at(centre, x) + at(below, x);
    let row = |row: &[u8]| at(row, left) + 2 * at(row, x) + at(row, right);
    let (gx, gy) = (column(right) - column(left), row(below) - row(above));
    let square = (i32::from(gx).pow(2) + i32::from(gy).pow(2)).min(255 * 255);
    ((square as f32).sqrt() + ROUNDER).to_bits() as u8
}
