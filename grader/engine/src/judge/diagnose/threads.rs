//! Experiments on how a solution is called: again, in a fresh process, and on one thread.

use std::time::Duration;

use parlab_api::harness::interrupts;
use parlab_api::wire::Tunable;
use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::Track;
use parlab_reference::{Judgement, Observation, Values};
use parlab_report::Diagnosis;
use parlab_runner::Call;

use crate::cases::THREADS;
use crate::judge::causes::Suspect;
use crate::solution::Solution;
use crate::trial::Trial;

/// Fresh processes in which a failing input is tried again.
const RETRIES: usize = 4;

/// The same for the largest failing input, after a first run to compare with.
const LARGER_RETRIES: usize = 2;

/// An experiment that follows a time-out gets only this long, so that an endless loop is not waited for twice.
const RETRY_TIME: Duration = Duration::from_secs(1);

const INTERRUPT_MICROSECONDS: u32 = 30;

/// `call`, with the solution's threads stopped again and again at arbitrary instructions.
pub fn interrupted(call: &Call) -> Call {
    let tunable = Tunable { name: interrupts::PERIOD.to_owned(), value: INTERRUPT_MICROSECONDS };
    Call { tunables: vec![tunable], ..call.clone() }
}

pub fn largest_wrong(observed: &[Observation]) -> Option<&Observation> {
    observed.iter().filter(|seen| !seen.passed).max_by_key(|seen| seen.inputs.size_bytes())
}

/// Starts a fresh process, and gives it the cases that passed before `trial`. Returns whether it answered them all.
fn replay(solution: &mut Solution, trial: &Trial, observed: &[Observation]) -> bool {
    solution.stop();
    let mut earlier =
        observed.iter().take_while(|seen| seen.inputs != trial.inputs).filter(|seen| seen.passed);
    earlier.all(|seen| solution.outputs(&seen.inputs, &trial.call).is_ok())
}

/// The condition that a crash or a hang needs, if it needs one: a pool of one thread, or an earlier call.
pub fn of_crash(solution: &mut Solution, trial: &Trial, observed: &[Observation]) -> Option<Suspect> {
    let quick = Call { time_limit: RETRY_TIME, ..trial.call.clone() };
    let answers = |solution: &mut Solution, call: &Call| solution.outputs(&trial.inputs, call).is_ok();
    let afresh = |solution: &mut Solution, call: &Call| {
        solution.stop();
        answers(solution, call)
    };
    if trial.call.threads == 1
        && afresh(solution, &Call { threads: THREADS[0], ..quick.clone() })
        && !afresh(solution, &quick)
    {
        return Some(Diagnosis::NeedsSeveralThreads.into());
    }
    let needs_earlier_call = |solution: &mut Solution| {
        afresh(solution, &quick)
            && !(replay(solution, trial, observed) && (0..2).all(|_| answers(solution, &quick)))
    };
    let evidence = "Your function is called more than once in a process, so what can be done only once must not be done in it.";
    (observed.iter().any(|seen| seen.passed) && (0..2).all(|_| needs_earlier_call(solution)))
        .then(|| Suspect::shown_by(Diagnosis::StateBetweenCalls, evidence.to_owned()))
}

/// What a solution made of the cases on one thread, where that differs from what it made of them on several.
pub struct Alone {
    pub suspect: Suspect,
    pub observed: Vec<Observation>,
}

pub fn on_one_thread(
    solution: &mut Solution,
    trial: &Trial,
    observed: &[Observation],
) -> Result<Option<Alone>> {
    let mut mended = None;
    let mut is_changed = false;
    let mut alone = Vec::new();
    for seen in observed {
        if seen.passed {
            alone.push(seen.clone());
            continue;
        }
        let Ok(outputs) = solution.outputs(&seen.inputs, &Call { threads: 1, ..trial.call.clone() }) else {
            return Ok(None);
        };
        let judgement = solution.oracle.judge(&seen.inputs, &outputs, trial.seed)?;
        let before = solution.oracle.judge(&seen.inputs, &seen.outputs, trial.seed)?;
        // A mistake of about the size of the limit passes or fails with the order of the additions.
        let change = (judgement.ratio() - before.ratio()).abs();
        is_changed |= change > 2.0 + 1e-2 * before.ratio().min(judgement.ratio())
            || before.ratio().is_infinite() && judgement != before
            || before.objection.is_some() && judgement.passed();
        mended = mended.or(judgement.passed().then_some(seen));
        alone.push(Observation { outputs, passed: judgement.passed(), ..seen.clone() });
    }
    let evidence = match mended {
        Some(seen) => {
            format!("On one thread, it is right for {}.", solution.lab.problem.describe(&seen.inputs))
        }
        None => {
            format!("One thread gives another answer than {}.", format::grouped(trial.call.threads as u64))
        }
    };
    Ok(is_changed.then(|| Alone {
        suspect: Suspect::shown_by(Diagnosis::DependsOnThreads, evidence),
        observed: alone,
    }))
}

/// Tries the same input again in fresh processes, to tell a race or leftover state from a steady mistake.
pub fn unsteadiness(
    solution: &mut Solution,
    trial: &Trial,
    outputs: &Values,
    first: &Judgement,
    observed: &[Observation],
) -> Result<Option<Diagnosis>> {
    let is_old_answer = observed.iter().any(|seen| seen.passed && seen.outputs.same_bits(outputs));
    let mut again = Vec::new();
    for _ in 0..if solution.device_name().is_some() { 1 } else { RETRIES } {
        solution.stop();
        let Ok(outputs) = solution.outputs(&trial.inputs, &trial.call) else { return Ok(None) };
        again.push(trial.judge(&solution.oracle, &outputs)?);
    }
    // A rare race also passes when it is tried again, but unlike leftover state it does so in a used process too.
    let oracle = solution.oracle.clone();
    let fails_when_used = |solution: &mut Solution| {
        (0..3).all(|_| {
            replay(solution, trial, observed);
            let is_alike =
                |again| trial.judge(&oracle, &again).is_ok_and(|again| !differs(&again, first, 1.0));
            solution.outputs(&trial.inputs, &trial.call).is_ok_and(is_alike)
        })
    };
    Ok(if again.iter().all(Judgement::passed) && (is_old_answer || fails_when_used(solution)) {
        Some(Diagnosis::StateBetweenCalls)
    } else if again.iter().any(|judgement| differs(judgement, first, 1.0))
        || solution.device_name().is_none() && varies_when_larger(solution, trial, observed)?
    {
        Some(Diagnosis::VariesBetweenRuns)
    } else {
        None
    })
}

/// A race among two or three tasks has few outcomes, and often repeats itself. A larger input has many.
fn varies_when_larger(solution: &mut Solution, trial: &Trial, observed: &[Observation]) -> Result<bool> {
    let larger = largest_wrong(observed).filter(|seen| seen.inputs.size_bytes() > trial.inputs.size_bytes());
    let Some(Observation { inputs, .. }) = larger else { return Ok(false) };
    let call = if solution.track == Track::Cpu { interrupted(&trial.call) } else { trial.call.clone() };
    let mut first: Option<Judgement> = None;
    for _ in 0..=LARGER_RETRIES {
        solution.stop();
        let Ok(outputs) = solution.outputs(inputs, &call) else { break };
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
