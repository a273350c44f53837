//! How far solutions lie from the truth, over their cases.

use parlab_report::selftest::{SolutionKind, WorstError};
use parlab_report::{CaseReport, Verdict};

/// The worst finite error in `cases`. NaNs are left out, since no tolerance could let one through.
fn worst<'a>(solution: &str, seed: u64, cases: impl Iterator<Item = &'a CaseReport>) -> Option<WorstError> {
    let extreme = |case: &CaseReport| {
        let judgement = case.judgement.as_ref().filter(|judgement| judgement.objection.is_none())?;
        let worst = judgement.worst.as_ref()?;
        Some(WorstError {
            solution: solution.to_owned(),
            case: case.label(),
            seed,
            times_over_limit: worst.times_over_limit,
            error: worst.error?,
            wrong_share: judgement.wrong as f64 / judgement.checked.max(1) as f64,
            is_of_count: judgement.allowed > 0 && worst.limit > 0.0,
        })
    };
    largest(cases.filter_map(extreme))
}

/// A mistake counts in the precision that hides it best, among those in which it fails at all.
pub fn of_solution(
    solution: &str,
    role: SolutionKind,
    seed: u64,
    cases: &[CaseReport],
) -> Option<WorstError> {
    let failed = || cases.iter().filter(|case| case.verdict != Verdict::Passed);
    if role != SolutionKind::Mistake || failed().next().is_none() {
        return worst(solution, seed, cases.iter());
    }
    let beside =
        |one: &CaseReport| worst(solution, seed, failed().filter(|case| case.precision == one.precision));
    smallest(failed().filter_map(beside))
}

pub fn largest(extremes: impl Iterator<Item = WorstError>) -> Option<WorstError> {
    extremes.max_by(|a, b| a.size().total_cmp(&b.size()))
}

pub fn smallest(extremes: impl Iterator<Item = WorstError>) -> Option<WorstError> {
    extremes.min_by(|a, b| a.size().total_cmp(&b.size()))
}
