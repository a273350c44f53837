//! The root is taken in f32 whatever `Real` is.
//!
//! Diagnosis: f32-in-f64

use super::Real;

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
                let inverse =
                    1.0 / ((d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps) as f32).sqrt() as Real;
                velocity[i] = [0, 1, 2].map(|k| velocity[i][k] + d[k] * mass[j] * inverse.powi(3) * dt);
            }
        }
        for (x, v) in position.as_flattened_mut().iter_mut().zip(velocity.as_flattened()) {
            *x += v * dt;
        }
    }
}
