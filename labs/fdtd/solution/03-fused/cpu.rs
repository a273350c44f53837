//! Fused updates.
//!
//! Changed: a row gets its E straight after its H, while both are in the cache, so a step is one pass.
//! Limit relieved: memory, from 11 numbers a cell to 8.
//!
//! The price is that rows now depend on each other within a pass. A task sweeps a band of rows from the top, and
//! cannot finish the band's first and last rows, whose neighbours belong to other tasks. It leaves them for later.

use rayon::prelude::*;

use super::Real;

/// More than one, so that a slow thread can be helped out.
const BANDS_PER_THREAD: usize = 2;
/// Half a band must hold what is left on one side of a seam.
const MIN_BAND_ROWS: usize = 4;

/// A row of the fields, which counts its own updates.
struct Row<'a> {
    y: usize,
    ez: &'a mut [Real],
    hx: &'a mut [Real],
    hy: &'a mut [Real],
    h_steps: usize,
    e_steps: usize,
}

/// All that never changes.
struct Scene<'a> {
    keep: &'a [Real],
    gain: &'a [Real],
    wave: &'a [Real],
    source: usize,
    height: usize,
    /// A row of zeros.
    outside: &'a [Real],
}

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
    let scene = Scene { keep, gain, wave, source, height, outside: &vec![0.0; width] };
    let rows = ez.chunks_mut(width).zip(hx.chunks_mut(width)).zip(hy.chunks_mut(width)).enumerate();
    let mut rows: Vec<_> =
        rows.map(|(y, ((ez, hx), hy))| Row { y, ez, hx, hy, h_steps: 0, e_steps: 0 }).collect();
    let band = height.div_ceil(BANDS_PER_THREAD * rayon::current_num_threads()).max(MIN_BAND_ROWS);
    for until in 1..=steps {
        // The second bands lie across the seams of the first, and finish the rows there.
        for first in [0, height.min(band / 2)] {
            rows[first..].par_chunks_mut(band).for_each(|band| sweep(&scene, band, until));
        }
    }
}

/// Brings as much of the band as it can to step `until`.
fn sweep(scene: &Scene, band: &mut [Row], until: usize) {
    for at in 0..band.len() {
        advance(scene, band, at, until);
    }
}

/// Gives row `at` of the band its next H and then its next E, each only if its neighbours are at the right step.
/// A neighbour in another band is out of reach.
fn advance(scene: &Scene, band: &mut [Row], at: usize, until: usize) {
    let (before, rest) = band.split_at_mut(at);
    let Some((row, after)) = rest.split_first_mut() else { return };
    let (step, width) = (row.e_steps, row.ez.len());
    if step == until {
        return;
    }

    let ez_below = after.first().filter(|below| below.e_steps == step).map(|below| &*below.ez);
    if let Some(ez_below) = ez_below.or((row.y + 1 == scene.height).then_some(scene.outside))
        && row.h_steps == step
    {
        update_h(row.hx, row.hy, row.ez, ez_below);
        row.h_steps += 1;
    }

    let hx_above = before.last().filter(|above| above.h_steps == step + 1).map(|above| &*above.hx);
    if let Some(hx_above) = hx_above.or((row.y == 0).then_some(scene.outside))
        && row.h_steps == step + 1
    {
        let start = row.y * width;
        update_e(row.ez, row.hx, row.hy, hx_above, &scene.keep[start..], &scene.gain[start..]);
        if (start..start + width).contains(&scene.source) {
            row.ez[scene.source - start] += scene.wave[step % scene.wave.len()];
        }
        row.e_steps += 1;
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
