//! SIMD by hand.
//!
//! Changed: even and odd pixels are filtered apart, in 16-bit lanes, and through the two diagonal gradients.
//! Limit relieved: the shuffles with which the compiler widened bytes and narrowed them again.

use std::f32::consts::SQRT_2;

use fearless_simd::{Level, dispatch, prelude::*};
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
            dispatch!(level, simd => filter_band(simd, image, width, band * band_rows, edges));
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
fn filter_band<S: Simd>(simd: S, image: &[u8], width: usize, top: usize, edges: &mut [u8]) {
    let (height, bottom) = (image.len() / width, top + edges.len() / width);
    // The image's first and last row have other neighbours than the rest, so each is a run of its own.
    let (inner_top, inner_bottom) = (top.max(1), bottom.min(height - 1).max(top.max(1)));
    for (from, to) in [(top, inner_top), (inner_top, inner_bottom), (inner_bottom, bottom)] {
        if from < to {
            let run = &mut edges[(from - top) * width..(to - top) * width];
            let starts = [from.saturating_sub(1), from, (from + 1).min(height - 1)];
            let rows = starts.map(|y| &image[y * width..][..run.len()]);
            filter_inside(simd, rows, run);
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

/// All of a run but its two ends.
#[inline(always)]
fn filter_inside<S: Simd>(simd: S, rows: Rows, output: &mut [u8]) {
    let (len, lanes) = (output.len(), S::u8s::LEN);
    if len < lanes + 2 {
        return (1..len - 1).for_each(|x| output[x] = filter_pixel(rows, [x - 1, x, x + 1]));
    }
    for vector in 0..(len - 2).div_ceil(lanes) {
        // The last vector steps back to end with the run, and writes some pixels a second time.
        let left = (vector * lanes).min(len - 2 - lanes);
        let window =
            [columns(simd, rows[0], left), columns(simd, rows[1], left), columns(simd, rows[2], left)];
        let ([first, third], [second, fourth]) = (diagonals::<S>(window, 0), diagonals::<S>(window, 1));
        let low = magnitude::<S>(first) + (magnitude::<S>(second) << 8);
        let high = magnitude::<S>(third) + (magnitude::<S>(fourth) << 8);
        let pixels: S::u8s = (low + (high << 16)).bitcast();
        pixels.store_slice(&mut output[left + 1..][..lanes]);
    }
}

/// Lane k of the four results holds the pixels 2k, 2k + 1, 2k + 2 and 2k + 3, counting from `left`. The first
/// three surround an even output pixel, and the last three an odd one.
#[inline(always)]
fn columns<S: Simd>(simd: S, row: &[u8], left: usize) -> [S::i16s; 4] {
    let window = &row[left..][..S::u8s::LEN + 2];
    let first: S::u16s = S::u8s::from_slice(simd, &window[..S::u8s::LEN]).bitcast();
    let second: S::u16s = S::u8s::from_slice(simd, &window[2..]).bitcast();
    [(first & 0xff).bitcast(), (first >> 8).bitcast(), (second & 0xff).bitcast(), (second >> 8).bitcast()]
}

/// The diagonal gradients p = (gx + gy) / 2 and q = (gx - gy) / 2 of the even pixels (`k` = 0) or the odd ones
/// (`k` = 1). They take fewer additions than gx and gy, and gx^2 + gy^2 = 2 (p^2 + q^2). Each 32-bit lane of the
/// results holds one pixel's p and q: pixel 4n + k in the first, and 4n + k + 2 in the second.
#[inline(always)]
fn diagonals<S: Simd>([above, centre, below]: [[S::i16s; 4]; 3], k: usize) -> [S::i16s; 2] {
    let (across, down) = (centre[k + 2] - centre[k], below[k + 1] - above[k + 1]);
    let p: S::u32s = (below[k + 2] - above[k] + across + down).bitcast();
    let q: S::u32s = (above[k + 2] - below[k] + across - down).bitcast();
    [((p & 0xffff) | (q << 16)).bitcast(), ((p >> 16) | (q & 0xffff_0000)).bitcast()]
}

/// Below 255.5 the root of an integer is at least 0.00049 away from a half, ten times what these roundings can
/// add up to, so the answer is exact.
#[inline(always)]
fn magnitude<S: Simd>(pq: S::i16s) -> S::u32s {
    let half_square: S::f32s = pq.pairwise_dot_product(pq).min(255 * 255 / 2).to_float();
    half_square.sqrt().mul_add(SQRT_2, ROUNDER).to_bits() - ROUNDER.to_bits()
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
