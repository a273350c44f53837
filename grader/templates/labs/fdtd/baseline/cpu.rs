//! The definition, on one thread. It is timed as the baseline, and built with `Real` as f64 it gives the answers.

use super::Real;

/// The rule at the edges: a field is 0 outside the grid. With `rem_euclid`, the grid would wrap round.
fn at(field: &[Real], x: isize, y: isize, width: isize, height: isize) -> Real {
    if (0..width).contains(&x) && (0..height).contains(&y) { field[(y * width + x) as usize] } else { 0.0 }
}

#[allow(clippy::too_many_arguments)]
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
    let near = |field: &[Real], x: usize, y: usize, dx: isize, dy: isize| {
        at(field, x as isize + dx, y as isize + dy, width as isize, height as isize)
    };
    for step in 0..steps {
        hx.chunks_mut(width).zip(hy.chunks_mut(width)).enumerate().for_each(|(y, (hx, hy))| {
            for x in 0..width {
                hx[x] -= near(ez, x, y, 0, 1) - ez[y * width + x];
                hy[x] += near(ez, x, y, 1, 0) - ez[y * width + x];
            }
        });
        ez.chunks_mut(width).enumerate().for_each(|(y, row)| {
            for (x, ez) in row.iter_mut().enumerate() {
                let i = y * width + x;
                let curl = (hy[i] - near(hy, x, y, -1, 0)) - (hx[i] - near(hx, x, y, 0, -1));
                *ez = keep[i] * *ez + gain[i] * curl;
            }
        });
        ez[source] += wave[step % wave.len()];
    }
}
