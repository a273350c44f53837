//! The loop over j is parallel too, so the order of the sum changes from run to run.

use rayon::prelude::*;

use super::Real;

pub fn simulate(
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) {
    for _ in 0..steps {
        velocity.par_iter_mut().zip(&*position).for_each(|(v, here)| {
            let pulls = position.par_iter().zip(mass).with_min_len(32).map(|(there, m)| {
                let d = [0, 1, 2].map(|k| there[k] - here[k]);
                let r2 = eps * eps + d[2] * d[2] + d[1] * d[1] + d[0] * d[0];
                d.map(|d| d / r2.sqrt() * (m / r2))
            });
            let a = pulls.reduce(|| [0.0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
            (0..3).for_each(|k| v[k] += dt * a[k]);
        });
        for (x, v) in position.as_flattened_mut().iter_mut().zip(velocity.as_flattened()) {
            *x += v * dt;
        }
    }
}
