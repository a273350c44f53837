//! A sum on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Writes the sum of `values`, of which there is at least one, to `total[0]`, which starts as junk.
pub fn reduce(values: &[f32], total: &mut [f32]) {
    // TODO: replace these two lines.
    let _ = (values, total);
    todo!()
}
