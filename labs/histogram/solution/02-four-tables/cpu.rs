//! Four tables for each task.
//!
//! Changed: neighbouring values are counted in different tables.
//! Limit relieved: a thread's contention with itself. An addition must wait for the last one to the same counter.

use rayon::prelude::*;

type Table = [u32; 256];

/// Enough work to dwarf the cost of clearing and adding up tables.
const TASK_VALUES: usize = 1 << 17;

fn count(values: &[u8]) -> Table {
    let mut tables = [[0; 256]; 4];
    let (groups, rest) = values.as_chunks::<4>();
    for group in groups {
        tables.iter_mut().zip(group).for_each(|(table, &value)| table[value as usize] += 1);
    }
    rest.iter().for_each(|&value| tables[0][value as usize] += 1);
    std::array::from_fn(|bin| tables.iter().map(|table| table[bin]).sum())
}

pub fn histogram(values: &[u8], counts: &mut [u32]) {
    let add = |a: Table, b: Table| std::array::from_fn(|bin| a[bin] + b[bin]);
    counts.copy_from_slice(&values.par_chunks(TASK_VALUES).map(count).reduce(|| [0; 256], add));
}
