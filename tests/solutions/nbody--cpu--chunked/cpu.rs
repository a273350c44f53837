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
    let n = mass.len();
    let eps2 = eps * eps;
    for _ in 0..steps {
        let xs: Vec<Real> = position.iter().map(|p| p[0]).collect();
        let ys: Vec<Real> = position.iter().map(|p| p[1]).collect();
        let zs: Vec<Real> = position.iter().map(|p| p[2]).collect();
        velocity.par_chunks_mut(48).enumerate().for_each(|(c, chunk)| {
            for (k, v) in chunk.iter_mut().enumerate() {
                let i = c + k;
                let mut acc = [0.0 as Real; 3];
                for j in 0..n {
                    let (dx, dy, dz) = (xs[j] - xs[i], ys[j] - ys[i], zs[j] - zs[i]);
                    let r2 = dx * dx + dy * dy + dz * dz + eps2;
                    let s = mass[j] / (r2 * r2.sqrt());
                    acc[0] += s * dx;
                    acc[1] += s * dy;
                    acc[2] += s * dz;
                }
                for axis in 0..3 {
                    v[axis] += acc[axis] * dt;
                }
            }
        });
        for (p, v) in position.iter_mut().zip(velocity.iter()) {
            for axis in 0..3 {
                p[axis] += v[axis] * dt;
            }
        }
    }
}
