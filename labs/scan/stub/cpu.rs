//! Prefix sums and compaction on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Part 1. Writes the sum of the values up to and including number i to `sums[i]`. Sums wrap round.
pub fn prefix_sums(values: &[u32], sums: &mut [u32]) {
    // TODO: replace these two lines.
    let _ = (values, sums);
    todo!()
}

/// Part 2. Copies the odd values to the start of `output`, in their order, and returns how many there are.
pub fn compact(values: &[u32], output: &mut [u32]) -> usize {
    // TODO: replace these two lines. Until then, part 1 can earn its points.
    let _ = (values, output);
    0
}

/// The grader calls this, and reads as many elements of `output` as it returns.
pub fn scan(values: &[u32], output: &mut [u32], part: usize) -> usize {
    if part == 2 {
        return compact(values, output);
    }
    prefix_sums(values, output);
    values.len()
}
