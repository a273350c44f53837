//! Names a wrong answer: after a mistake of the lab that gives the same outputs, or else by its pattern.

use parlab_reference::{Array, Observation, Values};

use super::compare::{self, Pair, value};
use super::{Custom, Key};
use crate::answer_key::AnswerKey;
use crate::context::Context;
use crate::course::Track;
use crate::error::Result;
use crate::judge::THREADS;
use crate::run::{Call, Runner};

pub fn diagnose(context: &Context, key: &Key, observed: &[Observation]) -> Result<Option<String>> {
    let mut observed: Vec<_> = observed.iter().collect();
    // Most mistakes are ruled out by the first failure.
    observed.sort_by_key(|seen| seen.passed);
    Ok(same_mistake(context, key, &observed)?.or_else(|| pattern(key, &observed).map(str::to_owned)))
}

fn same_mistake(context: &Context, key: &Key, observed: &[&Observation]) -> Result<Option<String>> {
    let Key { assignment, custom } = key;
    let agrees = |seen: &Observation, theirs: &Values| {
        let pairs = compare::pairs(
            &custom.problem,
            &assignment.manifest.tolerance,
            &seen.inputs,
            theirs,
            &seen.outputs,
        );
        // Junk differs from one device to another.
        let both_junk = |pair: &Pair, index| {
            is_junk(pair.got, index, seen.junk)
                && is_junk(pair.expected, index, [parlab_reference::Element::U8.junk(); 4])
        };
        pairs.is_some_and(|pairs| pairs.iter().all(|pair| pair.wrong().all(|index| both_junk(pair, index))))
    };
    if let Some(answers) = &custom.answers {
        let fits = |who: &&str| {
            let stored = |seen: &Observation| answers.get(&custom.problem, who, &seen.inputs);
            let known: Vec<_> = observed.iter().filter_map(|seen| Some((seen, stored(seen)?))).collect();
            known.iter().any(|(seen, _)| !seen.passed)
                && known.iter().all(|(seen, theirs)| agrees(seen, theirs))
        };
        return Ok(answers.mistakes().find(fits).and_then(|who| who.rsplit('/').next()).map(str::to_owned));
    }
    for (diagnosis, mistake) in key.teaching_mistakes()? {
        // One that does not build is for `selftest` to report.
        let Ok(mut runner) = Runner::prepare(context, assignment, &mistake, Track::Cpu)? else { continue };
        let mut gives = |seen: &Observation, threads| {
            let call = Call { threads, ..Call::within(runner.case_limit()) };
            runner.outputs(&seen.inputs, &call).is_ok_and(|theirs| agrees(seen, &theirs))
        };
        if observed.iter().all(|seen| THREADS.into_iter().any(|threads| gives(seen, threads))) {
            return Ok(Some(diagnosis));
        }
    }
    Ok(None)
}

/// Whether a value is NaN, or has the bytes that fill an output at the start.
fn is_junk(array: &Array, index: usize, junk: [u8; 4]) -> bool {
    let size = array.bytes().len() / array.len();
    value(array, index).is_nan()
        || (index * size..(index + 1) * size).all(|at| array.bytes()[at] == junk[at % 4])
}

fn pattern(Key { assignment, custom }: &Key, observed: &[&Observation]) -> Option<&'static str> {
    let (mut nothing_written, mut only_junk, mut only_tails, mut any_nan) = (true, true, true, false);
    let mut misses = Vec::new();
    for seen in observed {
        let expected = custom.expected(&seen.inputs)?;
        let tolerance = &assignment.manifest.tolerance;
        for pair in compare::pairs(&custom.problem, tolerance, &seen.inputs, &expected, &seen.outputs)? {
            let (len, is_junk) = (pair.got.len(), |index| is_junk(pair.got, index, seen.junk));
            let width = pair.extents.last().copied().unwrap_or(1);
            nothing_written &= (0..len).all(is_junk);
            for index in pair.wrong() {
                only_junk &= is_junk(index);
                let ends_its_row = (index + 1) % width == 0 || is_junk(index + 1);
                let ends_its_column =
                    pair.extents.len() > 1 && (index + width >= len || is_junk(index + width));
                only_tails &= is_junk(len - 1) && (ends_its_row || ends_its_column);
                let (got, expected) = (value(pair.got, index), value(pair.expected, index));
                any_nan |= !got.is_finite();
                misses.push(WrongValue { got, expected, limit: pair.limit(expected) });
            }
        }
    }
    let by_values = [
        (nothing_written, "nothing-written"),
        (only_junk && only_tails, "unwritten-tail"),
        (only_junk, "unwritten-values"),
        (any_nan, "not-a-number"),
        (is_one_factor(&misses), "constant-factor"),
    ];
    by_values
        .into_iter()
        .find_map(|(holds, name)| holds.then_some(name))
        .or_else(|| by_sizes(custom, observed))
}

struct WrongValue {
    got: f64,
    expected: f64,
    /// How far rounding may take the right value.
    limit: f64,
}

/// A sum that nearly cancels is mostly rounding. So the largest value gives the factor, and each keeps its limit.
fn is_one_factor(misses: &[WrongValue]) -> bool {
    let largest = misses.iter().max_by(|a, b| a.expected.abs().total_cmp(&b.expected.abs()));
    let factor = largest.map_or(1.0, |miss| miss.got / miss.expected);
    let fits = |miss: &WrongValue| {
        (miss.got / factor - miss.expected).abs() <= miss.limit.max(1e-3 * miss.expected.abs())
    };
    misses.len() >= 4 && factor.is_finite() && (factor - 1.0).abs() > 0.01 && misses.iter().all(fits)
}

/// What the sizes of the cases that pass, and of those that fail, have in common.
fn by_sizes(custom: &Custom, observed: &[&Observation]) -> Option<&'static str> {
    let axes = |seen: &Observation| -> Vec<usize> {
        let arrays = custom.problem.all().filter(|parameter| parameter.is_array());
        let named = arrays.flat_map(|array| &array.shape).filter_map(|axis| axis.as_name());
        named.map(|name| seen.inputs.count(name)).collect()
    };
    let longest = |seen: &Observation| axes(seen).into_iter().max().unwrap_or(0);
    let is_round = |seen: &Observation| axes(seen).into_iter().all(usize::is_power_of_two);
    let (passed, failed): (Vec<&Observation>, Vec<_>) = observed.iter().partition(|seen| seen.passed);
    let largest_pass = passed.iter().map(|seen| longest(seen)).max().filter(|&size| size >= 32)?;
    if failed.iter().all(|seen| longest(seen) > largest_pass) && failed.iter().any(|seen| is_round(seen)) {
        return Some("only-small-sizes");
    }
    let largest_round = observed.iter().filter(|seen| is_round(seen)).max_by_key(|seen| longest(seen))?;
    (largest_round.passed && longest(largest_round) >= 32).then_some("only-round-sizes")
}
