//! Totals first.
//!
//! Changed: the first pass only adds up each chunk, and the second scans it, starting from its offset.
//! Limit relieved: memory's bandwidth. Each element is written once, and no longer twice.

use rayon::prelude::*;

/// Enough work to dwarf the cost of starting a task.
const CHUNK: usize = 1 << 16;

/// Scans one chunk, starting from `total`.
fn scan_from(mut total: u32, values: &[u32], sums: &mut [u32]) {
    for (sum, &value) in sums.iter_mut().zip(values) {
        total = total.wrapping_add(value);
        *sum = total;
    }
}

fn add_up(values: &[u32]) -> u32 {
    values.iter().fold(0, |total, &value| total.wrapping_add(value))
}

/// For each chunk, the sum of the totals before it. There are few, so one thread does this.
fn offsets(totals: impl Iterator<Item = u32>) -> Vec<u32> {
    totals.scan(0, |sum: &mut u32, total| Some(std::mem::replace(sum, sum.wrapping_add(total)))).collect()
}

pub fn prefix_sums(values: &[u32], sums: &mut [u32]) {
    let totals: Vec<_> = values.par_chunks(CHUNK).map(add_up).collect();
    let chunks = values.par_chunks(CHUNK).zip(sums.par_chunks_mut(CHUNK));
    chunks
        .zip(offsets(totals.into_iter()))
        .for_each(|((values, sums), offset)| scan_from(offset, values, sums));
}

/// Cutting the output into a piece for each chunk, one after another, is the scan of their counts.
pub fn compact(values: &[u32], output: &mut [u32]) -> usize {
    let is_odd = |value: &&u32| *value % 2 == 1;
    let counts: Vec<_> = values.par_chunks(CHUNK).map(|chunk| chunk.iter().filter(is_odd).count()).collect();
    let mut rest = output;
    let pieces: Vec<_> = counts.iter().flat_map(|&count| rest.split_off_mut(..count)).collect();
    values.par_chunks(CHUNK).zip(pieces).for_each(|(chunk, piece)| {
        piece.iter_mut().zip(chunk.iter().filter(is_odd)).for_each(|(place, &value)| *place = value);
    });
    counts.iter().sum()
}

/// The grader calls this, and reads as many elements of `output` as it returns.
pub fn scan(values: &[u32], output: &mut [u32], part: usize) -> usize {
    if part == 2 {
        return compact(values, output);
    }
    prefix_sums(values, output);
    values.len()
}
