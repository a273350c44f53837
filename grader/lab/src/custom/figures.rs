//! Grids and pictures of where an output is wrong.

use parlab_reference::figure::{Figure, GridCell};
use parlab_reference::formats::image::Gray;
use parlab_reference::{Array, Precision};

use super::compare::Pair;

const GRID_ROWS: usize = 6;
const PICTURE_SIDE: usize = 600;
/// Smaller than this, a picture shows no more than the grid.
const SMALLEST_PICTURE: usize = 16;

impl Pair<'_> {
    /// The indices of a window round `index`, row by row, and where it starts in words.
    fn window(&self, index: usize, rows: usize, columns: usize) -> (Vec<Vec<usize>>, String) {
        let width = self.extents.last().copied().unwrap_or(1);
        let span = |at: usize, wanted: usize, all: usize| {
            let start = at.saturating_sub(wanted / 2).min(all.saturating_sub(wanted));
            start..all.min(start + wanted)
        };
        let row = |y: usize| span(index % width, columns, width).map(|x| y * width + x).collect();
        let indices: Vec<Vec<_>> = span(index / width, rows, self.len() / width).map(row).collect();
        let is_whole = indices.len() * indices[0].len() == self.len();
        let from = format!(" from {}", self.place(indices[0][0]));
        (indices, if is_whole { format!(" {}{}", self.name, self.remark) } else { from })
    }

    pub fn figures(&self) -> Vec<Figure> {
        let Some(first) = self.wrong().next().filter(|_| self.len() > 1) else { return Vec::new() };
        let sides = [("expected", &*self.expected), ("got", &*self.got)];
        let (indices, corner) = self.window(first, GRID_ROWS, if self.precision.is_some() { 4 } else { 7 });
        let grids = sides.map(|(side, array)| {
            let cell = |&index: &usize| GridCell {
                text: if self.precision.is_some() {
                    Precision::F32.show(array.get(index))
                } else {
                    array.show(index)
                },
                marked: side == "got" && !self.is_right(index),
            };
            let rows = indices.iter().map(|row| row.iter().map(cell).collect()).collect();
            Figure::Grid { title: format!("{side}{corner}"), rows }
        });
        let (indices, corner) = self.window(first, PICTURE_SIDE, PICTURE_SIDE);
        let width = indices[0].len();
        let height = indices.len();
        let indices = indices.concat();
        if width.min(height) < SMALLEST_PICTURE {
            return grids.into();
        }
        let range = |(low, high): (f64, f64), &index| {
            (low.min(self.expected.get(index)), high.max(self.expected.get(index)))
        };
        let (low, high) = match *self.expected {
            Array::U8(_) => (0.0, 255.0),
            _ => indices.iter().fold((f64::MAX, f64::MIN), range),
        };
        let gray = |array: &Array, brightest: f64| {
            let shade = |&index: &usize| ((array.get(index) - low) / (high - low) * brightest).round() as u8;
            Gray { width, height, pixels: indices.iter().map(shade).collect() }
        };
        let pictures = sides
            .map(|(side, array)| Figure::picture(&format!("{side}{corner}"), &gray(array, 255.0), |_| false));
        let title = "difference: wrong values in orange";
        let difference =
            Figure::picture(title, &gray(&self.expected, 64.0), |at| !self.is_right(indices[at]));
        grids.into_iter().chain(pictures).chain([difference]).collect()
    }
}
