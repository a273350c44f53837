//! Fields as pictures, and what a student is shown of a wrong answer.

use super::grid::{FIELDS, Window, fields_of, truth};
use super::judge::derived_limit;
use crate::figure::{Figure, GridCell};
use crate::float::peak;
use crate::formats::image::Gray;
use crate::{Precision, Tolerance, Values};

/// A failure with at most this many cells is shown as numbers, and one with at most this many updates as a picture.
const SHOWN_CELLS: usize = 12;
const PICTURED_UPDATES: usize = 64 << 20;

/// The red, green and blue of each cell: `ez` in red and blue, which are nearly full at `full`, over white for a
/// vacuum, gray for slower materials and black for metal.
pub fn colours(ez: &[f64], keep: &[f64], gain: &[f64], full: f64) -> Vec<u8> {
    // Without its loss, a cell's gain is the square of the speed of light in it.
    let speed = |(keep, gain): (&f64, &f64)| (2.0 * gain / (1.0 + keep)).sqrt();
    let fastest = peak(keep.iter().zip(gain).map(speed)).max(f64::MIN_POSITIVE);
    let colour = |(ez, material): (&f64, (&f64, &f64))| {
        let strength = (ez / full.max(f64::MIN_POSITIVE)).tanh();
        let ground = (speed(material) / fastest).sqrt();
        let ink = if strength > 0.0 { [190.0, 30.0, 40.0] } else { [20.0, 85.0, 170.0] };
        ink.map(|ink| (ground * (255.0 + strength.abs() * (ink - 255.0))).round() as u8)
    };
    ez.iter().zip(keep.iter().zip(gain)).flat_map(colour).collect()
}

pub(super) fn figures(inputs: &Values, outputs: &Values, tolerance: &Tolerance) -> Vec<Figure> {
    let whole = Window::whole(inputs);
    let got = fields_of(outputs);
    let width = whole.columns.end;
    let height = whole.rows.end;
    let cells = whole.cells();
    if cells * inputs.count("steps") > PICTURED_UPDATES || got.iter().any(|field| field.len() != cells) {
        return Vec::new();
    }
    let truth = truth(inputs, &whole);
    let precision = inputs.precision().unwrap_or(Precision::F64);
    let derived = derived_limit(inputs, [&truth], tolerance);
    let is_wrong = |field: usize, i: usize| {
        let limit = tolerance.flat_limit(truth[field][i], precision).unwrap_or(derived);
        !(0.0..=limit).contains(&(got[field][i] - truth[field][i]).abs())
    };
    if cells > SHOWN_CELLS {
        let full = peak(truth[0].iter().copied()).max(f64::MIN_POSITIVE);
        let pixels = truth[0].iter().map(|ez| (128.0 + 127.0 * ez / full) as u8).collect();
        let title = "the right ez, with the cells that you have wrong in orange";
        return vec![Figure::picture(title, &Gray { width, height, pixels }, |i| {
            (0..3).any(|field| is_wrong(field, i))
        })];
    }

    // A line for each cell, in the order of the arrays.
    let table = |title: String, columns: &[Vec<f64>], mark: bool| {
        let cell = |column: usize, i: usize| GridCell {
            text: format!("{:.5}", columns[column][i]),
            marked: mark && is_wrong(column, i),
        };
        let rows = (0..cells).map(|i| (0..columns.len()).map(|column| cell(column, i)).collect()).collect();
        Figure::Grid { title, rows }
    };
    let before: Vec<_> =
        FIELDS.into_iter().chain(["keep", "gain"]).map(|name| inputs.array(name).to_f64()).collect();
    let wave = inputs.array("wave").to_f64();
    let kicks: Vec<_> =
        wave.iter().take(inputs.count("steps").min(4)).map(|kick| format!("{kick:.5}")).collect();
    let title = format!(
        "ez hx hy keep gain before, a line a cell (source {}; wave {})",
        inputs.count("source"),
        kicks.join(", ")
    );
    vec![
        table(title, &before, false),
        table("expected".to_owned(), &truth, false),
        table("got".to_owned(), &got, true),
    ]
}
