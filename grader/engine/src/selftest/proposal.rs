//! A tolerance that lies between a lab's honest solutions and its mistakes.

use parlab_base::format::figure;
use parlab_lab::custom::compare::DEFAULT_UNITS;
use parlab_reference::Tolerance;
use parlab_report::Verdict;
use parlab_report::selftest::{Proposal, SelfTest, SolutionKind, SolutionResult, WorstError};

/// Other seeds and other students reach further than the variants did, so each side needs a factor of 2.
const LEAST_GAP: f64 = 4.0;
/// More room than this for honest errors only lets in mistakes that nobody has thought of.
const MOST_ROOM: f64 = 10.0;

/// Two significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

fn scaled(current: &Tolerance, factor: f64) -> String {
    let flat = [("abs", current.abs), ("rel", current.rel), ("ulps", current.ulps)];
    let mut keys: Vec<_> = flat.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    if keys.is_empty() {
        keys.push(("units", current.units.unwrap_or(DEFAULT_UNITS)));
    }
    keys.iter()
        .map(|(key, value)| format!("{key} = {:?}", rounded(value * factor)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn propose(current: &Tolerance, result: &SelfTest) -> Proposal {
    let none = |message: String| Proposal { separates: false, tolerance: None, message };
    let is_exactly_right = |entry: &&SolutionResult| {
        entry.role == SolutionKind::Mistake && entry.verdict == Verdict::Passed && entry.extreme.is_none()
    };
    if let Some(entry) = result.solutions.iter().find(is_exactly_right) {
        return none(format!(
            "No tolerance can fail {}: its answers are exactly right. Add a case that shows its mistake.",
            entry.solution
        ));
    }
    let Some(honest) = &result.worst_honest else {
        let message =
            "Every honest answer is exact, so there is nothing to measure a tolerance by.".to_owned();
        return Proposal { separates: true, tolerance: None, message };
    };
    let mistake = result.mildest_mistake.as_ref();
    let gap = mistake.map_or(f64::INFINITY, |mistake| mistake.size() / honest.size());
    if let Some(WorstError { solution, .. }) = mistake.filter(|_| gap < LEAST_GAP) {
        return none(format!(
            "No tolerance safely separates them: the mistake {solution} is off by {} times as much as the honest {}, and {LEAST_GAP} times are needed. Add a case on which that mistake matters more, or decide that one of the two is on the other side.",
            figure(gap),
            honest.solution
        ));
    }
    let room = gap.sqrt().min(MOST_ROOM);
    let tolerance = match honest.times_over_limit {
        Some(times) => scaled(current, times * room),
        None => format!("abs = {:?}", rounded(honest.error * room)),
    };
    let other_side = match mistake {
        Some(_) => format!("{} times under the mildest mistake", figure(gap / room)),
        None => "no mistake tests its other side".to_owned(),
    };
    let message =
        format!("`{tolerance}` is {} times the worst honest error, and {other_side}.", figure(room));
    Proposal { separates: true, tolerance: Some(tolerance), message }
}
