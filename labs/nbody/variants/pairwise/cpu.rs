//! A tree sum, with `powf` for the cube of the root.

use rayon::prelude::*;

use super::Real;

fn pull(here: [Real; 3], position: &[[Real; 3]], mass: &[Real], eps: Real) -> [Real; 3] {
    if let ([there], [m]) = (position, mass) {
        let d = [0, 1, 2].map(|k| there[k] - here[k]);
        let scale = m * (d.iter().map(|d| d * d).sum::<Real>() + eps * eps).powf(-1.5);
        return d.map(|d| d * scale);
    }
    let half = mass.len() / 2;
    let (low, high) = (
        pull(here, &position[..half], &mass[..half], eps),
        pull(here, &position[half..], &mass[half..], eps),
    );
    [0, 1, 2].map(|k| low[k] + high[k])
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
        velocity.par_iter_mut().zip(&*position).for_each(|(v, &here)| {
            v.iter_mut().zip(pull(here, position, mass, eps)).for_each(|(v, a)| *v += a * dt);
        });
        for (x, v) in position.as_flattened_mut().iter_mut().zip(velocity.as_flattened()) {
            *x += v * dt;
        }
    }
}
