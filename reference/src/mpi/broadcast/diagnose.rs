//! Names a broadcast's mistake from what each rank is left with, and from which cases fail.

use super::problem::{Instance, JUNK, PADDING, RankBuffer};
use crate::{Observation, Values};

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
    outputs: &'a Values,
    outcomes: Vec<RankOutcome>,
}

impl Case<'_> {
    fn has(&self, outcome: RankOutcome) -> bool {
        self.outcomes.contains(&outcome)
    }

    fn failed(&self) -> bool {
        self.outcomes.iter().any(|&outcome| outcome != RankOutcome::Right)
    }

    fn receivers(&self) -> impl Iterator<Item = RankBuffer<'_>> {
        let others = (0..self.problem.ranks).filter(|&rank| rank != self.problem.root);
        others.map(|rank| RankBuffer::on(self.outputs, rank))
    }

    /// Whether a rank holds the start of the message.
    fn starts(&self, held: &RankBuffer) -> bool {
        let message = self.problem.message;
        !message.is_empty() && held.buffer.starts_with(&message[..message.len().min(TELLING_BYTES)])
    }

    fn reaches_anyone(&self) -> bool {
        self.receivers().any(|held| self.starts(&held))
    }

    /// Whether any rank but the root came to `outcome`.
    fn a_receiver_is(&self, outcome: RankOutcome) -> bool {
        self.outcomes.iter().enumerate().any(|(rank, &own)| rank != self.problem.root && own == outcome)
    }
}

pub(super) fn diagnose(observed: &[Observation]) -> Vec<&'static str> {
    let mut cases = Vec::new();
    for seen in observed {
        let problem = Instance::of(&seen.inputs);
        let outcomes =
            (0..problem.ranks).map(|rank| outcome(problem, rank, RankBuffer::on(&seen.outputs, rank)));
        cases.push(Case { problem, outputs: &seen.outputs, outcomes: outcomes.collect() });
    }
    // With one rank or no bytes, there is nothing to get right.
    cases.retain(|case| case.failed() || case.problem.ranks > 1 && !case.problem.message.is_empty());
    // A mistake about the root hides any other, which the cases with root 0 may still show.
    let (from_zero, from_others): (Vec<_>, Vec<_>) = cases.iter().partition(|case| case.problem.root == 0);
    let ignores_root = from_others.len() >= 2
        && from_others.iter().all(|case| !case.reaches_anyone())
        && from_zero.iter().any(|case| case.reaches_anyone());
    let (mut names, cases) =
        if ignores_root { (vec!["root-is-zero"], from_zero) } else { (Vec::new(), cases.iter().collect()) };
    if cases.iter().any(|case| case.failed()) {
        for name in likeliest(&cases).into_iter().chain(plain_to_see(&cases)) {
            names.extend((!names.contains(&name)).then_some(name));
        }
    }
    names
}

/// The mistakes that one rank's buffer proves, whatever else is wrong.
fn plain_to_see(cases: &[&Case]) -> Vec<&'static str> {
    let any = |outcome: RankOutcome| cases.iter().any(|case| case.a_receiver_is(outcome));
    let lacks_length = |case: &&Case| case.receivers().any(|held| held.length == 0 && case.starts(&held));
    let has_length = |case: &&Case| case.receivers().any(|held| held.length == case.problem.message.len());
    // A rank that passes on a length which it has not set leaves others untouched, and that is no second mistake.
    let is_left_out = |case: &&Case| case.a_receiver_is(RankOutcome::Untouched) && has_length(case);
    let is_length_unset = cases.iter().any(lacks_length);
    let seen = [
        ("length-not-set", is_length_unset),
        ("whole-buffer-sent", any(RankOutcome::PastTheEnd)),
        (
            "last-piece-lost",
            any(RankOutcome::TailLost) && !any(RankOutcome::Misplaced) && !any(RankOutcome::LengthCut),
        ),
        (left_out(cases), cases.iter().any(is_left_out) && !is_length_unset && !any(RankOutcome::LengthCut)),
    ];
    seen.into_iter().filter_map(|(name, is_seen)| is_seen.then_some(name)).collect()
}

/// The name for ranks that get nothing.
fn left_out(cases: &[&Case]) -> &'static str {
    let (odd, round): (Vec<&Case>, Vec<&Case>) =
        cases.iter().partition(|case| !case.problem.ranks.is_power_of_two());
    let leaves_out = |case: &&Case| case.has(RankOutcome::Untouched);
    let is_by_ranks =
        odd.len() >= 2 && !round.is_empty() && odd.iter().all(leaves_out) && !round.iter().any(leaves_out);
    if is_by_ranks { "ranks-not-a-power-of-two" } else { "rank-left-out" }
}

/// The mistake that best fits all of the cases, some of which have failed.
fn likeliest(cases: &[&Case]) -> Option<&'static str> {
    let failures: Vec<&Case> = cases.iter().copied().filter(|case| case.failed()).collect();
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
    } else if only(RankOutcome::Untouched) {
        left_out(cases)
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
