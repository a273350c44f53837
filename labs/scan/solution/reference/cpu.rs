//! A single pass through memory.
//!
//! Changed: threads take chunks in order. Each publishes its chunk's total, gathers the earlier ones, and scans at once.
//! Limit relieved: the second read, which now finds the chunk in the cache.

use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;

/// 256 KB, which stays in a core's second-level cache.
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

pub fn prefix_sums(values: &[u32], sums: &mut [u32]) {
    let totals = vec![OnceLock::new(); values.len().div_ceil(CHUNK)];
    // A total that is not there yet is worked out again. Waiting would hold everybody up whenever a thread lost its core.
    let total = |number: usize| match totals[number].get() {
        Some(&total) => total,
        None => add_up(&values[number * CHUNK..][..CHUNK]),
    };
    let chunks = Mutex::new(values.chunks(CHUNK).zip(sums.chunks_mut(CHUNK)).enumerate());
    let take = || chunks.lock().expect("no thread panicked").next();
    rayon::broadcast(|_| {
        let (mut offset, mut gathered) = (0, 0);
        while let Some((number, (values, sums))) = take() {
            totals[number].get_or_init(|| add_up(values));
            offset = (gathered..number).map(total).fold(offset, u32::wrapping_add);
            gathered = number;
            scan_from(offset, values, sums);
        }
    });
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
