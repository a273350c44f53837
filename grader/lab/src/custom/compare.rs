//! Compares outputs within their limits. `docs/problem.md` explains the limit.

use std::borrow::Cow;

use parlab_base::format;
use parlab_reference::mpi::{RankLayout, on_rank};
use parlab_reference::{Array, Element, Judgement, Objection, Precision, RETURNED, Tally, Tolerance, Values};
use rayon::prelude::*;

use super::evaluate::evaluate;
use super::order;
use super::parameter::Parameter;
use super::spec::ProblemSpec;

pub const DEFAULT_UNITS: f64 = 10.0;
/// The diagnosis of an output with too many or too few elements.
pub const WRONG_LENGTH: &str = "wrong-length";
const PIECE: usize = 1 << 16;
/// A type of one byte holds it too often by chance for it to be told from a value.
const JUNK: [u8; 4] = [Element::U8.junk(); 4];

/// `c[3][17]`.
pub fn place(name: &str, extents: &[usize], index: usize) -> String {
    let along =
        |axis: usize| index / extents[axis + 1..].iter().product::<usize>().max(1) % extents[axis].max(1);
    (0..extents.len()).fold(name.to_owned(), |place, axis| format!("{place}[{}]", along(axis)))
}

/// The name, among the oracle's outputs, of the array that is 1 wherever it has left `output` unwritten.
pub fn unwritten_in(output: &str) -> String {
    format!("{output} unwritten")
}

/// One output array beside what it should be.
pub struct Pair<'a> {
    pub output: &'a Parameter,
    pub(super) name: &'a str,
    /// Follows its name: on which rank it is, and whether it has been sorted.
    pub(super) remark: String,
    pub extents: Vec<usize>,
    pub expected: Cow<'a, Array>,
    pub got: Cow<'a, Array>,
    /// Where this is not 0, any value is right.
    unjudged: &'a [u8],
    /// Whether the values that differ are few enough, so that only the unwritten ones are wrong.
    judges_only_junk: bool,
    tolerance: &'a Tolerance,
    /// `None` for whole numbers.
    pub(super) precision: Option<Precision>,
    /// The limit is `share * (|expected| + scale)`.
    share: f64,
    scale: f64,
}

/// An answer, and all that it is compared with.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub problem: &'a ProblemSpec,
    pub tolerance: &'a Tolerance,
    pub inputs: &'a Values,
    pub expected: &'a Values,
    pub got: &'a Values,
}

/// The copy that `rank` holds, if each has one.
fn copy<'a>(values: &'a Values, name: &str, rank: usize) -> &'a Array {
    let own = on_rank(name, rank);
    values.array(if values.get(&own).is_some() { &own } else { name })
}

impl<'a> Comparison<'a> {
    /// The ranks that hold a copy of `output`.
    fn holders(self, output: &'a Parameter) -> impl Iterator<Item = usize> {
        (0..RankLayout::of(self.inputs).ranks)
            .filter(move |&rank| rank == 0 || self.got.get(&on_rank(&output.name, rank)).is_some())
    }

    /// A pair for each copy of each output that is `wanted`.
    pub fn pairs_of(self, wanted: impl Fn(&Parameter) -> bool) -> Vec<Pair<'a>> {
        let outputs =
            self.problem.outputs().filter(|output| !self.problem.is_length(&output.name) && wanted(output));
        outputs.flat_map(|output| self.holders(output).map(move |rank| self.pair(output, rank))).collect()
    }

    /// The same for the outputs that no checker judges.
    pub fn pairs(self) -> Vec<Pair<'a>> {
        self.pairs_of(|output| !self.problem.is_checked(&output.name))
    }

    fn on_which(self, output: &'a Parameter, rank: usize) -> String {
        if self.holders(output).count() > 1 { format!(" on rank {rank}") } else { String::new() }
    }

    fn pair(self, output: &'a Parameter, rank: usize) -> Pair<'a> {
        let Self { problem, tolerance, inputs, .. } = self;
        let [expected, got] = [self.expected, self.got].map(|values| match output.order {
            Some(_) => Cow::Owned(order::sorted(problem, output, inputs, |name| copy(values, name, rank))),
            None => Cow::Borrowed(copy(values, &output.name, rank)),
        });
        let precision = got.precision();
        let (mut share, mut scale) = (0.0, 0.0);
        if let Some(precision) = precision {
            let root = output.terms.as_ref().map_or(1.0, |terms| evaluate(terms, inputs)).sqrt();
            share = tolerance.units.unwrap_or(DEFAULT_UNITS) * precision.unit_roundoff() * (16.0 + root);
            scale = output
                .term
                .as_ref()
                .map_or_else(|| expected.rms(), |term| root * evaluate(term, inputs).abs());
        }
        let pair = Pair {
            output,
            judges_only_junk: false,
            name: &output.name,
            remark: self.on_which(output, rank) + if output.order.is_some() { " after sorting" } else { "" },
            extents: output.filled_extents(inputs, expected.len().min(got.len())),
            unjudged: if output.order.is_some() {
                &[]
            } else {
                self.expected.array(&unwritten_in(&output.name)).bytes()
            },
            expected,
            got,
            tolerance,
            precision,
            share,
            // A mistake's NaNs make its scale NaN too.
            scale: if scale.is_finite() { scale } else { 0.0 },
        };
        let has_gaps = pair.allowed() > 0 && pair.got.element_bytes() > 1 && pair.got.holds_junk(JUNK);
        if !has_gaps {
            return pair;
        }
        let (gaps, others): (Vec<_>, Vec<_>) = pair.wrong().partition(|&index| pair.got.is_junk(index, JUNK));
        Pair { judges_only_junk: !gaps.is_empty() && others.len() <= pair.allowed(), ..pair }
    }

    /// What is wrong with the length of an output. Where a checker judges it, any length that has room may be right.
    pub fn wrong_length(self) -> Option<Objection> {
        let of_copy = |output: &'a Parameter, rank: usize| {
            let name = output.length()?;
            let stated = copy(self.got, name, rank).whole(0)?;
            let right = copy(self.expected, &output.name, rank).len() / output.lanes();
            let room = output.extents(self.inputs)[0];
            let but = match usize::try_from(stated).ok().filter(|&stated| stated <= room) {
                None => {
                    format!("`{}` has room for {}", output.name, format::counted(room, "element", "elements"))
                }
                Some(stated) if stated == right || self.problem.is_checked(&output.name) => return None,
                Some(_) => {
                    format!("`{}` should have {}", output.name, format::counted(right, "element", "elements"))
                }
            };
            let what = if name == RETURNED { "the returned length".to_owned() } else { format!("{name}[0]") };
            let message = format!("{what}{} is {stated}, but {but}", self.on_which(output, rank));
            Some(Objection { diagnosis: WRONG_LENGTH.to_owned(), message })
        };
        self.problem.outputs().find_map(|output| self.holders(output).find_map(|rank| of_copy(output, rank)))
    }

    /// Judges the lengths, and the outputs that no checker judges.
    pub fn judge(self) -> Judgement {
        let pairs = self.pairs();
        if pairs.iter().any(|pair| pair.output.length().is_none() && pair.expected.len() != pair.got.len()) {
            return Judgement::default();
        }
        let mut judgement = pairs.iter().map(Pair::tally).fold(Tally::default(), Tally::merge).finish();
        let lacking: usize = pairs.iter().map(|pair| pair.expected.len().abs_diff(pair.got.len())).sum();
        // An output may rightly be empty, and its length is then all that is judged.
        let lengths = usize::from(
            self.problem.outputs().any(|output| output.length().is_some() || output.len(self.inputs) == 0),
        );
        judgement.objection = self.wrong_length();
        judgement.checked += lacking + lengths;
        judgement.wrong += lacking + usize::from(judgement.objection.is_some());
        judgement.allowed = pairs.iter().map(Pair::allowed).sum();
        judgement
    }
}

impl Pair<'_> {
    /// The values that both have.
    pub fn len(&self) -> usize {
        self.expected.len().min(self.got.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn place(&self, index: usize) -> String {
        place(self.name, &self.extents, index) + &self.remark
    }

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

    fn error(&self, index: usize) -> f64 {
        if self.unjudged.get(index).is_some_and(|&mark| mark != 0)
            || self.judges_only_junk && !self.got.is_junk(index, JUNK)
        {
            0.0
        } else {
            self.got.distance(&self.expected, index)
        }
    }

    pub(super) fn is_right(&self, index: usize) -> bool {
        self.error(index) <= self.limit(self.expected.get(index))
    }

    pub fn wrong(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&index| !self.is_right(index))
    }

    /// How many of its values may differ.
    pub fn allowed(&self) -> usize {
        (self.output.may_differ.unwrap_or(0.0) * self.len() as f64) as usize
    }

    fn tally_of(&self, indices: impl Iterator<Item = usize>) -> Tally {
        let mut tally = Tally::default();
        for index in indices {
            let expected = self.expected.get(index);
            tally.add(self.error(index), self.limit(expected), || {
                let shown = self
                    .precision
                    .map_or_else(|| self.expected.show(index), |precision| precision.show(expected));
                [self.place(index), shown, self.got.show(index)]
            });
        }
        tally
    }

    fn tally(&self) -> Tally {
        let size = self.got.element_bytes();
        let of_piece = |start: usize| {
            let end = self.len().min(start + PIECE);
            let bytes = start * size..end * size;
            let mut tally = Tally::default();
            if self.precision.is_none()
                && self.got.bytes().get(bytes.clone()) == self.expected.bytes().get(bytes)
            {
                tally.add_exact(end - start);
                return tally;
            }
            self.tally_of(start..end)
        };
        let tally =
            (0..self.len()).into_par_iter().step_by(PIECE).map(of_piece).reduce(Tally::default, Tally::merge);
        if self.allowed() == 0 || tally.wrong() == 0 || self.judges_only_junk {
            return tally;
        }
        let place = format!("the number of values of {}{} that differ", self.name, self.remark);
        tally.allowing(self.allowed(), place)
    }
}
