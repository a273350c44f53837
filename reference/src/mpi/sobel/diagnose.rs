//! Names a mistake from the two planes: first by what the wrong values are, and then by which rows they lie in.

use std::ops::Range;

use super::planes::{Planes, gradient, length};
use crate::{Observation, Precision, Tolerance, Values};

/// A narrower or lower image fits too many explanations.
const TELLING_SIDE: usize = 5;

/// A failing case, with the pixels at which each plane is wrong.
struct Case<'a> {
    answer: Planes<'a>,
    in_magnitude: Vec<usize>,
    in_gradient: Vec<usize>,
    /// The rows that hold any of those.
    rows: Vec<usize>,
}

impl<'a> Case<'a> {
    fn new(inputs: &'a Values, outputs: &Values) -> Self {
        let answer = Planes::new(inputs, outputs);
        let tolerance = Tolerance::default();
        let all = 0..answer.expected.len();
        let in_magnitude: Vec<_> = all.clone().filter(|&at| !answer.has_magnitude(at, &tolerance)).collect();
        let in_gradient: Vec<_> = all.filter(|&at| !answer.has_gradient(at)).collect();
        let mut rows: Vec<_> =
            in_magnitude.iter().chain(&in_gradient).map(|at| at / answer.image.width).collect();
        rows.sort_unstable();
        rows.dedup();
        Self { answer, in_magnitude, in_gradient, rows }
    }

    fn span(&self, y: usize) -> Range<usize> {
        y * self.answer.image.width..(y + 1) * self.answer.image.width
    }

    /// Whether row `y` of the gradient is what these rows above and below it would give.
    fn row_fits(&self, y: usize, above: &[u8], below: &[u8]) -> bool {
        let rows = [above, self.answer.image.row(y), below];
        self.answer.gradient[self.span(y)].iter().enumerate().all(|(x, &got)| got == gradient(rows, x))
    }

    /// Whether row `y` was computed with its own pixels, or zeros, in place of a neighbour's.
    fn lacks_a_neighbour(&self, y: usize) -> bool {
        let [above, own, below] = self.answer.image.around(y);
        let zeros = vec![0; self.answer.image.width];
        [above, own, &zeros]
            .iter()
            .any(|up| [below, own, &zeros].iter().any(|down| self.row_fits(y, up, down)))
    }

    fn is_unwritten(&self, at: usize) -> bool {
        self.answer.magnitude[at].is_nan() && self.answer.gradient[at][0].is_nan()
    }

    /// Whether the rows that are too few to go round are unwritten, and no row above the last but one is wrong.
    fn lost_its_remainder(&self) -> bool {
        let height = self.answer.image.height;
        let left_over = self.answer.image.height % self.answer.ranks;
        left_over > 0
            && self.rows[0] + 1 >= height - left_over
            && (height - left_over..height).flat_map(|y| self.span(y)).all(|at| self.is_unwritten(at))
    }

    /// Whether most of the wrong rows that were written are right for another place.
    fn has_moved_rows(&self) -> bool {
        let Planes { gradient, expected, image, .. } = &self.answer;
        let written: Vec<_> = self.rows.iter().filter(|&&y| !gradient[self.span(y)][0][0].is_nan()).collect();
        let is_moved = |y: usize| {
            let got = &gradient[self.span(y)];
            got != &expected[self.span(y)] && expected.windows(image.width).any(|right| right == got)
        };
        let tried = &written[..written.len().min(8)];
        2 * tried.iter().filter(|&&&y| is_moved(y)).count() > tried.len()
    }
}

pub(super) fn diagnose(observed: &[Observation]) -> Option<&'static str> {
    let mut cases: Vec<Case> = observed
        .iter()
        .filter(|seen| !seen.passed)
        .map(|seen| Case::new(&seen.inputs, &seen.outputs))
        .collect();
    cases.retain(|Case { answer, rows, .. }| {
        answer.image.width.min(answer.image.height) >= TELLING_SIDE && !rows.is_empty()
    });
    if cases.is_empty() { None } else { by_values(&cases).or_else(|| by_rows(&cases)) }
}

/// The same for one wrong answer of a single rank, which has no strips to lose.
pub(super) fn on_one_rank(inputs: &Values, outputs: &Values) -> Option<&'static str> {
    let cases = Some([Case::new(inputs, outputs)]).filter(|[case]| !case.rows.is_empty())?;
    by_values(&cases).or_else(|| by_rows(&cases).filter(|&name| name != "strips-not-gathered"))
}

fn by_values(cases: &[Case]) -> Option<&'static str> {
    // These hold if the other plane is right, and every wrong value of this one fits.
    let magnitude = |fits: &dyn Fn(&Planes, usize) -> bool| {
        cases.iter().all(|case| {
            case.in_gradient.is_empty() && case.in_magnitude.iter().all(|&at| fits(&case.answer, at))
        })
    };
    let pairs = |fits: &dyn Fn([f64; 2], [f64; 2]) -> bool| {
        cases.iter().all(|Case { answer, in_magnitude, in_gradient, .. }| {
            in_magnitude.is_empty()
                && in_gradient.iter().all(|&at| fits(answer.gradient[at], answer.expected[at]))
        })
    };
    let formula =
        |of: fn(f64) -> f64| magnitude(&|got, at| got.magnitude[at] == of(length(got.expected[at])));
    let all = |test: &dyn Fn(&Case) -> bool| cases.iter().all(test);
    let is_another_buffer = |got: &Planes, at: usize| {
        let [gx, gy] = got.expected[at];
        [gx, gy, got.image.pixels[at].into()].contains(&got.magnitude[at])
    };
    let is_blank = |Case { answer, in_magnitude, in_gradient, .. }: &Case| {
        in_magnitude.iter().all(|&at| answer.magnitude[at] == 0.0)
            && in_gradient.iter().all(|&at| answer.gradient[at] == [0.0; 2])
    };
    let is_single = |got: &Planes, at: usize| {
        let expected = length(got.expected[at]);
        got.precision == Precision::F64 && (got.magnitude[at] - expected).abs() <= 1e-6 * expected
    };
    Some(if all(&|case| (0..case.answer.expected.len()).all(|at| case.is_unwritten(at))) {
        "nothing-written"
    } else if all(&|case| case.in_gradient.len() == case.answer.expected.len())
        && pairs(&|got, _| got[0].is_nan())
        || all(&|case| case.in_magnitude.len() == case.answer.expected.len())
            && magnitude(&|got, at| got.magnitude[at].is_nan())
    {
        "plane-not-gathered"
    } else if pairs(&|got, _| got[0].is_nan() || got[1].is_nan()) {
        "half-gathered"
    } else if pairs(&|got, [gx, gy]| got == [gy, gx]) {
        "parts-swapped"
    } else if pairs(&|got, [gx, gy]| got.map(f64::abs) == [gx.abs(), gy.abs()]) {
        "wrong-sign"
    } else if formula(|exact| exact.round().min(255.0))
        || formula(f64::round)
        || formula(|exact| exact.min(255.0))
    {
        "magnitude-as-a-pixel"
    } else if magnitude(&is_single) {
        "single-precision"
    } else if magnitude(&is_another_buffer)
        || all(&|case| is_blank(case) && case.rows.len() > 2)
        || magnitude(&|got, at| got.gradient.as_flattened().contains(&got.magnitude[at]))
    {
        "wrong-buffer"
    } else {
        return None;
    })
}

fn by_rows(cases: &[Case]) -> Option<&'static str> {
    let all = |test: &dyn Fn(&Case) -> bool| cases.iter().all(test);
    let is_on_the_rim = |case: &Case| {
        case.in_gradient.iter().chain(&case.in_magnitude).all(|&at| case.answer.image.on_rim(at))
    };
    let wraps = |case: &Case| {
        let image = case.answer.image;
        let last = case.answer.image.height - 1;
        case.row_fits(0, image.row(last), image.row(1))
            && case.row_fits(last, image.row(last - 1), image.row(0))
    };
    // Strips meet in one place fewer than there are ranks, and each place spoils two rows.
    let is_at_seams = |case: &Case| {
        !case.in_gradient.is_empty()
            && case.rows.len() <= 2 * (case.answer.ranks - 1)
            && case.in_gradient.iter().all(|&at| !case.answer.gradient[at][0].is_nan())
    };
    let has_inner_rows = |case: &Case| case.answer.image.height > 4 * case.answer.ranks;
    let lacks_others = |case: &Case| {
        let first = case.rows[0] * case.answer.image.width;
        first > 0 && (first..case.answer.expected.len()).all(|at| case.is_unwritten(at))
    };
    Some(if all(&|case| case.lost_its_remainder()) {
        "remainder-rows-lost"
    } else if all(&lacks_others) {
        "strips-not-gathered"
    } else if all(&is_on_the_rim) {
        if all(&wraps) { "halo-wraps-round" } else { "border-rule" }
    } else if cases.iter().any(Case::has_moved_rows) {
        "strips-misplaced"
    } else if all(&is_at_seams) && cases.iter().any(has_inner_rows) {
        let lacks = |case: &Case| case.rows.iter().all(|&y| case.lacks_a_neighbour(y));
        if all(&lacks) { "missing-halo" } else { "wrong-halo" }
    } else {
        return None;
    })
}
