//! Four sums at once.
//!
//! Changed: each task keeps four sums, and gives each every fourth value.
//! Limit relieved: latency. An addition takes several cycles, and with one sum each must wait for the last.

use rayon::prelude::*;

/// Enough work to dwarf the cost of starting a task.
const TASK_VALUES: usize = 1 << 14;

fn sum(values: &[f32]) -> f32 {
    let (groups, rest) = values.as_chunks();
    let [mut a, mut b, mut c, mut d] = [0.0; 4];
    for [w, x, y, z] in groups {
        (a, b, c, d) = (a + w, b + x, c + y, d + z);
    }
    (a + b) + (c + d) + rest.iter().sum::<f32>()
}

pub fn reduce(values: &[f32], total: &mut [f32]) {
    total[0] = values.par_chunks(TASK_VALUES).map(sum).sum();
}
