//! A private table for each task: OpenMP's `reduction(+ : counts[:256])`.
//!
//! One shared table of atomics is right too, but is slower than a single thread, so it is no rung.

use rayon::prelude::*;

type Table = [u32; 256];

/// Enough work to dwarf the cost of clearing and adding up tables.
const TASK_VALUES: usize = 1 << 17;

fn count(values: &[u8]) -> Table {
    let mut table = [0; 256];
    values.iter().for_each(|&value| table[value as usize] += 1);
    table
}

pub fn histogram(values: &[u8], counts: &mut [u32]) {
    let add = |a: Table, b: Table| std::array::from_fn(|bin| a[bin] + b[bin]);
    counts.copy_from_slice(&values.par_chunks(TASK_VALUES).map(count).reduce(|| [0; 256], add));
}
