//! Counts what each line of a solution's kernels costs, on one case that the solution passes.

use parlab_base::error::{Error, Result};
use parlab_lab::manifest::Case;
use parlab_lab::{Lab, Submission, Track};
use parlab_report::Verdict;
use parlab_report::profile::{LabProfile, Profile};
use parlab_runner::device::lease::Lease;

use crate::cases::Selection;
use crate::context::Context;
use crate::grade::{self, Depth};
use crate::solution::Solution;

/// The case called `name`, or else the one that the lab's points for counters use.
pub fn case<'a>(lab: &'a Lab, name: Option<&str>) -> Result<&'a Case> {
    let scored = lab.plan(Track::Gpu)?.counters.as_ref().map(|plan| plan.case.get_ref().as_str());
    let case = match name.or(scored) {
        Some(name) => Some(lab.case(name)?),
        None => lab.manifest.cases.iter().rfind(|case| !case.large),
    };
    case.filter(|case| !case.large).ok_or_else(|| {
        Error::usage(format!(
            "that case is too large to profile; `parlab list {}` names others",
            lab.argument
        ))
    })
}

pub fn run(
    context: &Context,
    lab: &Lab,
    submission: &Submission,
    case: &Case,
    seed: u64,
) -> Result<LabProfile> {
    let selection = Selection {
        seed,
        case: Some(case.name().to_owned()),
        precision: case.precision.or(lab.precisions()[0]),
        ..Selection::default()
    };
    let checked = grade::track(context, lab, submission, Track::Gpu, &selection, Depth::Check)?;
    let mut note = None;
    let profile = match context.gpus() {
        Ok(_) if checked.verdict == Verdict::Passed => {
            let solution = Solution::require(context, lab, submission, Track::Gpu, &Lease::default())?;
            let trace =
                grade::profile(&solution, case, seed)?.map_err(|failure| failure.into_error(&lab.name))?;
            let (file, source) = (submission.kernel_file(), submission.kernel().unwrap_or_default());
            let profile = Profile::new(
                &file,
                source,
                &context.kernel_compiler(submission),
                trace.profiles.into_iter().map(|profile| profile.beside(&file)).collect(),
            );
            let timing = lab.plan(Track::Gpu)?.timing.as_ref();
            let untimed = || Err(Error::usage("the lab names no input to time this track on"));
            Some(
                match timing
                    .map_or_else(untimed, |plan| crate::estimate::of_solution(context, &solution, plan))
                {
                    Ok((estimate, input)) => profile.with_estimate(&estimate, Some(input)),
                    Err(why) => {
                        note = Some(format!(
                            "There is no estimate of its time: {}.",
                            why.message.trim_end_matches('.')
                        ));
                        profile
                    }
                },
            )
        }
        _ => None,
    };
    Ok(LabProfile {
        lab: lab.name.clone(),
        solution: submission.label().to_owned(),
        case: case.name().to_owned(),
        verdict: checked.verdict,
        message: checked.message,
        profile,
        note,
    })
}
