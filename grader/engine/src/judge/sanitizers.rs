//! Runs the small cases under the sanitizers of a language whose compiler checks neither memory nor races.

use std::time::Duration;

use parlab_api::wire::Tunable;
use parlab_base::error::Result;
use parlab_base::parallel::in_parallel;
use parlab_base::{format, terminal};
use parlab_compile::{Built, Unit};
use parlab_cuda::{Finding, FindingKind};
use parlab_lab::Track;
use parlab_reference::Judgement;
use parlab_report::{Build, Diagnosis, Verdict};
use parlab_runner::{Call, Failure};

use super::controls::Controls;
use super::pass::Pass;
use super::stress::Failed;
use crate::cases::{Round, Selection};
use crate::context::Context;
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// A sanitizer slows a solution down many times, so of the cases with more input than this it gets only one.
const SMALL_BYTES: usize = 64 << 10;
/// A race shows only between turns of a loop that fall to different threads. With this many, neighbours do.
const MANY_THREADS: usize = 61;
/// For a solution that has already run out of time, and for a call on that many threads.
const SHORT_TIME: Duration = Duration::from_secs(2);

/// The tunable with which a checked build gets zeros from `malloc`.
const ZEROS: &str = "fresh-memory-is-zero";

#[derive(Default)]
pub(super) struct Sanitized<'a> {
    pub found: Failed<'a>,
    pub has_looked_for_races: bool,
}

/// What came of one sanitizer.
enum Outcome<'a> {
    Clean,
    /// It found nothing in the trials that the solution got through.
    CutShort,
    Found(Box<FailedTrial>, Round<'a>),
    /// A fault of memory that one thread alone does not make, so that a race may be its cause.
    FoundOnSeveralThreads(Box<FailedTrial>, Round<'a>),
    /// It is right only where fresh memory holds zeros.
    NeedsZeros(Box<FailedTrial>, Round<'a>),
    /// For this reason.
    LeftOut(String),
}

/// The note on a check that was not made. `selftest` knows it by its start.
pub const LEFT_OUT: &str = "A check was left out";

/// What the sanitizers find explains more than any failure in `pass`, which gets their notes.
pub(super) fn check<'a>(
    solution: &Solution<'a>,
    controls: &Controls<'a>,
    selection: &Selection,
    pass: &mut Pass<'a>,
) -> Result<Sanitized<'a>> {
    let unit = Unit::new(solution.lab, &solution.submission, solution.track);
    let failed = pass.first_failure.as_ref();
    let is_beside_the_point = failed.is_some_and(|(failed, _)| {
        !failed.verdict().is_judged()
            || failed.verdict() == Verdict::OverLimit
            || solution.track == Track::Mpi && is_of_mpi(failed)
    });
    let Some(context) = controls.context().filter(|_| !unit.sanitizers().is_empty() && !is_beside_the_point)
    else {
        return Ok(Sanitized::default());
    };
    terminal::progress(&format!("{} {}: running under the sanitizers", solution.lab.name, solution.track));
    let outcomes = in_parallel(unit.sanitizers(), |&build| run(context, solution, build, selection, failed));

    let mut sanitized = Sanitized::default();
    let (mut found, mut of_threads, mut needs_zeros) = (Vec::new(), None, None);
    for (&build, outcome) in unit.sanitizers().iter().zip(outcomes) {
        match outcome? {
            Outcome::Clean => sanitized.has_looked_for_races |= build == Build::Races,
            Outcome::CutShort => {}
            Outcome::Found(failed, round) => found.push((*failed, round)),
            Outcome::FoundOnSeveralThreads(failed, round) => of_threads = Some((*failed, round)),
            Outcome::NeedsZeros(failed, round) => needs_zeros = Some((*failed, round)),
            Outcome::LeftOut(why) => pass.notes.push(left_out(build, &why)),
        }
    }
    if solution.track == Track::Cpu && unit.hazards().uses_fences {
        pass.notes.push(left_out(Build::Races, "it does not understand a flush or a fence"));
    }
    Ok(Sanitized { found: joined(found.into_iter()).or(of_threads).or(needs_zeros), ..sanitized })
}

/// The first failure, with the findings of all.
fn joined<'a>(mut all: impl Iterator<Item = (FailedTrial, Round<'a>)>) -> Failed<'a> {
    let mut first = all.next()?;
    if let FailedTrial::NoAnswer(_, failure) = &mut first.0 {
        failure.findings.extend(all.filter_map(|(other, _)| other.failure()?.findings.first().cloned()));
    }
    Some(first)
}

/// Whether the ranks' harness has named a broken rule of MPI.
fn is_of_mpi(failed: &FailedTrial) -> bool {
    failed.failure().is_some_and(|failure| {
        let is_crash = matches!(failure.diagnosis, Some(Diagnosis::SegmentationFault | Diagnosis::Abort));
        failure.last_words.is_empty() && !is_crash
    })
}

fn left_out(build: Build, why: &str) -> String {
    let what = if build == Build::Races {
        "the race detector"
    } else {
        "the address and undefined-behaviour sanitizers"
    };
    format!("{LEFT_OUT}: {what}. {}", format::sentence(why))
}

fn run<'a>(
    context: &Context,
    usual: &Solution<'a>,
    build: Build,
    selection: &Selection,
    failed: Option<&(FailedTrial, Round<'a>)>,
) -> Result<Outcome<'a>> {
    let Solution { lab, track, submission, lease, .. } = usual;
    let unit = Unit::new(lab, submission, *track).built_as(build).parts().swap_remove(0);
    if !context.builder.offers(&unit) {
        return Ok(Outcome::LeftOut("the machine that built the bundle lacked its tools".to_owned()));
    }
    let mut solution = match Solution::prepare_as(context, lab, submission, *track, lease, build)? {
        Ok(solution) => solution,
        Err(failure) if failure.errors.is_empty() => return Ok(Outcome::LeftOut(failure.message)),
        Err(failure) => {
            return Ok(Outcome::LeftOut(format!("its compiler refuses the code, at {}", failure.message)));
        }
    };
    let Built::Program { path, .. } = context.builder.build(&unit)? else { return Ok(Outcome::Clean) };
    let (mut has_answered, mut may_need_zeros) = (false, build == Build::Checked);
    for (trial, round) in trials(usual, &unit, build, selection, failed)? {
        let (found, diagnosis) = match solution.outputs(&trial.inputs, &trial.call) {
            Ok(outputs) => {
                has_answered = true;
                // A handout has no answer to a case in another precision than its own.
                let can_judge = may_need_zeros && trial.inputs.precision() == round.precision;
                let is_wrong = can_judge && !trial.judge(&solution.oracle, &outputs)?.passed();
                may_need_zeros &= !is_wrong;
                if is_wrong && needs_zeros(usual, &mut solution, &trial)? {
                    let message = "it is right where fresh memory and variables happen to hold zeros, and wrong where they hold junk";
                    let finding = Finding::new(FindingKind::UnsetMemory, None, message.to_owned());
                    let finding = Finding { file: submission.language(*track).main_file(*track), ..finding };
                    return Ok(Outcome::NeedsZeros(failure(trial, finding, Diagnosis::UnsetMemory), round));
                }
                continue;
            }
            Err(failure) => match unit.finding(&path, &failure.last_words) {
                Some(found) => found,
                None if has_answered || failed.is_some() => return Ok(Outcome::CutShort),
                None if failure.verdict == Verdict::TimedOut => {
                    return Ok(Outcome::LeftOut(
                        "the solution is too slow for it, even on the smallest case".to_owned(),
                    ));
                }
                None => return Ok(Outcome::LeftOut(format!("it does not run here: {}", failure.message))),
            },
        };
        let alone = Call { threads: 1, ..trial.call.clone() };
        let needs_threads = build == Build::Checked
            && *track == Track::Cpu
            && solution.outputs(&trial.inputs, &alone).is_ok();
        let outcome = if needs_threads { Outcome::FoundOnSeveralThreads } else { Outcome::Found };
        return Ok(outcome(failure(trial, found, diagnosis), round));
    }
    Ok(Outcome::Clean)
}

/// Whether a wrong answer of the `checked` build comes again on one thread, while that build is right with zeros from
/// `malloc`, or the usual build is with whatever it finds.
fn needs_zeros(usual: &Solution, checked: &mut Solution, trial: &Trial) -> Result<bool> {
    let judge = |solution: &mut Solution, zeros: bool| -> Result<Option<Judgement>> {
        let tunables = vec![Tunable { name: ZEROS.to_owned(), value: zeros.into() }];
        solution.stop();
        let outputs = solution.outputs(&trial.inputs, &Call { threads: 1, tunables, ..trial.call.clone() });
        outputs.ok().map(|outputs| trial.judge(&solution.oracle, &outputs)).transpose()
    };
    let is_right = |judgement: Option<Judgement>| judgement.is_some_and(|judgement| judgement.passed());
    // Junk makes an answer far worse than another order of additions could.
    Ok(judge(checked, false)?.is_some_and(|judgement| judgement.ratio() > 100.0)
        && (is_right(judge(checked, true)?) || is_right(judge(&mut usual.with_device(|_| {}), false)?)))
}

fn failure(trial: Trial, finding: Finding, diagnosis: Diagnosis) -> Box<FailedTrial> {
    let failure =
        Failure { diagnosis: Some(diagnosis), findings: vec![finding.clone()], ..*Failure::found(&finding) };
    Box::new(FailedTrial::NoAnswer(trial, Box::new(failure)))
}

/// The small cases in the precision of `unit`, one larger one, and the one that has failed.
fn trials<'a>(
    usual: &Solution<'a>,
    unit: &Unit,
    build: Build,
    selection: &Selection,
    failed: Option<&(FailedTrial, Round<'a>)>,
) -> Result<Vec<(Trial, Round<'a>)>> {
    let has_hung = failed.is_some_and(|(failed, _)| failed.verdict() == Verdict::TimedOut);
    let time_limit = if has_hung { SHORT_TIME } else { usual.case_limit() };
    let suits =
        |round: &Round| round.precision.is_none_or(|precision| unit.precisions().contains(&precision));
    let mut all = Vec::new();
    for round in selection
        .rounds(usual.lab)?
        .into_iter()
        .filter(|round| suits(round) && !round.case.large && round.number == 0)
    {
        all.push((round.trial(usual.lab, selection.seed, time_limit)?, round));
    }
    let (mut all, larger): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|(trial, _)| trial.inputs.size_bytes() <= SMALL_BYTES);
    let largest_small = all.iter().max_by_key(|(trial, _)| trial.inputs.size_bytes()).cloned();
    all.extend(larger.into_iter().min_by_key(|(trial, _)| trial.inputs.size_bytes()));
    if let Some((failed, round)) = failed {
        let Trial { inputs, call, .. } = failed.trial();
        let inputs = unit
            .precisions()
            .first()
            .filter(|_| inputs.precision().is_some())
            .map_or(inputs.clone(), |&widest| inputs.in_precision(widest));
        all.push((
            Trial { inputs, call: Call { time_limit, ..call.clone() }, ..failed.trial().clone() },
            *round,
        ));
    }
    if let Some((trial, round)) = largest_small.filter(|_| build == Build::Races) {
        let call = Call { threads: MANY_THREADS, time_limit: SHORT_TIME, ..trial.call.clone() };
        all.push((Trial { name: format!("{} on {MANY_THREADS} threads", trial.name), call, ..trial }, round));
    }
    Ok(all)
}
