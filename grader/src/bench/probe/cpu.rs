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
pub fn sobel(input: &[u8], output: &mut [u8], width: usize, _height: usize) {
    let level = Level::new();
    let rows = output.par_chunks_mut(width).zip(input.par_chunks(width)).with_max_len(1);
    match tunable("probe", 0) {
        0 => {}
        1 => rows.for_each(|(output, input)| output.copy_from_slice(input)),
        2 => rows.for_each(|(output, _)| output[0] = dispatch!(level, simd => settle::<_, f32>(simd)) as u8),
        _ => rows.for_each(|(output, _)| output[0] = dispatch!(level, simd => settle::<_, f64>(simd)) as u8),
    }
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
