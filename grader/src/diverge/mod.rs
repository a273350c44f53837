//! Runs two solutions side by side, and says where they part, how far, and whether it is rounding or a bug.

mod experiments;
pub mod show;
mod side;
mod trajectory;

use experiments::Experiment;
use parlab_reference::{Cause, Lab, Precision, Values, ulps_between};
use serde::Serialize;
pub use side::{Side, SideSpec};
pub use trajectory::Trajectory;

use crate::context::Context;
use crate::course::{Assignment, Submission};
use crate::error::Result;
use crate::grade::{self, Depth};
use crate::judge::{Miss, Selection, Trial};
use crate::report::{self, Machine, TrackReport, Verdict};
use crate::run::{Call, Runner};
use crate::terminal;

const FORMAT: u32 = 1;
/// The steps that a report's plot follows a solution for on the simulator, which is slow.
const SIMULATED_STEPS: usize = 30;
/// The upper ends of the histogram's classes, in units in the last place.
const ULP_CLASSES: [u64; 7] = [0, 1, 2, 4, 16, 1024, u64::MAX];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Identical,
    Rounding,
    Bug,
}

#[derive(Debug, Serialize)]
pub struct Divergence {
    pub format: u32,
    pub lab: String,
    pub input: String,
    pub machine: Machine,
    pub verdict: Conclusion,
    /// For rounding, each cause that an experiment confirmed.
    pub causes: Vec<Cause>,
    pub sides: Vec<SideReport>,
    pub first_difference: Option<Difference>,
    pub experiments: Vec<Experiment>,
    pub trajectory: Option<Trajectory>,
}

#[derive(Debug, Serialize)]
pub struct SideReport {
    pub label: String,
    pub device: Option<String>,
    /// Why the judge refuses it, if it does.
    pub fault: Option<String>,
    /// What the lab's cases make of a side that is refused.
    pub causes: Vec<report::Cause>,
}

/// The outputs at the first step after which they are not the same.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// `None` in a lab without steps.
    pub step: Option<usize>,
    /// The first value that differs, and what each side has there.
    pub place: String,
    pub values: [String; 2],
    pub ulps: Vec<UlpClass>,
}

/// How many values lie between `from` and `to` units in the last place apart. The last class has no `to`.
#[derive(Debug, Serialize)]
pub struct UlpClass {
    pub from: u64,
    pub to: Option<u64>,
    pub count: usize,
}

/// `inputs` must be exact in the lower of the two precisions, so that both sides start from the same numbers.
pub fn compare(
    context: &Context,
    mut sides: [Side; 2],
    inputs: &Values,
    last_step: usize,
    seed: u64,
) -> Result<Divergence> {
    let assignment = sides[0].runner.assignment;
    let (lab, steps) = (&*assignment.lab, trajectory::checkpoints(last_step));
    let (mut outputs, mut reports) = (Vec::new(), Vec::new());
    for side in &mut sides {
        terminal::progress(&format!("running {}", side.label()));
        let own: Vec<Values> = steps.iter().map(|&step| side.after(inputs, step)).collect::<Result<_>>()?;
        reports.push(judge(context, side, inputs, &steps, &own, seed)?);
        outputs.push(own);
    }
    let differing = (0..steps.len()).find(|&at| !same_numbers(&outputs[0][at], &outputs[1][at]));
    let bracket = differing.map(|at| {
        (
            at.checked_sub(1).map_or(0, |before| steps[before]),
            steps[at],
            [outputs[0][at].clone(), outputs[1][at].clone()],
        )
    });
    let first_difference =
        bracket.map(|bracket| first_difference(&mut sides, inputs, bracket)).transpose()?;
    let verdict = match (reports.iter().any(|side| side.fault.is_some()), differing) {
        (true, _) => Conclusion::Bug,
        (false, Some(_)) => Conclusion::Rounding,
        (false, None) => Conclusion::Identical,
    };

    terminal::progress("changing one thing at a time");
    let experiments = if verdict == Conclusion::Rounding {
        experiments::find_causes(&sides, lab.dynamics(), inputs, last_step)?
    } else {
        Vec::new()
    };
    let mut causes: Vec<_> = experiments
        .iter()
        .filter(|experiment| experiment.confirms)
        .map(|experiment| experiment.tests)
        .collect();
    causes.dedup();
    let solutions: Vec<_> = sides
        .iter()
        .zip(&outputs)
        .map(|(side, own)| (side.label(), side.precision, own.as_slice()))
        .collect();
    let mut precisions = vec![sides[0].precision, sides[1].precision];
    precisions.dedup();
    let trajectory =
        lab.dynamics().map(|dynamics| Trajectory::new(lab, dynamics, inputs, steps, &precisions, &solutions));
    let (lab, input) = (assignment.name.clone(), lab.describe(&sides[0].inputs(inputs, last_step)));
    Ok(Divergence {
        format: FORMAT,
        lab,
        input,
        machine: Machine::here(context),
        verdict,
        causes,
        sides: reports,
        first_difference,
        experiments,
        trajectory,
    })
}

/// Equal as numbers, whatever their precisions.
fn same_numbers(a: &Values, b: &Values) -> bool {
    a.in_precision(Precision::F64).same_bits(&b.in_precision(Precision::F64))
}

/// Judges the first steps, where a bug stands out most, and the last.
fn judge(
    context: &Context,
    side: &Side,
    inputs: &Values,
    steps: &[usize],
    outputs: &[Values],
    seed: u64,
) -> Result<SideReport> {
    let Runner { assignment, submission, track, .. } = &side.runner;
    let refuse = |at: usize| {
        let trial = Trial {
            name: "this run".to_owned(),
            inputs: side.inputs(inputs, steps[at]),
            call: Call::within(side.runner.case_limit()),
            seed,
        };
        let judgement = trial.judge(assignment, &outputs[at]);
        (!judgement.passed())
            .then(|| Miss::Wrong(trial, Values::default(), judgement).describe(assignment) + ".")
    };
    let fault = (0..steps.len()).filter(|&at| at < 3 || at + 1 == steps.len()).find_map(refuse);
    let diagnose = |_| {
        grade::track(
            context,
            assignment,
            submission,
            *track,
            &Selection { seed, ..Selection::default() },
            Depth::Check,
        )
    };
    let causes = fault.as_ref().map(diagnose).transpose()?.map(|report| report.causes).unwrap_or_default();
    Ok(SideReport {
        label: side.label(),
        device: side.runner.device_name().map(str::to_owned),
        fault,
        causes,
    })
}

/// Bisects between a step at which the sides agree and a later one at which they gave these different outputs.
fn first_difference(
    [a, b]: &mut [Side; 2],
    inputs: &Values,
    (mut same, mut different, mut outputs): (usize, usize, [Values; 2]),
) -> Result<Difference> {
    while different - same > 1 {
        let step = same.midpoint(different);
        let now = [a.after(inputs, step)?, b.after(inputs, step)?];
        if same_numbers(&now[0], &now[1]) { same = step } else { (different, outputs) = (step, now) }
    }
    let lab = &*a.runner.assignment.lab;
    Ok(Difference {
        step: lab.dynamics().map(|_| different),
        ..describe(lab, inputs, &outputs, a.precision.min(b.precision))
    })
}

fn describe(lab: &dyn Lab, inputs: &Values, [a, b]: &[Values; 2], precision: Precision) -> Difference {
    let starts = std::iter::once(0).chain(ULP_CLASSES.map(|to| to.saturating_add(1)));
    let ulps = starts
        .zip(ULP_CLASSES)
        .map(|(from, to)| UlpClass { from, to: (to < u64::MAX).then_some(to), count: 0 })
        .collect();
    let (mut difference, mut first) =
        (Difference { step: None, place: String::new(), values: Default::default(), ulps }, usize::MAX);
    for ((name, left), (_, right)) in a.arrays().zip(b.arrays()) {
        for (index, (x, y)) in left.to_f64().into_iter().zip(right.to_f64()).enumerate() {
            let apart =
                if left.precision().is_some() { ulps_between(x, y, precision) } else { (x - y).abs() as u64 };
            difference.ulps[ULP_CLASSES.partition_point(|&to| to < apart)].count += 1;
            if x.to_bits() != y.to_bits() && index < first {
                let show = |value: f64, precision: Option<Precision>| {
                    precision.map_or(value.to_string(), |precision| precision.show(value))
                };
                (first, difference.place) = (index, lab.place(inputs, name, index));
                difference.values = [show(x, left.precision()), show(y, right.precision())];
            }
        }
    }
    difference
}

/// The trajectory of each track that gives answers, for a lab that has time steps.
pub fn for_report(
    context: &Context,
    assignment: &Assignment,
    submission: &Submission,
    tracks: &[TrackReport],
    seed: u64,
) -> Result<Option<Trajectory>> {
    let Some((dynamics, name)) = assignment.lab.dynamics().zip(assignment.manifest.diverge_case.as_ref())
    else {
        return Ok(None);
    };
    let case = assignment.case(name.get_ref())?;
    let precision = case.precision.unwrap_or(Precision::F32);
    let inputs = assignment.inputs(case, Some(precision), seed, 0)?;
    let (steps, mut runs) = (trajectory::checkpoints(inputs.count(dynamics.steps_parameter())), Vec::new());
    for report in tracks.iter().filter(|report| {
        matches!(report.verdict, Verdict::Passed | Verdict::Wrong) && report.findings.is_empty()
    }) {
        terminal::progress(&format!(
            "{} {}: following the error through time",
            assignment.name, report.track
        ));
        let Ok(runner) = Runner::prepare(context, assignment, submission, report.track)? else { continue };
        let (mut side, is_simulated) = (Side::new(&runner, precision, true), runner.is_simulated());
        let affordable = steps.iter().filter(|&&step| !is_simulated || step <= SIMULATED_STEPS);
        let outputs: Vec<Values> = affordable.map_while(|&step| side.try_after(&inputs, step).ok()).collect();
        let remark =
            if is_simulated { format!(" (simulated, {SIMULATED_STEPS} steps)") } else { String::new() };
        runs.push((side.label() + &remark, outputs));
    }
    let solutions: Vec<_> =
        runs.iter().map(|(label, outputs)| (label.clone(), precision, outputs.as_slice())).collect();
    Ok(Some(Trajectory::new(&*assignment.lab, dynamics, &inputs, steps, &[precision], &solutions)))
}
