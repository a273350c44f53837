//! Sobel on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

/// Writes the edge strength of every pixel of `input` to `output`.
///
/// Both hold `height` rows of `width` pixels, so pixel (x, y) is at `y * width + x`.
/// `output` starts as junk. `width` and `height` are at least 1.
pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    // TODO: replace these two lines.
    let _ = (input, output, width, height);
    todo!()
}
