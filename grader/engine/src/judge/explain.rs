//! Says why a trial failed: from the lab's known mistakes, and by experiment.

use parlab_base::error::Result;
use parlab_base::format;
use parlab_reference::figure::Figure;
use parlab_reference::{Judgement, Observation, Values};
use parlab_report::{Diagnosis, Verdict};

use super::conclusion::Conclusion;
use crate::oracle::Oracle;
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// Fresh processes in which a failing input is tried again.
const RETRIES: usize = 4;

/// The same for the largest failing input, after a first run to compare with.
const LARGER_RETRIES: usize = 2;

/// `observed` is every case that gave an answer, and `reproduce` the command that runs the trial again.
pub fn explain(
    solution: &mut Solution,
    failed: FailedTrial,
    observed: &[Observation],
    reproduce: String,
) -> Result<Conclusion> {
    let (FailedTrial::NoAnswer(trial, _) | FailedTrial::Wrong(trial, ..)) = &failed;
    let trial = Some(Box::new(trial.clone()));
    let message = format::sentence(&failed.describe(solution.lab));
    // The wrong numbers that follow from a finding say nothing more.
    let is_found = failed.failure().is_some_and(|failure| !failure.findings.is_empty());
    let any_wrong = !is_found && observed.iter().any(|seen| !seen.passed);
    let mut diagnoses = if any_wrong { solution.oracle.known_mistakes(observed) } else { Vec::new() };
    let conclusion = match failed {
        FailedTrial::NoAnswer(_, failure) => {
            diagnoses.splice(0..0, failure.diagnosis.clone());
            match failure.verdict {
                // These would be the same in any case.
                Verdict::NotStarted | Verdict::BuildFailed | Verdict::MachineFault | Verdict::Skipped => {
                    Conclusion::from(*failure)
                }
                _ => Conclusion { message, reproduce: Some(reproduce), ..Conclusion::from(*failure) },
            }
        }
        FailedTrial::Wrong(trial, outputs, judgement) => {
            let figures = figures(&solution.oracle, &trial, &outputs, observed)?;
            if diagnoses.is_empty() {
                diagnoses.push(by_experiment(solution, &trial, &outputs, &judgement, observed)?);
            }
            Conclusion { figures, reproduce: Some(reproduce), ..Conclusion::new(Verdict::Wrong, message) }
        }
    };
    Ok(Conclusion { trial, ..conclusion.diagnosed(solution.lab, &diagnoses) })
}

/// Grids of the smallest failure, which can be checked by hand, and pictures of the largest, where a pattern shows.
fn figures(
    oracle: &Oracle,
    trial: &Trial,
    outputs: &Values,
    observed: &[Observation],
) -> Result<Vec<Figure>> {
    let is_grid = |figure: &_| matches!(figure, Figure::Grid { .. });
    let (pictured_inputs, pictured_outputs) =
        largest_wrong(observed).map_or((&trial.inputs, outputs), |seen| (&seen.inputs, &seen.outputs));
    let grids = oracle.illustrate(&trial.inputs, outputs)?.into_iter().filter(is_grid);
    let pictures =
        oracle.illustrate(pictured_inputs, pictured_outputs)?.into_iter().filter(|figure| !is_grid(figure));
    Ok(grids.chain(pictures).collect())
}

fn largest_wrong(observed: &[Observation]) -> Option<&Observation> {
    observed.iter().filter(|seen| !seen.passed).max_by_key(|seen| seen.inputs.size_bytes())
}

/// Tries the same input again in fresh processes, to tell a race or leftover state from a steady mistake.
fn by_experiment(
    solution: &mut Solution,
    trial: &Trial,
    outputs: &Values,
    first: &Judgement,
    observed: &[Observation],
) -> Result<Diagnosis> {
    let is_old_answer = observed.iter().any(|seen| seen.passed && seen.outputs.same_bits(outputs));
    let mut again = Vec::new();
    for _ in 0..if solution.device_name().is_some() { 1 } else { RETRIES } {
        solution.stop();
        let Ok(outputs) = solution.outputs(&trial.inputs, &trial.call) else { return Ok(Diagnosis::Unknown) };
        again.push(trial.judge(&solution.oracle, &outputs)?);
    }
    // A rare race also passes when it is tried again, but unlike leftover state it does so in a used process too.
    let fails_when_used = |solution: &mut Solution| {
        let earlier =
            observed.iter().filter(|seen| seen.passed).take_while(|seen| seen.inputs != trial.inputs);
        (0..2).all(|_| {
            solution.stop();
            earlier.clone().for_each(|seen| drop(solution.outputs(&seen.inputs, &trial.call)));
            solution.outputs(&trial.inputs, &trial.call).is_ok_and(|again| again.same_bits(outputs))
        })
    };
    Ok(if again.iter().all(Judgement::passed) && (is_old_answer || fails_when_used(solution)) {
        Diagnosis::StateBetweenCalls
    } else if again.iter().any(|judgement| differs(judgement, first, 1.0))
        || solution.device_name().is_none() && varies_when_larger(solution, trial, observed)?
    {
        Diagnosis::VariesBetweenRuns
    } else {
        Diagnosis::Unknown
    })
}

/// A race among two or three tasks has few outcomes, and often repeats itself. A larger input has many.
fn varies_when_larger(solution: &mut Solution, trial: &Trial, observed: &[Observation]) -> Result<bool> {
    let larger = largest_wrong(observed).filter(|seen| seen.inputs.size_bytes() > trial.inputs.size_bytes());
    let Some(Observation { inputs, .. }) = larger else { return Ok(false) };
    let mut first: Option<Judgement> = None;
    for _ in 0..=LARGER_RETRIES {
        solution.stop();
        let Ok(outputs) = solution.outputs(inputs, &trial.call) else { break };
        let judgement = solution.oracle.judge(inputs, &outputs, trial.seed)?;
        let first = first.get_or_insert_with(|| judgement.clone());
        // A long sum may be taken in any order, and one that is far too large has a rounding error to match.
        if differs(&judgement, first, 1.0 + 1e-3 * first.ratio()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether two runs differ by more than `rounding` times the allowed error. For a right answer, that is 1.
fn differs(a: &Judgement, b: &Judgement, rounding: f64) -> bool {
    a.passed() != b.passed()
        || (a.ratio() - b.ratio()).abs() > rounding
        || (a.ratio().is_infinite() && a != b)
}
