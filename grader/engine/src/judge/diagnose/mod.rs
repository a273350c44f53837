//! Finds the causes of a failure: from the lab's known mistakes, and by experiments on the solution.
//!
//! A cause is named only on evidence. What a wrong output merely looks like, its symptom, comes after any cause.

mod device;
mod ignored;
mod impulses;
mod patterns;
mod plane;
mod response;
pub(super) mod threads;
pub(crate) mod twins;

use parlab_base::error::Result;
use parlab_cuda::{Finding, FindingKind};
use parlab_lab::Track;
use parlab_reference::{Judgement, Observation, Values};
use parlab_report::{Diagnosis, Verdict};
use parlab_runner::Failure;

use super::causes::{Suspect, explanation};
use super::controls::Controls;
use crate::solution::Solution;
use crate::trial::Trial;
use ignored::Part;

/// The causes of a call that gave no answer, or broke a rule. `observed` holds no case that had a finding.
pub(super) fn of_failure(
    solution: &mut Solution,
    trial: &Trial,
    failure: &Failure,
    observed: &[Observation],
) -> Vec<Suspect> {
    // A finding's own message says what to try, and knows more than a hint for its kind.
    let is_hinted = !failure.findings.first().is_some_and(|finding| finding.message.contains(". "));
    let named = failure.diagnosis.clone().map(|diagnosis| Suspect { is_hinted, ..diagnosis.into() });
    let is_retried =
        matches!(failure.verdict, Verdict::Crashed | Verdict::TimedOut) && failure.findings.is_empty();
    let condition =
        (is_retried && solution.track != Track::Mpi).then(|| threads::of_crash(solution, trial, observed));
    let mut suspects: Vec<_> = match condition.flatten() {
        Some(condition) => vec![condition],
        None => named.into_iter().collect(),
    };
    for (at, finding) in failure.findings.iter().enumerate().skip(1) {
        if let Some(line) = finding.line.filter(|_| is_another_fault(finding, &failure.findings[..at])) {
            let place =
                Suspect::shown_by(finding.kind.into(), format!("It shows at {}:{line}.", finding.file));
            suspects.push(place);
        }
    }
    // The cases that escaped this fault may show a second one.
    let others = known(solution, observed).into_iter();
    suspects.extend(
        others.filter(|other| failure.findings.is_empty() || !solution.oracle.is_symptom(&other.diagnosis)),
    );
    suspects
}

/// Whether `finding` is a fault of its own, and does not follow from the `earlier` ones, as reading junk may.
pub(super) fn is_another_fault(finding: &Finding, earlier: &[Finding]) -> bool {
    use FindingKind::{GlobalRace, OutOfBounds, SharedRace, StreamRace};
    let is_apart = |other: &Finding| {
        other.kind != finding.kind && (other.line != finding.line || other.buffer != finding.buffer)
    };
    matches!(finding.kind, GlobalRace | OutOfBounds | SharedRace | StreamRace) && earlier.iter().all(is_apart)
}

/// The causes of the wrong `outputs` of `trial`. `observed` is every case that gave an answer.
pub(super) fn of_wrong_answer<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    (trial, outputs, judgement): (&Trial, &Values, &Judgement),
    observed: &[Observation],
) -> Result<Vec<Suspect>> {
    let mut mistakes = known(solution, observed);
    if solution.track == Track::Mpi && !mistakes.is_empty() && solution.lab.problem.custom().is_none() {
        return Ok(mistakes);
    }
    if mistakes.is_empty() && patterns::is_shuffled(solution, observed)? {
        mistakes.push(Diagnosis::OutputsMisplaced.into());
    }
    let unsteady = threads::unsteadiness(solution, trial, outputs, judgement, observed)?;
    let alone =
        if solution.track == Track::Cpu { threads::on_one_thread(solution, trial, observed)? } else { None };
    let condition = unsteady.map(Suspect::from).or_else(|| Some(alone.as_ref()?.suspect.clone()));
    let is_steady =
        condition.as_ref().is_none_or(|condition| condition.diagnosis == Diagnosis::DependsOnThreads);
    if let Some(alone) =
        alone.filter(|alone| alone.observed.iter().any(|seen| !seen.passed) && mistakes.is_empty())
    {
        // What is still wrong on one thread is another mistake.
        let mut others = known(solution, &alone.observed);
        others.extend(twins::same_mistake(solution, controls, &alone.observed)?);
        others.retain(|other| !solution.oracle.is_symptom(&other.diagnosis));
        if !others.is_empty() {
            return Ok(others.into_iter().chain(condition).collect());
        }
    }
    if condition.as_ref().is_some_and(|condition| condition.diagnosis == Diagnosis::StateBetweenCalls) {
        // Which cases fail then depends on their order, and shows nothing of the code.
        mistakes.retain(|mistake| !solution.oracle.is_symptom(&mistake.diagnosis));
    }
    if !is_steady {
        return Ok(with_condition(solution, mistakes, condition));
    }

    if let Some(same) = twins::same_mistake(solution, controls, observed)? {
        mistakes.retain(|other| other.diagnosis != same.diagnosis);
        mistakes.insert(0, same);
    }
    let record = device::Record::take(solution, trial, observed);
    if let Some(uncopied) = record.as_ref().and_then(device::Record::uncopied) {
        mistakes.retain(|mistake| !solution.oracle.is_symptom(&mistake.diagnosis));
        return Ok(with_condition(solution, mistakes, Some(uncopied)));
    }
    if let Some((record, seen)) = record.as_ref().zip(threads::largest_wrong(observed))
        && let Some(uncovered) = record.uncovered(solution.lab, seen.junk)
    {
        if mistakes.is_empty() {
            mistakes.extend(patterns::by_values(solution, observed)?);
        }
        return Ok(with_condition(solution, mistakes, Some(uncovered)));
    }
    // Work that stops early reads only a part of its input, and its symptom says more.
    let parts: &[Part] = if mistakes.is_empty() { &[Part::Whole, Part::SecondHalf] } else { &[Part::Whole] };
    if solution.track != Track::Mpi
        && mistakes.iter().all(|mistake| solution.oracle.is_symptom(&mistake.diagnosis))
        && let Some(ignored) = ignored::inputs(solution, controls, trial, observed, parts)?
    {
        return Ok(with_condition(solution, mistakes, Some(ignored)));
    }
    if mistakes.is_empty() {
        mistakes.extend(patterns::by_values(solution, observed)?);
    }
    if mistakes.is_empty() && solution.track != Track::Mpi {
        mistakes = impulses::probe(solution, controls, trial, observed);
        let by_sizes = patterns::by_sizes(solution.lab, observed);
        let is_hinted = mistakes.is_empty();
        mistakes.extend(by_sizes.map(|diagnosis| Suspect { is_hinted, ..diagnosis.into() }));
    } else if let Some((symptom, record)) = mistakes.last_mut().zip(record)
        && solution.oracle.is_symptom(&symptom.diagnosis)
    {
        symptom.evidence.extend(record.launches(solution.lab));
    }
    if condition.is_some() {
        // A formula does not change with the threads.
        mistakes.retain(|mistake| mistake.diagnosis != Diagnosis::WrongWeight);
    }
    mistakes.extend(condition);
    if mistakes.iter().any(|mistake| mistake.diagnosis != Diagnosis::Unknown) {
        mistakes.retain(|mistake| mistake.diagnosis != Diagnosis::Unknown);
    }
    Ok(if mistakes.is_empty() { vec![Diagnosis::Unknown.into()] } else { mistakes })
}

fn known(solution: &Solution, observed: &[Observation]) -> Vec<Suspect> {
    let any_wrong = observed.iter().any(|seen| !seen.passed);
    let names = if any_wrong { solution.oracle.known_mistakes(observed) } else { Vec::new() };
    // An instructor's copy of a lab has words only for the mistakes that it was copied with.
    names.into_iter().filter(|name| explanation(solution.lab, name).is_some()).map(Suspect::from).collect()
}

/// `condition` explains the symptoms among `mistakes`, so it comes first, and they lose their hints.
fn with_condition(solution: &Solution, mistakes: Vec<Suspect>, condition: Option<Suspect>) -> Vec<Suspect> {
    let (symptoms, causes): (Vec<_>, Vec<_>) =
        mistakes.into_iter().partition(|mistake| solution.oracle.is_symptom(&mistake.diagnosis));
    let symptoms = symptoms.into_iter().map(|symptom| Suspect { is_hinted: false, ..symptom });
    causes.into_iter().chain(condition).chain(symptoms).collect()
}
