//! It updates E first, and H second.
//!
//! Diagnosis: e-before-h

use super::Real;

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
        for y in 0..height {
            for x in 0..width {
                let i = y * width + x;
                let above = if y > 0 { hx[i - width] } else { 0.0 };
                let left = if x > 0 { hy[i - 1] } else { 0.0 };
                ez[i] = keep[i] * ez[i] + gain[i] * ((hy[i] - left) - (hx[i] - above));
            }
        }
        ez[source] += wave[step % wave.len()];
        for y in 0..height {
            for x in 0..width {
                let i = y * width + x;
                let below = if y + 1 < height { ez[i + width] } else { 0.0 };
                let right = if x + 1 < width { ez[i + 1] } else { 0.0 };
                hx[i] -= below - ez[i];
                hy[i] += right - ez[i];
            }
        }
    }
}
