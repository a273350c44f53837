//! Decides what to time for a report: sizes, the ladder at the scored size, and thread counts.

pub mod advice;
mod mpi;
pub mod pipeline;
pub mod race;
pub mod stats;

use std::time::Duration;

use race::{Contestant, Heat, MANY_SAMPLES, Upset};

use crate::build::in_parallel;
use crate::context::Context;
use crate::course::manifest::TimingPlan;
use crate::course::{BASELINE, REFERENCE, Track};
use crate::error::{Error, Result};
use crate::os;
use crate::report::{GpuSetUp, Measurement, SOLUTION, Sample, Timing};
use crate::run::Runner;

/// A solution that would take longer than this at the scored size is scaled from a smaller one.
const SCORED_SECONDS: f64 = 3.0;

/// A heat, who runs in it, and how many seconds a call may be expected to take.
type Fixture<'a> = (Heat, Box<dyn Fn(&str) -> bool + 'a>, f64);

/// How much to time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every size, precision, thread count and rung that a report plots.
    Plots,
    /// Only what the points need: the scored input beside par and the reference, and the way up to it.
    Score,
}

struct Field<'a> {
    extent: Extent,
    contestants: Vec<Contestant<'a>>,
    measurements: Vec<Measurement>,
}

/// Times a solution that has passed its cases. It comes back, with the failure if any contestant had one.
pub fn measure<'a>(
    context: &Context,
    runner: Runner<'a>,
    plan: &TimingPlan,
    seed: u64,
    extent: Extent,
) -> Result<(Runner<'a>, Result<Timing, Box<Upset>>)> {
    let (assignment, track) = (runner.assignment, runner.track);
    // A handout has no ladder: it is timed against the baseline, and the points for speed are withheld.
    let (has_ladder, par) = (!assignment.is_handed_out(), plan.par.get_ref());
    let par = if has_ladder { assignment.shipped(par)?.label().to_owned() } else { par.clone() };
    let ladder = assignment.ladder(track)?;
    let rungs: Vec<String> = ladder.iter().map(|rung| rung.label().to_owned()).collect();
    if has_ladder && !rungs.contains(&par) {
        return Err(Error::usage(format!(
            "{}: `par` is {par}, which is no rung of the {track} track",
            assignment.name
        )));
    }
    // A rung that is itself being graded is timed once, as the solution.
    let same_as = ladder
        .iter()
        .find(|rung| rung.origin == runner.submission.origin)
        .map(|rung| rung.label().to_owned());
    let mut rivals: Vec<_> = ladder
        .into_iter()
        .filter(|rung| Some(rung.label()) != same_as.as_deref())
        .filter(|rung| extent == Extent::Plots || [REFERENCE, &par].contains(&rung.label()))
        .map(|rung| (rung, track))
        .collect();
    rivals.push((assignment.shipped(BASELINE)?, assignment.baseline_track()));
    let built = in_parallel(&rivals, |(rival, track)| Runner::require(context, assignment, rival, *track));
    let rivals =
        rivals.iter().zip(built).map(|((rival, _), runner)| Ok(Contestant::new(rival.label(), runner?)));
    let contestants =
        std::iter::once(Ok(Contestant::new(SOLUTION, runner))).chain(rivals).collect::<Result<_>>()?;
    let mut field = Field { extent, contestants, measurements: Vec::new() };
    if let Some(lab) = assignment.lab.distributed() {
        let ladder = Timing { cores: os::cores(), par, rungs, same_as, ..Timing::default() };
        let outcome = mpi::measure(&mut field.contestants, lab, plan, seed, extent, ladder)?;
        return Ok((field.contestants.swap_remove(0).runner, outcome));
    }

    let scored = Heat {
        samples: MANY_SAMPLES,
        ..Heat::new(assignment, plan.scored.settings(), assignment.precisions()[0], seed)?
    };
    let outcome = field.run_all(plan, &scored, &par, seed)?;
    let runner = field.contestants.swap_remove(0).runner;
    let set_up = (track == Track::Gpu).then_some(GpuSetUp {
        start_seconds: runner.set_up.start.as_secs_f64(),
        compile_seconds: runner.set_up.compile.as_secs_f64(),
        pin_seconds: runner.set_up.pin.as_secs_f64(),
    });
    let Measurement { input: scored_input, precision: scored_precision, .. } = scored.blank;
    let timing = Timing {
        cores: os::cores(),
        scored_input,
        scored_precision,
        par,
        // No rung can be called reached unless all were timed.
        rungs: if extent == Extent::Plots { rungs } else { Vec::new() },
        same_as,
        set_up,
        mpi: None,
        measurements: field.measurements,
    };
    Ok((runner, outcome.map(|()| timing)))
}

impl Field<'_> {
    fn run_all(
        &mut self,
        plan: &TimingPlan,
        scored: &Heat,
        par: &str,
        seed: u64,
    ) -> Result<Result<(), Box<Upset>>> {
        let Runner { assignment, track, .. } = self.contestants[0].runner;
        let is_plotted = |name: &str| [SOLUTION, REFERENCE, BASELINE].contains(&name);
        let mut heats: Vec<Fixture> = Vec::new();
        let for_plots = self.extent == Extent::Plots;
        for precision in
            assignment.precisions().into_iter().filter(|&one| for_plots || one == scored.precision)
        {
            let recipes = plan.sizes.iter().chain((precision != scored.precision).then_some(&plan.scored));
            for recipe in recipes {
                heats.push((
                    Heat::new(assignment, recipe.settings(), precision, seed)?,
                    Box::new(move |name| is_plotted(name) && (for_plots || name != REFERENCE)),
                    plan.sample_seconds,
                ));
            }
        }
        heats.retain(|(heat, ..)| {
            heat.blank != scored.blank && (for_plots || heat.blank.work < scored.blank.work)
        });
        heats.push((
            scored.clone(),
            Box::new(|name| name == SOLUTION || name == REFERENCE || name == par),
            SCORED_SECONDS,
        ));
        // A baseline that is far slower than a card is not worth waiting for.
        let baseline_seconds =
            if for_plots && track == Track::Cpu { SCORED_SECONDS } else { plan.sample_seconds };
        let few = Heat { samples: race::FEW_SAMPLES, ..scored.clone() };
        heats.push((few.clone(), Box::new(|name| name == BASELINE), baseline_seconds));
        heats.sort_by(|(a, ..), (b, ..)| {
            a.precision.cmp(&b.precision).then(a.blank.work.total_cmp(&b.blank.work))
        });
        for threads in thread_counts(os::cores()).into_iter().filter(|_| for_plots && track == Track::Cpu) {
            heats.push((
                Heat { threads, ..few.clone() },
                Box::new(|name| name == SOLUTION || name == REFERENCE),
                SCORED_SECONDS,
            ));
        }
        // The other rungs run one at a time, so that only one holds memory or a context.
        for rung in self
            .contestants
            .iter()
            .map(|contestant| contestant.name.clone())
            .filter(|name| !is_plotted(name) && name != par)
        {
            heats.push((few.clone(), Box::new(move |name| name == rung), SCORED_SECONDS));
        }
        for (heat, takes_part, patience_seconds) in heats {
            if let Err(upset) = self.run(heat, &takes_part, patience_seconds)? {
                return Ok(Err(upset));
            }
            let done = self.contestants.iter_mut().filter(|contestant| !is_plotted(&contestant.name));
            done.for_each(|contestant| contestant.runner.stop());
        }
        Ok(Ok(()))
    }

    /// Runs those who take part and are quick enough. The others get an estimate.
    fn run(
        &mut self,
        mut heat: Heat,
        takes_part: &dyn Fn(&str) -> bool,
        patience_seconds: f64,
    ) -> Result<Result<(), Box<Upset>>> {
        let mut starters = Vec::new();
        for contestant in self.contestants.iter_mut().filter(|contestant| takes_part(&contestant.name)) {
            match predict(&self.measurements, &contestant.name, &heat)
                .filter(|prediction| prediction.seconds() > patience_seconds)
            {
                Some(estimate) => self.measurements.extend((heat.threads == os::cores()).then_some(estimate)),
                None => starters.push(contestant),
            }
        }
        heat.time_limit = heat.time_limit.max(Duration::from_secs_f64(10.0 * patience_seconds));
        Ok(heat.run(&mut starters)?.map(|measured| self.measurements.extend(measured)))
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
