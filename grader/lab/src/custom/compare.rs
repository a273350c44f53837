//! Compares outputs within their limits, and shows where they differ. `docs/lab-author.md` explains the limit.

use parlab_reference::figure::{Figure, GridCell};
use parlab_reference::formats::image::Gray;
use parlab_reference::{Array, Judgement, Precision, Tally, Tolerance, Values};
use rayon::prelude::*;

use super::data::show;
use super::evaluate::{evaluate, rms};
use super::spec::{Parameter, ProblemSpec};

pub const DEFAULT_UNITS: f64 = 10.0;
const PIECE: usize = 1 << 16;
const GRID_ROWS: usize = 6;
const PICTURE_SIDE: usize = 600;
/// Smaller than this, a picture shows no more than the grid.
const SMALLEST_PICTURE: usize = 16;

pub fn value(array: &Array, index: usize) -> f64 {
    match array {
        Array::U8(values) => values[index].into(),
        Array::I32(values) => values[index].into(),
        Array::F32(values) => values[index].into(),
        Array::F64(values) => values[index],
    }
}

/// `c[3][17]`.
pub fn place(name: &str, extents: &[usize], index: usize) -> String {
    let along = |axis: usize| index / extents[axis + 1..].iter().product::<usize>() % extents[axis];
    (0..extents.len()).fold(name.to_owned(), |place, axis| format!("{place}[{}]", along(axis)))
}

/// One output array beside what it should be.
pub struct Pair<'a> {
    name: &'a str,
    pub extents: Vec<usize>,
    pub expected: &'a Array,
    pub got: &'a Array,
    tolerance: &'a Tolerance,
    /// `None` for whole numbers.
    precision: Option<Precision>,
    /// The limit is `share * (|expected| + scale)`.
    share: f64,
    scale: f64,
}

/// A pair for each output; `None` if any has the wrong length.
pub fn pairs<'a>(
    problem: &'a ProblemSpec,
    tolerance: &'a Tolerance,
    inputs: &Values,
    expected: &'a Values,
    got: &'a Values,
) -> Option<Vec<Pair<'a>>> {
    let pair = |output: &'a Parameter| {
        let expected = expected.array(&output.name);
        let got = got.array(&output.name);
        let precision = got.precision();
        let mut share = 0.0;
        let mut scale = 0.0;
        if let Some(precision) = precision {
            let root = output.terms.as_ref().map_or(1.0, |terms| evaluate(terms, inputs)).sqrt();
            share = tolerance.units.unwrap_or(DEFAULT_UNITS) * precision.unit_roundoff() * (16.0 + root);
            scale = output
                .term
                .as_ref()
                .map_or_else(|| rms(expected), |term| root * evaluate(term, inputs).abs());
        }
        let name = output.name.as_str();
        let extents = output.extents(inputs);
        // A mistake's NaNs make its scale NaN too.
        let scale = if scale.is_finite() { scale } else { 0.0 };
        (expected.len() == got.len()).then_some(Pair {
            name,
            extents,
            expected,
            got,
            tolerance,
            precision,
            share,
            scale,
        })
    };
    problem.outputs().map(pair).collect()
}

pub fn judge(pairs: &[Pair]) -> Judgement {
    let of_piece = |pair: &Pair, start: usize| {
        let mut tally = Tally::default();
        for index in start..(start + PIECE).min(pair.got.len()) {
            let expected = value(pair.expected, index);
            let got = value(pair.got, index);
            tally.add((got - expected).abs(), pair.limit(expected), || {
                [
                    place(pair.name, &pair.extents, index),
                    show(expected, pair.precision),
                    show(got, pair.precision),
                ]
            });
        }
        tally
    };
    let of_pair = |pair: &Pair| {
        let starts = (0..pair.got.len()).into_par_iter().step_by(PIECE);
        starts.map(|start| of_piece(pair, start)).reduce(Tally::default, Tally::merge)
    };
    pairs.iter().map(of_pair).fold(Tally::default(), Tally::merge).finish()
}

impl Pair<'_> {
    pub fn limit(&self, expected: f64) -> f64 {
        let Tolerance { abs, rel, ulps, .. } = *self.tolerance;
        match self.precision {
            Some(precision) => self
                .tolerance
                .flat_limit(expected, precision)
                .unwrap_or(self.share * (expected.abs() + self.scale)),
            None => abs.unwrap_or(0.0) + ulps.unwrap_or(0.0) + rel.unwrap_or(0.0) * expected.abs(),
        }
    }

    fn is_right(&self, index: usize) -> bool {
        let expected = value(self.expected, index);
        (value(self.got, index) - expected).abs() <= self.limit(expected)
    }

    pub fn wrong(&self) -> impl Iterator<Item = usize> {
        (0..self.got.len()).filter(|&index| !self.is_right(index))
    }

    /// The indices of a window round `index`, row by row, and where it starts in words.
    fn window(&self, index: usize, rows: usize, columns: usize) -> (Vec<Vec<usize>>, String) {
        let width = self.extents.last().copied().unwrap_or(1);
        let span = |at: usize, wanted: usize, all: usize| {
            let start = at.saturating_sub(wanted / 2).min(all.saturating_sub(wanted));
            start..all.min(start + wanted)
        };
        let row = |y: usize| span(index % width, columns, width).map(|x| y * width + x).collect();
        let indices: Vec<Vec<_>> = span(index / width, rows, self.got.len() / width).map(row).collect();
        let is_whole = indices.len() * indices[0].len() == self.got.len();
        let from = format!(" from {}", place(self.name, &self.extents, indices[0][0]));
        (indices, if is_whole { format!(" {}", self.name) } else { from })
    }

    pub fn figures(&self) -> Vec<Figure> {
        let Some(first) = self.wrong().next().filter(|_| self.got.len() > 1) else { return Vec::new() };
        let sides = [("expected", self.expected), ("got", self.got)];
        let (indices, corner) = self.window(first, GRID_ROWS, if self.precision.is_some() { 4 } else { 7 });
        let grids = sides.map(|(side, array)| {
            let cell = |&index: &usize| GridCell {
                text: show(value(array, index), self.precision.map(|_| Precision::F32)),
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
            (low.min(value(self.expected, index)), high.max(value(self.expected, index)))
        };
        let (low, high) = match self.expected {
            Array::U8(_) => (0.0, 255.0),
            _ => indices.iter().fold((f64::MAX, f64::MIN), range),
        };
        let gray = |array: &Array, brightest: f64| {
            let shade =
                |&index: &usize| ((value(array, index) - low) / (high - low) * brightest).round() as u8;
            Gray { width, height, pixels: indices.iter().map(shade).collect() }
        };
        let pictures = sides
            .map(|(side, array)| Figure::picture(&format!("{side}{corner}"), &gray(array, 255.0), |_| false));
        let title = "difference: wrong values in orange";
        let difference = Figure::picture(title, &gray(self.expected, 64.0), |at| !self.is_right(indices[at]));
        grids.into_iter().chain(pictures).chain([difference]).collect()
    }
}
