//! An estimated reciprocal square root.
//!
//! Changed: the square root and the division give way to the processor's rough estimate of `1/sqrt(x)` and a few
//! multiplications that refine it. Unrefined, the estimate fails the check.
//! Limit relieved: the divider, of which a core has one and which takes many cycles a vector. The multipliers
//! stood idle beside it.

use fearless_simd::{Level, SimdFloatElement, dispatch, prelude::*};
use rayon::prelude::*;

use super::Real;

/// What `inverse_cube_over_scale` leaves out, to be applied once a body instead of once a pair.
const SCALE: Real = 1.5;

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
                velocity[axis] += acceleration[axis] * SCALE * dt;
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
        let weight = Lanes::<S>::from_slice(simd, mass) * Real::inverse_cube_over_scale(simd, r2);
        for axis in 0..3 {
            sum[axis] = d[axis].mul_add(weight, sum[axis]);
        }
    }
    [sum[0].reduce_sum(), sum[1].reduce_sum(), sum[2].reduce_sum()]
}

/// `r2^(-3/2) / SCALE` in each lane, by the quickest way that is accurate to a few roundings.
///
/// From the processor's estimate y of `1/sqrt(r2)`, and `e = 1 - r2 y^2`, the exact answer is
/// `y^3 (2/3 + e + 5/4 e^2 + 35/24 e^3 + ...)`. Each precision takes as many terms as it needs.
trait InverseCube: SimdFloatElement {
    fn inverse_cube_over_scale<S: Simd>(simd: S, r2: Self::Native<S>) -> Self::Native<S>;
}

impl InverseCube for f32 {
    #[inline(always)]
    fn inverse_cube_over_scale<S: Simd>(simd: S, r2: S::f32s) -> S::f32s {
        match estimate::rsqrt_f32(simd, r2) {
            Some(y) => y * y * y * (-r2).mul_add(y * y, 5.0 / 3.0),
            None => S::f32s::splat(simd, 2.0 / 3.0) / (r2 * r2.sqrt()),
        }
    }
}

impl InverseCube for f64 {
    #[inline(always)]
    fn inverse_cube_over_scale<S: Simd>(simd: S, r2: S::f64s) -> S::f64s {
        match estimate::rsqrt_f64(simd, r2) {
            Some(y) => {
                let e = (-r2).mul_add(y * y, 1.0);
                let tail = e.mul_add(105.0 / 64.0, 35.0 / 24.0).mul_add(e, 5.0 / 4.0);
                y * y * y * tail.mul_add(e, 1.0).mul_add(e, 2.0 / 3.0)
            }
            None => S::f64s::splat(simd, 2.0 / 3.0) / (r2 * r2.sqrt()),
        }
    }
}

/// The estimate instructions, which portable SIMD lacks: 14 bits with AVX-512, 12 with AVX2.
#[cfg(target_arch = "x86_64")]
mod estimate {
    use std::arch::x86_64::{__m256, __m512, __m512d, _mm256_rsqrt_ps, _mm512_rsqrt14_pd, _mm512_rsqrt14_ps};

    use fearless_simd::{f32x8, f32x16, f64x8, kernel, prelude::*};

    kernel! { #[inline(always)] fn ps256(avx2: Avx2, x: __m256) -> __m256 { _mm256_rsqrt_ps(x) } }
    kernel! { #[inline(always)] fn ps512(avx512: Avx512, x: __m512) -> __m512 { _mm512_rsqrt14_ps(x) } }
    kernel! { #[inline(always)] fn pd512(avx512: Avx512, x: __m512d) -> __m512d { _mm512_rsqrt14_pd(x) } }

    #[inline(always)]
    pub fn rsqrt_f32<S: Simd>(simd: S, x: S::f32s) -> Option<S::f32s> {
        if let Some(avx512) = simd.level().as_avx512() {
            let y = ps512(avx512, f32x16::from_slice(avx512, x.as_slice()).into());
            return Some(S::f32s::from_slice(simd, f32x16::simd_from(avx512, y).as_slice()));
        }
        let avx2 = simd.level().as_avx2()?;
        let y = ps256(avx2, f32x8::from_slice(avx2, x.as_slice()).into());
        Some(S::f32s::from_slice(simd, f32x8::simd_from(avx2, y).as_slice()))
    }

    #[inline(always)]
    pub fn rsqrt_f64<S: Simd>(simd: S, x: S::f64s) -> Option<S::f64s> {
        let avx512 = simd.level().as_avx512()?;
        let y = pd512(avx512, f64x8::from_slice(avx512, x.as_slice()).into());
        Some(S::f64s::from_slice(simd, f64x8::simd_from(avx512, y).as_slice()))
    }
}

/// Other processors take the square root and divide.
#[cfg(not(target_arch = "x86_64"))]
mod estimate {
    use fearless_simd::Simd;

    pub fn rsqrt_f32<S: Simd>(_: S, _: S::f32s) -> Option<S::f32s> {
        None
    }

    pub fn rsqrt_f64<S: Simd>(_: S, _: S::f64s) -> Option<S::f64s> {
        None
    }
}
