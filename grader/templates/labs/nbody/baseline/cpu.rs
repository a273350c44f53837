//! The definition, on one thread. It is timed as the baseline, and built with `Real` as f64 it gives the answers.

use super::Real;

/// The force law: what multiplies a body's mass and its offset, given the softened distance squared.
fn law(r2: Real) -> Real {
    1.0 / (r2 * r2.sqrt())
}

pub fn simulate(
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) {
    for _ in 0..steps {
        velocity.iter_mut().zip(&*position).for_each(|(v, here)| {
            let mut a = [0.0; 3];
            for (there, m) in position.iter().zip(mass) {
                let d = [0, 1, 2].map(|axis| there[axis] - here[axis]);
                let pull = m * law(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps);
                a = [0, 1, 2].map(|axis| a[axis] + pull * d[axis]);
            }
            *v = [0, 1, 2].map(|axis| v[axis] + a[axis] * dt);
        });
        for (x, v) in position.iter_mut().zip(&*velocity) {
            *x = [0, 1, 2].map(|axis| x[axis] + v[axis] * dt);
        }
    }
}
