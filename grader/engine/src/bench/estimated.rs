//! The gpu track of `parlab bench`, on a machine with no card.

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_cuda::Estimate;
use parlab_lab::{Lab, Submission, Track};
use parlab_report::Verdict;
use parlab_report::bench::{CandidateKind, CandidateTimes, Ceilings, Comparison, TrackResults};
use parlab_report::estimate::RungEstimate;
use parlab_runner::device::lease::Lease;

use super::plan;
use crate::cases::Selection;
use crate::context::Context;
use crate::estimate::Workload;
use crate::judge::{self, Controls};
use crate::solution::Solution;

pub(super) fn race(
    context: &Context,
    lab: &Lab,
    challenger: Option<&Submission>,
    workloads: &[plan::Workload],
    seed: u64,
) -> Result<TrackResults> {
    terminal::stage(&format!("{} gpu: there is no card, so the ladder's times are estimated", lab.name));
    let (card, mut all) = (&context.estimated_card, lab.ladder(Track::Gpu)?);
    let rungs = all.len();
    let challenger = challenger.filter(|challenger| all.iter().all(|rung| rung.origin != challenger.origin));
    let failed =
        challenger.map(|challenger| failure_of(context, lab, challenger, seed)).transpose()?.flatten();
    all.extend(challenger.filter(|_| failed.is_none()).cloned());
    let (mut ceilings, mut comparisons) = (None, Vec::new());
    for listed in workloads {
        let workload = Workload::new(context, lab, card, listed.input.settings(), listed.precision(lab));
        let estimates = workload.of_each(&all);
        ceilings = ceilings.or(estimates
            .iter()
            .flatten()
            .next()
            .map(|any| Ceilings::estimated(any, card.ceilings())));
        let entry = |(index, (submission, estimate)): (usize, (&Submission, Result<Estimate>))| {
            let role = if index < rungs { CandidateKind::Rung } else { CandidateKind::Challenger };
            match estimate {
                Ok(estimate) => CandidateTimes::estimated(
                    &RungEstimate::new(submission.label(), &estimate),
                    role,
                    lab.manifest.is_host_to_host(),
                ),
                Err(why) => untimed(submission, role, Verdict::Skipped, why.message),
            }
        };
        let entries = all.iter().zip(estimates).enumerate().map(entry).chain(failed.clone()).collect();
        comparisons.push(Comparison::estimated(&workload.input()?, entries));
    }
    let first = comparisons.iter().flat_map(|comparison| &comparison.entries).next().cloned();
    Ok(match (ceilings, first) {
        (Some(ceilings), _) => TrackResults::estimated(Track::Gpu, ceilings, comparisons),
        (None, first) => {
            let (verdict, why) =
                first.map_or((Verdict::Skipped, None), |first| (first.verdict, first.remark));
            TrackResults::unmeasured(
                Track::Gpu,
                verdict,
                why.unwrap_or_else(|| "there is no solution to estimate".to_owned()),
            )
        }
    })
}

/// An estimate checks no answer, so the challenger must first pass its cases.
fn failure_of(
    context: &Context,
    lab: &Lab,
    challenger: &Submission,
    seed: u64,
) -> Result<Option<CandidateTimes>> {
    let (verdict, message) = match Solution::prepare(context, lab, challenger, Track::Gpu, &Lease::default())?
    {
        Ok(mut solution) => {
            let selection = Selection { seed, ..Selection::default() };
            let (conclusion, ..) = judge::check(&mut solution, &mut Controls::new(context), &selection)?;
            (conclusion.verdict, conclusion.message)
        }
        Err(failure) => (failure.verdict, failure.message.clone()),
    };
    Ok((verdict != Verdict::Passed).then(|| untimed(challenger, CandidateKind::Challenger, verdict, message)))
}

fn untimed(submission: &Submission, role: CandidateKind, verdict: Verdict, why: String) -> CandidateTimes {
    let name = submission.label().to_owned();
    CandidateTimes {
        name,
        role,
        verdict,
        remark: Some(why),
        bytes: None,
        calls_per_sample: 1,
        seconds: Vec::new(),
    }
}
