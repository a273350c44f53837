//! The points for speed.

use parlab_base::format::{duration, figure};
use parlab_base::stats;
use parlab_lab::BASELINE;
use parlab_lab::manifest::SpeedScale;

use super::share::{Award, along, percent};
use crate::timing::{FULL_SHARE, Measurement, SOLUTION, Timing};

/// Beyond this spread in par's own times, or below this use of the cores by par, the machine is too busy.
pub const MAX_SPREAD: f64 = 0.25;
pub const MIN_BUSY_SHARE: f64 = 0.65;

/// A solution whose best sample is below this share of par's worst is slow, however noisy the machine.
const BEYOND_NOISE: f64 = 0.2;
/// On the ladder's scale, the same of the share of the points that its kindest samples earn.
const BARELY_CLIMBED: f64 = 0.1;
/// The scale starts at this many times the first rung's speed, so that an equal solution never gains by noise.
const ABOVE_PLAIN: f64 = 1.1;
/// Full points need at least this many times the speed that earns none, or noise would decide the mark.
const SHORTEST_CLIMB: f64 = 1.5;

const BUSY: &str =
    "the times are unreliable, because the machine is busy; close other programs and grade again";

/// The scored inputs share the points equally.
pub(super) fn award(timing: &Timing, scale: SpeedScale) -> Award {
    if timing.also_scored.is_empty() {
        return at_scored_input(timing, scale);
    }
    let mut sum = 0.0;
    let mut reasons = Vec::new();
    for timing in timing.for_each_scored_input() {
        let (share, reason) = at_scored_input(&timing, scale);
        let Some(share) = share else { return (None, reason) };
        sum += share;
        reasons.push(format!("{} on {} ({reason})", percent(share), timing.scored_input));
    }
    (Some(sum / reasons.len() as f64), format!("the mean of {}", parlab_base::format::listed(&reasons)))
}

fn best(times: &[f64]) -> f64 {
    times.iter().copied().fold(f64::INFINITY, f64::min)
}

fn worst(times: &[f64]) -> f64 {
    times.iter().copied().fold(0.0, f64::max)
}

fn at_scored_input(timing: &Timing, scale: SpeedScale) -> Award {
    let (Some(own), Some(par)) = (timing.scored(SOLUTION), timing.scored(&timing.par)) else {
        return (None, format!("{} could not be timed", timing.par));
    };
    if let Some(reason) = why_no_standard(timing, par) {
        return (None, reason);
    }
    // Kernel time alone would reward doing the work on the host, so host time well beyond par's counts too.
    let host = |measurement: &Measurement| measurement.median(|sample| sample.cpu_seconds).unwrap_or(0.0);
    let on_host = if timing.is_of_kernels() { (host(own) - 3.0 * host(par) - 1e-3).max(0.0) } else { 0.0 };
    let can_use = timing.mpi.as_ref().map_or(timing.cores, |mpi| mpi.ranks.min(timing.cores));
    let is_starved = timing.set_up.is_none()
        && par.busy_cores().is_some_and(|busy| busy < MIN_BUSY_SHARE * can_use as f64);
    let race = Race {
        own: own.judged_times(),
        on_host,
        about: if own.estimate { "an estimated " } else { "" },
        par_name: &timing.par,
        par: par.judged_times(),
        is_busy: stats::spread(&par.judged_times()) > MAX_SPREAD || is_starved,
    };
    let plain = timing.plain.as_deref().and_then(|name| Some((name, timing.scored(name)?)));
    match (scale, plain) {
        (SpeedScale::Ladder, None) => (None, "the first rung has not been timed; grade it again".to_owned()),
        (SpeedScale::Ladder, Some((name, plain))) if name != timing.par => {
            race.on_ladder(name, &plain.judged_times())
        }
        _ => race.in_proportion(),
    }
}

/// Why par's speed on this machine is nothing to be judged by, if it is not.
fn why_no_standard(timing: &Timing, par: &Measurement) -> Option<String> {
    let on_gpu = timing.set_up.is_some();
    if !on_gpu && timing.cores < 2 {
        return Some("one core cannot show a parallel speedup".to_owned());
    }
    if !on_gpu && timing.cores < timing.fewest_cores() {
        return Some(format!("it takes {} cores to tell this lab's rungs apart", timing.fewest_cores()));
    }
    // A baseline with a name of its own is no sequential program, but a library that par may well not beat.
    let is_sequential = timing.mpi.as_ref().is_none_or(|mpi| mpi.baseline.is_none());
    let baseline = timing.scored(BASELINE).filter(|_| is_sequential)?;
    (best(&par.judged_times()) >= FULL_SHARE * best(&baseline.judged_times())).then(|| {
        format!("{} is no faster here than the sequential baseline, so it sets no standard", timing.par)
    })
}

/// The samples of the solution and of par.
struct Race<'a> {
    own: Vec<f64>,
    /// What is added to each of those.
    on_host: f64,
    /// Goes before a figure that follows from them.
    about: &'a str,
    par_name: &'a str,
    par: Vec<f64>,
    is_busy: bool,
}

impl Race<'_> {
    fn in_proportion(&self) -> Award {
        let Self { own, on_host, about, par_name, par, .. } = self;
        // Noise only ever slows a run, so the solution gets the better of two comparisons.
        let ratio =
            (stats::median(par) / (stats::median(own) + on_host)).max(best(par) / (best(own) + on_host));
        let kindest = worst(par) / (best(own) + on_host);
        let (ratio, about) = match ratio < FULL_SHARE && self.is_busy {
            true if kindest < BEYOND_NOISE => (kindest, "at most "),
            true => return (None, BUSY.to_owned()),
            false => (ratio, *about),
        };
        let reason =
            format!("{about}{} times the speed of {par_name}; {FULL_SHARE} earns full points", figure(ratio));
        (Some((ratio / FULL_SHARE).min(1.0)), reason)
    }

    /// By the medians, which the charts show.
    fn on_ladder(&self, plain_name: &str, plain: &[f64]) -> Award {
        let Self { own, on_host, about, par_name, par, .. } = self;
        let ends = |plain: f64, par: f64| {
            ((plain / ABOVE_PLAIN).max(SHORTEST_CLIMB * par / FULL_SHARE), par / FULL_SHARE)
        };
        let earned =
            |own: f64, (none, full): (f64, f64)| along(1.0 / (own + on_host), 1.0 / none, 1.0 / full);
        let [own_time, plain_time, par_time] = [own, plain, par].map(stats::median);
        let (none, full) = ends(plain_time, par_time);
        let share = earned(own_time, (none, full));
        if share < 1.0 && self.is_busy && earned(best(own), ends(worst(plain), worst(par))) > BARELY_CLIMBED {
            return (None, BUSY.to_owned());
        }
        let host = if *on_host > 0.0 {
            format!(" and {} more on the host", duration(*on_host))
        } else {
            String::new()
        };
        let reason = format!(
            "it took {about}{}{host}, where {plain_name} took {} and {par_name} {}; {} or more earns nothing, {} earns \
             full points, and each halving in between earns as much",
            duration(own_time),
            duration(plain_time),
            duration(par_time),
            duration(none),
            duration(full)
        );
        (Some(share), reason)
    }
}
