//! Input, expected, got and the difference: as grids for a tiny image, and as pictures for any.

use super::judge::limit;
use super::{Crop, Image, expected};
use crate::Tolerance;
use crate::figure::{Figure, GridCell};

/// Three grids of this width fit side by side in 100 columns.
const GRID_COLUMNS: usize = 7;
const GRID_ROWS: usize = 8;

/// `input` is what the image is called.
pub(super) fn figures(input: &str, image: Image, got: &[u8], tolerance: &Tolerance) -> Vec<Figure> {
    let expected = expected(image.pixels, image.width);
    let is_wrong =
        |index: usize| f64::from(expected[index].abs_diff(got[index])) > limit(tolerance, expected[index]);
    let Some(first) = (0..got.len()).find(|&index| is_wrong(index)) else { return Vec::new() };
    let planes = [(input, image.pixels), ("expected", &expected), ("got", got)];
    let mut figures = Vec::new();

    let crop = Crop::around(image, first, GRID_COLUMNS, GRID_ROWS);
    for (name, plane) in planes {
        let cell = |index: usize| GridCell {
            text: plane[index].to_string(),
            marked: name == "got" && is_wrong(index),
        };
        let rows = crop.indices.chunks(crop.width).map(|row| row.iter().copied().map(cell).collect());
        let title = if name == input { crop.title(input) } else { name.to_owned() };
        figures.push(Figure::Grid { title, rows: rows.collect() });
    }

    let crop = Crop::pictured(image, first);
    for (name, plane) in planes {
        figures.push(Figure::picture(&crop.title(name), &crop.cut(|index| plane[index]), |_| false));
    }
    let dimmed = crop.cut(|index| expected[index] / 4);
    figures.push(Figure::picture("difference: wrong pixels in orange", &dimmed, |at| {
        is_wrong(crop.indices[at])
    }));
    figures
}
