//! Input, expected, got and the difference: as grids for a tiny image, and as pictures for any.

use super::{Image, expected, limit};
use crate::Tolerance;
use crate::figure::{Cell, Exhibit};
use crate::formats::image::Gray;

/// Three grids of this width fit side by side in 100 columns.
const GRID_COLUMNS: usize = 7;
const GRID_ROWS: usize = 8;
/// A larger picture is cut down to the part round its first wrong pixel.
const PICTURE_SIDE: usize = 600;

pub(super) fn exhibits(image: Image, got: &[u8], tolerance: &Tolerance) -> Vec<Exhibit> {
    let expected = expected(image.pixels, image.width);
    let is_wrong =
        |index: usize| f64::from(expected[index].abs_diff(got[index])) > limit(tolerance, expected[index]);
    let Some(first) = (0..got.len()).find(|&index| is_wrong(index)) else { return Vec::new() };
    let planes = [("input", image.pixels), ("expected", &expected), ("got", got)];
    let mut exhibits = Vec::new();

    let window = Window::around(image, first, GRID_COLUMNS, GRID_ROWS);
    for (name, plane) in planes {
        let cell =
            |index: usize| Cell { text: plane[index].to_string(), marked: name == "got" && is_wrong(index) };
        let rows = window.indices.chunks(window.width).map(|row| row.iter().copied().map(cell).collect());
        let title = if name == "input" { format!("input{}", window.corner) } else { name.to_owned() };
        exhibits.push(Exhibit::Grid { title, rows: rows.collect() });
    }

    let window = Window::around(image, first, PICTURE_SIDE, PICTURE_SIDE);
    for (name, plane) in planes {
        exhibits.push(Exhibit::picture(
            &format!("{name}{}", window.corner),
            &window.cut(|index| plane[index]),
            |_| false,
        ));
    }
    let dimmed = window.cut(|index| expected[index] / 4);
    exhibits.push(Exhibit::picture("difference: wrong pixels in orange", &dimmed, |at| {
        is_wrong(window.indices[at])
    }));
    exhibits
}

struct Window {
    indices: Vec<usize>,
    width: usize,
    /// Where it starts, in words; empty if it is the whole image.
    corner: String,
}

impl Window {
    fn around(image: Image, index: usize, width: usize, height: usize) -> Self {
        let (width, height) = (width.min(image.width), height.min(image.height));
        let left = (index % image.width).saturating_sub(width / 2).min(image.width - width);
        let top = (index / image.width).saturating_sub(height / 2).min(image.height - height);
        let indices: Vec<_> = (top..top + height)
            .flat_map(|y| (left..left + width).map(move |x| y * image.width + x))
            .collect();
        let corner = if indices.len() == image.pixels.len() {
            String::new()
        } else {
            format!(" from x = {left}, y = {top}")
        };
        Self { indices, width, corner }
    }

    fn cut(&self, pixel: impl Fn(usize) -> u8) -> Gray {
        let pixels = self.indices.iter().copied().map(pixel).collect();
        Gray { width: self.width, height: self.indices.len() / self.width, pixels }
    }
}
