//! Which rows are wrong, the numbers round the first wrong pixel, and pictures in which strips show.

use super::{Answer, length};
use crate::Tolerance;
use crate::figure::{Cell, Exhibit};
use crate::formats::image::Gray;

const GRID_COLUMNS: usize = 3;
const GRID_ROWS: usize = 10;
const PICTURE_SIDE: usize = 600;

pub(super) fn exhibits(answer: &Answer, tolerance: &Tolerance) -> Vec<Exhibit> {
    let (width, height) = (answer.image.width, answer.image.height);
    let is_wrong = |at: usize| !answer.has_gradient(at) || !answer.has_magnitude(at, tolerance);
    let Some(first) = (0..answer.magnitude.len()).find(|&at| is_wrong(at)) else { return Vec::new() };
    // The pixels of a window round the first wrong one, and its width.
    let window = |columns: usize, rows: usize| {
        let (columns, rows) = (columns.min(width), rows.min(height));
        let left = (first % width).saturating_sub(columns / 2).min(width - columns);
        let top = (first / width).saturating_sub(rows / 2).min(height - rows);
        let row = |y: usize| y * width + left..y * width + left + columns;
        ((top..top + rows).flat_map(row).collect::<Vec<_>>(), columns)
    };

    let (pixels, columns) = window(GRID_COLUMNS, GRID_ROWS);
    let grid = |title: String, cell: &dyn Fn(usize) -> Cell| {
        let row = |row: &[usize]| {
            let label = Cell { text: format!("y = {}", row[0] / width), marked: false };
            [label].into_iter().chain(row.iter().map(|&at| cell(at))).collect()
        };
        Exhibit::Grid { title, rows: pixels.chunks(columns).map(row).collect() }
    };
    let or_junk = |value: f64, text: String| if value.is_nan() { "junk".to_owned() } else { text };
    // Wild values are shown in brief.
    let brief =
        |value: f64| if value.abs() < 1e4 { (value * 100.0).round() / 100.0 } else { value.signum() / 0.0 };
    let complex = |[gx, gy]: [f64; 2]| or_junk(gx + gy, format!("{}{:+}i", brief(gx), brief(gy)));
    let real = |value: f64| or_junk(value, brief(value).to_string());
    let in_gradient = !answer.has_gradient(first);
    let plane = if in_gradient { "gradient" } else { "magnitude" };
    let expected = |at: usize| {
        let text = if in_gradient { complex(answer.expected[at]) } else { real(length(answer.expected[at])) };
        Cell { text, marked: false }
    };
    let got = |at: usize| match in_gradient {
        true => Cell { text: complex(answer.gradient[at]), marked: !answer.has_gradient(at) },
        false => Cell { text: real(answer.magnitude[at]), marked: !answer.has_magnitude(at, tolerance) },
    };
    let mut exhibits = vec![
        grid(format!("expected {plane}, from x = {}", pixels[0] % width), &expected),
        grid("got".to_owned(), &got),
    ];

    let (pixels, columns) = window(PICTURE_SIDE, PICTURE_SIDE);
    let picture = |value: &dyn Fn(usize) -> f64| Gray {
        width: columns,
        height: pixels.len() / columns,
        pixels: pixels.iter().map(|&at| value(at) as u8).collect(),
    };
    let dimmed = picture(&|at| length(answer.expected[at]).min(255.0) / 4.0);
    exhibits.extend([
        Exhibit::picture("expected magnitude", &picture(&|at| length(answer.expected[at])), |_| false),
        Exhibit::picture("got", &picture(&|at| answer.magnitude[at]), |_| false),
        Exhibit::picture("pixels that are wrong in either plane, in orange", &dimmed, |at| {
            is_wrong(pixels[at])
        }),
    ]);
    exhibits
}
