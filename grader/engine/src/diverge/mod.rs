//! Runs two solutions side by side, and says where they part, how far, and whether it is rounding or a bug.

mod experiments;
pub mod plan;
mod side;
mod trajectory;

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_lab::Lab;
use parlab_reference::{Precision, Problem, Values, ulps_between};
use parlab_report::divergence::{self, Difference, Divergence, DivergenceVerdict, SideReport, UlpClass};
use parlab_report::{TrackReport, Verdict};
use parlab_runner::Call;
use side::Side;

use crate::cases::Selection;
use crate::context::Context;
use crate::grade::{self, Depth};
use crate::trial::{FailedTrial, Trial};

pub use side::{SidePlan, SideSpec};
pub use trajectory::for_report;

/// The upper ends of the histogram's classes, in units in the last place.
const ULP_CLASSES: [u64; 7] = [0, 1, 2, 4, 16, 1024, u64::MAX];

/// `inputs` must be exact in the lower of the two precisions, so that both sides start from the same numbers.
pub fn compare(
    context: &Context,
    lab: &Lab,
    plans: &[SidePlan; 2],
    inputs: &Values,
    last_step: usize,
    seed: u64,
) -> Result<Divergence> {
    // Grading waits for a card, so it goes before the sides take theirs.
    let checks = check_both(context, lab, plans, seed)?;
    let builds = checks.each_ref().map(|check| check.build.unwrap_or_default());
    let mut sides = Side::build_both(context, lab, plans, builds)?;
    let problem = &**lab.problem;
    let steps = trajectory::checkpoints(last_step);
    let mut outputs = Vec::new();
    let mut reports = Vec::new();
    for (side, check) in sides.iter_mut().zip(checks) {
        terminal::progress(&format!("running {}", side.label()));
        let own: Vec<Values> = steps.iter().map(|&step| side.after(inputs, step)).collect::<Result<_>>()?;
        reports.push(with_check(judge(side, inputs, &steps, &own, seed)?, check));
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
        (true, _) => DivergenceVerdict::Bug,
        (false, Some(_)) => DivergenceVerdict::Rounding,
        (false, None) => DivergenceVerdict::Identical,
    };

    terminal::progress("changing one thing at a time");
    let experiments = if verdict == DivergenceVerdict::Rounding {
        experiments::find_causes(context, &sides, problem.dynamics(), inputs, last_step)?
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
    let trajectory = problem
        .dynamics()
        .map(|dynamics| trajectory::measure(problem, dynamics, inputs, steps, &precisions, &solutions));
    let input = problem.describe(&sides[0].inputs(inputs, last_step));
    Ok(Divergence {
        format: divergence::FORMAT,
        lab: lab.name.clone(),
        input,
        machine: context.machine(),
        verdict,
        causes,
        sides: reports,
        first_difference,
        experiments,
        trajectory,
    })
}

/// What `parlab check` says of each side. A fault such as a read out of bounds may leave one input's numbers right.
fn check_both(context: &Context, lab: &Lab, [a, b]: &[SidePlan; 2], seed: u64) -> Result<[TrackReport; 2]> {
    let selection = Selection { seed, ..Selection::default() };
    let check =
        |plan: &SidePlan| grade::track(context, lab, &plan.submission, plan.track, &selection, Depth::Check);
    let first = check(a)?;
    let is_same = a.track == b.track && a.submission.origin == b.submission.origin;
    let second = if is_same { first.clone() } else { check(b)? };
    Ok([first, second])
}

/// A side that the lab's cases refuse is wrong, whatever it made of this input.
fn with_check(side: SideReport, check: TrackReport) -> SideReport {
    let is_refused = check.verdict.is_judged() && check.verdict != Verdict::Passed;
    SideReport { fault: side.fault.or(is_refused.then_some(check.message)), causes: check.causes, ..side }
}

/// Equal as numbers, whatever their precisions.
fn same_numbers(a: &Values, b: &Values) -> bool {
    a.in_precision(Precision::F64).same_bits(&b.in_precision(Precision::F64))
}

/// Judges the first steps, where a bug stands out most, and the last.
fn judge(side: &Side, inputs: &Values, steps: &[usize], outputs: &[Values], seed: u64) -> Result<SideReport> {
    let refuse = |at: usize| -> Result<Option<String>> {
        let trial = Trial {
            name: "this run".to_owned(),
            inputs: side.inputs(inputs, steps[at]),
            call: Call::within(side.solution.case_limit()),
            seed,
        };
        let judgement = trial.judge(&side.solution.oracle, &outputs[at])?;
        Ok((!judgement.passed()).then(|| {
            FailedTrial::Wrong(trial, Values::default(), judgement).describe(side.solution.lab) + "."
        }))
    };
    let judged = (0..steps.len()).filter(|&at| at < 3 || at + 1 == steps.len());
    let fault = judged.map(refuse).find_map(Result::transpose).transpose()?;
    Ok(SideReport {
        label: side.label(),
        device: side.solution.device_name().map(str::to_owned),
        fault,
        causes: Vec::new(),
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
    let problem = &**a.solution.lab.problem;
    Ok(Difference {
        step: problem.dynamics().map(|_| different),
        ..describe(problem, inputs, &outputs, a.precision.min(b.precision))
    })
}

fn describe(
    problem: &dyn Problem,
    inputs: &Values,
    [a, b]: &[Values; 2],
    precision: Precision,
) -> Difference {
    let starts = std::iter::once(0).chain(ULP_CLASSES.map(|to| to.saturating_add(1)));
    let ulps = starts
        .zip(ULP_CLASSES)
        .map(|(from, to)| UlpClass { from, to: (to < u64::MAX).then_some(to), count: 0 })
        .collect();
    let mut difference = Difference { step: None, place: String::new(), values: Default::default(), ulps };
    let mut first = usize::MAX;
    for ((name, left), (_, right)) in a.arrays().zip(b.arrays()) {
        for (index, (x, y)) in left.to_f64().into_iter().zip(right.to_f64()).enumerate() {
            let apart =
                if left.precision().is_some() { ulps_between(x, y, precision) } else { (x - y).abs() as u64 };
            difference.ulps[ULP_CLASSES.partition_point(|&to| to < apart)].count += 1;
            if x.to_bits() != y.to_bits() && index < first {
                let show = |value: f64, precision: Option<Precision>| {
                    precision.map_or(value.to_string(), |precision| precision.show(value))
                };
                first = index;
                difference.place = problem.place(inputs, name, index);
                difference.values = [show(x, left.precision()), show(y, right.precision())];
            }
        }
    }
    difference
}
