//! Decides what to time for a report: sizes, the ladder at the scored size, and thread counts.

use std::time::Duration;

use parlab_base::error::Result;
use parlab_lab::manifest::{Clock, Recipe, TimingPlan};
use parlab_lab::{BASELINE, Lab, REFERENCE, Track};
use parlab_reference::Precision;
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
/// The speedup is plotted at the largest input on which the solution needs no more than this on one thread.
const ONE_THREAD_SECONDS: f64 = 0.5;
/// Samples that lie this close together leave more of them nothing to change. A card's kernels mostly do.
const AGREEMENT: f64 = 0.01;
/// The rungs that only the ladder's chart shows take turns in groups of this many, each of which holds its own arrays.
const RUNGS_AT_ONCE: usize = 3;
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

impl Extent {
    /// Those in which the solution called `name` is timed.
    pub(super) fn precisions(self, lab: &Lab, name: &str) -> Vec<Option<Precision>> {
        let mut all = lab.precisions();
        if self == Self::Score || !PLOTTED.contains(&name) {
            all.truncate(1);
        }
        all
    }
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
        agreement: AGREEMENT,
        ..TimedInput::new(lab, plan.scored.settings(), lab.precisions()[0], timing.cores, seed)?
    };
    let input = |recipe: &Recipe| {
        let input = TimedInput::new(lab, recipe.settings(), scored.precision, scored.cores, seed)?;
        Ok(TimedInput { agreement: AGREEMENT, ..input })
    };
    let others = scored.also_scored(plan.also_scored.iter().map(input))?;
    timing.also_scored = others.iter().map(|input| input.blank.input.clone()).collect();
    let standards: Vec<String> = timing.standards().into_iter().map(str::to_owned).collect();
    let standards: Vec<&str> = standards.iter().map(String::as_str).collect();
    let steps = steps(solutions, plan, (&scored, &others), &standards, extent)?;
    solutions.iter_mut().for_each(|timed| timed.solution.executor.prefer_loading_speed());
    start::together(solutions, |name| extent.precisions(lab, name))?;
    let inputs: Vec<_> = steps.iter().map(|step| step.input.clone()).collect();
    for step in steps {
        let measured = step.run(&mut *solutions, &timing.measurements)?;
        timing.measurements.extend(measured);
    }
    if extent == Extent::Plots && track == Track::Cpu {
        let input = input_for_threads(&inputs, &scored, &timing);
        timing.threads_input = (input.blank != scored.blank).then(|| input.blank.input.clone());
        for threads in thread_counts(scored.cores) {
            let input = TimedInput { threads, samples: FEW_SAMPLES, ..input.clone() };
            let step = Step::new(input, &[SOLUTION, REFERENCE], SCORED_SECONDS);
            let measured = step.run(&mut *solutions, &timing.measurements)?;
            timing.measurements.extend(measured);
        }
    }
    let (compared, mut rungs): (Vec<_>, Vec<_>) = solutions.iter_mut().partition(|timed| {
        PLOTTED.contains(&timed.name.as_str()) || standards.contains(&timed.name.as_str())
    });
    // A timeline is drawn of one more call, which must be warm too.
    start::stop(compared.into_iter().skip(usize::from(plan.clock == Clock::HostToHost)))?;
    for rungs in rungs.chunks_mut(RUNGS_AT_ONCE) {
        let names: Vec<_> = rungs.iter().map(|timed| timed.name.as_str()).collect();
        let step = Step::new(scored.clone(), &names, SCORED_SECONDS);
        let measured = step.run(rungs.iter_mut().map(|timed| &mut **timed), &timing.measurements)?;
        timing.measurements.extend(measured);
        start::stop(rungs.iter_mut().map(|timed| &mut **timed))?;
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

/// The one of `inputs`, all of which have been timed, on which the solution is timed with fewer threads too.
fn input_for_threads<'a>(
    inputs: &'a [TimedInput],
    scored: &'a TimedInput,
    timing: &Timing,
) -> &'a TimedInput {
    let on_one_thread = |own: &Measurement| {
        own.median(|sample| sample.cpu_seconds).unwrap_or(own.seconds() * own.threads as f64)
    };
    let is_quick = |input: &&TimedInput| {
        timing.of(SOLUTION).any(|own| {
            (&own.input, own.precision) == (&input.blank.input, scored.precision)
                && !own.estimate
                && on_one_thread(own) <= ONE_THREAD_SECONDS
        })
    };
    let smaller = inputs
        .iter()
        .rev()
        .filter(|input| input.precision == scored.precision && input.blank.work < scored.blank.work);
    [scored].into_iter().chain(smaller).find(is_quick).unwrap_or(scored)
}

/// The steps on every core, from the smallest size, so that each predicts the next.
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
    for precision in extent.precisions(lab, SOLUTION) {
        for recipe in plan.sizes.iter().chain((precision != scored.precision).then_some(&plan.scored)) {
            let input = TimedInput::new(lab, recipe.settings(), precision, scored.cores, scored.seed)?;
            let is_scored = others.iter().chain([scored]).any(|scored| scored.blank == input.blank);
            if !is_scored && (for_plots || input.blank.work < scored.blank.work) {
                let names: &[&str] = if for_plots { &PLOTTED } else { &[SOLUTION, BASELINE] };
                all.push(Step::new(input, names, plan.sample_seconds));
            }
        }
    }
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
    fn run<'a: 'b, 'b>(
        self,
        solutions: impl IntoIterator<Item = &'b mut TimedSolution<'a>>,
        earlier: &[Measurement],
    ) -> Result<Vec<Measurement>, TimingError> {
        let Self { mut input, names, patience_seconds } = self;
        input.time_limit = input.time_limit.max(Duration::from_secs_f64(10.0 * patience_seconds));
        let mut settled = Vec::new();
        let mut samplers: Vec<&mut dyn Sampler> = Vec::new();
        let mut takes_a_guide = false;
        for timed in solutions.into_iter().filter(|timed| names.contains(&timed.name)) {
            takes_a_guide |= timed.solution.oracle.takes_a_guide();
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
