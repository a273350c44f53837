//! Prefetching.
//!
//! Changed: the loop asks for the input and output that it will need 2 KiB later, in tasks of bounded size.
//! Limit relieved: waiting for memory. The processor prefetches by itself, but loses the trail at the end of every
//! 4 KiB page, and the loop is now quick enough for that to show.

use std::f32::consts::SQRT_2;

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

/// 2^23. From there on floats are whole numbers, so adding it rounds a small one and leaves it in the low bits.
const ROUNDER: f32 = 8_388_608.0;
/// How far ahead to ask for memory: about as much as a core filters while one request is under way.
const PREFETCH_BYTES: usize = 2048;
/// Small enough that a slow core cannot keep the others waiting at the end.
const TASK_PIXELS: usize = 1 << 20;

/// The input rows above, at and below an output row.
type Rows<'a> = [&'a [u8]; 3];

/// Writes the gradient magnitude of `input` to `output`.
pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let level = Level::new();
    let row = |y: usize| &input[y * width..][..width];
    let max_rows = TASK_PIXELS.div_ceil(width);
    output.par_chunks_mut(width).with_max_len(max_rows).enumerate().for_each(|(y, output)| {
        let rows = [row(y.saturating_sub(1)), row(y), row((y + 1).min(height - 1))];
        let last = width - 1;
        output[0] = filter_pixel(rows, [0, 0, last.min(1)]);
        output[last] = filter_pixel(rows, [last.saturating_sub(1), last, last]);
        dispatch!(level, simd => filter_inside(simd, rows, output));
    });
}

/// All of a row but its two ends.
#[inline(always)]
fn filter_inside<S: Simd>(simd: S, rows: Rows, output: &mut [u8]) {
    let (width, lanes) = (output.len(), S::u8s::LEN);
    if width < lanes + 2 {
        for (x, output) in output[..width - 1].iter_mut().enumerate().skip(1) {
            *output = filter_pixel(rows, [x - 1, x, x + 1]);
        }
        return;
    }
    let [above, centre, below] = rows.map(|row| &row[..width]);
    for vector in 0..(width - 2).div_ceil(lanes) {
        // The last vector steps back to end with the row, and writes some pixels a second time.
        let left = (vector * lanes).min(width - 2 - lanes);
        prefetch(below.as_ptr().wrapping_add(left + PREFETCH_BYTES));
        prefetch(output.as_ptr().wrapping_add(left + PREFETCH_BYTES));
        let window = [columns(simd, above, left), columns(simd, centre, left), columns(simd, below, left)];
        filter_vector::<S>(window).store_slice(&mut output[left + 1..][..lanes]);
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

#[inline(always)]
fn filter_vector<S: Simd>(window: [[S::i16s; 4]; 3]) -> S::u8s {
    let ([first, third], [second, fourth]) = (diagonals::<S>(window, 0), diagonals::<S>(window, 1));
    let low = magnitude::<S>(first) + (magnitude::<S>(second) << 8);
    let high = magnitude::<S>(third) + (magnitude::<S>(fourth) << 8);
    (low + (high << 16)).bitcast()
}

/// p^2 + q^2, capped where the output reaches 255.
#[inline(always)]
fn half_square<S: Simd>(pq: S::i16s) -> S::f32s {
    pq.pairwise_dot_product(pq).min(255 * 255 / 2).to_float()
}

/// Below 255.5 the root of an integer is at least 0.00049 away from a half, ten times what these roundings can
/// add up to, so the answer is exact.
#[inline(always)]
fn magnitude<S: Simd>(pq: S::i16s) -> S::u32s {
    half_square::<S>(pq).sqrt().mul_add(SQRT_2, ROUNDER).to_bits() - ROUNDER.to_bits()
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

/// Asks for a cache line without waiting for it. Rust has no stable way to do so on other processors.
#[inline(always)]
fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
