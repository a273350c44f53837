//! Tells rounding from bugs. The method is linear and stable, so rounding errors only add up, as a random walk:
//! every value may be off by `units * u * sqrt(steps + 3)` times the largest value in the problem.

use super::grid::{FIELDS, Fields, Window, element, truth};
use super::screen;
use crate::float::peak;
use crate::{Array, Judgement, Precision, Rng, Tally, Tolerance, Values, parallel};

/// The limit where `lab.toml` gives none; the shipped `lab.toml` says where it comes from.
const DEFAULT_UNITS: f64 = 12.0;
/// Up to this many updates, the oracle computes every cell.
const ALL_UPDATES: usize = 4 << 20;
/// Beyond that it computes patches that reach this far from a cell, and a row and a column.
const PATCH_REACH: usize = 8;
const RANDOM_PATCHES: usize = 4;
/// The share of the default limit that is set aside for the screen's own rounding. Honest solutions use 0.13.
const SCREEN_ERROR: f64 = 0.5;
/// The oracle computes this many of the cells that the screen doubts.
const SUSPECTS: usize = 16;

/// Names one value of an output.
pub(super) fn place(array: &str, x: usize, y: usize) -> String {
    format!("{array} at x = {x}, y = {y}")
}

pub(super) fn judge(inputs: &Values, outputs: &Values, tolerance: &Tolerance, seed: u64) -> Judgement {
    let whole = Window::whole(inputs);
    let steps = inputs.count("steps");
    if FIELDS.iter().any(|name| !is_like(outputs.array(name), inputs.array(name))) {
        return Judgement::default();
    }
    let solve = |window: Window| {
        let grown = window.grown(steps, &whole);
        (truth(inputs, &grown), grown, window)
    };
    let windows = windows(inputs, seed);
    let mut solved = parallel::map(windows.len(), |index| solve(windows[index].clone()));
    let limit = derived_limit(inputs, solved.iter().map(|(truth, ..)| truth), tolerance);
    let width = whole.columns.end;
    let precision = inputs.precision().unwrap_or(Precision::F64);
    let limit_at = |expected: f64| tolerance.flat_limit(expected, precision).unwrap_or(limit);
    if solved[0].2 != whole {
        let own_error = SCREEN_ERROR * limit * DEFAULT_UNITS / tolerance.units.unwrap_or(DEFAULT_UNITS);
        let mut suspects = screen::suspects(inputs, outputs, |plain| limit_at(plain) - own_error);
        suspects.retain(|cell| windows.iter().all(|window| window.index(cell.x, cell.y).is_none()));
        let around = |index: usize| around(suspects[index].x, suspects[index].y, 0, &whole);
        solved.extend(parallel::map(suspects.len().min(SUSPECTS), |index| solve(around(index))));
    }

    let mut tally = Tally::default();
    for (field, name) in FIELDS.into_iter().enumerate() {
        let array = outputs.array(name);
        let mut compare = |x: usize, y: usize, expected: f64| {
            let got = element(array, y * width + x);
            tally.add((got - expected).abs(), limit_at(expected), || {
                [place(name, x, y), precision.show(expected), precision.show(got)]
            });
        };
        for (truth, grown, window) in &solved {
            for (x, y) in window.rows.clone().flat_map(|y| window.columns.clone().map(move |x| (x, y))) {
                compare(x, y, grown.index(x, y).map_or(f64::NAN, |at| truth[field][at]));
            }
        }
    }
    tally.finish()
}

fn is_like(output: &Array, input: &Array) -> bool {
    output.len() == input.len() && output.precision() == input.precision()
}

/// The largest error allowed in any value, unless `tolerance` is a flat one.
pub(super) fn derived_limit<'a>(
    inputs: &Values,
    truths: impl IntoIterator<Item = &'a Fields>,
    tolerance: &Tolerance,
) -> f64 {
    let given = FIELDS.into_iter().chain(["wave"]).map(|name| array_peak(inputs.array(name)));
    let size = peak(given.chain(truths.into_iter().flatten().flatten().copied()));
    let roundoff = inputs.precision().unwrap_or(Precision::F64).unit_roundoff();
    tolerance.units.unwrap_or(DEFAULT_UNITS) * roundoff * (inputs.count("steps") as f64 + 3.0).sqrt() * size
}

/// As [`peak`], and quick on a large array: floats without their signs are in the order of their bits, NaN last.
fn array_peak(array: &Array) -> f64 {
    match array {
        Array::F32(numbers) => {
            let bits = |piece: &[f32]| piece.iter().fold(0, |most, number| number.abs().to_bits().max(most));
            f32::from_bits(largest_of_pieces(numbers, bits)).into()
        }
        Array::F64(numbers) => {
            let bits = |piece: &[f64]| piece.iter().fold(0, |most, number| number.abs().to_bits().max(most));
            f64::from_bits(largest_of_pieces(numbers, bits))
        }
        _ => f64::NAN,
    }
}

fn largest_of_pieces<T: Sync, Bits: Default + Ord + Send>(
    numbers: &[T],
    largest: impl Fn(&[T]) -> Bits + Sync,
) -> Bits {
    let pieces: Vec<_> = numbers.chunks(1 << 18).collect();
    parallel::map(pieces.len(), |piece| largest(pieces[piece])).into_iter().max().unwrap_or_default()
}

fn around(x: usize, y: usize, reach: usize, whole: &Window) -> Window {
    Window { columns: x..x + 1, rows: y..y + 1 }.grown(reach, whole)
}

/// The cells that the oracle always computes: all of them if that is cheap. Otherwise the corners, the source, and what the seed picks: a
/// whole row and a whole column, which cross every seam between bands or tiles, and some patches.
fn windows(inputs: &Values, seed: u64) -> Vec<Window> {
    let whole = Window::whole(inputs);
    let steps = inputs.count("steps");
    let source = inputs.count("source");
    let (width, height) = (whole.columns.end, whole.rows.end);
    let mut rng = Rng::named(seed, "cells to judge");
    let mut anywhere = || (rng.below(width), rng.below(height));
    let (x, y) = anywhere();
    let lines = [Window { rows: y..y + 1, ..whole.clone() }, Window { columns: x..x + 1, ..whole.clone() }];
    let (right, bottom) = (width - 1, height - 1);
    let telling = [(0, 0), (right, 0), (0, bottom), (right, bottom), (source % width, source / width)];
    let centres = telling.into_iter().chain(std::iter::repeat_with(anywhere).take(RANDOM_PATCHES));
    let sample: Vec<_> = centres.map(|(x, y)| around(x, y, PATCH_REACH, &whole)).chain(lines).collect();
    let sample_cells: usize = sample.iter().map(|window| window.grown(steps, &whole).cells()).sum();
    if whole.cells() * steps <= ALL_UPDATES || whole.cells() <= sample_cells { vec![whole] } else { sample }
}
