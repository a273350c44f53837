//! Every level at once, as a BLAS library does it.
//!
//! Changed: a tile fills nearly all the vector registers, and uses fused multiply-adds. A task owns a large rectangle
//! of C, and copies a block of B into the order in which the tiles will read it.
//! Limit relieved: everything but arithmetic. Sums wait in registers, A's rows in the first-level cache, and B's block in
//! the second.

use fearless_simd::{Level, SimdFloatElement, dispatch, prelude::*};
use rayon::prelude::*;

/// As many floats as the processor's widest vector holds.
type Lanes<S> = <f32 as SimdFloatElement>::Native<S>;

/// A tile's height.
const ROWS: usize = 6;
/// A block of B takes 512 KB.
const DEPTH: usize = 512;
const WIDTH: usize = 256;

/// A rectangle of C, as the parts of its rows.
struct Rectangle<'a> {
    rows: Vec<&'a mut [f32]>,
    top: usize,
    left: usize,
}

pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    // Each rectangle copies its own blocks of B, so they are as tall as leaves every thread two of them.
    let across = n.div_ceil(WIDTH);
    let height = m.div_ceil((2 * rayon::current_num_threads()).div_ceil(across)).next_multiple_of(ROWS);
    let mut rectangles = Vec::new();
    for (top, band) in (0..).step_by(height).zip(c.chunks_mut(height * n)) {
        let first = rectangles.len();
        rectangles.extend((0..n).step_by(WIDTH).map(|left| Rectangle { rows: Vec::new(), top, left }));
        for row in band.chunks_mut(n) {
            let parts = rectangles[first..].iter_mut().zip(row.chunks_mut(WIDTH));
            parts.for_each(|(rectangle, part)| rectangle.rows.push(part));
        }
    }
    let level = Level::new();
    rectangles.par_iter_mut().with_max_len(1).for_each(|rectangle| {
        dispatch!(level, simd => fill(simd, a, b, rectangle, n, k));
    });
}

/// AVX-512 has 32 registers, which hold a tile four vectors wide. With 16, it is two.
#[inline(always)]
fn fill<S: Simd>(simd: S, a: &[f32], b: &[f32], c: &mut Rectangle, n: usize, k: usize) {
    match Lanes::<S>::LEN {
        16 => fill_by_tiles::<S, 4>(simd, a, b, c, n, k),
        _ => fill_by_tiles::<S, 2>(simd, a, b, c, n, k),
    }
}

#[inline(always)]
fn fill_by_tiles<S: Simd, const VECTORS: usize>(
    simd: S,
    a: &[f32],
    b: &[f32],
    c: &mut Rectangle,
    n: usize,
    k: usize,
) {
    let (width, columns) = (c.rows[0].len(), VECTORS * Lanes::<S>::LEN);
    // A panel is as wide as a tile. The last one is filled up with zeros.
    let zeros = [Lanes::<S>::splat(simd, 0.0); VECTORS];
    let mut panels = vec![zeros; width.div_ceil(columns) * DEPTH.min(k)];
    for first in (0..k).step_by(DEPTH) {
        let depth = DEPTH.min(k - first);
        for p in 0..depth {
            for (panel, part) in b[(first + p) * n + c.left..][..width].chunks(columns).enumerate() {
                panels[panel * depth + p] = load(simd, part);
            }
        }
        for (top, rows) in (c.top..).step_by(ROWS).zip(c.rows.chunks_mut(ROWS)) {
            // A tile that hangs over the lower edge repeats the last row, and those sums are dropped.
            let a = std::array::from_fn(|i| &a[(top + i.min(rows.len() - 1)) * k + first..][..depth]);
            for (left, panel) in (0..width).step_by(columns).zip(panels.chunks(depth)) {
                let sums = tile::<S, VECTORS>(simd, a, panel);
                for (row, sums) in rows.iter_mut().zip(sums) {
                    hand_in(simd, sums, &mut row[left..width.min(left + columns)], first == 0);
                }
            }
        }
    }
}

/// The innermost loop, where nearly all the time goes.
#[inline(always)]
fn tile<S: Simd, const VECTORS: usize>(
    simd: S,
    a: [&[f32]; ROWS],
    panel: &[[Lanes<S>; VECTORS]],
) -> [[Lanes<S>; VECTORS]; ROWS] {
    let mut sums = [[Lanes::<S>::splat(simd, 0.0); VECTORS]; ROWS];
    for (p, row) in panel.iter().enumerate() {
        for i in 0..ROWS {
            let factor = Lanes::<S>::splat(simd, a[i][p]);
            for j in 0..VECTORS {
                sums[i][j] = factor.mul_add(row[j], sums[i][j]);
            }
        }
    }
    sums
}

/// `part` as vectors, filled up with zeros.
#[inline(always)]
fn load<S: Simd, const VECTORS: usize>(simd: S, part: &[f32]) -> [Lanes<S>; VECTORS] {
    let mut vectors = [Lanes::<S>::splat(simd, 0.0); VECTORS];
    let lanes = Lanes::<S>::LEN;
    if part.len() == VECTORS * lanes {
        for (vector, part) in vectors.iter_mut().zip(part.chunks_exact(lanes)) {
            *vector = Lanes::<S>::from_slice(simd, part);
        }
    } else {
        for (vector, part) in vectors.iter_mut().zip(part.chunks(lanes)) {
            vector.as_mut_slice()[..part.len()].copy_from_slice(part);
        }
    }
    vectors
}

/// Adds `sums` to `part`, or replaces the junk that it starts with.
#[inline(always)]
fn hand_in<S: Simd, const VECTORS: usize>(
    simd: S,
    sums: [Lanes<S>; VECTORS],
    part: &mut [f32],
    is_first: bool,
) {
    let lanes = Lanes::<S>::LEN;
    let earlier = load::<S, VECTORS>(simd, if is_first { &[] } else { part });
    for ((part, sum), earlier) in part.chunks_mut(lanes).zip(sums).zip(earlier) {
        let sum = sum + earlier;
        if part.len() == lanes {
            sum.store_slice(part);
        } else {
            part.copy_from_slice(&sum.as_slice()[..part.len()]);
        }
    }
}
