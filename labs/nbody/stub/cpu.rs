//! N bodies on the CPU. README.md has the definition and the tasks.

#[allow(unused_imports)]
use rayon::prelude::*;

// The grader builds this file twice: with `Real` as `f32`, and as `f64`.
use super::Real;

/// Advances `position` and `velocity` by `steps` steps of length `dt`.
///
/// Body `i` has `mass[i]`, `position[i]` and `velocity[i]`. There is at least one body, and `eps > 0`.
pub fn simulate(
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) {
    // TODO: replace these two lines.
    let _ = (mass, position, velocity, steps, dt, eps);
    todo!()
}
