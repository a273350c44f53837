//! Tries a cpu solution that has passed its cases in unkind conditions: in pools of other sizes, and with its
//! threads interrupted, so that a race does not pass by luck.

use std::time::{Duration, Instant};

use parlab_base::error::Result;
use parlab_base::{format, os, terminal};

use parlab_runner::Call;

use super::diagnose::threads::interrupted;
use crate::cases::{Round, THREADS};
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// Beside those of the rounds and the machine's own, with which it will be timed.
const POOLS: [usize; 3] = [1, 2, 16];

/// For all the interrupted calls of one build.
const BUDGET: Duration = Duration::from_millis(900);

/// A case is repeated until it has had its share of the budget, or this many calls.
const MOST_CALLS: usize = 400;

pub(super) type Failed<'a> = Option<(FailedTrial, Round<'a>)>;

/// Runs the case with the most input, of those that are quick, in each of the pools.
pub(super) fn in_other_pools<'a>(
    solution: &mut Solution<'a>,
    rounds: &[Round<'a>],
    seed: u64,
) -> Result<Failed<'a>> {
    let quick: Vec<_> = rounds.iter().filter(|round| !round.case.large).collect();
    let mut trials = Vec::new();
    for &round in if quick.is_empty() { rounds.iter().collect() } else { quick } {
        trials.push((round.trial(solution.lab, seed, solution.case_limit())?, round));
    }
    let Some((trial, round)) = trials.into_iter().max_by_key(|(trial, _)| trial.inputs.size_bytes()) else {
        return Ok(None);
    };
    let is_new = |threads: &usize| !POOLS.contains(threads) && !THREADS[..1].contains(threads);
    for threads in POOLS.into_iter().chain(Some(os::cores()).filter(is_new)) {
        let name = format!("{} on {}", trial.name, format::counted(threads, "thread", "threads"));
        let trial = Trial { name, call: Call { threads, ..trial.call.clone() }, ..trial.clone() };
        let outcome = solution.outputs(&trial.inputs, &trial.call);
        if let Some(failed) = trial.failure_of(outcome, &solution.oracle)? {
            return Ok(Some((failed, round)));
        }
    }
    Ok(None)
}

/// Repeats each round with its threads interrupted, and returns the first wrong answer.
///
/// Interruptions slow a solution down, and an unoptimised build needs more time and stack, so nothing but a wrong
/// answer counts, and only where the same build is right on one thread.
pub(super) fn with_interruptions<'a>(
    solution: &mut Solution<'a>,
    rounds: &[Round<'a>],
    seed: u64,
) -> Result<Failed<'a>> {
    let lab = solution.lab;
    let mut trials = Vec::new();
    for &round in rounds.iter().filter(|round| round.number == 0) {
        trials.push((round.trial(lab, seed, 2 * BUDGET)?, round));
    }
    let work = |trial: &Trial| lab.problem.work(&trial.inputs);
    trials.sort_by(|(a, _), (b, _)| work(a).total_cmp(&work(b)));
    let mut left = BUDGET;
    let count = trials.len();
    for (done, (trial, round)) in trials.into_iter().enumerate() {
        terminal::progress(&format!(
            "{} {}: {} with its threads interrupted",
            lab.name, solution.track, trial.name
        ));
        let name = format!("{} with its threads interrupted", trial.name);
        let started = Instant::now();
        for repeat in 0..MOST_CALLS {
            let call = interrupted(&Call { threads: THREADS[repeat % THREADS.len()], ..trial.call.clone() });
            let Ok(outputs) = solution.outputs(&trial.inputs, &call) else { return Ok(None) };
            let judgement = trial.judge(&solution.oracle, &outputs)?;
            if !judgement.passed() {
                let alone = solution.outputs(&trial.inputs, &Call { threads: 1, ..trial.call.clone() });
                if !alone.is_ok_and(|alone| {
                    trial.judge(&solution.oracle, &alone).is_ok_and(|alone| alone.passed())
                }) {
                    break;
                }
                return Ok(Some((
                    FailedTrial::Wrong(Trial { name, call, ..trial }, outputs, judgement),
                    round,
                )));
            }
            if started.elapsed() >= left / (count - done) as u32 {
                break;
            }
        }
        let Some(rest) = left.checked_sub(started.elapsed()) else { break };
        left = rest;
    }
    Ok(None)
}
