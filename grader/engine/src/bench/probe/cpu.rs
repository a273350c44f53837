//! The probes of the processor's ceilings. `probes.rs` numbers them and counts their work.

use std::hint::black_box;

use fearless_simd::{Level, SimdFloatElement, dispatch, prelude::*};
use parlab_api::tunable;
use rayon::prelude::*;

/// Independent sums: enough to fill two units with a latency of five cycles, and few enough for 16 registers.
const CHAINS: usize = 12;
/// Multiply-adds for each row, counting every lane.
const ROW_MULTIPLY_ADDS: usize = CHAINS << 20;

/// Runs the probe that the grader has chosen.
pub fn probe(input: &[u8], output: &mut [u8], width: usize, _height: usize) {
    let level = Level::new();
    let rows = output.par_chunks_mut(width).zip(input.par_chunks(width)).with_max_len(1);
    match tunable("probe", 0) {
        0 => {}
        1 => rows.for_each(|(output, input)| output.copy_from_slice(input)),
        2 => rows.for_each(|(output, _)| output[0] = dispatch!(level, simd => settle::<_, f32>(simd)) as u8),
        3 => rows.for_each(|(output, _)| output[0] = dispatch!(level, simd => settle::<_, f64>(simd)) as u8),
        probe => rows.for_each(|(output, input)| copy_by_lines(input, output, probe == 6)),
    }
}

/// Asks for memory ahead of time. Stores that go `past_the_cache` do not first read the line that they replace.
#[cfg(target_arch = "x86_64")]
fn copy_by_lines(input: &[u8], output: &mut [u8], past_the_cache: bool) {
    use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch, _mm_sfence, _mm_stream_si128};

    const AHEAD_LINES: usize = 32;
    // The grader starts every array on a cache line, and these rows are whole lines.
    let input: &[[u128; 4]] = bytemuck::cast_slice(input);
    let output: &mut [[u128; 4]] = bytemuck::cast_slice_mut(output);
    // SAFETY: every x86-64 processor has these instructions. A prefetch never faults, each store goes through an
    // aligned reference, and the fence comes before anything can read them.
    unsafe {
        for (from, to) in input.iter().zip(output) {
            _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(from).wrapping_add(AHEAD_LINES).cast());
            if past_the_cache {
                for (&from, to) in from.iter().zip(to) {
                    _mm_stream_si128(std::ptr::from_mut(to).cast(), bytemuck::cast::<_, __m128i>(from));
                }
            } else {
                _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(to).wrapping_add(AHEAD_LINES).cast());
                *to = *from;
            }
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_by_lines(input: &[u8], output: &mut [u8], _: bool) {
    output.copy_from_slice(input);
}

/// Repeats `x = 0 x + 1`, with constants that the compiler cannot see.
#[inline(always)]
fn settle<S: Simd, T: SimdFloatElement>(simd: S) -> T {
    let splat = |value: u8| black_box(T::Native::<S>::splat(simd, T::from(value)));
    let (factor, term) = (splat(0), splat(1));
    let mut chains = black_box([factor; CHAINS]);
    for _ in 0..ROW_MULTIPLY_ADDS / CHAINS / T::Native::<S>::LEN {
        for chain in &mut chains {
            *chain = chain.mul_add(factor, term);
        }
    }
    chains.into_iter().fold(term, |least, chain| least.min(chain)).reduce_min()
}
