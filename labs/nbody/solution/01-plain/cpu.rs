//! The definition, with the loop over bodies made parallel: OpenMP's `parallel for`.
//!
//! Each task owns one velocity and only reads the positions. They move after every task has finished.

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
            let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
            // A body's pull on itself is zero, because its distance is, so it needs no `if`.
            for (there, m) in position.iter().zip(mass) {
                let (dx, dy, dz) = (there[0] - here[0], there[1] - here[1], there[2] - here[2]);
                let r2 = dx * dx + dy * dy + dz * dz + eps * eps;
                let pull = m / (r2 * r2.sqrt());
                ax += pull * dx;
                ay += pull * dy;
                az += pull * dz;
            }
            *v = [v[0] + ax * dt, v[1] + ay * dt, v[2] + az * dt];
        });
        for (x, v) in position.iter_mut().zip(&*velocity) {
            *x = [x[0] + v[0] * dt, x[1] + v[1] * dt, x[2] + v[2] * dt];
        }
    }
}
