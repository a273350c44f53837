//! Tiles in registers.
//!
//! Changed: 4 x 16 sums stay in registers while they take in many terms. B's 16 columns are first copied side by side.
//! Limit relieved: loads and stores. A multiply-add needed two loads and a store, and now eight share six loads.

use rayon::prelude::*;

const TASK_ROWS: usize = 128;
/// The copied part of B takes 16 KB, and stays in the first-level cache.
const DEPTH: usize = 256;
const ROWS: usize = 4;
const COLUMNS: usize = 16;

fn tile(a: [&[f32]; ROWS], panel: &[[f32; COLUMNS]]) -> [[f32; COLUMNS]; ROWS] {
    let mut sums = [[0.0; COLUMNS]; ROWS];
    for (p, row) in panel.iter().enumerate() {
        for (sums, a) in sums.iter_mut().zip(a) {
            *sums = std::array::from_fn(|j| sums[j] + a[p] * row[j]);
        }
    }
    sums
}

pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], _m: usize, n: usize, k: usize) {
    c.par_chunks_mut(TASK_ROWS * n).zip(a.par_chunks(TASK_ROWS * k)).for_each(|(c, a)| {
        c.fill(0.0);
        let mut panel = [[0.0; COLUMNS]; DEPTH];
        for (first, block) in (0..).step_by(DEPTH).zip(b.chunks(DEPTH * n)) {
            let panel = &mut panel[..block.len() / n];
            for left in (0..n).step_by(COLUMNS) {
                let width = COLUMNS.min(n - left);
                for (copy, row) in panel.iter_mut().zip(block.chunks(n)) {
                    copy[..width].copy_from_slice(&row[left..][..width]);
                }
                for (c, a) in c.chunks_mut(ROWS * n).zip(a.chunks(ROWS * k)) {
                    // A tile that hangs over an edge works out a few sums too many, and those are dropped.
                    let rows = std::array::from_fn(|i| &a[(i * k).min(a.len() - k) + first..][..panel.len()]);
                    for (c, sums) in c.chunks_mut(n).zip(tile(rows, panel)) {
                        c[left..].iter_mut().zip(sums).for_each(|(c, sum)| *c += sum);
                    }
                }
            }
        }
    });
}
