//! Names a Sobel mistake from its output alone.
//!
//! A solution is modelled as three independent choices: a border rule, a formula and a way of storing.
//! A model is accepted only if it gives every pixel of every case. Where none does, the places of the wrong
//! pixels may still tell.

use super::Image;
use super::oracle::rounded_root;
use crate::{Element, Observation};

const JUNK: u8 = Element::U8.junk();

#[derive(Clone, Copy, PartialEq)]
enum Border {
    Clamp,
    Zero,
    Wrap,
    /// The index is tested against the whole buffer, so the left edge reads the end of the row above.
    RunOnClamped,
    RunOnZero,
    Mirror,
    /// A neighbour outside the image counts as the centre pixel.
    Centre,
    /// Whatever is on the rim, it is no Sobel value: the same everywhere, or the input.
    Skipped,
    /// The rim is not compared.
    Any,
}

#[derive(Clone, Copy, PartialEq)]
enum Formula {
    Exact,
    Truncated,
    RoundedUp,
    SumOfMagnitudes,
    OnlyX,
    OnlyY,
    NoRoot,
    /// The middle weights are 1, as in Prewitt's filter.
    FlatWeights,
    /// The gradients were kept in 16 bits while they were squared.
    SquaresWrap,
    /// A negative gradient became 0.
    NegativesLost,
}

#[derive(Clone, Copy, PartialEq)]
enum Store {
    Saturate,
    Wrap,
    AddWrapping,
    AddSaturating,
}

const BORDERS: [(Border, &str); 9] = [
    (Border::Clamp, ""),
    (Border::Zero, "zero-border"),
    (Border::Wrap, "wrapped-border"),
    (Border::RunOnClamped, "wrapped-border"),
    (Border::RunOnZero, "wrapped-border"),
    (Border::Mirror, "mirrored-border"),
    (Border::Centre, "other-border"),
    (Border::Skipped, "skipped-border"),
    (Border::Any, "other-border"),
];
const FORMULAS: [(Formula, &str); 10] = [
    (Formula::Exact, ""),
    (Formula::Truncated, "truncation"),
    (Formula::RoundedUp, "rounded-up"),
    (Formula::SumOfMagnitudes, "sum-of-magnitudes"),
    (Formula::OnlyX, "one-gradient"),
    (Formula::OnlyY, "one-gradient"),
    (Formula::NoRoot, "no-square-root"),
    (Formula::FlatWeights, "wrong-weights"),
    (Formula::SquaresWrap, "overflow"),
    (Formula::NegativesLost, "negative-gradients-lost"),
];
const STORES: [(Store, &str); 4] = [
    (Store::Saturate, ""),
    (Store::Wrap, "overflow"),
    (Store::AddWrapping, "adds-to-output"),
    (Store::AddSaturating, "adds-to-output"),
];

#[derive(Clone, Copy)]
struct Model {
    border: Border,
    formula: Formula,
    store: Store,
}

const RIGHT: Model = Model { border: Border::Clamp, formula: Formula::Exact, store: Store::Saturate };

#[derive(Clone, Copy)]
struct Case<'a> {
    image: Image<'a>,
    got: &'a [u8],
}

impl Model {
    fn sample(self, image: Image, (x, y): (isize, isize), (dx, dy): (isize, isize)) -> i32 {
        let (width, height) = (image.width as isize, image.height as isize);
        let (column, row) = (x + dx, y + dy);
        let inside = (0..width).contains(&column) && (0..height).contains(&row);
        let mirror = |at: isize, size: isize| if at < size { at.abs() } else { size - 2 }.clamp(0, size - 1);
        let index = match self.border {
            _ if inside => row * width + column,
            Border::Clamp | Border::Skipped | Border::Any => {
                row.clamp(0, height - 1) * width + column.clamp(0, width - 1)
            }
            Border::Zero => return 0,
            Border::Wrap => row.rem_euclid(height) * width + column.rem_euclid(width),
            Border::RunOnClamped => (row * width + column).clamp(0, width * height - 1),
            Border::RunOnZero => row * width + column,
            Border::Mirror => mirror(row, height) * width + mirror(column, width),
            Border::Centre => y * width + x,
        };
        image.pixels.get(index as usize).map_or(0, |&pixel| pixel.into())
    }

    fn pixel(self, image: Image, index: usize) -> u8 {
        let centre = ((index % image.width) as isize, (index / image.width) as isize);
        let at = |dx, dy| self.sample(image, centre, (dx, dy));
        let middle = if self.formula == Formula::FlatWeights { 1 } else { 2 };
        let gx = at(1, -1) + middle * at(1, 0) + at(1, 1) - at(-1, -1) - middle * at(-1, 0) - at(-1, 1);
        let gy = at(-1, 1) + middle * at(0, 1) + at(1, 1) - at(-1, -1) - middle * at(0, -1) - at(1, -1);
        let squares = gx * gx + gy * gy;
        let magnitude = match self.formula {
            Formula::Exact | Formula::FlatWeights => rounded_root(squares),
            Formula::Truncated => squares.isqrt(),
            Formula::RoundedUp => f64::from(squares).sqrt().ceil() as i32,
            Formula::SumOfMagnitudes => gx.abs() + gy.abs(),
            Formula::OnlyX => gx.abs(),
            Formula::OnlyY => gy.abs(),
            Formula::NoRoot => squares,
            Formula::SquaresWrap => rounded_root(i32::from(squares as i16).max(0)),
            Formula::NegativesLost => rounded_root(gx.max(0).pow(2) + gy.max(0).pow(2)),
        };
        match self.store {
            Store::Saturate => magnitude.min(255) as u8,
            Store::Wrap => magnitude as u8,
            Store::AddWrapping => JUNK.wrapping_add(magnitude.min(255) as u8),
            Store::AddSaturating => JUNK.saturating_add(magnitude.min(255) as u8),
        }
    }

    fn gives_rim(self, Case { image, got }: Case) -> bool {
        let rim = || (0..got.len()).filter(|&index| image.on_rim(index));
        match self.border {
            Border::Any => true,
            Border::Skipped => {
                rim().all(|at| got[at] == got[0]) || rim().all(|at| got[at] == image.pixels[at])
            }
            _ => rim().all(|at| got[at] == self.pixel(image, at)),
        }
    }

    fn gives_interior(self, Case { image, got }: Case) -> bool {
        (0..got.len()).all(|at| image.on_rim(at) || got[at] == self.pixel(image, at))
    }
}

pub(super) fn diagnose(observed: &[Observation]) -> Vec<&'static str> {
    let cases = observed
        .iter()
        .map(|seen| Case { image: Image::of(&seen.inputs), got: seen.outputs.array("output").bytes() });
    let cases: Vec<Case> = cases.collect();
    // On a few pixels, any number of mistakes give the same values.
    if !cases.iter().any(|case| case.image.width.min(case.image.height) >= 5) {
        return Vec::new();
    }
    if cases.iter().all(|case| case.got.iter().all(|&pixel| pixel == JUNK)) {
        return vec!["nothing-written"];
    }
    let swap = |case: &Case<'_>| -> (usize, usize) { (case.image.height, case.image.width) };
    let swapped: Vec<Case> = cases
        .iter()
        .map(|case| Case {
            image: Image { width: swap(case).0, height: swap(case).1, ..case.image },
            ..*case
        })
        .collect();
    fit(&cases)
        .or_else(|| fit(&swapped).map(|others| [vec!["swapped-dimensions"], others].concat()))
        .unwrap_or_else(|| pattern(&cases).into_iter().collect())
}

/// The mistakes of the first model that gives every case.
fn fit(cases: &[Case]) -> Option<Vec<&'static str>> {
    let mut interiors = STORES.iter().flat_map(|&store| FORMULAS.map(|formula| (formula, store)));
    let ((formula, formula_name), (store, store_name)) = interiors.find(|&((formula, _), (store, _))| {
        cases.iter().all(|&case| Model { formula, store, ..RIGHT }.gives_interior(case))
    })?;
    let &(border, border_name) = BORDERS
        .iter()
        .find(|&&(border, _)| cases.iter().all(|&case| Model { border, formula, store }.gives_rim(case)))?;
    // A last row or column that was never written lies on the rim too, but is no border rule.
    let border_name = if border == Border::Any {
        unwritten(&wrong_pixels(cases, Model { border, formula, store })).unwrap_or(border_name)
    } else {
        border_name
    };
    let mut names: Vec<_> =
        [border_name, formula_name, store_name].into_iter().filter(|name| !name.is_empty()).collect();
    names.dedup();
    Some(names)
}

/// Each failing case, with the indices at which it differs from `model`.
fn wrong_pixels<'a>(cases: &[Case<'a>], model: Model) -> Vec<(Case<'a>, Vec<usize>)> {
    let wrong = |case: &Case| {
        (0..case.got.len()).filter(|&at| case.got[at] != model.pixel(case.image, at)).collect::<Vec<_>>()
    };
    cases.iter().map(|case| (*case, wrong(case))).filter(|(_, wrong)| !wrong.is_empty()).collect()
}

fn pattern(cases: &[Case]) -> Option<&'static str> {
    let failures = wrong_pixels(cases, RIGHT);
    let (largest, wrong) = failures.iter().max_by_key(|(case, _)| case.image.width.min(case.image.height))?;
    let is_square = |case: &Case| case.image.width == case.image.height;
    let square_passes = cases.iter().any(|case| is_square(case) && case.image.width >= 5);
    let oblongs =
        cases.iter().filter(|case| !is_square(case) && case.image.width.min(case.image.height) >= 5);
    let oblongs_are_scrambled = oblongs.clone().count() > 0
        && failures
            .iter()
            .filter(|(case, wrong)| {
                case.image.width.min(case.image.height) >= 5 && 2 * wrong.len() > case.got.len()
            })
            .count()
            == oblongs.count();
    if square_passes && oblongs_are_scrambled && !failures.iter().any(|(case, _)| is_square(case)) {
        return Some("swapped-dimensions");
    }
    unwritten(&failures).or_else(|| has_seams(largest.image, wrong).then_some("seams"))
}

/// Whether every wrong pixel still holds what the buffer held before: junk, or the zeros of a buffer of the
/// solution's own.
fn unwritten(failures: &[(Case, Vec<usize>)]) -> Option<&'static str> {
    let holds_one_value =
        |(case, wrong): &(Case, Vec<usize>)| wrong.iter().all(|&at| case.got[at] == case.got[wrong[0]]);
    let mut values: Vec<u8> = failures.iter().map(|(case, wrong)| case.got[wrong[0]]).collect();
    values.dedup();
    if !failures.iter().all(holds_one_value)
        || values.len() != 1
        || failures.iter().all(|(_, wrong)| wrong.len() < 8)
    {
        return None;
    }
    // In a tail, everything to the right of a wrong pixel holds that value too, or everything below it does.
    let is_tail = |(case, wrong): &(Case, Vec<usize>)| {
        let Image { width, height, .. } = case.image;
        let holds = |x: usize, y: usize| case.got[y * width + x] == values[0];
        let (mut full_columns, mut full_rows) = (vec![0; width], vec![0; height]);
        for (x, start) in full_columns.iter_mut().enumerate() {
            *start = (0..height).rfind(|&y| !holds(x, y)).map_or(0, |y| y + 1);
        }
        for (y, start) in full_rows.iter_mut().enumerate() {
            *start = (0..width).rfind(|&x| !holds(x, y)).map_or(0, |x| x + 1);
        }
        wrong.iter().all(|at| at % width >= full_rows[at / width] || at / width >= full_columns[at % width])
    };
    if failures.iter().all(|(case, _)| case.got.iter().all(|&pixel| pixel == values[0]))
        && failures.iter().any(|(case, _)| case.got.len() > 1 << 16)
    {
        return Some("nothing-written");
    }
    if failures.iter().all(is_tail) {
        Some("unwritten-tail")
    } else {
        (values[0] == JUNK).then_some("unwritten-pixels")
    }
}

/// Whether the wrong pixels lie only in thin rows or columns, some of them inside the image.
fn has_seams(image: Image, wrong: &[usize]) -> bool {
    let (mut in_row, mut in_column) = (vec![0; image.height], vec![0; image.width]);
    for at in wrong {
        in_row[at / image.width] += 1;
        in_column[at % image.width] += 1;
    }
    let lines = |counts: &[usize], length: usize, percent: usize| -> Vec<bool> {
        let lines: Vec<bool> = counts.iter().map(|count| count * 100 > length * percent).collect();
        let thin = !lines.windows(3).any(|three| three == [true; 3])
            || lines.iter().filter(|&&line| line).count() * 8 < lines.len();
        if thin { lines } else { vec![false; counts.len()] }
    };
    // Where seams cross, each one puts a few wrong pixels in every line of the other direction.
    image.width.min(image.height) >= 16
        && [0, 15, 30, 45].into_iter().any(|percent| {
            let (rows, columns) =
                (lines(&in_row, image.width, percent), lines(&in_column, image.height, percent));
            let in_a_seam = |at: &usize| rows[at / image.width] || columns[at % image.width];
            let seam_count = |lines: &[bool]| lines.iter().filter(|&&line| line).count();
            let seam_pixels = seam_count(&rows) * image.width + seam_count(&columns) * image.height;
            wrong.iter().all(in_a_seam)
                && wrong.iter().any(|&at| !image.on_rim(at))
                && 5 * wrong.len() > seam_pixels
        })
}
