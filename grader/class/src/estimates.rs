//! Estimated times in a class's results, for a course that judges speed by them.

use parlab_base::error::{Error, Result};
use parlab_cuda::CardModel;
use parlab_engine::{Context, Solution, estimate};
use parlab_lab::{Lab, Submission};
use parlab_report::Verdict;
use parlab_report::estimate::LadderEstimate;
use parlab_runner::device::lease::Lease;

use crate::stored_result::StoredResult;

/// Whether the rubric of `lab` asks for an estimate, and `result` has none for its card and its par.
pub fn is_lacking(lab: &Lab, result: &StoredResult) -> bool {
    let Ok(plan) = lab.plan(result.report.track) else { return false };
    let (Some(card_key), Some(timing)) = (&plan.points.estimated_card, &plan.timing) else { return false };
    let is_current = |known: &LadderEstimate| {
        known.audit.as_ref().is_some_and(|audit| audit.card_key == *card_key)
            && lab.shipped(timing.par.get_ref()).is_ok_and(|par| par.label() == known.par)
    };
    plan.points.speed > 0.0
        && result.deciding_report().verdict == Verdict::Passed
        && !result.report.estimate.as_ref().is_some_and(is_current)
}

pub fn add(
    context: &Context,
    lab: &Lab,
    card: Option<&CardModel>,
    submission: &Submission,
    mut result: StoredResult,
    seed: u64,
) -> Result<StoredResult> {
    let (track, build) = (result.report.track, result.report.build.unwrap_or_default());
    if let Some((card, plan)) =
        card.zip(lab.plan(track)?.timing.as_ref()).filter(|_| is_lacking(lab, &result))
    {
        let solution = Solution::prepare_as(context, lab, submission, track, &Lease::default(), build)?
            .map_err(|failure| Error::machine(failure.message))?;
        let unknown = |why: Error| Error::machine(format!("its time cannot be estimated: {}", why.message));
        result.report.estimate =
            Some(estimate::for_points(context, &solution, card, plan, seed).map_err(unknown)?);
    }
    Ok(result)
}
