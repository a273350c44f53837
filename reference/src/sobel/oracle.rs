//! The exact answer, in integers alone.

use std::sync::LazyLock;

use rayon::prelude::*;

/// From here up, every sum of squares gives 255.
const SATURATED: i32 = 255 * 255;

/// `round(sqrt(n))`: a square root is never exactly half way, so it is `(isqrt(4n) + 1) / 2`.
pub(super) fn rounded_root(squares: i32) -> i32 {
    ((4 * squares).isqrt() + 1) / 2
}

static MAGNITUDE: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..=SATURATED).map(|n| rounded_root(n) as u8).collect());

/// Computes rows of the answer, reusing its buffers.
pub(super) struct Rows<'a> {
    input: &'a [u8],
    width: usize,
    /// Each column's `up + 2 middle + down` and `down - up`, with the edge columns repeated.
    sums: Vec<i16>,
    differences: Vec<i16>,
    squares: Vec<u16>,
    row: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(input: &'a [u8], width: usize) -> Self {
        let padded = vec![0; width + 2];
        Self {
            input,
            width,
            sums: padded.clone(),
            differences: padded,
            squares: vec![0; width],
            row: vec![0; width],
        }
    }

    pub(super) fn row(&mut self, y: usize) -> &[u8] {
        let input = self.input;
        let width = self.width;
        let line = |y: usize| &input[y.min(input.len() / width - 1) * width..][..width];
        let (up, middle, down) = (line(y.saturating_sub(1)), line(y), line(y + 1));
        let (sums, differences) = (&mut self.sums[1..=width], &mut self.differences[1..=width]);
        for x in 0..width {
            sums[x] = i16::from(up[x]) + 2 * i16::from(middle[x]) + i16::from(down[x]);
            differences[x] = i16::from(down[x]) - i16::from(up[x]);
        }
        for padded in [&mut self.sums, &mut self.differences] {
            (padded[0], padded[width + 1]) = (padded[1], padded[width]);
        }
        for ((square, sums), differences) in
            self.squares.iter_mut().zip(self.sums.windows(3)).zip(self.differences.windows(3))
        {
            let gx = (sums[2] - sums[0]).abs().min(255) as u16;
            let gy = (differences[0] + 2 * differences[1] + differences[2]).abs().min(255) as u16;
            *square = (gx * gx).saturating_add(gy * gy).min(SATURATED as u16);
        }
        let table = MAGNITUDE.as_slice();
        self.row
            .iter_mut()
            .zip(&self.squares)
            .for_each(|(pixel, &square)| *pixel = table[usize::from(square)]);
        &self.row
    }
}

/// The whole answer.
pub fn expected(input: &[u8], width: usize) -> Vec<u8> {
    let mut output = vec![0; input.len()];
    let rows = output.par_chunks_mut(width).enumerate();
    rows.for_each_init(|| Rows::new(input, width), |rows, (y, row)| row.copy_from_slice(rows.row(y)));
    output
}
