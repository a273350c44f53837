//! Follows solutions' errors through a lab's time steps.

use std::collections::BTreeMap;

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_lab::{Lab, Submission};
use parlab_reference::{Checkpoint, Dynamics, Precision, Problem, Value, Values};
use parlab_report::trajectory::{Band, Curve, ErrorCurves, Trajectory};
use parlab_report::{TrackReport, Verdict};
use parlab_runner::device::lease::Lease;

use super::side::Side;
use crate::context::Context;
use crate::solution::Solution;

/// A solution's label and precision, and its outputs after each of the first so many steps.
pub type Outputs<'a> = (String, Precision, &'a [Values]);

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// About ten steps from 1 to `last`: few at the start, where errors creep, and more at the end, where they leap.
pub fn checkpoints(last: usize) -> Vec<usize> {
    let early = [1, 3, 10, 30, 100].into_iter().filter(|step| step * 10 < last);
    let mut steps: Vec<_> =
        early.chain([1, 2, 3, 4, 6, 8, 10].map(|tenths| (last * tenths).div_ceil(10))).chain([1]).collect();
    steps.sort_unstable();
    steps.dedup();
    steps
}

/// There is a band for each of `precisions`, which must hold those of `solutions`.
pub fn measure(
    problem: &dyn Problem,
    dynamics: &dyn Dynamics,
    inputs: &Values,
    steps: Vec<usize>,
    precisions: &[Precision],
    solutions: &[Outputs],
) -> Trajectory {
    let truths: BTreeMap<Precision, Vec<Checkpoint>> = precisions
        .iter()
        .map(|&precision| (precision, dynamics.checkpoints(&inputs.in_precision(precision), &steps)))
        .collect();
    let band = |(&precision, truths): (&Precision, &Vec<Checkpoint>)| {
        let (low, high) =
            truths.iter().map(|checkpoint| (finite(checkpoint.band.0), finite(checkpoint.band.1))).unzip();
        Band { precision, low, high }
    };
    let path = |(label, precision, outputs): &Outputs| {
        let errors = outputs
            .iter()
            .zip(truths.get(precision).into_iter().flatten())
            .map(|(got, checkpoint)| finite(dynamics.distance(got, &checkpoint.truth)));
        let mut drifts: BTreeMap<String, Curve> = BTreeMap::new();
        for (name, drift) in outputs.iter().flat_map(|got| dynamics.drifts(inputs, got)) {
            drifts.entry(name.to_owned()).or_default().push(finite(drift));
        }
        ErrorCurves { label: label.clone(), precision: *precision, errors: errors.collect(), drifts }
    };
    let whole =
        inputs.clone().with(dynamics.steps_parameter(), Value::Count(steps.last().copied().unwrap_or(0)));
    let bands = truths.iter().map(band).collect();
    let paths = solutions.iter().map(path).collect();
    Trajectory {
        input: problem.describe(&whole),
        measure: dynamics.distance_name().to_owned(),
        steps,
        bands,
        paths,
    }
}

/// The steps that a report's plot follows a solution for on the simulator, which is slow.
const SIMULATED_STEPS: usize = 30;

/// The trajectory of each track that gives answers, for a lab that has time steps.
pub fn for_report(
    context: &Context,
    lab: &Lab,
    submission: &Submission,
    tracks: &[TrackReport],
    seed: u64,
) -> Result<Option<Trajectory>> {
    let Some((dynamics, name)) = lab.problem.dynamics().zip(lab.manifest.diverge_case.as_ref()) else {
        return Ok(None);
    };
    let case = lab.case(name.get_ref())?;
    let precision = case.precision.unwrap_or(Precision::F32);
    let inputs = lab.inputs(case, Some(precision), seed, 0)?;
    let steps = checkpoints(inputs.count(dynamics.steps_parameter()));
    let mut runs = Vec::new();
    for report in tracks.iter().filter(|report| {
        matches!(report.verdict, Verdict::Passed | Verdict::Wrong) && report.findings.is_empty()
    }) {
        terminal::progress(&format!("{} {}: following the error through time", lab.name, report.track));
        let build = report.build.unwrap_or_default();
        let Ok(solution) =
            Solution::prepare_as(context, lab, submission, report.track, &Lease::default(), build)?
        else {
            continue;
        };
        let mut side = Side::new(context, &solution, precision, true)?;
        let is_simulated = solution.is_simulated();
        let affordable = steps.iter().filter(|&&step| !is_simulated || step <= SIMULATED_STEPS);
        let outputs: Vec<Values> = affordable.map_while(|&step| side.try_after(&inputs, step).ok()).collect();
        let remark =
            if is_simulated { format!(" (simulated, {SIMULATED_STEPS} steps)") } else { String::new() };
        runs.push((side.label() + &remark, outputs));
    }
    let solutions: Vec<_> =
        runs.iter().map(|(label, outputs)| (label.clone(), precision, outputs.as_slice())).collect();
    Ok(Some(measure(&**lab.problem, dynamics, &inputs, steps, &[precision], &solutions)))
}
