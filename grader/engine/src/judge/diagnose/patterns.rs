//! Names a wrong answer in a lab of one's own by the pattern of its values or its sizes.

use std::sync::Arc;

use parlab_base::error::Result;
use parlab_lab::Lab;
use parlab_lab::custom::Custom;
use parlab_reference::{Array, Observation, Values};
use parlab_report::Diagnosis;

use crate::judge::causes::Suspect;
use crate::oracle::Oracle;
use crate::solution::Solution;

/// What all the wrong values have in common.
pub fn by_values(solution: &Solution, observed: &[Observation]) -> Result<Option<Suspect>> {
    let Some(custom) = solution.lab.problem.custom().filter(|_| observed.iter().any(|seen| !seen.passed))
    else {
        return Ok(None);
    };
    let expected = observed.iter().map(|seen| solution.oracle.expected_if_needed(custom, &seen.inputs));
    Ok(pattern(&solution.oracle, custom, observed, &expected.collect::<Result<Vec<_>>>()?).map(Suspect::from))
}

/// Whether every wrong answer is a list that holds the right values in another order, as appending by an atomic gives.
/// That order differs from run to run, so no twin can match it.
pub fn is_shuffled(solution: &Solution, observed: &[Observation]) -> Result<bool> {
    let Some(custom) = solution.lab.problem.custom() else { return Ok(false) };
    if custom.spec.outputs().all(|output| output.length().is_none()) {
        return Ok(false);
    }
    let sorted = |array: &Array| {
        let mut values: Vec<_> = (0..array.len()).map(|index| array.get(index)).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let mut any_shuffled = false;
    for seen in observed.iter().filter(|seen| !seen.passed) {
        let expected = solution.oracle.expected_if_needed(custom, &seen.inputs)?;
        for pair in solution.oracle.comparison(custom, &seen.inputs, &expected, &seen.outputs).pairs() {
            if sorted(&pair.got) != sorted(&pair.expected) {
                return Ok(false);
            }
            any_shuffled |= pair.wrong().next().is_some();
        }
    }
    Ok(any_shuffled)
}

fn pattern(
    oracle: &Oracle,
    custom: &Custom,
    observed: &[Observation],
    expected: &[Arc<Values>],
) -> Option<Diagnosis> {
    let mut nothing_written = true;
    let mut only_junk = true;
    let mut only_tails = true;
    let mut any_nan = false;
    let mut wrong_values = Vec::new();
    for (seen, expected) in observed.iter().zip(expected) {
        for pair in oracle.comparison(custom, &seen.inputs, expected, &seen.outputs).pairs() {
            let len = pair.len();
            let is_junk = |index| pair.got.is_junk(index, seen.junk);
            let width = pair.extents.last().copied().unwrap_or(1);
            nothing_written &= (0..len).all(is_junk);
            for index in pair.wrong() {
                only_junk &= is_junk(index);
                let ends_its_row = (index + 1) % width == 0 || is_junk(index + 1);
                let ends_its_column =
                    pair.extents.len() > 1 && (index + width >= len || is_junk(index + width));
                only_tails &= is_junk(len - 1) && (ends_its_row || ends_its_column);
                let got = pair.got.get(index);
                let expected = pair.expected.get(index);
                any_nan |= !got.is_finite();
                wrong_values.push(WrongValue { got, expected, limit: pair.limit(expected) });
            }
        }
    }
    let by_values = [
        (nothing_written, Diagnosis::NothingWritten),
        (only_junk && only_tails, Diagnosis::UnwrittenTail),
        (only_junk, Diagnosis::UnwrittenValues),
        (any_nan, Diagnosis::NotANumber),
        (is_one_factor(&wrong_values), Diagnosis::ConstantFactor),
    ];
    by_values.into_iter().find_map(|(holds, name)| holds.then_some(name)).filter(|_| !wrong_values.is_empty())
}

struct WrongValue {
    got: f64,
    expected: f64,
    /// How far rounding may take the right value.
    limit: f64,
}

/// A sum that nearly cancels is mostly rounding. So the largest value gives the factor, and each keeps its limit.
fn is_one_factor(wrong_values: &[WrongValue]) -> bool {
    let largest = wrong_values.iter().max_by(|a, b| a.expected.abs().total_cmp(&b.expected.abs()));
    let factor = largest.map_or(1.0, |wrong| wrong.got / wrong.expected);
    let fits = |wrong: &WrongValue| {
        (wrong.got / factor - wrong.expected).abs() <= wrong.limit.max(1e-3 * wrong.expected.abs())
    };
    wrong_values.len() >= 4
        && factor.is_finite()
        && (factor - 1.0).abs() > 0.01
        && wrong_values.iter().all(fits)
}

/// What the sizes of the cases that pass, and of those that fail, have in common.
pub fn by_sizes(lab: &Lab, observed: &[Observation]) -> Option<Diagnosis> {
    let Some(custom) = lab.problem.custom() else { return by_bytes(observed) };
    let axes = |seen: &Observation| -> Vec<usize> {
        let arrays = custom.spec.all().filter(|parameter| parameter.is_array());
        let named = arrays.flat_map(|array| &array.shape).filter_map(|axis| axis.as_name());
        named.map(|name| seen.inputs.count(name)).collect()
    };
    let longest = |seen: &Observation| axes(seen).into_iter().max().unwrap_or(0);
    let is_round = |seen: &Observation| axes(seen).into_iter().all(usize::is_power_of_two);
    let (passed, failed): (Vec<&Observation>, Vec<_>) = observed.iter().partition(|seen| seen.passed);
    let largest_pass = passed.iter().map(|seen| longest(seen)).max().filter(|&size| size >= 32)?;
    if failed.is_empty() {
        return None;
    }
    // A dropped remainder is ruled out by a round size that fails, or by an odd one beyond any block that passes.
    let is_no_remainder = failed.iter().any(|seen| is_round(seen))
        || passed.iter().any(|seen| !is_round(seen) && longest(seen) > 1024);
    if failed.iter().all(|seen| longest(seen) > largest_pass) && is_no_remainder {
        return Some(Diagnosis::OnlySmallSizes);
    }
    let largest_round = observed.iter().filter(|seen| is_round(seen)).max_by_key(|seen| longest(seen))?;
    (largest_round.passed && longest(largest_round) >= 32).then_some(Diagnosis::OnlyRoundSizes)
}

/// A built-in lab's inputs have no axes to compare, so only their sizes in bytes count.
fn by_bytes(observed: &[Observation]) -> Option<Diagnosis> {
    let sizes = |passed| {
        observed.iter().filter(move |seen| seen.passed == passed).map(|seen| seen.inputs.size_bytes())
    };
    let largest_pass = sizes(true).max().filter(|&bytes| bytes >= 4096)?;
    (sizes(false).min()? > largest_pass).then_some(Diagnosis::OnlySmallSizes)
}
