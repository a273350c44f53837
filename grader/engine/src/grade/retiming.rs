//! Times work whose cases were judged earlier, as a class's is.

use parlab_base::error::Result;
use parlab_lab::manifest::TimingPlan;
use parlab_report::{Build, Verdict};

use super::second_build::{self, Attempt};
use crate::cases::Selection;
use crate::context::Context;
use crate::judge::{self, Conclusion, Controls};
use crate::solution::Solution;
use crate::timing::{self, Extent, Rivals, TimingOutcome};

/// Times `solution`, which has passed the cases of `selection` as `passed_as`, for its score. Returns also the build
/// that was timed: one that stands in for a miscompiled build must first pass those cases too.
pub fn time_for_score<'a>(
    context: &'a Context,
    solution: Solution<'a>,
    passed_as: Build,
    selection: &Selection,
    plan: &TimingPlan,
    seed: u64,
) -> Result<(TimingOutcome, Build)> {
    let (conclusion, outcome, build) =
        second_build::settle(context, solution, passed_as, |mut solution, build| {
            if build != passed_as {
                let (conclusion, _, observed) =
                    judge::check(&mut solution, &mut Controls::new(context), selection)?;
                if conclusion.verdict != Verdict::Passed {
                    return Ok(Attempt::new(conclusion, observed, None));
                }
            }
            let rivals = Rivals::build(context, &solution, plan, Extent::Score)?;
            Ok(match timing::time(context, solution, rivals, plan, seed)? {
                TimingOutcome::Failed(conclusion) => Attempt::new(*conclusion, Vec::new(), None),
                outcome => Attempt::new(Conclusion::passed(), Vec::new(), Some(outcome)),
            })
        })?;
    Ok((outcome.unwrap_or_else(|| TimingOutcome::Failed(Box::new(conclusion))), build))
}
