//! Many short rows as one long one.
//!
//! Changed: the loop runs on from the end of a row into the next, and the two ends of each row are mended afterwards.
//! Limit relieved: the tail of a vectorised loop, which goes a pixel at a time. On a small image's row it was most
//! of the work.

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
        let band_rows = TASK_PIXELS.div_ceil(width);
        edges.par_chunks_mut(band_rows * width).enumerate().for_each(|(band, edges)| {
            dispatch!(level, _ => filter_band(image, width, band * band_rows, edges));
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

/// The rows from `top` on.
#[inline(always)]
fn filter_band(image: &[u8], width: usize, top: usize, edges: &mut [u8]) {
    let (height, bottom) = (image.len() / width, top + edges.len() / width);
    // The image's first and last row have other neighbours than the rest, so each is a run of its own.
    let (inner_top, inner_bottom) = (top.max(1), bottom.min(height - 1).max(top.max(1)));
    for (from, to) in [(top, inner_top), (inner_top, inner_bottom), (inner_bottom, bottom)] {
        if from < to {
            let run = &mut edges[(from - top) * width..(to - top) * width];
            let starts = [from.saturating_sub(1), from, (from + 1).min(height - 1)];
            let rows = starts.map(|y| &image[y * width..][..run.len()]);
            filter_inside(rows, run);
            // Where one row runs into the next, that gave nonsense.
            let step = (width - 1).min(1);
            for first in (0..run.len()).step_by(width) {
                let last = first + width - 1;
                run[first] = filter_pixel(rows, [first, first, first + step]);
                run[last] = filter_pixel(rows, [last - step, last, last]);
            }
        }
    }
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
