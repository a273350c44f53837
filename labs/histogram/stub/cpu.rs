//! A histogram on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Writes how often each byte occurs in `values` to the 256 `counts`, which start as junk.
pub fn histogram(values: &[u8], counts: &mut [u32]) {
    // TODO: replace these two lines.
    let _ = (values, counts);
    todo!()
}
