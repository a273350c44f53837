//! Answers that take no work, each output being one number throughout. No tolerance may let one pass.

use std::sync::Arc;

use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::Lab;
use parlab_lab::custom::Custom;
use parlab_lab::custom::compare::Comparison;
use parlab_lab::custom::parameter::Parameter;
use parlab_reference::{Array, Tolerance, Value, Values};

use crate::oracle::Oracle;

/// An output's usual values are looked for among this many from each case.
const SAMPLED_VALUES: usize = 1024;

/// One of the small cases.
pub(super) struct Sample {
    pub inputs: Values,
    pub expected: Arc<Values>,
    /// The baseline's, in the case's own precision.
    pub outputs: Values,
}

pub(super) struct Constants<'a> {
    pub lab: &'a Lab,
    pub custom: &'a Custom,
    pub samples: Vec<Sample>,
}

/// A way in which a lab might be more lenient.
#[derive(Debug, Clone)]
pub(super) enum Change {
    Tolerance(Tolerance),
    MayDiffer(f64),
}

impl Sample {
    /// Its outputs, where `change` gives those that are to be others.
    pub fn changed(&self, custom: &Custom, change: impl Fn(&Parameter, &Array) -> Option<Array>) -> Values {
        let outputs = custom.spec.outputs().filter(|output| !custom.spec.is_length(&output.name));
        outputs.fold(self.outputs.clone(), |all, output| {
            match change(output, self.outputs.array(&output.name)) {
                Some(array) => all.with(&output.name, Value::Array(array)),
                None => all,
            }
        })
    }
}

pub(super) fn filled(like: &Array, value: f64) -> Array {
    let mut array = like.clone();
    array.fill(0..array.len(), value);
    array
}

impl Constants<'_> {
    /// Zero, the middle of the range of `output`, and its commonest value.
    fn candidates(&self, output: &Parameter) -> [f64; 3] {
        let arrays = self.samples.iter().map(|sample| sample.outputs.array(&output.name));
        let of_array = |array: &Array| {
            Vec::from_iter(
                (0..array.len()).step_by(array.len().div_ceil(SAMPLED_VALUES).max(1)).map(|at| array.get(at)),
            )
        };
        let mut values: Vec<_> = arrays.flat_map(of_array).collect();
        values.sort_by(f64::total_cmp);
        let middle = values.first().zip(values.last()).map_or(0.0, |(low, high)| low.midpoint(*high));
        let commonest =
            values.chunk_by(|a, b| a == b).max_by_key(|alike| alike.len()).map_or(0.0, |alike| alike[0]);
        [0.0, middle, commonest].map(|value| if output.element().is_float() { value } else { value.round() })
    }

    /// The first constant that `passes` every sample, in words.
    fn first_passing(&self, passes: impl Fn(&Sample, &Values) -> Result<bool>) -> Result<Option<String>> {
        let spec = &self.custom.spec;
        let outputs = spec.outputs().filter(|output| !spec.is_length(&output.name));
        let candidates: Vec<_> = outputs.map(|output| (&output.name, self.candidates(output))).collect();
        for choice in 0..3 {
            let value = |output: &Parameter| {
                candidates.iter().find(|(name, _)| **name == output.name).map(|(_, values)| values[choice])
            };
            let answer = |sample: &Sample| {
                sample.changed(self.custom, |output, array| Some(filled(array, value(output)?)))
            };
            let mut verdicts = self.samples.iter().map(|sample| passes(sample, &answer(sample)));
            if verdicts.find(|verdict| !matches!(verdict, Ok(true))).transpose()?.is_none() {
                let words = candidates
                    .iter()
                    .map(|(name, values)| format!("`{name}` with {}", format::trimmed(values[choice])));
                return Ok(Some(format!(
                    "a solution that only fills {}",
                    format::listed(&Vec::from_iter(words))
                )));
            }
        }
        Ok(None)
    }

    /// One that passes the small cases as the lab stands.
    pub fn passing_now(&self, oracle: &Oracle) -> Result<Option<String>> {
        self.first_passing(|sample, answer| Ok(oracle.judge(&sample.inputs, answer, 0)?.passed()))
    }

    /// One whose compared outputs would pass them after `change`.
    pub fn passing_after(&self, change: &Change) -> Option<String> {
        let (mut problem, mut tolerance) = (self.custom.spec.clone(), &self.lab.manifest.tolerance);
        match change {
            Change::Tolerance(other) => tolerance = other,
            &Change::MayDiffer(share) => {
                problem.parameters.iter_mut().for_each(|output| output.get_mut().may_differ = Some(share))
            }
        }
        let passes = |Sample { inputs, expected, .. }: &Sample, got: &Values| {
            Ok(Comparison { problem: &problem, tolerance, inputs, expected, got }.judge().passed())
        };
        self.first_passing(passes).ok().flatten()
    }
}
