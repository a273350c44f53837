//! A tolerance that lies between a lab's honest solutions and its mistakes.

use super::constants::{Change, Constants};
use parlab_base::format::figure;
use parlab_lab::custom::compare::DEFAULT_UNITS;
use parlab_reference::Tolerance;
use parlab_report::Verdict;
use parlab_report::selftest::{Proposal, SelfTest, SolutionKind, SolutionResult, WorstError};

/// Other seeds and other students reach further than the variants did, so each side needs a factor of 2.
const LEAST_GAP: f64 = 4.0;
/// More room than this for honest errors only lets in mistakes that nobody has thought of.
const MOST_ROOM: f64 = 10.0;

/// `may_differ` is rounded down to whole values, so a smaller one would allow none in a case of some thousands.
const LEAST_SHARE: f64 = 0.001;
/// A larger one would hide a wrong row or a wrong block.
const MOST_SHARE: f64 = 0.05;

/// Two significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}

/// `current`, with the limits that it sets this many times as large, and the keys that say so.
fn scaled(current: &Tolerance, factor: f64) -> (Change, String) {
    let times = |limit: Option<f64>| limit.map(|limit| rounded(limit * factor));
    let is_flat = current.abs.or(current.rel).or(current.ulps).is_some();
    let units = times((!is_flat).then(|| current.units.unwrap_or(DEFAULT_UNITS)));
    stated(Tolerance {
        units,
        abs: times(current.abs),
        rel: times(current.rel),
        ulps: times(current.ulps),
        band: None,
    })
}

fn stated(tolerance: Tolerance) -> (Change, String) {
    let keys = [
        ("units", tolerance.units),
        ("abs", tolerance.abs),
        ("rel", tolerance.rel),
        ("ulps", tolerance.ulps),
    ];
    let keys: Vec<_> =
        keys.into_iter().filter_map(|(key, value)| Some(format!("{key} = {:?}", value?))).collect();
    (Change::Tolerance(tolerance), keys.join(", "))
}

/// A count varies less than an error does, so `share` needs less room. One digit is enough.
fn with_room(share: f64) -> f64 {
    let lenient = (LEAST_GAP * share).clamp(LEAST_SHARE, MOST_SHARE);
    format!("{lenient:.0e}").parse().unwrap_or(lenient)
}

/// A `may_differ` with room for honest solutions that have `share` of their values wrong, if one is safe.
pub(super) fn lenient_share(constants: &Constants, share: f64) -> Option<f64> {
    let lenient = with_room(share);
    (2.0 * share <= lenient && constants.passing_after(&Change::MayDiffer(lenient)).is_none())
        .then_some(lenient)
}

pub(super) fn propose(constants: &Constants, result: &SelfTest) -> Proposal {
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
    // A whole number that is far off is a decision that rounding has tipped. No limit on its size would do.
    if honest.times_over_limit.is_none()
        && honest.error > 1.0
        && let Some(share) = lenient_share(constants, honest.wrong_share)
    {
        let percent = figure(100.0 * honest.wrong_share);
        let message = format!(
            "Only {percent}% of the values of {} differ. Leave the tolerance, and give that output `may_differ = {share}`.",
            honest.solution
        );
        return Proposal { separates: true, tolerance: None, message };
    }
    let mistake = result.mildest_mistake.as_ref();
    let gap = mistake.map_or(f64::INFINITY, |mistake| mistake.size() / honest.size());
    if let Some(WorstError { solution, .. }) = mistake.filter(|_| gap < LEAST_GAP) {
        return none(format!(
            "No tolerance safely separates them: the mistake {solution} is off by {} times as much as the honest {}, and {LEAST_GAP} times are needed. Add a case on which that mistake matters more, or decide that one of the two is on the other side.",
            figure(gap),
            honest.solution
        ));
    }
    let mut room = gap.sqrt().min(MOST_ROOM);
    let may_differ = constants.custom.spec.outputs().find_map(|output| output.may_differ);
    let (change, tolerance) = match (honest.times_over_limit, may_differ.filter(|_| honest.is_of_count)) {
        (Some(times), Some(share)) => {
            let honest_share = share * times;
            let share = with_room(honest_share);
            room = share / honest_share;
            (Change::MayDiffer(share), format!("may_differ = {share}"))
        }
        (Some(times), None) => scaled(&constants.lab.manifest.tolerance, times * room),
        (None, _) => stated(Tolerance { abs: Some(rounded(honest.error * room)), ..Tolerance::default() }),
    };
    if let Some(constant) = constants.passing_after(&change) {
        let remedy = match lenient_share(constants, honest.wrong_share).filter(|_| honest.wrong_share > 0.0) {
            Some(share) => format!("Give the output `may_differ = {share}` instead."),
            None => "Write a checker, or choose inputs on which rounding matters less.".to_owned(),
        };
        return none(format!(
            "None is safe: one that leaves room for the honest {} would also pass {constant}. {remedy}",
            honest.solution
        ));
    }
    let other_side = match mistake {
        Some(_) => format!("{} times under the mildest mistake", figure(gap / room)),
        None => "no mistake tests its other side".to_owned(),
    };
    let message =
        format!("`{tolerance}` is {} times the worst honest error, and {other_side}.", figure(room));
    Proposal {
        separates: true,
        tolerance: matches!(change, Change::Tolerance(_)).then_some(tolerance),
        message,
    }
}
