//! Decides what to time for a report: sizes, the ladder at the scored size, and thread counts.

pub mod advice;
mod mpi;
pub mod pipeline;
pub mod race;
pub mod stats;

use std::time::Duration;

use race::{Contestant, FEW_SAMPLES, Heat, MANY_SAMPLES, Raced, Upset};

use crate::build::in_parallel;
use crate::context::Context;
use crate::course::manifest::TimingPlan;
use crate::course::{BASELINE, REFERENCE, Submission, Track};
use crate::error::{Error, Result};
use crate::os;
use crate::report::{GpuSetUp, Measurement, SOLUTION, Sample, Timing};
use crate::run::{Runner, SetUp};

/// A solution that would take longer than this at the scored size is scaled from a smaller one.
const SCORED_SECONDS: f64 = 3.0;
/// Who is timed at every size.
const PLOTTED: [&str; 3] = [SOLUTION, REFERENCE, BASELINE];

/// A heat, and who runs in it.
struct Fixture {
    heat: Heat,
    names: Vec<String>,
    /// One who would take longer than this for a call gets an estimate instead.
    patience_seconds: f64,
}

/// How much to time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every size, precision, thread count and rung that a report plots.
    Plots,
    /// Only what the points need: the scored input beside par and the reference, and the way up to it.
    Score,
}

/// Times a solution that has passed its cases. It comes back, with the failure if any contestant had one.
pub fn measure<'a>(
    context: &Context,
    runner: Runner<'a>,
    plan: &TimingPlan,
    seed: u64,
    extent: Extent,
) -> Result<(Runner<'a>, Result<Timing, Box<Upset>>)> {
    let Runner { assignment, track, .. } = runner;
    let rungs = assignment.ladder(track)?;
    let ladder = ladder(&runner, &rungs, plan)?;
    let mut rivals: Vec<_> = rungs
        .into_iter()
        .filter(|rung| Some(rung.label()) != ladder.same_as.as_deref())
        .filter(|rung| extent == Extent::Plots || [REFERENCE, &ladder.par].contains(&rung.label()))
        .map(|rung| (rung, track))
        .collect();
    rivals.push((assignment.shipped(BASELINE)?, assignment.baseline_track()));
    let built = in_parallel(&rivals, |(rival, track)| Runner::require(context, assignment, rival, *track));
    let mut contestants = vec![Contestant::new(SOLUTION, runner)];
    for ((rival, _), runner) in rivals.iter().zip(built) {
        contestants.push(Contestant::new(rival.label(), runner?));
    }
    let outcome = match assignment.lab.distributed() {
        Some(lab) => mpi::measure(&mut contestants, lab, plan, seed, extent, ladder)?,
        None => measure_in_one_process(&mut contestants, plan, seed, extent, ladder)?,
    };
    Ok((contestants.swap_remove(0).runner, outcome))
}

/// A timing that knows the ladder, and has no measurements yet.
fn ladder(runner: &Runner, rungs: &[Submission], plan: &TimingPlan) -> Result<Timing> {
    let Runner { assignment, track, .. } = *runner;
    let name = |rung: &Submission| rung.label().to_owned();
    // A rung that is itself being graded is timed once, as the solution.
    let same_as = rungs.iter().find(|rung| rung.origin == runner.submission.origin).map(name);
    let rungs: Vec<String> = rungs.iter().map(name).collect();
    let mut par = plan.par.get_ref().clone();
    // A handout has no ladder: it is timed against the baseline, and the points for speed are withheld.
    if !assignment.is_handed_out() {
        par = name(&assignment.shipped(&par)?);
        if !rungs.contains(&par) {
            return Err(Error::usage(format!(
                "{}: `par` is {par}, which is no rung of the {track} track",
                assignment.name
            )));
        }
    }
    Ok(Timing { cores: os::cores(), par, rungs, same_as, ..Timing::default() })
}

/// Fills in the measurements of `timing`, whose ladder is known. The solution is the first of `contestants`.
fn measure_in_one_process(
    contestants: &mut [Contestant],
    plan: &TimingPlan,
    seed: u64,
    extent: Extent,
    mut timing: Timing,
) -> Raced<Timing> {
    let Runner { assignment, track, .. } = contestants[0].runner;
    let scored = Heat {
        samples: MANY_SAMPLES,
        ..Heat::new(assignment, plan.scored.settings(), assignment.precisions()[0], seed)?
    };
    for fixture in fixtures(contestants, plan, &scored, &timing.par, extent)? {
        if let Err(upset) = fixture.run(contestants, &mut timing.measurements)? {
            return Ok(Err(upset));
        }
        let done = contestants.iter_mut().filter(|contestant| !PLOTTED.contains(&contestant.name.as_str()));
        done.for_each(|contestant| contestant.runner.stop());
    }
    let SetUp { start, compile, pin } = contestants[0].runner.set_up;
    timing.set_up = (track == Track::Gpu).then_some(GpuSetUp {
        start_seconds: start.as_secs_f64(),
        compile_seconds: compile.as_secs_f64(),
        pin_seconds: pin.as_secs_f64(),
    });
    // No rung can be called reached unless all were timed.
    if extent != Extent::Plots {
        timing.rungs.clear();
    }
    Ok(Ok(Timing { scored_input: scored.blank.input, scored_precision: scored.blank.precision, ..timing }))
}

/// The heats in their order: sizes from the smallest, so that each predicts the next; then threads, then rungs.
fn fixtures(
    contestants: &[Contestant],
    plan: &TimingPlan,
    scored: &Heat,
    par: &str,
    extent: Extent,
) -> Result<Vec<Fixture>> {
    let Runner { assignment, track, .. } = contestants[0].runner;
    let for_plots = extent == Extent::Plots;
    let mut all = Vec::new();
    for precision in assignment.precisions().into_iter().filter(|&one| for_plots || one == scored.precision) {
        for recipe in plan.sizes.iter().chain((precision != scored.precision).then_some(&plan.scored)) {
            let heat = Heat::new(assignment, recipe.settings(), precision, scored.seed)?;
            if heat.blank != scored.blank && (for_plots || heat.blank.work < scored.blank.work) {
                let names: &[&str] = if for_plots { &PLOTTED } else { &[SOLUTION, BASELINE] };
                all.push(Fixture::new(heat, names, plan.sample_seconds));
            }
        }
    }
    all.push(Fixture::new(scored.clone(), &[SOLUTION, REFERENCE, par], SCORED_SECONDS));
    let (few, plots_threads) =
        (Heat { samples: FEW_SAMPLES, ..scored.clone() }, for_plots && track == Track::Cpu);
    // A baseline that is far slower than a card is not worth waiting for.
    let baseline_seconds = if plots_threads { SCORED_SECONDS } else { plan.sample_seconds };
    all.push(Fixture::new(few.clone(), &[BASELINE], baseline_seconds));
    all.sort_by(|Fixture { heat: a, .. }, Fixture { heat: b, .. }| {
        a.precision.cmp(&b.precision).then(a.blank.work.total_cmp(&b.blank.work))
    });
    for threads in thread_counts(os::cores()).into_iter().filter(|_| plots_threads) {
        all.push(Fixture::new(Heat { threads, ..few.clone() }, &[SOLUTION, REFERENCE], SCORED_SECONDS));
    }
    // The other rungs run one at a time, so that only one holds memory or a context.
    let names = contestants.iter().map(|contestant| contestant.name.as_str());
    for rung in names.filter(|&name| !PLOTTED.contains(&name) && name != par) {
        all.push(Fixture::new(few.clone(), &[rung], SCORED_SECONDS));
    }
    Ok(all)
}

impl Fixture {
    fn new(heat: Heat, names: &[&str], patience_seconds: f64) -> Self {
        Self { heat, names: names.iter().map(|&name| name.to_owned()).collect(), patience_seconds }
    }

    /// Runs those who take part and are quick enough. The others get an estimate.
    fn run(self, contestants: &mut [Contestant], measurements: &mut Vec<Measurement>) -> Raced<()> {
        let Self { mut heat, names, patience_seconds } = self;
        let mut starters = Vec::new();
        for contestant in contestants.iter_mut().filter(|contestant| names.contains(&contestant.name)) {
            match predict(measurements, &contestant.name, &heat)
                .filter(|prediction| prediction.seconds() > patience_seconds)
            {
                Some(estimate) => measurements.extend((heat.threads == os::cores()).then_some(estimate)),
                None => starters.push(contestant),
            }
        }
        heat.time_limit = heat.time_limit.max(Duration::from_secs_f64(10.0 * patience_seconds));
        Ok(heat.run(&mut starters)?.map(|measured| measurements.extend(measured)))
    }
}

/// Scales a solution's largest measurement that is no larger than `heat`, on every core, to `heat`.
fn predict(measurements: &[Measurement], name: &str, heat: &Heat) -> Option<Measurement> {
    let is_basis = |known: &&Measurement| {
        known.solution == name
            && known.precision == heat.precision
            && !known.estimate
            && known.threads == os::cores()
            && known.work <= heat.blank.work
    };
    let basis = measurements.iter().filter(is_basis).max_by(|a, b| a.work.total_cmp(&b.work))?;
    let scale = heat.blank.work / basis.work * basis.threads as f64 / heat.threads as f64;
    let scaled = |sample: &Sample| Sample {
        seconds: sample.seconds * scale,
        kernel_seconds: sample.kernel_seconds.map(|seconds| seconds * scale),
        ..Sample::default()
    };
    let samples = basis.samples.iter().map(scaled).collect();
    Some(Measurement {
        solution: name.to_owned(),
        threads: heat.threads,
        estimate: true,
        samples,
        ..heat.blank.clone()
    })
}

/// The thread counts below `cores` that a speedup plot shows.
pub fn thread_counts(cores: usize) -> Vec<usize> {
    (1..cores)
        .filter(|&count| {
            count.is_power_of_two() || (count % 3 == 0 && (count / 3).is_power_of_two() && count * 4 > cores)
        })
        .collect()
}
