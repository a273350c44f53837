//! Each pair once.
//!
//! Changed: the pull of j on i and the pull of i on j share their distance, so one visit serves both.
//! Limit relieved: the vector units, which were already busy. Only less work goes faster.
//!
//! The price is that a visit adds to two sums, so the loop over bodies is no longer a parallel for. Bodies are
//! cut into tiles that fit the first-level cache. A task takes two tiles, adds up their pulls on each other
//! privately, and holds each tile's lock just long enough to hand in the result. Results arrive in any
//! order, so with three tiles or more the last bits differ from run to run.

use std::sync::Mutex;

use fearless_simd::{Level, SimdFloatElement, dispatch, prelude::*};
use rayon::prelude::*;

use super::Real;

/// Bodies in a tile: two tiles and their sums take 28 KiB.
const TILE: usize = 2048 / size_of::<Real>();
/// What `inverse_cube_over_scale` leaves out, to be applied once a body instead of once a pair.
const SCALE: Real = 1.5;

/// As many numbers as the processor's widest vector holds.
type Lanes<S> = <Real as SimdFloatElement>::Native<S>;

/// One number for each body of a tile, aligned so that no vector straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column([Real; TILE]);

impl Column {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, j: usize) -> Lanes<S> {
        Lanes::<S>::from_slice(simd, &self.0[j..j + Lanes::<S>::LEN])
    }
}

/// The x, y and z of each body's acceleration, over `SCALE`.
type Sums = [Column; 3];
const ZEROS: Column = Column([0.0; TILE]);

/// `len` bodies, followed by massless ones that pull on nothing.
struct Tile {
    position: [Column; 3],
    mass: Column,
    len: usize,
}

impl Tile {
    fn new(mass: &[Real], position: &[[Real; 3]]) -> Self {
        let mut tile = Tile { position: [ZEROS; 3], mass: ZEROS, len: mass.len() };
        tile.mass.0[..mass.len()].copy_from_slice(mass);
        for (i, body) in position.iter().enumerate() {
            for (column, coordinate) in tile.position.iter_mut().zip(body) {
                column.0[i] = *coordinate;
            }
        }
        tile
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
        let (tiles, sums): (Vec<_>, Vec<_>) = (mass.par_chunks(TILE), position.par_chunks(TILE))
            .into_par_iter()
            .map(|(mass, position)| (Tile::new(mass, position), Mutex::new([ZEROS; 3])))
            .unzip();
        sum_all_pairs(&tiles, &sums, eps * eps);
        (position.par_chunks_mut(TILE), velocity.par_chunks_mut(TILE), &sums).into_par_iter().for_each(
            |(position, velocity, sums)| {
                let sums = sums.lock().expect("no task panicked");
                for (i, (position, velocity)) in position.iter_mut().zip(velocity).enumerate() {
                    for axis in 0..3 {
                        velocity[axis] += sums[axis].0[i] * SCALE * dt;
                        position[axis] += velocity[axis] * dt;
                    }
                }
            },
        );
    }
}

fn sum_all_pairs(tiles: &[Tile], sums: &[Mutex<Sums>], eps2: Real) {
    let level = Level::new();
    (0..tiles.len()).into_par_iter().with_max_len(1).for_each(|a| {
        (a..tiles.len()).into_par_iter().with_max_len(1).for_each(|b| {
            let pair = [&tiles[a], &tiles[b]];
            let mut parts = [[ZEROS; 3]; 2];
            if a == b {
                // Within a tile every pair comes up in both orders, so one of the two sums is enough.
                dispatch!(level, simd => meet::<_, true>(simd, pair, eps2, &mut parts));
            } else {
                dispatch!(level, simd => meet::<_, false>(simd, pair, eps2, &mut parts));
                hand_in(&sums[b], &parts[1]);
            }
            hand_in(&sums[a], &parts[0]);
        });
    });
}

fn hand_in(total: &Mutex<Sums>, part: &Sums) {
    let mut total = total.lock().expect("no task panicked");
    for (total, part) in total.iter_mut().zip(part) {
        total.0.iter_mut().zip(&part.0).for_each(|(total, part)| *total += part);
    }
}

/// Sums the pulls of `b` on `a`, and unless they are the `SAME` tile, those of `a` on `b`.
#[inline(always)]
fn meet<S: Simd, const SAME: bool>(simd: S, [a, b]: [&Tile; 2], eps2: Real, [on_a, on_b]: &mut [Sums; 2]) {
    let lanes = Lanes::<S>::LEN;
    let zero = Lanes::<S>::splat(simd, 0.0);
    // The `min` changes nothing, but lets the compiler drop the bounds checks.
    for i in 0..a.len.min(TILE) {
        let mut on_body = [zero; 3];
        for j in (0..b.len.min(TILE).div_ceil(lanes)).map(|vector| vector * lanes) {
            let mut d = [zero; 3];
            let mut r2 = if SAME { softening(simd, i, j, eps2) } else { Lanes::<S>::splat(simd, eps2) };
            for (axis, d) in d.iter_mut().enumerate() {
                *d = b.position[axis].load(simd, j) - a.position[axis].0[i];
                r2 = d.mul_add(*d, r2);
            }
            let weight = Real::inverse_cube_over_scale(simd, r2);

            let (towards_b, towards_a) = (weight * b.mass.load(simd, j), weight * a.mass.0[i]);
            for axis in 0..3 {
                on_body[axis] = d[axis].mul_add(towards_b, on_body[axis]);
                if !SAME {
                    let on_others = (-d[axis]).mul_add(towards_a, on_b[axis].load(simd, j));
                    on_others.store_slice(&mut on_b[axis].0[j..j + lanes]);
                }
            }
        }
        for (column, sum) in on_a.iter_mut().zip(on_body) {
            column.0[i] = sum.reduce_sum();
        }
    }
}

/// `eps2` for body `i` against the vector from `j` of its own tile. Any softening will do for the body itself,
/// at distance 0, so it gets one that cannot make its weight overflow.
#[inline(always)]
fn softening<S: Simd>(simd: S, i: usize, j: usize, eps2: Real) -> Lanes<S> {
    let others = Lanes::<S>::from_fn(simd, |lane| lane as Real) + j as Real;
    others.simd_eq(i as Real).select(Lanes::<S>::splat(simd, 1.0), Lanes::<S>::splat(simd, eps2))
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
