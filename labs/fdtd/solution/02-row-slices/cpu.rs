//! Rows as slices, and the edges apart.
//!
//! Changed: a row of zeros stands in for the outside, and a row's end cell is updated outside its loop.
//! Limit relieved: one number an instruction. With no tests left in them, the compiler vectorises both loops.
//! From here on the limit is memory: a step reads or writes 11 numbers a cell, for 10 operations.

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
    let outside = vec![0.0; width];
    let row = |y: usize| y * width..(y + 1) * width;
    for step in 0..steps {
        hx.par_chunks_mut(width).zip(hy.par_chunks_mut(width)).enumerate().for_each(|(y, (hx, hy))| {
            let below = if y + 1 < height { &ez[row(y + 1)] } else { &outside };
            update_h(hx, hy, &ez[row(y)], below);
        });
        ez.par_chunks_mut(width).enumerate().for_each(|(y, ez)| {
            let above = if y > 0 { &hx[row(y - 1)] } else { &outside };
            update_e(ez, &hx[row(y)], &hy[row(y)], above, &keep[row(y)], &gain[row(y)]);
        });
        ez[source] += wave[step % wave.len()];
    }
}

fn update_h(hx: &mut [Real], hy: &mut [Real], ez: &[Real], ez_below: &[Real]) {
    // Slices of one known length let the compiler drop the bounds checks.
    let (width, last) = (ez.len(), ez.len() - 1);
    let (hx, hy, ez_below) = (&mut hx[..width], &mut hy[..width], &ez_below[..width]);
    for x in 0..last {
        hx[x] -= ez_below[x] - ez[x];
        hy[x] += ez[x + 1] - ez[x];
    }
    hx[last] -= ez_below[last] - ez[last];
    hy[last] -= ez[last];
}

fn update_e(ez: &mut [Real], hx: &[Real], hy: &[Real], hx_above: &[Real], keep: &[Real], gain: &[Real]) {
    let width = ez.len();
    let (hx, hy, hx_above) = (&hx[..width], &hy[..width], &hx_above[..width]);
    let (keep, gain) = (&keep[..width], &gain[..width]);
    ez[0] = keep[0] * ez[0] + gain[0] * (hy[0] - (hx[0] - hx_above[0]));
    for x in 1..width {
        ez[x] = keep[x] * ez[x] + gain[x] * ((hy[x] - hy[x - 1]) - (hx[x] - hx_above[x]));
    }
}
