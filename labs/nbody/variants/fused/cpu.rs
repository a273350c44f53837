//! Every multiply and add is fused, and the root is off by two units in the last place, as a good `rsqrt` may
//! be.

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
            let a = position.iter().zip(mass).fold([0.0; 3], |a: [Real; 3], (there, m)| {
                let d = [0, 1, 2].map(|k| there[k] - here[k]);
                let inverse = d
                    .iter()
                    .fold(eps * eps, |sum, d| d.mul_add(*d, sum))
                    .sqrt()
                    .recip()
                    .next_down()
                    .next_down();
                [0, 1, 2].map(|k| d[k].mul_add(m * inverse * (inverse * inverse), a[k]))
            });
            *v = [0, 1, 2].map(|k| a[k].mul_add(dt, v[k]));
        });
        position.iter_mut().zip(&*velocity).for_each(|(x, v)| *x = [0, 1, 2].map(|k| v[k].mul_add(dt, x[k])));
    }
}
