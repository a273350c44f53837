//! Visits each pair once on one thread, and adds each pull straight to both velocities.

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
        for (i, j) in (0..mass.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let d = [0, 1, 2].map(|k| position[i][k] - position[j][k]);
            let distance = (d[0].powi(2) + d[1].powi(2) + d[2].powi(2) + eps.powi(2)).sqrt();
            for (k, kick) in d.map(|d| d * dt / distance.powi(3)).into_iter().enumerate() {
                velocity[i][k] -= kick * mass[j];
                velocity[j][k] += kick * mass[i];
            }
        }
        for (x, v) in position.as_flattened_mut().iter_mut().zip(velocity.as_flattened()) {
            *x += v * dt;
        }
    }
}
