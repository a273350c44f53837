//! Names a Sobel mistake from its output alone.
//!
//! A solution is modelled as three independent choices: a border rule, a formula and a way of storing.
//! A model is accepted only if it gives every pixel of every case. Where none does, the places of the wrong
//! pixels may still tell.

use super::Image;
use super::oracle::rounded_root;
use crate::Observation;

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
    /// One gradient stands for both.
    TwiceX,
    TwiceY,
    /// One gradient, with its negative values lost.
    PositiveX,
    PositiveY,
    NoRoot,
    /// The weights of the two gradients, row by row.
    Weights([Weights; 2]),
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

const BORDERS: [(Border, Option<&str>); 9] = [
    (Border::Clamp, None),
    (Border::Zero, Some("zero-border")),
    (Border::Wrap, Some("wrapped-border")),
    (Border::RunOnClamped, Some("wrapped-border")),
    (Border::RunOnZero, Some("wrapped-border")),
    (Border::Mirror, Some("mirrored-border")),
    (Border::Centre, Some("other-border")),
    (Border::Skipped, Some("skipped-border")),
    (Border::Any, Some("other-border")),
];
const FORMULAS: [(Formula, Option<&str>); 13] = [
    (Formula::Exact, None),
    (Formula::Truncated, Some("truncation")),
    (Formula::RoundedUp, Some("rounded-up")),
    (Formula::SumOfMagnitudes, Some("sum-of-magnitudes")),
    (Formula::OnlyX, Some("one-gradient")),
    (Formula::OnlyY, Some("one-gradient")),
    (Formula::TwiceX, Some("one-gradient")),
    (Formula::TwiceY, Some("one-gradient")),
    (Formula::PositiveX, Some("one-gradient")),
    (Formula::PositiveY, Some("one-gradient")),
    (Formula::NoRoot, Some("no-square-root")),
    (Formula::SquaresWrap, Some("overflow")),
    (Formula::NegativesLost, Some("negative-gradients-lost")),
];
type Weights = [i32; 9];

const WEIGHTS: [Weights; 2] = [[-1, 0, 1, -2, 0, 2, -1, 0, 1], [-1, -2, -1, 0, 0, 0, 1, 2, 1]];

/// Prewitt's filter, and the slips of the pen: in one gradient, a weight is changed or moved, a side has the wrong
/// sign, or the middle weights are 1.
fn wrong_weights() -> impl Iterator<Item = [Weights; 2]> {
    let slips = |right: Weights| {
        let changed = (0..9).flat_map(move |tap| {
            (-2..=2).map(move |weight| std::array::from_fn(|at| if at == tap { weight } else { right[at] }))
        });
        let moved = (0..9).flat_map(move |from| {
            (0..9).map(move |to| {
                let mut weights = right;
                let weight = std::mem::take(&mut weights[from]);
                weights[to] += weight;
                weights
            })
        });
        // A minus sign before a sum with no brackets reaches only its first term.
        let unbracketed = (0..9)
            .map(move |kept| std::array::from_fn(|at| if at == kept { right[at] } else { right[at].abs() }));
        changed
            .chain(moved)
            .chain(unbracketed)
            .chain([right.map(i32::signum)])
            .filter(move |&weights| weights != right)
    };
    let [x, y] = WEIGHTS;
    let prewitt = WEIGHTS.map(|weights| weights.map(i32::signum));
    [prewitt].into_iter().chain(slips(x).map(move |x| [x, y])).chain(slips(y).map(move |y| [x, y]))
}

const STORES: [(Store, Option<&str>); 4] = [
    (Store::Saturate, None),
    (Store::Wrap, Some("overflow")),
    (Store::AddWrapping, Some("adds-to-output")),
    (Store::AddSaturating, Some("adds-to-output")),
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
    junk: [u8; 4],
}

impl Case<'_> {
    fn holds(&self, pattern: [u8; 4], at: usize) -> bool {
        self.got[at] == pattern[at % 4]
    }

    /// Whether it has enough of an interior to show a pattern.
    fn is_roomy(&self) -> bool {
        self.image.width.min(self.image.height) >= 5
    }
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

    fn pixel(self, Case { image, junk, .. }: Case, index: usize) -> u8 {
        let centre = ((index % image.width) as isize, (index / image.width) as isize);
        let at = |dx, dy| self.sample(image, centre, (dx, dy));
        let weights = if let Formula::Weights(weights) = self.formula { weights } else { WEIGHTS };
        let around: Weights = std::array::from_fn(|tap| at(tap as isize % 3 - 1, tap as isize / 3 - 1));
        let [gx, gy] = weights
            .map(|weights| weights.iter().zip(around).map(|(weight, pixel)| weight * pixel).sum::<i32>());
        let squares = gx * gx + gy * gy;
        let magnitude = match self.formula {
            Formula::Exact | Formula::Weights(_) => rounded_root(squares),
            Formula::Truncated => squares.isqrt(),
            Formula::RoundedUp => f64::from(squares).sqrt().ceil() as i32,
            Formula::SumOfMagnitudes => gx.abs() + gy.abs(),
            Formula::OnlyX => gx.abs(),
            Formula::OnlyY => gy.abs(),
            Formula::TwiceX => rounded_root(2 * gx * gx),
            Formula::TwiceY => rounded_root(2 * gy * gy),
            Formula::PositiveX => gx.max(0),
            Formula::PositiveY => gy.max(0),
            Formula::NoRoot => squares,
            Formula::SquaresWrap => rounded_root(i32::from(squares as i16).max(0)),
            Formula::NegativesLost => rounded_root(gx.max(0).pow(2) + gy.max(0).pow(2)),
        };
        match self.store {
            Store::Saturate => magnitude.min(255) as u8,
            Store::Wrap => magnitude as u8,
            Store::AddWrapping => junk[index % 4].wrapping_add(magnitude.min(255) as u8),
            Store::AddSaturating => junk[index % 4].saturating_add(magnitude.min(255) as u8),
        }
    }

    fn gives_rim(self, case: Case) -> bool {
        let Case { image, got, junk } = case;
        let rim = || (0..got.len()).filter(|&index| image.on_rim(index));
        match self.border {
            Border::Any => true,
            Border::Skipped => {
                [junk, [got[0]; 4]].into_iter().any(|pattern| rim().all(|at| case.holds(pattern, at)))
                    || rim().all(|at| got[at] == image.pixels[at])
            }
            _ => rim().all(|at| got[at] == self.pixel(case, at)),
        }
    }

    fn gives_interior(self, case: Case) -> bool {
        (0..case.got.len()).all(|at| case.image.on_rim(at) || case.got[at] == self.pixel(case, at))
    }
}

/// The diagnoses that come from the look of the output, and not from a model that gives it.
pub(super) const SYMPTOMS: &[&str] =
    &["nothing-written", "other-border", "skipped-border", "seams", "unwritten-tail", "unwritten-pixels"];

pub(super) fn diagnose(observed: &[Observation]) -> Vec<&'static str> {
    let mut cases: Vec<Case> = observed
        .iter()
        .map(|seen| Case {
            image: Image::of(&seen.inputs),
            got: seen.outputs.array("output").bytes(),
            junk: seen.junk,
        })
        .collect();
    // On a few pixels, any number of mistakes give the same values.
    if !cases.iter().any(Case::is_roomy) {
        return Vec::new();
    }
    if cases.iter().all(|case| {
        [case.junk, [0; 4]].into_iter().any(|blank| (0..case.got.len()).all(|at| case.holds(blank, at)))
    }) {
        return vec!["nothing-written"];
    }
    if let Some((_, mistakes)) = fit(&cases) {
        return mistakes;
    }
    let by_pattern = model_and_pattern(&cases);
    for Case { image, .. } in &mut cases {
        std::mem::swap(&mut image.width, &mut image.height);
    }
    fit(&cases).map_or(by_pattern, |(_, others)| [vec!["swapped-dimensions"], others].concat())
}

/// The mistakes that give at least two of the wrong cases whole, and the pattern of what those leave unexplained.
fn model_and_pattern(cases: &[Case]) -> Vec<&'static str> {
    let gives = |model: Model, case: Case| model.gives_interior(case) && model.gives_rim(case);
    let wrong: Vec<_> =
        cases.iter().copied().filter(|&case| case.is_roomy() && !gives(RIGHT, case)).collect();
    let is_definite = |(model, _): &(Model, _)| !matches!(model.border, Border::Any | Border::Skipped);
    let models = wrong.iter().filter_map(|&case| fit(&[case])).filter(is_definite);
    let best = models.map(|fitted| (wrong.iter().filter(|&&case| gives(fitted.0, case)).count(), fitted));
    let spares_the_rest = |model| cases.iter().all(|&case| !gives(RIGHT, case) || gives(model, case));
    let best = best
        .filter(|&(count, (model, _))| count >= 2 && spares_the_rest(model))
        .max_by_key(|&(count, _)| count);
    let (model, mut names) = best.map_or((RIGHT, Vec::new()), |(_, fitted)| fitted);
    names.extend(pattern(cases, model).filter(|name| !names.contains(name)));
    names
}

/// The first model that gives every case, and its mistakes.
fn fit(cases: &[Case]) -> Option<(Model, Vec<&'static str>)> {
    let formulas = || {
        let slips = wrong_weights().map(|weights| (Formula::Weights(weights), Some("wrong-weights")));
        FORMULAS.into_iter().chain(slips)
    };
    let mut interiors = STORES.iter().flat_map(|&store| formulas().map(move |formula| (formula, store)));
    let ((formula, formula_name), (store, store_name)) = interiors.find(|&((formula, _), (store, _))| {
        cases.iter().all(|&case| Model { formula, store, ..RIGHT }.gives_interior(case))
    })?;
    let fits = |border| cases.iter().all(|&case| Model { border, formula, store }.gives_rim(case));
    let (border, name) = *BORDERS.iter().find(|&&(border, _)| fits(border))?;
    // A last row or column that was never written lies on the rim too, but is no border rule.
    let is_open = border == Border::Any;
    let border_name = is_open
        .then(|| unwritten(&wrong_pixels(cases, Model { formula, store, ..RIGHT })))
        .flatten()
        .or(name);
    let mut names: Vec<_> = [border_name, formula_name, store_name].into_iter().flatten().collect();
    names.dedup();
    Some((Model { border, formula, store }, names))
}

/// Each failing case, with the indices at which it differs from `model`.
fn wrong_pixels<'a>(cases: &[Case<'a>], model: Model) -> Vec<(Case<'a>, Vec<usize>)> {
    let wrong = |case: Case| {
        (0..case.got.len()).filter(|&at| case.got[at] != model.pixel(case, at)).collect::<Vec<_>>()
    };
    cases.iter().map(|&case| (case, wrong(case))).filter(|(_, wrong)| !wrong.is_empty()).collect()
}

fn pattern(cases: &[Case], model: Model) -> Option<&'static str> {
    let failures = wrong_pixels(cases, model);
    let (largest, wrong) = failures.iter().max_by_key(|(case, _)| case.image.width.min(case.image.height))?;
    let is_square = |case: &Case| case.image.width == case.image.height;
    // One stride or bound taken from the other dimension: squares are right, and nothing else is.
    let only_oblongs_fail = cases.iter().filter(|case| case.is_roomy() && is_square(case)).count() >= 2
        && cases.iter().filter(|case| case.is_roomy() && !is_square(case)).count()
            == failures.iter().filter(|(case, _)| case.is_roomy()).count()
        && !failures.iter().any(|(case, _)| is_square(case));
    if only_oblongs_fail {
        return Some("swapped-dimensions");
    }
    let only_strong_edges_fail =
        failures.iter().all(|(case, wrong)| wrong.iter().all(|&at| RIGHT.pixel(*case, at) == 255));
    if only_strong_edges_fail && wrong.len() >= 20 && wrong.iter().any(|&at| largest.got[at] < 200) {
        return Some(unwritten(&failures).unwrap_or("overflow"));
    }
    match unwritten(&failures) {
        None | Some("unwritten-pixels") if has_seams(largest.image, wrong) => Some("seams"),
        other => other,
    }
}

/// Whether every wrong pixel still holds what its buffer held before: junk, or the zeros of a buffer of the
/// solution's own.
fn unwritten(failures: &[(Case, Vec<usize>)]) -> Option<&'static str> {
    let junk = failures.iter().find(|(_, wrong)| wrong.len() >= 4)?.0.junk;
    let all_hold =
        |blank: &[u8; 4]| failures.iter().all(|(case, wrong)| wrong.iter().all(|&at| case.holds(*blank, at)));
    let blank = [junk, [0; 4]].into_iter().find(all_hold)?;
    // A tail lies to the right of everything that was written, or after it.
    let is_tail = |(case, wrong): &(Case, Vec<usize>)| {
        let width = case.image.width;
        let written = (0..case.got.len()).filter(|&at| !case.holds(blank, at));
        let last = written.clone().max();
        let rightmost = written.map(|at| at % width).max();
        wrong.iter().all(|&at| Some(at) > last || Some(at % width) > rightmost)
    };
    if failures.iter().all(is_tail) {
        Some("unwritten-tail")
    } else {
        (blank == junk).then_some("unwritten-pixels")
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
        // A wide stretch that reaches the end is a last band, and no seam.
        let thin = !lines.windows(3).any(|three| three == [true; 3])
            || lines.iter().filter(|&&line| line).count() * 8 < lines.len() && !lines.ends_with(&[true; 3]);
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
