//! Explicit SIMD.
//!
//! Changed: each lane of a vector keeps a sum of its own, and the lanes are added at the end. That is the
//! reordering that the compiler may not do, and what `#pragma omp simd reduction(+: ...)` permits in C.
//! Limit relieved: one number an instruction. `dispatch!` picks the widest vectors that the processor has.

use fearless_simd::{Level, SimdFloatElement, dispatch, prelude::*};
use rayon::prelude::*;

use super::Real;

/// As many numbers as the processor's widest vector holds.
type Lanes<S> = <Real as SimdFloatElement>::Native<S>;
/// The most that any processor's does.
const MAX_LANES: usize = 16;

/// The bodies, filled up to whole vectors with massless ones that pull on nothing.
struct Bodies {
    position: [Vec<Real>; 3],
    mass: Vec<Real>,
}

impl Bodies {
    fn new(mass: &[Real], position: &[[Real; 3]]) -> Self {
        let padded = |mut column: Vec<Real>| {
            column.resize(mass.len().next_multiple_of(MAX_LANES), 0.0);
            column
        };
        let column = |axis: usize| padded(position.iter().map(|body| body[axis]).collect());
        Bodies { position: [0, 1, 2].map(column), mass: padded(mass.to_vec()) }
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
    let level = Level::new();
    for _ in 0..steps {
        let bodies = Bodies::new(mass, position);
        // The forces come from the copy, so a body may move as soon as its own is known.
        position.par_iter_mut().zip(&mut *velocity).for_each(|(position, velocity)| {
            let acceleration = dispatch!(level, simd => acceleration(simd, &bodies, *position, eps * eps));
            for axis in 0..3 {
                velocity[axis] += acceleration[axis] * dt;
                position[axis] += velocity[axis] * dt;
            }
        });
    }
}

#[inline(always)]
fn acceleration<S: Simd>(simd: S, bodies: &Bodies, at: [Real; 3], eps2: Real) -> [Real; 3] {
    let [x, y, z] = bodies.position.each_ref().map(|column| column.chunks_exact(Lanes::<S>::LEN));
    let mut sum = [Lanes::<S>::splat(simd, 0.0); 3];
    for (((x, y), z), mass) in x.zip(y).zip(z).zip(bodies.mass.chunks_exact(Lanes::<S>::LEN)) {
        let d = [
            Lanes::<S>::from_slice(simd, x) - at[0],
            Lanes::<S>::from_slice(simd, y) - at[1],
            Lanes::<S>::from_slice(simd, z) - at[2],
        ];
        let r2 = d[2].mul_add(d[2], d[1].mul_add(d[1], d[0].mul_add(d[0], eps2)));
        let weight = Lanes::<S>::from_slice(simd, mass) / (r2 * r2.sqrt());
        for axis in 0..3 {
            sum[axis] = d[axis].mul_add(weight, sum[axis]);
        }
    }
    [sum[0].reduce_sum(), sum[1].reduce_sum(), sum[2].reduce_sum()]
}
