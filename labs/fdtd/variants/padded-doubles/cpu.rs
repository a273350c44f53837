//! It works on copies in `f64` with a border of zeros, and rounds once at the end.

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
    let stride = width + 2;
    let padded = |i: usize| (i / width + 1) * stride + i % width + 1;
    let [mut e, mut x, mut y] = [&*ez, &*hx, &*hy].map(|field| {
        let mut copy = vec![0.0; stride * (height + 2)];
        field.iter().enumerate().for_each(|(i, &value)| copy[padded(i)] = wide(value));
        copy
    });
    let cells: Vec<usize> = (0..width * height).map(padded).collect();
    for step in 0..steps {
        for &p in &cells {
            x[p] -= e[p + stride] - e[p];
            y[p] += e[p + 1] - e[p];
        }
        for (i, &p) in cells.iter().enumerate() {
            e[p] = wide(keep[i]) * e[p] + wide(gain[i]) * ((y[p] - y[p - 1]) - (x[p] - x[p - stride]));
        }
        e[padded(source)] += wide(wave[step % wave.len()]);
    }
    for (i, &p) in cells.iter().enumerate() {
        (ez[i], hx[i], hy[i]) = (e[p] as Real, x[p] as Real, y[p] as Real);
    }
}

fn wide(value: impl Into<f64>) -> f64 {
    value.into()
}
