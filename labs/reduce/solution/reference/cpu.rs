//! Whole vectors of sums.
//!
//! Changed: 64 sums in an array, which the compiler keeps in several SIMD registers.
//! Limit relieved: arithmetic. What is left is the speed at which memory delivers the values.

use rayon::prelude::*;

/// Enough work to dwarf the cost of starting a task.
const TASK_VALUES: usize = 1 << 16;
/// Eight registers of eight floats: enough to start two additions in every cycle.
const SUMS: usize = 64;

fn sum(values: &[f32]) -> f32 {
    let (groups, rest) = values.as_chunks::<SUMS>();
    let mut sums = [0.0; SUMS];
    for group in groups {
        sums.iter_mut().zip(group).for_each(|(sum, value)| *sum += value);
    }
    sums.iter().chain(rest).sum()
}

pub fn reduce(values: &[f32], total: &mut [f32]) {
    total[0] = values.par_chunks(TASK_VALUES).map(sum).sum();
}
