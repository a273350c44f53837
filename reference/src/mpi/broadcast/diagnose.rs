//! Names a broadcast's mistake from what each rank is left with, and from which cases fail.

use super::problem::{Held, JUNK, PADDING, Problem};
use crate::Observation;

/// A run of random bytes this long turns up twice in a message only if it was copied.
const TELLING_BYTES: usize = 8;

/// What became of one rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Fate {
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

fn fate(problem: Problem, rank: usize, held: Held) -> Fate {
    let message = problem.message;
    let first_wrong = problem.first_wrong_byte(rank, held);
    let is_junk = |bytes: &[u8]| bytes.iter().all(|&byte| byte == JUNK);
    let is_cut = |bits: u32| held.length != 0 && held.length == message.len() % (1 << bits);
    match first_wrong {
        None if held.length == message.len() => Fate::Right,
        None => Fate::LengthNotSet,
        Some(_) if held.length == 0 && is_junk(held.buffer) => Fate::Untouched,
        Some(_) if held.length != message.len() && (is_cut(8) || is_cut(16)) => Fate::LengthCut,
        Some(at) if at >= message.len() && held.buffer[at] == PADDING => Fate::PastTheEnd,
        Some(_) if is_junk(held.buffer) => Fate::OnlyLength,
        Some(at) if at < message.len() && is_junk(&held.buffer[at..]) => Fate::TailLost,
        Some(at) => match held.buffer.get(at..at + TELLING_BYTES) {
            Some(run) if message.windows(TELLING_BYTES).any(|window| window == run) => Fate::Misplaced,
            _ => Fate::Other,
        },
    }
}

struct Case<'a> {
    problem: Problem<'a>,
    fates: Vec<Fate>,
}

impl Case<'_> {
    fn has(&self, fate: Fate) -> bool {
        self.fates.contains(&fate)
    }

    fn failed(&self) -> bool {
        self.fates.iter().any(|&fate| fate != Fate::Right)
    }

    /// Whether any rank but the root came to `fate`.
    fn a_receiver_is(&self, fate: Fate) -> bool {
        self.fates.iter().enumerate().any(|(rank, &own)| rank != self.problem.root && own == fate)
    }
}

pub(super) fn diagnose(observed: &[Observation]) -> Option<&'static str> {
    let mut cases = Vec::new();
    for seen in observed {
        let problem = Problem::of(&seen.inputs);
        let fates = (0..problem.ranks).map(|rank| fate(problem, rank, Held::on(&seen.outputs, rank)));
        cases.push(Case { problem, fates: fates.collect() });
    }
    // With one rank or no bytes, there is nothing to get right.
    cases.retain(|case| case.failed() || case.problem.ranks > 1 && !case.problem.message.is_empty());
    let failures: Vec<&Case> = cases.iter().filter(|case| case.failed()).collect();
    let any = |fate: Fate| failures.iter().any(|case| case.has(fate));
    let none_is_served = |cases: &[&Case]| cases.iter().all(|case| !case.a_receiver_is(Fate::Right));
    let only = |fate: Fate| {
        failures.iter().all(|case| case.fates.iter().all(|own| [Fate::Right, fate].contains(own)))
    };
    let fail_just_when = |test: fn(Problem) -> bool| {
        failures.len() >= 2
            && failures.len() < cases.len()
            && cases.iter().all(|case| case.failed() == test(case.problem))
    };
    Some(if fail_just_when(|problem| problem.root != 0) {
        "root-is-zero"
    } else if failures.iter().any(|case| case.fates[case.problem.root] != Fate::Right) {
        "root-overwritten"
    } else if only(Fate::Untouched) && failures.len() == cases.len() && none_is_served(&failures) {
        "nothing-sent"
    } else if only(Fate::Untouched) && fail_just_when(|problem| !problem.ranks.is_power_of_two()) {
        "ranks-not-a-power-of-two"
    } else if only(Fate::Untouched) {
        "rank-left-out"
    } else if only(Fate::LengthNotSet) {
        "length-not-set"
    } else if any(Fate::LengthCut) {
        "length-too-narrow"
    } else if only(Fate::PastTheEnd) {
        "whole-buffer-sent"
    } else if any(Fate::Misplaced) {
        "pieces-misplaced"
    } else if any(Fate::TailLost) {
        "last-piece-lost"
    } else if only(Fate::OnlyLength) && none_is_served(&failures) {
        "bytes-not-stored"
    } else if only(Fate::OnlyLength) {
        "forwarded-too-soon"
    } else {
        return None;
    })
}
