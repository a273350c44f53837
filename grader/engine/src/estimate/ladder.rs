//! Places a solution on its lab's ladder by estimates.

use parlab_base::error::{Error, Result};
use parlab_cuda::{CardModel, Estimate};
use parlab_lab::manifest::TimingPlan;
use parlab_lab::{BASELINE, Origin, Submission, Track};
use parlab_report::estimate::{LadderEstimate, RungEstimate};
use parlab_runner::Call;
use parlab_runner::device::lease::Lease;

use super::history::compare_with_last;
use super::workload::Workload;
use crate::context::Context;
use crate::solution::Solution;

/// The baseline is timed on larger inputs until a call takes this long.
const BASELINE_SECONDS: f64 = 0.03;

pub(super) fn place<'a>(
    workload: &Workload<'a>,
    solution: &Solution<'a>,
    card: &CardModel,
    plan: &TimingPlan,
) -> Result<LadderEstimate> {
    let (lab, own) = (solution.lab, workload.of(solution)?);
    let ladder = lab.ladder(Track::Gpu)?;
    let rung = |(rung, estimate): (&Submission, Result<Estimate>)| {
        let failed =
            |why: Error| Error::machine(format!("the rung {} has none: {}", rung.label(), why.message));
        Ok(RungEstimate::new(rung.label(), &estimate.map_err(failed)?))
    };
    Ok(LadderEstimate {
        own,
        input: workload.input()?,
        host_to_host: lab.manifest.is_host_to_host(),
        rungs: ladder.iter().zip(workload.of_each(&ladder)).map(rung).collect::<Result<_>>()?,
        par: lab
            .shipped(plan.par.get_ref())
            .map_or_else(|_| plan.par.get_ref().clone(), |par| par.label().to_owned()),
        same_as: ladder
            .iter()
            .find(|rung| rung.origin == solution.submission.origin)
            .map(|rung| rung.label().to_owned()),
        ceilings: card.ceilings(),
        flops_per_work: None,
        baseline_seconds: None,
        audit: None,
    })
}

/// For the report of `parlab grade`.
pub(crate) fn for_student<'a>(
    context: &'a Context,
    solution: &Solution<'a>,
    plan: &TimingPlan,
    flops_per_work: Option<f64>,
) -> Result<LadderEstimate> {
    let workloads = Workload::all_of(context, solution.lab, &context.estimated_card, plan)?;
    let mut ladder = place(&workloads[0], solution, &context.estimated_card, plan)?;
    remember(context, solution, &ladder.input.input, &mut ladder.own);
    ladder.baseline_seconds = baseline_seconds_for_work(&workloads).ok().map(|each| each * ladder.input.work);
    Ok(LadderEstimate { flops_per_work, ..ladder })
}

/// The solution alone, with its input in words.
pub(crate) fn of_solution<'a>(
    context: &'a Context,
    solution: &Solution<'a>,
    plan: &TimingPlan,
) -> Result<(Estimate, String)> {
    let workloads = Workload::all_of(context, solution.lab, &context.estimated_card, plan)?;
    let (mut estimate, input) = (workloads[0].of(solution)?, workloads[0].input()?.input);
    remember(context, solution, &input, &mut estimate);
    Ok((estimate, input))
}

fn remember(context: &Context, solution: &Solution, input: &str, estimate: &mut Estimate) {
    if let Origin::Student(folder) = &solution.submission.origin {
        let folder = format!("{:?}", std::path::absolute(folder));
        let sources = format!("{:?}", solution.submission.hashes(solution.lab, Track::Gpu));
        compare_with_last(&context.cache, &[&folder, &solution.lab.name, input], &[&sources], estimate);
    }
}

/// `workloads` are in falling order.
fn baseline_seconds_for_work(workloads: &[Workload]) -> Result<f64> {
    let Workload { context, lab, .. } = workloads[0];
    let baseline = lab.shipped(BASELINE)?;
    let sources = format!("{:?}", baseline.hashes(lab, lab.baseline_track()));
    workloads[0].cached(&[BASELINE, &sources, &context.machine().processor], || {
        let mut baseline =
            Solution::require(context, lab, &baseline, lab.baseline_track(), &Lease::default())?;
        let call = Call { wants_outputs: false, ..Call::within(baseline.case_limit()) };
        let mut each = f64::NAN;
        for workload in workloads.iter().rev() {
            let inputs = std::slice::from_ref(workload.values()?);
            let mut time = || {
                baseline
                    .call(inputs, &call)
                    .map(|run| run.elapsed)
                    .map_err(|failure| failure.into_error(BASELINE))
            };
            // The first call pays for page faults.
            let seconds = time()?.min(time()?).as_secs_f64();
            each = seconds / workload.input()?.work;
            if seconds >= BASELINE_SECONDS {
                break;
            }
        }
        Ok(each)
    })
}
