//! An estimate that earns points.
//!
//! An estimate checks no answer, so a solution that left out work on large inputs would look fast. The largest timed
//! input that the simulator can afford is therefore run whole and judged, and a larger one must take about as many
//! instructions for its work.

use parlab_base::error::Result;
use parlab_base::format::figure;
use parlab_base::{hash, terminal};
use parlab_cuda::{CardModel, Estimate, SimulatorMode};
use parlab_lab::manifest::TimingPlan;
use parlab_report::estimate::{Audit, LadderEstimate};
use parlab_runner::Call;

use super::ladder::place;
use super::workload::Workload;
use crate::context::Context;
use crate::solution::Solution;

/// A few seconds of the simulator's time.
const AFFORDABLE_INSTRUCTIONS: f64 = 60e6;
/// Of the instructions for each unit of work on the input that was judged. A fixed cost explains no larger fall.
const LEAST_SHARE: f64 = 0.5;
/// No honest work is expected to beat the whole ladder by more.
const MOST_LEAD: f64 = 1.5;

pub fn card_key(card: &CardModel) -> String {
    hash::key(&[&card.to_file()])
}

/// `solution` has passed its cases.
pub fn for_points<'a>(
    context: &'a Context,
    solution: &Solution<'a>,
    card: &'a CardModel,
    plan: &TimingPlan,
    seed: u64,
) -> Result<LadderEstimate> {
    let workloads = Workload::all_of(context, solution.lab, card, plan)?;
    let ladder = place(&workloads[0], solution, card, plan)?;
    let fastest = ladder.rungs.iter().map(|rung| ladder.judged(rung)).reduce(f64::min).unwrap_or(0.0);
    let lead = fastest / ladder.judged(&ladder.solution());
    let doubt = if context.gpus().is_ok_and(|gpus| !gpus.toolchain.is_nvrtc()) {
        Some("clang's code is not what a card would run".to_owned())
    } else if lead > MOST_LEAD {
        Some(format!("it is {} times as fast as the best rung", figure(lead)))
    } else {
        doubt_about_work(&workloads, solution, &ladder, seed)?
    };
    Ok(LadderEstimate { audit: Some(Audit { card_key: card_key(card), doubt }), ..ladder })
}

fn doubt_about_work<'a>(
    workloads: &[Workload<'a>],
    solution: &Solution<'a>,
    ladder: &LadderEstimate,
    seed: u64,
) -> Result<Option<String>> {
    let instructions = |estimate: &Estimate| estimate.sum(|kernel| kernel.instructions);
    for (index, workload) in workloads.iter().enumerate() {
        let (own, input) = (instructions(&workload.of(solution)?), workload.input()?);
        if own > AFFORDABLE_INSTRUCTIONS && index + 1 < workloads.len() {
            continue;
        }
        terminal::progress(&format!("{} gpu: running {} whole", solution.lab.name, input.input));
        let mut whole = solution.with_device(|target| target.simulate(SimulatorMode::Plain));
        let inputs = workload.generate(seed)?;
        let share = instructions(&ladder.own) / ladder.input.work / (own / input.work);
        return Ok(match whole.outputs(&inputs, &Call::within(whole.case_limit())) {
            Err(failure) => Some(format!("it gave no answer for {} ({})", input.input, failure.message)),
            Ok(outputs) if !solution.oracle.judge_beside(&inputs, &outputs, None, seed)?.passed() => {
                Some(format!("its answer for {} is wrong", input.input))
            }
            Ok(_) if share < LEAST_SHARE => Some(format!(
                "it does only {} times as much for each unit of work on {} as on {}, where its answer was checked",
                figure(share),
                ladder.input.input,
                input.input
            )),
            Ok(_) => None,
        });
    }
    Ok(None)
}
