//! Runs a solution that has failed through every case once more, and notes how much of each it has right.
//!
//! The verdict's own walk will not do: it leaves cases out after a failure, and it may run on a card or with a race.

use std::collections::HashMap;

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_cuda::{OperationKind, SimulatorMode};

use parlab_lab::{Lab, Submission, Track};
use parlab_reference::mpi::{self, RankLayout};
use parlab_reference::{Array, Element, Value, Values};
use parlab_report::{CaseCredit, Diagnosis, TrackReport, Verdict};
use parlab_runner::Call;
use parlab_runner::device::lease::Lease;

use super::techniques;
use crate::cases::Selection;
use crate::context::Context;
use crate::judge::Controls;
use crate::solution::Solution;
use crate::trial::Trial;

/// An output with fewer values cannot be told from a constant by itself.
const FEW_VALUES: usize = 4;
/// The commonest value of an output is looked for among this many.
const SAMPLED_VALUES: usize = 4096;

/// What `submission`, whose verdict on these cases is in `report`, has right of each. It is empty for work that does
/// not meet the lab's requirements, and `None` if this machine failed.
pub fn credit(
    context: &Context,
    lab: &Lab,
    submission: &Submission,
    report: &TrackReport,
    selection: &Selection,
) -> Result<Option<Vec<CaseCredit>>> {
    let build = report.build.unwrap_or_default();
    let Ok(solution) =
        Solution::prepare_as(context, lab, submission, report.track, &Lease::default(), build)?
    else {
        return Ok(None);
    };
    let mut solution = solution.with_device(|device| device.simulate(SimulatorMode::Check));
    let unmet = techniques::unmet(context, &solution, selection.seed)?;
    if unmet.is_some_and(|conclusion| conclusion.verdict == Verdict::Wrong) {
        return Ok(Some(Vec::new()));
    }
    // A race would give other values each time.
    let is_on_one_thread = report.track == Track::Cpu && Controls::may_race(&solution);
    let has_raced = report.causes.iter().any(|cause| cause.diagnosis == Diagnosis::VariesBetweenRuns);
    let is_stuck = |verdict| matches!(verdict, Verdict::TimedOut | Verdict::OverLimit);
    let mut has_stuck = false;
    let mut small_answers = Vec::new();
    let mut all = Vec::new();
    for round in selection.rounds(lab)? {
        let name = round.case.name();
        terminal::progress(&format!("{} {}: partial credit for case {name}", lab.name, report.track));
        let earlier =
            || report.cases.iter().filter(|case| case.name == name && case.precision == round.precision);
        let mut credit = CaseCredit {
            name: name.to_owned(),
            precision: round.precision,
            hidden: false,
            passed: false,
            right: 0.0,
            trivial: 0.0,
        };
        // Each of these would take its whole time limit.
        has_stuck |= earlier().any(|case| is_stuck(case.verdict));
        if !has_stuck {
            let mut trial = round.trial(lab, selection.seed, solution.case_limit())?;
            if is_on_one_thread {
                trial.call.threads = 1;
            }
            match solution.call(std::slice::from_ref(&trial.inputs), &trial.call) {
                Err(failure) if failure.verdict == Verdict::MachineFault => return Ok(None),
                Err(failure) if failure.verdict == Verdict::Skipped => continue,
                Err(failure) => has_stuck = is_stuck(failure.verdict),
                Ok(run) if run.trace.as_ref().is_some_and(|trace| !trace.findings.is_empty()) => {}
                Ok(mut run) => {
                    let outputs = run.outputs.pop().unwrap_or_default();
                    credit.right = share_right(&solution, &trial, &outputs)?;
                    credit.trivial = trivial_share(&mut solution, &trial, &outputs, credit.right)?;
                    credit.passed = credit.right == 1.0
                        && !has_raced
                        && earlier().all(|case| !case.verdict.is_judged() || case.verdict == Verdict::Passed);
                    if value_count(&outputs) < FEW_VALUES {
                        small_answers.push((all.len(), trial, outputs));
                    }
                }
            }
        }
        all.push(credit);
    }
    mark_repeated_answers(&mut all, &small_answers);
    Ok(Some(all))
}

/// A small answer is a constant if most other inputs get the very same one.
fn mark_repeated_answers(all: &mut [CaseCredit], answers: &[(usize, Trial, Values)]) {
    let numbers = |outputs: &Values| Vec::from_iter(outputs.arrays().flat_map(|(_, array)| array.to_f64()));
    for (index, trial, outputs) in answers {
        let others = || answers.iter().filter(|(_, other, _)| other.inputs != trial.inputs);
        if 2 * others().filter(|(.., other)| numbers(other) == numbers(outputs)).count() > others().count() {
            all[*index].trivial = all[*index].trivial.max(all[*index].right);
        }
    }
}

fn value_count(outputs: &Values) -> usize {
    outputs.arrays().map(|(_, array)| array.len()).sum()
}

fn share_right(solution: &Solution, trial: &Trial, outputs: &Values) -> Result<f64> {
    let judgement = trial.judge(&solution.oracle, outputs)?;
    Ok((judgement.checked - judgement.wrong) as f64 / judgement.checked.max(1) as f64)
}

/// The most that is right of any answer that takes no work. `right` is that share of `outputs`.
fn trivial_share(solution: &mut Solution, trial: &Trial, outputs: &Values, right: f64) -> Result<f64> {
    let given = match solution.lab.problem.distributed() {
        Some(lab) => {
            let ranks = 0..RankLayout::of(&trial.inputs).ranks;
            mpi::collect(ranks.map(|rank| lab.share(&trial.inputs, rank).into_owned()).collect())
        }
        None => trial.inputs.clone(),
    };
    // A length stays, since it says how much of its array there is.
    let is_length = |name: &str| {
        solution
            .lab
            .problem
            .custom()
            .is_some_and(|custom| custom.spec.is_length(name.split('@').next().unwrap_or(name)))
    };
    let each = |change: &dyn Fn(&str, &Array) -> Array| {
        let changed = outputs.arrays().filter(|(name, _)| !is_length(name));
        changed.fold(outputs.clone(), |all, (name, array)| all.with(name, Value::Array(change(name, array))))
    };
    let mut answers =
        vec![each(&|name, array| copied(name, array, &given)), each(&|_, array| filled(array, 0.0))];
    if value_count(outputs) >= FEW_VALUES {
        answers.extend([each(&|_, array| filled(array, commonest(array))), each(&|_, array| turned(array))]);
    }
    // What is right without the kernels was worked out on the host.
    if solution.track == Track::Gpu && right > 0.0 {
        let call = Call { left_out: Some(OperationKind::Launch), ..trial.call.clone() };
        answers.extend(solution.outputs(&trial.inputs, &call).ok());
    }
    answers.iter().try_fold(0.0, |most, answer| Ok(f64::max(most, share_right(solution, trial, answer)?)))
}

fn filled(like: &Array, value: f64) -> Array {
    let mut array = like.clone();
    array.fill(0..array.len(), value);
    array
}

fn commonest(array: &Array) -> f64 {
    let mut counts = HashMap::new();
    for index in (0..array.len()).step_by(array.len().div_ceil(SAMPLED_VALUES).max(1)) {
        *counts.entry(array.get(index).to_bits()).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .max_by_key(|&(bits, count)| (count, bits))
        .map_or(0.0, |(bits, _)| f64::from_bits(bits))
}

/// The same values in other places, where only chance makes them right.
fn turned(array: &Array) -> Array {
    let mut turned = array.clone();
    turned.bytes_mut().rotate_left(array.len() * 3 / 7 * array.element_bytes());
    turned
}

/// The output called `name` as it was given. One that starts as junk gets the likest input instead.
fn copied(name: &str, like: &Array, given: &Values) -> Array {
    let is_alike =
        |other: &Array| std::mem::discriminant(other) == std::mem::discriminant(like) && !other.is_empty();
    let inputs =
        given.arrays().filter(|(other, array)| is_alike(array) && (*other == name || !name.contains('@')));
    let likest = inputs.min_by_key(|(other, array)| (*other != name, array.len().abs_diff(like.len())));
    let mut copy = like.clone();
    match likest {
        Some((_, input)) => {
            copy.bytes_mut().iter_mut().zip(input.bytes().iter().cycle()).for_each(|(to, from)| *to = *from)
        }
        None if like.precision().is_some() => copy.bytes_mut().fill(Element::Real.junk()),
        None => copy.bytes_mut().fill(Element::U8.junk()),
    }
    copy
}
