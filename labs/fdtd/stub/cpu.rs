//! Waves on a grid, on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

// The grader builds this file twice: with `Real` as `f32`, and as `f64`.
use super::Real;

/// Advances the fields `ez`, `hx` and `hy` by `steps` steps.
///
/// Cell (x, y) is at `y * width + x` in the fields and in the materials, `keep` and `gain`.
/// `source` is such an index too.
#[allow(clippy::too_many_arguments)]
pub fn simulate(
    ez: &mut [Real],
    hx: &mut [Real],
    hy: &mut [Real],
    keep: &[Real],
    gain: &[Real],
    wave: &[Real],
    source: usize,
    width: usize,
    height: usize,
    steps: usize,
) {
    // TODO: replace these two lines.
    let _ = (ez, hx, hy, keep, gain, wave, source, width, height, steps);
    todo!()
}
