//! Each `ez` hands itself to the four H round it, and each H to its two `ez`.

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
    let cells = width * height;
    for step in 0..steps {
        for i in 0..cells {
            hx[i] += ez[i];
            hy[i] -= ez[i];
            if i >= width {
                hx[i - width] -= ez[i];
            }
            if !i.is_multiple_of(width) {
                hy[i - 1] += ez[i];
            }
        }
        ez.iter_mut().zip(keep).for_each(|(ez, keep)| *ez *= keep);
        for i in 0..cells {
            ez[i] += gain[i] * (hy[i] - hx[i]);
            if i + width < cells {
                ez[i + width] += gain[i + width] * hx[i];
            }
            if !(i + 1).is_multiple_of(width) {
                ez[i + 1] -= gain[i + 1] * hy[i];
            }
        }
        ez[source] += wave[step % wave.len()];
    }
}
