//! The plain solution with its sum taken from the last body to the first.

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
            for (there, m) in position.iter().zip(mass).rev() {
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
