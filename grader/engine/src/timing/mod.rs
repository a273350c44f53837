//! Times a solution that has passed its cases, beside the lab's ladder.

mod forecast;
pub(crate) mod input;
mod mpi;
pub(crate) mod sampling;
mod schedule;
mod start;
#[cfg(test)]
mod tests;
pub(crate) mod timed_solution;

use parlab_base::error::{Error, Result};
use parlab_base::os;
use parlab_base::parallel::in_parallel;
use parlab_lab::manifest::{Clock, SpeedScale, TimingPlan};
use parlab_lab::{BASELINE, Lab, REFERENCE, Submission, Track};
use parlab_reference::Precision;
use parlab_report::{SOLUTION, Timeline, Timing};
use parlab_runner::Call;
use sampling::{TimingError, TimingFailure};
use timed_solution::TimedSolution;

use crate::context::Context;
use crate::judge::{self, Conclusion, Controls, Standing};
use crate::solution::Solution;

pub use schedule::{Extent, thread_counts};

pub enum TimingOutcome {
    /// The timeline is of a call that is timed from host to host.
    Measured(Box<Timing>, Option<Timeline>),
    /// The solution failed on a timed input.
    Failed(Box<Conclusion>),
    /// One of the lab's own solutions failed, which is not the student's doing. This note says how.
    Abandoned(String),
}

/// The rungs and the baseline that a solution is timed beside.
pub struct Rivals<'a> {
    timed: Vec<TimedSolution<'a>>,
    /// It has no measurements yet.
    ladder: Timing,
    extent: Extent,
}

impl<'a> Rivals<'a> {
    /// Builds those that `extent` needs.
    pub fn build(
        context: &Context,
        solution: &Solution<'a>,
        plan: &TimingPlan,
        extent: Extent,
    ) -> Result<Self> {
        let Solution { lab, track, .. } = *solution;
        let rungs = lab.ladder(track)?;
        let ladder = ladder(solution, &rungs, plan)?;
        let mut others: Vec<_> = rungs
            .into_iter()
            .filter(|rung| Some(rung.label()) != ladder.same_as.as_deref())
            .filter(|rung| {
                extent == Extent::Plots
                    || rung.label() == REFERENCE
                    || ladder.standards().contains(&rung.label())
            })
            .map(|rung| (rung, track))
            .collect();
        others.push((lab.shipped(BASELINE)?, lab.baseline_track()));
        let build = |(other, track): &(Submission, Track)| {
            let built = Solution::require(context, lab, other, *track, &solution.lease)?;
            Ok(TimedSolution { is_trusted: true, ..TimedSolution::new(other.label(), built) })
        };
        Ok(Self { timed: in_parallel(&others, build).into_iter().collect::<Result<_>>()?, ladder, extent })
    }

    /// Opens their devices ahead of the timing, which takes over a second.
    pub fn started(mut self, lab: &Lab) -> Result<Self> {
        start::together(&mut self.timed, |name| self.extent.precisions(lab, name))?;
        Ok(self)
    }
}

/// Times `solution` beside `rivals`.
pub fn time<'a>(
    context: &'a Context,
    solution: Solution<'a>,
    rivals: Rivals<'a>,
    plan: &TimingPlan,
    seed: u64,
) -> Result<TimingOutcome> {
    time_beside(solution, &mut Controls::new(context), rivals, plan, seed)
}

fn time_beside<'a>(
    solution: Solution<'a>,
    controls: &mut Controls<'a>,
    Rivals { mut timed, ladder, extent }: Rivals<'a>,
    plan: &TimingPlan,
    seed: u64,
) -> Result<TimingOutcome> {
    let Solution { lab, track, .. } = solution;
    timed.insert(0, TimedSolution::new(SOLUTION, solution));
    let measured = match lab.problem.distributed() {
        Some(problem) => mpi::measure(&mut timed, problem, plan, seed, extent, ladder),
        None => schedule::measure(&mut timed, plan, seed, extent, ladder),
    };
    let mut solution = timed.swap_remove(0).solution;
    drop(timed);
    match measured {
        Ok(timing) => {
            let has_timeline =
                extent == Extent::Plots && plan.clock == Clock::HostToHost && track == Track::Gpu;
            let timeline = has_timeline.then(|| timeline(&mut solution, plan, &timing, seed)).flatten();
            Ok(TimingOutcome::Measured(Box::new(timing), timeline))
        }
        Err(TimingError::Failed(failure)) if failure.name == SOLUTION => {
            if let Standing::Excused(note) | Standing::Undecided(note) =
                controls.standing(&solution, &failure.trial)?
            {
                return Ok(TimingOutcome::Abandoned(note));
            }
            let reproduce = solution.command("grade", seed);
            Ok(TimingOutcome::Failed(Box::new(judge::explain(
                &mut solution,
                controls,
                failure.trial,
                &[],
                &[],
                reproduce,
            )?)))
        }
        Err(TimingError::Failed(failure)) => {
            let TimingFailure { name, trial } = *failure;
            Ok(TimingOutcome::Abandoned(format!(
                "Timing stopped, because {name} failed. {}.",
                trial.describe(lab)
            )))
        }
        Err(TimingError::Command(error)) => Err(error),
    }
}

/// A timing that knows the ladder, and has no measurements yet.
fn ladder(solution: &Solution, rungs: &[Submission], plan: &TimingPlan) -> Result<Timing> {
    let Solution { lab, track, .. } = *solution;
    let name = |rung: &Submission| rung.label().to_owned();
    // A rung that is itself being graded is timed once, as the solution.
    let same_as = rungs.iter().find(|rung| rung.origin == solution.submission.origin).map(name);
    let rungs: Vec<String> = rungs.iter().map(name).collect();
    let mut par = plan.par.get_ref().clone();
    // A handout has no ladder: it is timed against the baseline, and the points for speed are withheld.
    if !lab.is_handed_out() {
        par = name(&lab.shipped(&par)?);
        if !rungs.contains(&par) {
            return Err(Error::usage(format!(
                "{}: `par` is {par}, which is no rung of the {track} track",
                lab.name
            )));
        }
    }
    let plain = rungs
        .first()
        .filter(|_| lab.plan(track).is_ok_and(|plan| plan.points.speed_scale == SpeedScale::Ladder));
    Ok(Timing { cores: os::cores(), plain: plain.cloned(), par, rungs, same_as, ..Timing::default() })
}

/// The timeline of one more call at the scored input, and the speed of plain copies on the same card.
fn timeline(solution: &mut Solution, plan: &TimingPlan, timing: &Timing, seed: u64) -> Option<Timeline> {
    let own = timing.scored(SOLUTION).filter(|own| !own.estimate)?;
    let precision = timing.scored_precision.unwrap_or(Precision::F64);
    let inputs = solution.lab.problem.generate(&plan.scored.settings(), precision, seed).ok()?;
    let bytes_per_second = inputs.size_bytes() as f64 / own.seconds();
    let trace = solution.call(&[inputs], &Call::within(solution.case_limit())).ok()?.trace?;
    let link = solution.executor.measure_link();
    let link_share = link.map(|link| bytes_per_second / link.to_card);
    Some(Timeline { link, link_share, ..Timeline::new(timing.scored_input.clone(), &trace) })
}
