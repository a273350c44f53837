//! A 14-bit reciprocal root, the best that a processor's estimate gives, is used without a Newton step.
//!
//! Diagnosis: approximate-rsqrt

use super::Real;

/// Rounds a true root to 14 bits, so that this mistake is the same on every processor.
fn estimate(r2: Real) -> Real {
    f32::from_bits(((1.0 / r2.sqrt()) as f32).to_bits() + 0x100 & !0x1ff) as Real
}

pub fn simulate(
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) {
    let n = mass.len();
    for _ in 0..steps {
        for i in 0..n {
            for j in 0..n {
                let d = [0, 1, 2].map(|k| position[j][k] - position[i][k]);
                let inverse = estimate(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps);
                velocity[i] = [0, 1, 2].map(|k| velocity[i][k] + d[k] * mass[j] * inverse.powi(3) * dt);
            }
        }
        for (x, v) in position.as_flattened_mut().iter_mut().zip(velocity.as_flattened()) {
            *x += v * dt;
        }
    }
}
