//! Eight padded tables, and wide loads.
//!
//! Changed: one load fetches eight values, each for a table of its own, and the tables lie a little over 1 KB apart.
//! Limit relieved: loads, and false alarms. A processor takes addresses that lie a multiple of 4 KB apart for the same one
//! at first, and makes the later access wait.

use rayon::prelude::*;

type Table = [u32; 256];

/// Enough work to dwarf the cost of clearing and adding up tables.
const TASK_VALUES: usize = 1 << 17;
const PADDING: usize = 16;

fn count(values: &[u8]) -> Table {
    let mut tables = [[0; 256 + PADDING]; 8];
    let (groups, rest) = values.as_chunks();
    for &group in groups {
        let word = u64::from_le_bytes(group);
        for (place, table) in tables.iter_mut().enumerate() {
            table[(word >> (8 * place)) as usize % 256] += 1;
        }
    }
    rest.iter().for_each(|&value| tables[0][value as usize] += 1);
    std::array::from_fn(|bin| tables.iter().map(|table| table[bin]).sum())
}

pub fn histogram(values: &[u8], counts: &mut [u32]) {
    let add = |a: Table, b: Table| std::array::from_fn(|bin| a[bin] + b[bin]);
    counts.copy_from_slice(&values.par_chunks(TASK_VALUES).map(count).reduce(|| [0; 256], add));
}
