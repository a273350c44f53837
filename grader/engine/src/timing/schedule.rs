//! Decides what to time for a report: sizes, the ladder at the scored size, and thread counts.

use std::time::Duration;

use parlab_base::error::Result;
use parlab_lab::manifest::{Recipe, TimingPlan};
use parlab_lab::{BASELINE, REFERENCE, Track};
use parlab_report::{GpuSetUp, Measurement, SOLUTION, Sample, Timing, Verdict};
use parlab_runner::SetUp;

use super::forecast::{Forecast, forecast};
use super::input::{FEW_SAMPLES, MANY_SAMPLES, TimedInput};
use super::sampling::{Sampler, TimingError, measure_all};
use super::start;
use super::timed_solution::TimedSolution;
use crate::solution::Solution;

/// A solution that would take longer than this at the scored size is scaled from a smaller one.
const SCORED_SECONDS: f64 = 3.0;
/// Who is timed at every size.
pub(super) const PLOTTED: [&str; 3] = [SOLUTION, REFERENCE, BASELINE];

/// An input, and who is timed on it.
struct Step {
    input: TimedInput,
    names: Vec<String>,
    /// One who would take longer than this for a call gets an estimate instead.
    patience_seconds: f64,
}

/// How much to time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every size, precision, thread count and rung that a report plots.
    Plots,
    /// Only what the points need: the scored input beside the rungs that it is judged by and the reference, and the way up to it.
    Score,
}

/// Fills in the measurements of `timing`, whose ladder is known. The solution is the first of `solutions`.
pub(super) fn measure(
    solutions: &mut [TimedSolution],
    plan: &TimingPlan,
    seed: u64,
    extent: Extent,
    mut timing: Timing,
) -> Result<Timing, TimingError> {
    let Solution { lab, track, .. } = solutions[0].solution;
    let scored = TimedInput {
        samples: MANY_SAMPLES,
        ..TimedInput::new(lab, plan.scored.settings(), lab.precisions()[0], timing.cores, seed)?
    };
    let input =
        |recipe: &Recipe| TimedInput::new(lab, recipe.settings(), scored.precision, scored.cores, seed);
    let others = scored.also_scored(plan.also_scored.iter().map(input))?;
    timing.also_scored = others.iter().map(|input| input.blank.input.clone()).collect();
    let standards: Vec<String> = timing.standards().into_iter().map(str::to_owned).collect();
    let standards: Vec<&str> = standards.iter().map(String::as_str).collect();
    let steps = steps(solutions, plan, (&scored, &others), &standards, extent)?;
    solutions.iter_mut().for_each(|timed| timed.solution.executor.prefer_loading_speed());
    let is_compared = |timed: &&mut TimedSolution| {
        PLOTTED.contains(&timed.name.as_str()) || standards.contains(&timed.name.as_str())
    };
    start::together(solutions.iter_mut().filter(is_compared), steps.iter().map(|step| step.input.precision))?;
    for step in steps {
        let measured = step.run(solutions, &timing.measurements)?;
        timing.measurements.extend(measured);
    }
    solutions[1..].iter_mut().for_each(|timed| timed.solution.stop());
    let mut rungs: Vec<_> = solutions.iter_mut().filter(|timed| !is_compared(timed)).collect();
    for rungs in rungs.chunks_mut(start::AT_ONCE) {
        start::together(rungs.iter_mut().map(|timed| &mut **timed), [scored.precision])?;
        for timed in rungs {
            let step = Step::new(scored.clone(), &[&timed.name], SCORED_SECONDS);
            let measured = step.run(std::slice::from_mut(timed), &timing.measurements)?;
            timing.measurements.extend(measured);
            timed.solution.stop();
        }
    }
    let SetUp { start, compile, pin } = solutions[0].solution.executor.set_up();
    timing.set_up = (track == Track::Gpu).then_some(GpuSetUp {
        start_seconds: start.as_secs_f64(),
        compile_seconds: compile.as_secs_f64(),
        pin_seconds: pin.as_secs_f64(),
    });
    // No rung can be called reached unless all were timed.
    if extent != Extent::Plots {
        timing.rungs.clear();
    }
    Ok(Timing { scored_input: scored.blank.input, scored_precision: scored.blank.precision, ..timing })
}

/// The steps in their order: sizes from the smallest, so that each predicts the next; then threads.
fn steps(
    solutions: &[TimedSolution],
    plan: &TimingPlan,
    (scored, others): (&TimedInput, &[TimedInput]),
    standards: &[&str],
    extent: Extent,
) -> Result<Vec<Step>> {
    let Solution { lab, track, .. } = solutions[0].solution;
    let for_plots = extent == Extent::Plots;
    let mut all = Vec::new();
    for precision in lab.precisions().into_iter().filter(|&one| for_plots || one == scored.precision) {
        for recipe in plan.sizes.iter().chain((precision != scored.precision).then_some(&plan.scored)) {
            let input = TimedInput::new(lab, recipe.settings(), precision, scored.cores, scored.seed)?;
            let is_scored = others.iter().chain([scored]).any(|scored| scored.blank == input.blank);
            if !is_scored && (for_plots || input.blank.work < scored.blank.work) {
                let names: &[&str] = if for_plots { &PLOTTED } else { &[SOLUTION, BASELINE] };
                all.push(Step::new(input, names, plan.sample_seconds));
            }
        }
    }
    let few = TimedInput { samples: FEW_SAMPLES, ..scored.clone() };
    let plots_threads = for_plots && track == Track::Cpu;
    // A baseline that is far slower than a card is not worth waiting for.
    let baseline_seconds = if plots_threads { SCORED_SECONDS } else { plan.sample_seconds };
    for input in [scored].into_iter().chain(others) {
        let mut step =
            Step::new(input.clone(), &[&[SOLUTION, REFERENCE], standards].concat(), SCORED_SECONDS);
        step.input.brief.retain(|name| name != SOLUTION && !standards.contains(&name.as_str()));
        all.push(step);
        all.push(Step::new(
            TimedInput { samples: FEW_SAMPLES, ..input.clone() },
            &[BASELINE],
            baseline_seconds,
        ));
    }
    all.sort_by(|Step { input: a, .. }, Step { input: b, .. }| {
        a.precision.cmp(&b.precision).then(a.blank.work.total_cmp(&b.blank.work))
    });
    for threads in thread_counts(scored.cores).into_iter().filter(|_| plots_threads) {
        all.push(Step::new(TimedInput { threads, ..few.clone() }, &[SOLUTION, REFERENCE], SCORED_SECONDS));
    }
    Ok(all)
}

impl Step {
    /// All are measured briefly.
    fn new(input: TimedInput, names: &[&str], patience_seconds: f64) -> Self {
        let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
        Self { input: TimedInput { brief: names.clone(), ..input }, names, patience_seconds }
    }

    /// Measures those who take part and are quick enough, to judge by `earlier`. The others get an estimate if
    /// one can be trusted, and otherwise a single call.
    fn run(
        self,
        solutions: &mut [TimedSolution],
        earlier: &[Measurement],
    ) -> Result<Vec<Measurement>, TimingError> {
        let Self { mut input, names, patience_seconds } = self;
        input.time_limit = input.time_limit.max(Duration::from_secs_f64(10.0 * patience_seconds));
        let mut settled = Vec::new();
        let mut samplers: Vec<&mut dyn Sampler> = Vec::new();
        let takes_a_guide = solutions[0].solution.oracle.takes_a_guide();
        for timed in solutions.iter_mut().filter(|timed| names.contains(&timed.name)) {
            let forecast = forecast(earlier, &timed.name, &input);
            match forecast.filter(|forecast| forecast.estimate.seconds() > patience_seconds) {
                None => samplers.push(timed),
                Some(_) if input.threads != input.cores => {}
                Some(Forecast { estimate, is_trusted: true }) => settled.push(estimate),
                Some(Forecast { estimate, .. }) => match try_once(timed, &input)? {
                    Some(sample) if sample.seconds <= patience_seconds => samplers.push(timed),
                    Some(sample) => settled.push(Measurement {
                        estimate: false,
                        calls_per_sample: 1,
                        samples: vec![sample],
                        ..estimate
                    }),
                    None => settled.push(at_least(estimate, input.time_limit)),
                },
            }
        }
        // The solution then comes last, after the rungs whose answers guide its judge.
        if takes_a_guide {
            samplers.reverse();
        }
        Ok([settled, measure_all(&input, &mut samplers)?].concat())
    }
}

/// One call of a solution that may be far too slow for `input`; `None` if it is.
fn try_once(timed: &mut TimedSolution, input: &TimedInput) -> Result<Option<Sample>, TimingError> {
    match timed.run(input, 1, "trial", true) {
        Err(TimingError::Failed(failure)) if failure.trial.verdict() == Verdict::TimedOut => Ok(None),
        sample => sample.map(Some),
    }
}

fn at_least(mut estimate: Measurement, time: Duration) -> Measurement {
    estimate.samples.iter_mut().for_each(|sample| sample.seconds = sample.seconds.max(time.as_secs_f64()));
    estimate
}

/// The thread counts below `cores` that a speedup plot shows.
pub fn thread_counts(cores: usize) -> Vec<usize> {
    (1..cores)
        .filter(|&count| {
            count.is_power_of_two() || (count % 3 == 0 && (count / 3).is_power_of_two() && count * 4 > cores)
        })
        .collect()
}
