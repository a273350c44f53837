//! Many images on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Writes the edges of every image of `input` to the same place in `output`.
///
/// `sizes` holds each image's `[width, height]`, both at least 1. The images lie back to back, each row by row.
/// `output` starts as junk.
pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    // TODO: replace these two lines.
    let _ = (input, output, sizes);
    todo!()
}
