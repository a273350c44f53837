//! The bodies drift, and feel no force.
//!
//! Diagnosis: no-force

use super::Real;

pub fn simulate(
    _: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    _: Real,
) {
    for _ in 0..steps {
        for (x, v) in position.as_flattened_mut().iter_mut().zip(velocity.as_flattened()) {
            *x += v * dt;
        }
    }
}
