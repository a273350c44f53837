//! The sequential baseline: the definition, a body at a time, on one thread.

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
        for (here, v) in position.iter().zip(velocity.iter_mut()) {
            let mut a = [0.0; 3];
            for (there, m) in position.iter().zip(mass) {
                let d = [there[0] - here[0], there[1] - here[1], there[2] - here[2]];
                let r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps;
                let pull = m / (r2 * r2.sqrt());
                a = [a[0] + pull * d[0], a[1] + pull * d[1], a[2] + pull * d[2]];
            }
            *v = [v[0] + a[0] * dt, v[1] + a[1] * dt, v[2] + a[2] * dt];
        }
        for (x, v) in position.iter_mut().zip(velocity.iter()) {
            *x = [x[0] + v[0] * dt, x[1] + v[1] * dt, x[2] + v[2] * dt];
        }
    }
}
