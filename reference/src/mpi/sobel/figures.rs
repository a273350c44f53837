//! Which rows are wrong, the numbers round the first wrong pixel, and pictures in which strips show.

use super::planes::{Planes, length};
use crate::Tolerance;
use crate::figure::{Figure, GridCell};
use crate::sobel::Crop;

const GRID_COLUMNS: usize = 3;
const GRID_ROWS: usize = 10;

/// To two decimals, or to three digits if it is too long for that.
fn brief(value: f64) -> String {
    if value.abs() < 1e4 { ((value * 100.0).round() / 100.0).to_string() } else { format!("{value:.2e}") }
}

fn real(value: f64) -> String {
    if value.is_nan() { "junk".to_owned() } else { brief(value) }
}

fn complex([gx, gy]: [f64; 2]) -> String {
    if gx.is_nan() || gy.is_nan() {
        return "junk".to_owned();
    }
    format!("{}{}{}i", brief(gx), if gy.is_sign_negative() { "" } else { "+" }, brief(gy))
}

pub(super) fn figures(answer: &Planes, tolerance: &Tolerance) -> Vec<Figure> {
    let width = answer.image.width;
    let is_wrong = |at: usize| !answer.has_gradient(at) || !answer.has_magnitude(at, tolerance);
    let Some(first) = (0..answer.magnitude.len()).find(|&at| is_wrong(at)) else { return Vec::new() };

    let crop = Crop::around(answer.image, first, GRID_COLUMNS, GRID_ROWS);
    let grid = |title: String, cell: &dyn Fn(usize) -> GridCell| {
        let row = |row: &[usize]| {
            let label = GridCell { text: format!("y = {}", row[0] / width), marked: false };
            [label].into_iter().chain(row.iter().map(|&at| cell(at))).collect()
        };
        Figure::Grid { title, rows: crop.indices.chunks(crop.width).map(row).collect() }
    };
    let in_gradient = !answer.has_gradient(first);
    let plane = if in_gradient { "gradient" } else { "magnitude" };
    let expected = |at: usize| {
        let text = if in_gradient { complex(answer.expected[at]) } else { real(length(answer.expected[at])) };
        GridCell { text, marked: false }
    };
    let got = |at: usize| match in_gradient {
        true => GridCell { text: complex(answer.gradient[at]), marked: !answer.has_gradient(at) },
        false => GridCell { text: real(answer.magnitude[at]), marked: !answer.has_magnitude(at, tolerance) },
    };
    let mut figures = vec![
        grid(format!("expected {plane}, from x = {}", crop.indices[0] % width), &expected),
        grid("got".to_owned(), &got),
    ];

    let crop = Crop::pictured(answer.image, first);
    let picture = |value: &dyn Fn(usize) -> f64| crop.cut(|at| value(at) as u8);
    let dimmed = picture(&|at| length(answer.expected[at]).min(255.0) / 4.0);
    figures.extend([
        Figure::picture("expected magnitude", &picture(&|at| length(answer.expected[at])), |_| false),
        Figure::picture("got", &picture(&|at| answer.magnitude[at]), |_| false),
        Figure::picture("pixels that are wrong in either plane, in orange", &dimmed, |at| {
            is_wrong(crop.indices[at])
        }),
    ]);
    figures
}
