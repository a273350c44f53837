//! How many of a cpu solution's threads work at once.

use parlab_api::harness::sampling::{NEEDED, TOGETHER};
use parlab_base::format::duration;
use parlab_lab::BASELINE;
use parlab_report::Sharing;

use super::effort::{Seconds, sampled};
use super::input::WORKERS;
use super::repeats::without_repeats;
use super::run::{Halt, PADDED, Runs, without_padding};
use crate::solution::Solution;
use crate::trial::Trial;

/// Calls are repeated until they have done this much work: if the mark is in no doubt, if they agree, and if they do not.
const ENOUGH_SECONDS: [f64; 3] = [0.03, 1.0, 5.0];
const MOST_CALLS: usize = 24;
/// Calls agree if each lies within this share of their mean parallelism. It is worth a sixth of a point in 15.
const AGREEMENT: f64 = 0.01;
/// How often the needed work is looked for before any is taken for padding.
const TRIES: usize = 5;
/// No noise makes the same work take this many times as long, twice.
const BEYOND_NOISE: f64 = 4.0;
/// Padding that is mixed in with the work is looked for only beyond this many times the baseline's time.
const MIXED_IN: f64 = 3.0;
/// A baseline that is done sooner leaves a fast solution too few samples.
const SHORTEST_BASELINE_SECONDS: f64 = 0.003;
/// Of two times that should be the same, the smaller is at least this share of the larger.
const ALIKE: f64 = 0.7;
/// A solution that goes for this share of its work without a change to its arrays may be working on copies of the answer.
const LONG_UNCHANGED: f64 = 0.25;

pub(super) fn measure(runs: &mut Runs) -> Result<Sharing, Halt> {
    let (mut sharing, mut serial) = together(runs)?;
    if sharing.parallelism() < sharing.full_at
        && let Some([work, _]) = baseline(runs).filter(|&[work, _]| work < SHORTEST_BASELINE_SECONDS)
    {
        return Err(Halt::Unmeasurable(format!(
            "the baseline is done with {} in {}; the lab's author should give [tracks.cpu.parallel] a larger `input`",
            sharing.input,
            duration(work)
        )));
    }
    if sharing.parallelism() <= sharing.none_at {
        return Ok(sharing);
    }
    let mut alone = runs.fresh();
    let (mut least, mut most) = (f64::INFINITY, 0.0_f64);
    let mut may_repeat = false;
    // A busy machine can double a run's processor time, so both runs are repeated before any work is called padding.
    for attempt in 1..=TRIES {
        let call = sampled(&runs.trial.call, 1, &[(NEEDED, sharing.work)]);
        let seconds = Seconds::of(&runs.call(&mut alone, &call)?);
        may_repeat |= seconds.unchanged >= LONG_UNCHANGED * seconds.needed;
        // In some labs, much of the work comes before the first look at the input.
        let is_all_on_arrays = || baseline(runs).is_some_and(|[work, needed]| needed >= ALIKE * work);
        let is_enough = sharing.work <= PADDED * seconds.needed;
        let needed = if is_enough || is_all_on_arrays() { seconds.needed } else { seconds.work };
        (least, most) = (least.min(needed), most.max(needed));
        let is_beyond_noise = attempt > 1 && sharing.work > BEYOND_NOISE * most;
        if sharing.work <= PADDED * most || is_beyond_noise || attempt == TRIES {
            break;
        }
        let again = together(runs)?;
        if again.0.work < sharing.work {
            (sharing, serial) = again;
        }
    }
    let used = sharing.work;
    if used > PADDED * most {
        // Noise only adds time, so the quickest runs of both kinds are compared.
        // Some padding may have passed for needed, so no more counts than the baseline needs.
        sharing = match baseline(runs).filter(|&[work, _]| work < least) {
            Some([work, _]) => without_padding(sharing, work, "in the sequential baseline"),
            None => without_padding(sharing, least, "with a pool of one thread"),
        };
    } else if may_repeat {
        drop(alone);
        sharing = without_repeats(runs, sharing)?;
    }
    // Padding that is mixed in with the work leaves one thread to do alone all that the baseline does.
    if serial >= ALIKE * SHORTEST_BASELINE_SECONDS
        && let Some([work, _]) =
            baseline(runs).filter(|&[work, _]| serial >= ALIKE * work && used >= MIXED_IN * work)
        && work / serial < sharing.parallelism()
    {
        let remark = format!(
            "that is the sequential baseline's time, over the time for which one thread worked alone, of {} that were used",
            duration(used)
        );
        sharing = Sharing { work, chain: serial, remark: Some(remark), ..sharing };
    }
    Ok(sharing)
}

/// The mean call on all the threads, and the seconds for which one of them worked alone in it.
fn together(runs: &mut Runs) -> Result<(Sharing, f64), Halt> {
    let mut solution = runs.fresh();
    let call = sampled(&runs.trial.call, WORKERS, &[(TOGETHER, 0.0)]);
    let Sharing { none_at, full_at, .. } = runs.blank;
    let first = Seconds::of(&runs.call(&mut solution, &call)?);
    // The first call pays for fresh memory, so it counts only where that cannot matter.
    let is_clear = first.serial >= first.work || first.parallelism() >= 1.25 * full_at;
    let mut all = Vec::from_iter(is_clear.then_some(first));
    while all.len() < MOST_CALLS {
        let sum = Seconds::sum(&all);
        let is_in_doubt = (0.9 * none_at..1.25 * full_at).contains(&sum.parallelism());
        let is_apart = |one: &Seconds| (one.parallelism() / sum.parallelism() - 1.0).abs() > AGREEMENT;
        let doubt = if is_in_doubt { 1 + usize::from(all.iter().any(is_apart)) } else { 0 };
        if sum.work >= ENOUGH_SECONDS[doubt] {
            break;
        }
        all.push(Seconds::of(&runs.call(&mut solution, &call)?));
    }
    // A call may have been held up, so only the middle half count.
    all.sort_by(|a, b| a.parallelism().total_cmp(&b.parallelism()));
    let middle = &all[all.len() / 4..all.len() - all.len() / 4];
    let (sum, calls) = (Seconds::sum(middle), middle.len());
    // The samples are taken in the solution's process, so the system's own clocks must bear them out.
    let outside = solution.executor.thread_times().map(|times| times.total.div_duration_f64(times.busiest));
    let chain =
        outside.filter(|&most| most < ALIKE * sum.parallelism()).map_or(sum.chain, |most| sum.work / most);
    let each = |seconds: f64| seconds / calls as f64;
    let input = format!("{} with {WORKERS} threads", runs.blank.input);
    Ok((Sharing { input, work: each(sum.work), chain: each(chain), ..runs.blank.clone() }, each(sum.serial)))
}

/// All of the baseline's work, and the part that its answer needs.
fn baseline(runs: &Runs) -> Option<[f64; 2]> {
    runs.yardstick(|| {
        let mut baseline = runs.beside(&runs.solution.lab.shipped(BASELINE).ok()?)?;
        let run = baseline
            .call(std::slice::from_ref(&runs.trial.inputs), &sampled(&runs.trial.call, 1, &[(NEEDED, 0.0)]));
        let Seconds { work, needed, .. } = Seconds::of(&run.ok()?);
        Some([work, needed])
    })
}

/// The share of its work that one thread does while no other works; `None` if the run shows nothing.
pub(crate) fn works_alone(solution: &Solution, trial: &Trial) -> Option<f64> {
    let call = sampled(&trial.call, WORKERS, &[(TOGETHER, 0.0)]);
    let run = solution.with_device(|_| {}).call(std::slice::from_ref(&trial.inputs), &call).ok()?;
    let Seconds { work, serial, .. } = Seconds::of(&run);
    (work > 0.0).then(|| serial / work)
}
