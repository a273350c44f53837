//! A structure of arrays.
//!
//! Changed: all x lie together, then all y, then all z, as vector instructions want them.
//! Limit relieved: none yet. The compiler may not reorder a floating-point sum, so it still takes one body at a
//! time, and the square root and the division set the pace as before. The next rung needs this layout.

use rayon::prelude::*;

use super::Real;

struct Bodies {
    position: [Vec<Real>; 3],
    mass: Vec<Real>,
}

impl Bodies {
    fn new(mass: &[Real], position: &[[Real; 3]]) -> Self {
        let column = |axis: usize| position.iter().map(|body| body[axis]).collect();
        Bodies { position: [0, 1, 2].map(column), mass: mass.to_vec() }
    }
}

/// Advances the system by `steps` steps of `dt`.
pub fn simulate(
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) {
    for _ in 0..steps {
        let bodies = Bodies::new(mass, position);
        // The forces come from the copy, so a body may move as soon as its own is known.
        position.par_iter_mut().zip(&mut *velocity).for_each(|(position, velocity)| {
            let acceleration = acceleration(&bodies, *position, eps * eps);
            for axis in 0..3 {
                velocity[axis] += acceleration[axis] * dt;
                position[axis] += velocity[axis] * dt;
            }
        });
    }
}

fn acceleration(bodies: &Bodies, at: [Real; 3], eps2: Real) -> [Real; 3] {
    let [x, y, z] = &bodies.position;
    let mut sum = [0.0; 3];
    for (((x, y), z), mass) in x.iter().zip(y).zip(z).zip(&bodies.mass) {
        let d = [x - at[0], y - at[1], z - at[2]];
        let r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps2;
        let weight = mass / (r2 * r2.sqrt());
        for axis in 0..3 {
            sum[axis] += d[axis] * weight;
        }
    }
    sum
}
