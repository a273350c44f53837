//! Register blocks.
//!
//! Changed: four bodies meet each vector of the other tile together, first for their weights and then for the
//! sums. The rest is the rung below: each pair once, a task for every two tiles, a lock on each tile's sums.
//! Limit relieved: latency and stores. A visit is a chain of a dozen operations that each wait for the last, and
//! four chains side by side keep the vector units fed. The other tile's sums are stored a quarter as often.

use std::sync::Mutex;

use fearless_simd::{Level, SimdFloatElement, dispatch, prelude::*};
use rayon::prelude::*;

use super::Real;

/// Bodies in a tile: two tiles and their sums take 28 KiB.
const TILE: usize = 2048 / size_of::<Real>();
/// Bodies that meet each vector of the other tile together, sharing its loads and stores.
const BLOCK: usize = 4;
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
    for first in (0..a.len.min(TILE).div_ceil(BLOCK)).map(|block| block * BLOCK) {
        let mut on_block = [[zero; 3]; BLOCK];
        for j in (0..b.len.min(TILE).div_ceil(lanes)).map(|vector| vector * lanes) {
            let (mut d, mut weight) = ([[zero; 3]; BLOCK], [zero; BLOCK]);
            for (i, (d, weight)) in (first..).zip(d.iter_mut().zip(&mut weight)) {
                let mut r2 = if SAME { softening(simd, i, j, eps2) } else { Lanes::<S>::splat(simd, eps2) };
                for (axis, d) in d.iter_mut().enumerate() {
                    *d = b.position[axis].load(simd, j) - a.position[axis].0[i];
                    r2 = d.mul_add(*d, r2);
                }
                *weight = Real::inverse_cube_over_scale(simd, r2);
            }

            let mut on_others = [on_b[0].load(simd, j), on_b[1].load(simd, j), on_b[2].load(simd, j)];
            for k in 0..BLOCK {
                let towards_b = weight[k] * b.mass.load(simd, j);
                let towards_a = weight[k] * a.mass.0[first + k];
                for axis in 0..3 {
                    on_block[k][axis] = d[k][axis].mul_add(towards_b, on_block[k][axis]);
                    on_others[axis] = (-d[k][axis]).mul_add(towards_a, on_others[axis]);
                }
            }
            if !SAME {
                for (sum, column) in on_others.iter().zip(on_b.iter_mut()) {
                    sum.store_slice(&mut column.0[j..j + lanes]);
                }
            }
        }
        for (i, on_body) in (first..).zip(on_block) {
            for (column, sum) in on_a.iter_mut().zip(on_body) {
                column.0[i] = sum.reduce_sum();
            }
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
