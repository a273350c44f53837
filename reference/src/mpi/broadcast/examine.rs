//! Changes one thing at a time about a failing broadcast, to find what the failure depends on.

use super::diagnose::diagnose;
use super::generate::message;
use super::problem::Instance;
use crate::formats::text::{counted, grouped};
use crate::mpi::{Fact, Probe};
use crate::{Observation, Values};

/// So many bytes for each rank divide evenly, and fit any piece.
const BYTES_A_RANK: usize = 8;
/// The largest length that is searched below.
const MAX_SEARCHED_BYTES: usize = 32 << 20;

pub(super) fn examine(failed: &Values, observed: &[Observation], probe: &mut Probe) -> Vec<Fact> {
    let has_answer = observed.iter().any(|seen| seen.inputs == *failed);
    let mut facts: Vec<Fact> = diagnose(observed).into_iter().map(Fact::named).collect();
    let Instance { message: bytes, root, ranks, .. } = Instance::of(failed);
    let length = bytes.len();
    let about_length = ["last-piece-lost", "length-too-narrow", "pieces-misplaced"];
    if let Some(first) = facts.first_mut() {
        if about_length.contains(&first.diagnosis.as_str()) {
            first.evidence = threshold(length, root, ranks, probe);
        }
        return facts;
    }
    let mut passes = |length, root, ranks| probe(&message(length, root, ranks)).is_ok_and(|seen| seen.passed);
    // A probe has other bytes than the case, and is not repeated. It must fail too, or its variations say nothing.
    if ranks == 1 || length > MAX_SEARCHED_BYTES || passes(length, root, ranks) {
        return facts;
    }
    let short = BYTES_A_RANK * ranks;
    let fact = if root != 0 && passes(length, 0, ranks) {
        Fact::shown(
            "depends-on-root",
            format!("the same broadcast is right from root 0, and not from root {root}"),
        )
    } else if length == 0 && passes(short, root, ranks) {
        Fact::shown("empty-message", format!("the same broadcast is right with {short} bytes"))
    } else if length > 0 && length != short && passes(short, root, ranks) {
        // Without an answer, each step of a search would need a launch of its own.
        let found = has_answer.then(|| threshold(length, root, ranks, probe));
        let plain = || format!("the same broadcast is right with {short} bytes");
        Fact::shown("depends-on-length", found.flatten().unwrap_or_else(plain))
    } else if !ranks.is_power_of_two() && [2, 4, 8].iter().all(|&ranks| passes(length, root % ranks, ranks)) {
        Fact::shown(
            "depends-on-ranks",
            format!("the same broadcast is right on 2, 4 and 8 ranks, and not on {ranks}"),
        )
    } else {
        return facts;
    };
    vec![fact]
}

/// Two neighbouring lengths, of which the shorter is right and the longer is wrong.
fn threshold(mut wrong: usize, root: usize, ranks: usize, probe: &mut Probe) -> Option<String> {
    let mut passes = |length| probe(&message(length, root, ranks)).ok().map(|seen| seen.passed);
    let mut right = BYTES_A_RANK * ranks;
    if wrong <= right || wrong > MAX_SEARCHED_BYTES || !passes(right)? || passes(wrong)? {
        return None;
    }
    while wrong - right > 1 {
        let middle = right.midpoint(wrong);
        *(if passes(middle)? { &mut right } else { &mut wrong }) = middle;
    }
    let (right, wrong) = (counted(right, "byte", "bytes"), grouped(wrong as u64));
    Some(format!("the same broadcast is right with {right}, and wrong with {wrong}"))
}
