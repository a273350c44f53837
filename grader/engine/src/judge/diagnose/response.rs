//! Compares the changes that one impulse makes to a solution's outputs with those that it makes to the baseline's.

use std::collections::BTreeMap;
use std::rc::Rc;

use parlab_reference::Values;

/// With fewer outputs than this, a pattern among them may be chance.
const ENOUGH_OUTPUTS: usize = 9;

/// How one output's change compares with the change that it should show. The later, the more it tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Lost,
    Repeated,
    Other,
    Stray,
}

/// What one impulse did.
#[derive(Debug, Default)]
pub struct Response {
    /// The most telling wrong change of each kind.
    pub wrong: BTreeMap<Effect, Change>,
    /// The first wrong change, if many outputs before it changed rightly.
    pub late_start: Option<Change>,
    /// A wrong change and the index of the output that should have shown it, if nearly all have such an output.
    pub moved: Option<(Change, usize)>,
}

impl Response {
    pub fn is_right(&self) -> bool {
        self.wrong.is_empty()
    }
}

#[derive(Debug, Clone)]
pub struct Change {
    pub array: Rc<str>,
    pub index: usize,
    pub got: f64,
    pub expected: f64,
}

/// The outputs for the quiet inputs, and for those with an impulse.
pub struct Pair<'v> {
    pub quiet: &'v Values,
    pub loud: Values,
}

/// `None` if an output is no number, so that nothing can be told from it.
pub fn compare(got: &Pair, expected: &Pair) -> Option<Response> {
    let mut response = Response::default();
    let mut counts = BTreeMap::<Effect, usize>::new();
    for (name, array) in expected.loud.arrays() {
        let [got_quiet, got_loud, quiet, loud] =
            [got.quiet, &got.loud, expected.quiet, &expected.loud].map(|values| values.array(name).to_f64());
        let name = Rc::from(name);
        let is_real = array.precision().is_some();
        // Only the outputs that change, or should, are kept.
        let mut changes = Vec::new();
        for (index, (((got_quiet, got_loud), quiet), loud)) in
            got_quiet.iter().zip(got_loud).zip(quiet).zip(loud).enumerate()
        {
            let (got, expected) = (got_loud - got_quiet, loud - quiet);
            if !got.is_finite() {
                return None;
            }
            let noise =
                if is_real { 1e-8 + 1e-5 * (quiet.abs() + loud.abs() + got_quiet.abs()) } else { 0.0 };
            let effect = effect(got, expected, noise);
            if effect.is_some() || expected.abs() > 100.0 * noise {
                changes.push((Change { array: Rc::clone(&name), index, got, expected }, effect));
            }
        }
        for (change, effect) in &changes {
            let Some(effect) = *effect else { continue };
            *counts.entry(effect).or_default() += 1;
            let size = |change: &Change| (change.got - change.expected).abs();
            if response.wrong.get(&effect).is_none_or(|known| size(known) < size(change)) {
                response.wrong.insert(effect, change.clone());
            }
        }
        let first_wrong = changes.iter().position(|(_, effect)| effect.is_some());
        if let Some(first) = first_wrong.filter(|&first| first >= ENOUGH_OUTPUTS) {
            response.late_start = Some(changes[first].0.clone());
        }
        // Whole numbers are too often equal by chance.
        if is_real {
            response.moved = moved(&changes).or(response.moved);
        }
    }
    // Among many changes that are merely wrong, a few are zero, or should be, by chance.
    let others = counts.get(&Effect::Other).copied().unwrap_or(0);
    response.wrong.retain(|effect, _| 4 * counts[effect] >= others);
    Some(response)
}

/// `None` where the change is right, or too slight to tell.
fn effect(got: f64, expected: f64, noise: f64) -> Option<Effect> {
    let times = (got / expected).round();
    if (got - expected).abs() <= 100.0 * noise + 1e-2 * expected.abs() {
        None
    } else if expected.abs() <= noise {
        Some(Effect::Stray)
    } else if got.abs() <= noise {
        Some(Effect::Lost)
    } else if times >= 2.0 && (got / expected - times).abs() < 0.02 {
        Some(Effect::Repeated)
    } else {
        Some(Effect::Other)
    }
}

/// The first wrong change that is another output's right one, if four in five are.
fn moved(changes: &[(Change, Option<Effect>)]) -> Option<(Change, usize)> {
    let mut by_size: Vec<_> = changes.iter().map(|(change, _)| (change.expected, change.index)).collect();
    by_size.sort_by(|a, b| a.0.total_cmp(&b.0));
    let owner = |change: &Change| {
        let slack = 1e-5 * change.got.abs();
        let near = &by_size[by_size.partition_point(|other| other.0 < change.got - slack)..];
        // Where two outputs should change alike, as in a symmetric grid, a match shows nothing.
        (near.partition_point(|other| other.0 <= change.got + slack) == 1).then(|| near[0].1)
    };
    let wrong = changes.iter().filter(|(_, effect)| *effect == Some(Effect::Other));
    let owners: Vec<_> = wrong.map(|(change, _)| Some((change, owner(change)?))).collect();
    let matched: Vec<_> = owners.iter().flatten().collect();
    (matched.len() >= ENOUGH_OUTPUTS && 5 * matched.len() >= 4 * owners.len())
        .then(|| (matched[0].0.clone(), matched[0].1))
}

#[cfg(test)]
mod tests {
    use parlab_reference::{Array, Precision, Value};

    use super::*;

    /// The response of 40 outputs that change by `got`, where each should change by its own amount.
    fn response(got: impl Fn(usize) -> f64) -> Response {
        let outputs = |value: &dyn Fn(usize) -> f64| {
            let values: Vec<_> = (0..40).map(value).collect();
            Values::default().with("out", Value::Array(Array::of_reals(&values, Precision::F64)))
        };
        let quiet = outputs(&|_| 0.0);
        let pair = |loud| Pair { quiet: &quiet, loud };
        compare(&pair(outputs(&got)), &pair(outputs(&right))).unwrap()
    }

    fn right(index: usize) -> f64 {
        (index as f64 + 2.0).sqrt()
    }

    #[test]
    fn a_wrong_index_is_told_from_a_wrong_formula() {
        assert!(response(right).is_right());
        let formula = response(|index| 1.3 * right(index));
        assert!(!formula.is_right() && formula.moved.is_none() && formula.late_start.is_none());
        let local_index = response(|index| right(index % 16));
        assert_eq!(local_index.moved.map(|(change, owner)| (change.index, owner)), Some((16, 0)));
        let later_ones = response(|index| right(index) * if index < 20 { 1.0 } else { 1.3 });
        assert!(later_ones.moved.is_none());
        assert_eq!(later_ones.late_start.map(|change| change.index), Some(20));
    }
}
