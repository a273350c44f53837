//! Names a broadcast's mistake from what each rank is left with, and from which cases fail.

use super::problem::{Instance, JUNK, PADDING, RankBuffer};
use crate::Observation;

/// A run of random bytes this long turns up twice in a message only if it was copied.
const TELLING_BYTES: usize = 8;

/// What became of one rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum RankOutcome {
    Right,
    Untouched,
    LengthNotSet,
    LengthCut,
    OnlyLength,
    TailLost,
    Misplaced,
    PastTheEnd,
    Other,
}

fn outcome(problem: Instance, rank: usize, held: RankBuffer) -> RankOutcome {
    let message = problem.message;
    let first_wrong = problem.first_wrong_byte(rank, held);
    let is_junk = |bytes: &[u8]| bytes.iter().all(|&byte| byte == JUNK);
    let is_cut = |bits: u32| held.length != 0 && held.length == message.len() % (1 << bits);
    match first_wrong {
        None if held.length == message.len() => RankOutcome::Right,
        None => RankOutcome::LengthNotSet,
        Some(_) if held.length == 0 && is_junk(held.buffer) => RankOutcome::Untouched,
        Some(_) if held.length != message.len() && (is_cut(8) || is_cut(16)) => RankOutcome::LengthCut,
        Some(at) if at >= message.len() && held.buffer[at] == PADDING => RankOutcome::PastTheEnd,
        Some(_) if is_junk(held.buffer) => RankOutcome::OnlyLength,
        Some(at) if at < message.len() && is_junk(&held.buffer[at..]) => RankOutcome::TailLost,
        Some(at) => match held.buffer.get(at..at + TELLING_BYTES) {
            Some(run) if message.windows(TELLING_BYTES).any(|window| window == run) => RankOutcome::Misplaced,
            _ => RankOutcome::Other,
        },
    }
}

struct Case<'a> {
    problem: Instance<'a>,
    outcomes: Vec<RankOutcome>,
}

impl Case<'_> {
    fn has(&self, outcome: RankOutcome) -> bool {
        self.outcomes.contains(&outcome)
    }

    fn failed(&self) -> bool {
        self.outcomes.iter().any(|&outcome| outcome != RankOutcome::Right)
    }

    /// Whether any rank but the root came to `outcome`.
    fn a_receiver_is(&self, outcome: RankOutcome) -> bool {
        self.outcomes.iter().enumerate().any(|(rank, &own)| rank != self.problem.root && own == outcome)
    }
}

pub(super) fn diagnose(observed: &[Observation]) -> Option<&'static str> {
    let mut cases = Vec::new();
    for seen in observed {
        let problem = Instance::of(&seen.inputs);
        let outcomes =
            (0..problem.ranks).map(|rank| outcome(problem, rank, RankBuffer::on(&seen.outputs, rank)));
        cases.push(Case { problem, outcomes: outcomes.collect() });
    }
    // With one rank or no bytes, there is nothing to get right.
    cases.retain(|case| case.failed() || case.problem.ranks > 1 && !case.problem.message.is_empty());
    let failures: Vec<&Case> = cases.iter().filter(|case| case.failed()).collect();
    let any = |outcome: RankOutcome| failures.iter().any(|case| case.has(outcome));
    let none_is_served = |cases: &[&Case]| cases.iter().all(|case| !case.a_receiver_is(RankOutcome::Right));
    let only = |outcome: RankOutcome| {
        failures
            .iter()
            .all(|case| case.outcomes.iter().all(|own| [RankOutcome::Right, outcome].contains(own)))
    };
    let fail_just_when = |test: fn(Instance) -> bool| {
        failures.len() >= 2
            && failures.len() < cases.len()
            && cases.iter().all(|case| case.failed() == test(case.problem))
    };
    Some(if fail_just_when(|problem| problem.root != 0) {
        "root-is-zero"
    } else if failures.iter().any(|case| case.outcomes[case.problem.root] != RankOutcome::Right) {
        "root-overwritten"
    } else if only(RankOutcome::Untouched) && failures.len() == cases.len() && none_is_served(&failures) {
        "nothing-sent"
    } else if only(RankOutcome::Untouched) && fail_just_when(|problem| !problem.ranks.is_power_of_two()) {
        "ranks-not-a-power-of-two"
    } else if only(RankOutcome::Untouched) {
        "rank-left-out"
    } else if only(RankOutcome::LengthNotSet) {
        "length-not-set"
    } else if any(RankOutcome::LengthCut) {
        "length-too-narrow"
    } else if only(RankOutcome::PastTheEnd) {
        "whole-buffer-sent"
    } else if any(RankOutcome::Misplaced) {
        "pieces-misplaced"
    } else if any(RankOutcome::TailLost) {
        "last-piece-lost"
    } else if only(RankOutcome::OnlyLength) && none_is_served(&failures) {
        "bytes-not-stored"
    } else if only(RankOutcome::OnlyLength) {
        "forwarded-too-soon"
    } else {
        return None;
    })
}
