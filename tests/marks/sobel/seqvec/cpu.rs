//! A loop that the compiler can vectorise, on one thread.

use fearless_simd::{Level, dispatch};

/// 2^23. From there on floats are whole numbers, so adding it rounds a small one and leaves it in the low bits.
const ROUNDER: f32 = 8_388_608.0;

/// The input rows above, at and below an output row.
type Rows<'a> = [&'a [u8]; 3];

/// Writes the gradient magnitude of `input` to `output`.
pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let level = Level::new();
    let row = |y: usize| &input[y * width..][..width];
    output.chunks_mut(width).enumerate().for_each(|(y, output)| {
        let rows = [row(y.saturating_sub(1)), row(y), row((y + 1).min(height - 1))];
        let last = width - 1;
        output[0] = filter_pixel(rows, [0, 0, last.min(1)]);
        output[last] = filter_pixel(rows, [last.saturating_sub(1), last, last]);
        dispatch!(level, _ => filter_inside(rows, output));
    });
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
