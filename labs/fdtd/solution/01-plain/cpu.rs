//! The definition, with each of its two loops over rows made parallel.
//!
//! A task of the first loop owns a row of `hx` and `hy` and only reads `ez`. In the second it is the other way round.

use rayon::prelude::*;

use super::Real;

/// Advances the fields by `steps` steps.
pub fn simulate(
    ez: &mut [Real],
    hx: &mut [Real],
    hy: &mut [Real],
    keep: &[Real],
    gain: &[Real],
    wave: &[Real],
    source: usize,
    width: usize,
    height: usize,
    steps: usize,
) {
    for step in 0..steps {
        hx.par_chunks_mut(width).zip(hy.par_chunks_mut(width)).enumerate().for_each(|(y, (hx, hy))| {
            for x in 0..width {
                let i = y * width + x;
                let below = if y + 1 < height { ez[i + width] } else { 0.0 };
                let right = if x + 1 < width { ez[i + 1] } else { 0.0 };
                hx[x] -= below - ez[i];
                hy[x] += right - ez[i];
            }
        });
        ez.par_chunks_mut(width).enumerate().for_each(|(y, ez)| {
            for (x, ez) in ez.iter_mut().enumerate() {
                let i = y * width + x;
                let above = if y > 0 { hx[i - width] } else { 0.0 };
                let left = if x > 0 { hy[i - 1] } else { 0.0 };
                *ez = keep[i] * *ez + gain[i] * ((hy[i] - left) - (hx[i] - above));
            }
        });
        ez[source] += wave[step % wave.len()];
    }
}
