//! The definition, on the whole image in one process. It is timed as the baseline, and gives the answers.

use super::Real;

/// Across the direction of each gradient. Sobel's are 1, 2, 1, and Scharr's are 3, 10, 3.
const WEIGHTS: [Real; 3] = [1.0, 2.0, 1.0];

fn edges_of_row(rows: [&[u8]; 3], magnitude: &mut [Real]) {
    let last = magnitude.len() - 1;
    for (x, magnitude) in magnitude.iter_mut().enumerate() {
        let columns = [x.saturating_sub(1), x, last.min(x + 1)];
        let at = |row: usize, column: usize| Real::from(rows[row][columns[column]]);
        let gx: Real = (0..3).map(|row| WEIGHTS[row] * (at(row, 2) - at(row, 0))).sum();
        let gy: Real = (0..3).map(|column| WEIGHTS[column] * (at(2, column) - at(0, column))).sum();
        *magnitude = (gx * gx + gy * gy).sqrt();
    }
}

pub fn sobel(input: &[u8], magnitude: &mut [Real], width: usize, height: usize) {
    for (y, magnitude) in magnitude.chunks_mut(width).enumerate() {
        let rows = [y.saturating_sub(1), y, (y + 1).min(height - 1)];
        edges_of_row(rows.map(|y| &input[y * width..][..width]), magnitude);
    }
}
