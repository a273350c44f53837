//! Blocks that fit the cache.
//!
//! Changed: a task owns 32 rows of C, and lets all of them use one block of B before it moves to the next.
//! Limit relieved: memory's bandwidth. All of B was fetched for every row of C, and now is for every 32.

use rayon::prelude::*;

const TASK_ROWS: usize = 32;
/// A block of B takes 128 KB, and stays in the second-level cache.
const DEPTH: usize = 32;
const WIDTH: usize = 1024;

pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], _m: usize, n: usize, k: usize) {
    c.par_chunks_mut(TASK_ROWS * n).zip(a.par_chunks(TASK_ROWS * k)).for_each(|(c, a)| {
        c.fill(0.0);
        for left in (0..n).step_by(WIDTH) {
            let columns = left..n.min(left + WIDTH);
            for (first, block) in (0..).step_by(DEPTH).zip(b.chunks(DEPTH * n)) {
                for (sums, factors) in c.chunks_mut(n).zip(a.chunks(k)) {
                    let sums = &mut sums[columns.clone()];
                    for (factor, row) in factors[first..].iter().zip(block.chunks(n)) {
                        sums.iter_mut().zip(&row[left..]).for_each(|(sum, b)| *sum += factor * b);
                    }
                }
            }
        }
    });
}
