//! Points, as a pure function of a track's stored findings and its rubric.

use parlab_base::format::{figure, hundredths};
use parlab_base::stats;
use parlab_lab::BASELINE;
use parlab_lab::manifest::Points;

use crate::score::{Part, Score};
use crate::timing::{FULL_SHARE, Measurement, SOLUTION, Timing};
use crate::track::{CounterReport, TrackReport};
use crate::verdict::Verdict;

/// Beyond this spread in par's own times, or below this use of the cores by par, the machine is too busy.
pub const MAX_SPREAD: f64 = 0.25;
pub const MIN_BUSY_SHARE: f64 = 0.65;

/// A solution whose best sample is below this share of par's worst is slow, however noisy the machine.
const BEYOND_NOISE: f64 = 0.2;

/// Why the simulator earns no points for speed.
pub const NEEDS_A_CARD: &str = "the simulator has no times; speed needs a card";

/// The share of a part's points, or `None` to withhold them, and why.
type Award = (Option<f64>, String);

pub fn score(track: &TrackReport, points: &Points) -> Score {
    let passed = track.verdict == Verdict::Passed;
    let part = |name: &str, possible: f64, award: &dyn Fn() -> Award| {
        let (share, reason) = if passed {
            award()
        } else {
            (track.verdict.is_judged().then_some(0.0), format!("the verdict is {}", track.verdict.words()))
        };
        let earned = share.map(|share| hundredths(share * possible));
        Part { name: name.to_owned(), earned, possible, reason }
    };
    let parts = [
        part("correct", points.correct, &|| (Some(1.0), "every case passed".to_owned())),
        part("speed", points.speed, &|| match &track.timing {
            Some(timing) => speed(timing),
            None if track.simulated => (None, NEEDS_A_CARD.to_owned()),
            None => (None, "nothing was timed".to_owned()),
        }),
        part("counters", points.counters, &|| {
            track
                .counters
                .as_ref()
                .map_or((None, "the simulator's counters were not read".to_owned()), |counted| {
                    counters(counted, track.timeline.is_some())
                })
        }),
    ];
    Score::of(parts.into_iter().filter(|part| part.possible > 0.0).collect())
}

fn speed(timing: &Timing) -> Award {
    let (Some(own), Some(par)) = (timing.scored(SOLUTION), timing.scored(&timing.par)) else {
        return (None, format!("{} could not be timed", timing.par));
    };
    let on_gpu = timing.set_up.is_some();
    if !on_gpu && timing.cores < 2 {
        return (None, "one core cannot show a parallel speedup".to_owned());
    }
    if !on_gpu && timing.cores < timing.fewest_cores() {
        return (None, format!("it takes {} cores to tell this lab's rungs apart", timing.fewest_cores()));
    }
    let best = |times: &[f64]| times.iter().copied().fold(f64::INFINITY, f64::min);
    // A baseline with a name of its own is no sequential program, but a library that par may well not beat.
    let is_sequential = timing.mpi.as_ref().is_none_or(|mpi| mpi.baseline.is_none());
    if let Some(baseline) = timing.scored(BASELINE).filter(|_| is_sequential)
        && best(&par.judged_times()) >= FULL_SHARE * best(&baseline.judged_times())
    {
        let par = &timing.par;
        return (
            None,
            format!("{par} is no faster here than the sequential baseline, so it sets no standard"),
        );
    }
    // Kernel time alone would reward doing the work on the host, so host time well beyond par's counts too.
    let host = |measurement: &Measurement| measurement.median(|sample| sample.cpu_seconds).unwrap_or(0.0);
    let on_host = if timing.is_of_kernels() { (host(own) - 3.0 * host(par) - 1e-3).max(0.0) } else { 0.0 };
    let own_times = own.judged_times();
    let par_times = par.judged_times();
    // Noise only ever slows a run, so the solution gets the better of two comparisons.
    let ratio = (stats::median(&par_times) / (stats::median(&own_times) + on_host))
        .max(best(&par_times) / (best(&own_times) + on_host));
    let can_use = timing.mpi.as_ref().map_or(timing.cores, |mpi| mpi.ranks.min(timing.cores));
    let is_starved = !on_gpu && par.busy_cores().is_some_and(|busy| busy < MIN_BUSY_SHARE * can_use as f64);
    if ratio < FULL_SHARE && (stats::spread(&par_times) > MAX_SPREAD || is_starved) {
        let kindest = par_times.iter().copied().fold(0.0, f64::max) / (best(&own_times) + on_host);
        if kindest < BEYOND_NOISE {
            let at_most = figure(kindest);
            let par = &timing.par;
            let reason =
                format!("at most {at_most} times the speed of {par}; {FULL_SHARE} earns full points");
            return (Some(kindest / FULL_SHARE), reason);
        }
        return (
            None,
            "the times are unreliable, because the machine is busy; close other programs and grade again"
                .to_owned(),
        );
    }
    let estimate = if own.estimate { "an estimated " } else { "" };
    (
        Some((ratio / FULL_SHARE).min(1.0)),
        format!(
            "{estimate}{} times the speed of {}; {FULL_SHARE} earns full points",
            figure(ratio),
            timing.par
        ),
    )
}

fn counters(counters: &CounterReport, has_timeline: bool) -> Award {
    if !counters.comparable {
        return (None, format!("the limits are for NVRTC's code, and this is {}'s", counters.compiler));
    }
    let over: Vec<_> = counters.measures.iter().filter(|measure| measure.value > measure.limit).collect();
    let reasons: Vec<_> = over
        .iter()
        .map(|measure| {
            format!("{} is {}, over the limit of {}", measure.name, figure(measure.value), measure.limit)
        })
        .collect();
    let reason = if over.is_empty() {
        "every counter is within its limit".to_owned()
    } else {
        reasons.join("; ")
            + if has_timeline { "; see the report's timeline" } else { "; see `parlab profile`" }
    };
    (Some(1.0 - over.len() as f64 / counters.measures.len().max(1) as f64), reason)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timing::Sample;
    use parlab_lab::Track;

    const POINTS: Points = Points { correct: 6.0, speed: 4.0, counters: 0.0 };

    /// A passed track whose samples took these times on two cores, of which par kept `busy` busy.
    fn timed(own: &[f64], par: &[f64], busy: f64) -> TrackReport {
        let measurement = |name: &str, times: &[f64]| Measurement {
            solution: name.to_owned(),
            threads: 2,
            samples: times
                .iter()
                .map(|&seconds| Sample { seconds, cpu_seconds: Some(seconds * busy), ..Sample::default() })
                .collect(),
            ..Measurement::default()
        };
        let measurements = vec![measurement(SOLUTION, own), measurement("par", par)];
        let timing = Timing { cores: 2, par: "par".to_owned(), measurements, ..Timing::default() };
        TrackReport { verdict: Verdict::Passed, timing: Some(timing), ..TrackReport::new(Track::Cpu) }
    }

    fn totals(track: &TrackReport) -> (f64, f64) {
        let score = score(track, &POINTS);
        (score.earned, score.withheld)
    }

    #[test]
    fn speed_earns_its_share_of_par() {
        assert_eq!(totals(&timed(&[1.05; 3], &[1.0; 3], 2.0)), (10.0, 0.0));
        assert_eq!(totals(&timed(&[2.0; 3], &[0.9; 3], 2.0)), (8.0, 0.0));
    }

    #[test]
    fn noise_gives_full_points_or_withholds_them_and_never_a_low_mark() {
        assert_eq!(totals(&timed(&[35e-6, 45e-3, 45e-3], &[35e-6, 35e-6, 45e-3], 2.0)), (10.0, 0.0));
        assert_eq!(totals(&timed(&[3.0, 4.0, 5.0], &[1.0, 2.0, 3.0], 2.0)), (6.0, 4.0));
        assert_eq!(totals(&timed(&[2.0; 3], &[1.0; 3], 1.0)), (6.0, 4.0));
    }

    #[test]
    fn a_gap_that_no_noise_explains_is_scored_on_the_kindest_samples() {
        assert_eq!(totals(&timed(&[100.0, 120.0, 140.0], &[3.0, 5.0, 9.0], 1.0)), (6.4, 0.0));
    }

    #[test]
    fn a_solutions_own_jitter_does_not_get_its_points_withheld() {
        assert_eq!(totals(&timed(&[2.0, 20.0, 200.0], &[0.9; 3], 2.0)), (8.0, 0.0));
    }

    #[test]
    fn speed_is_withheld_where_the_baseline_itself_would_earn_all_of_it() {
        let beside_baseline = |own: f64, baseline: f64| {
            let mut track = timed(&[own; 3], &[0.9; 3], 2.0);
            let sequential = timed(&[baseline; 3], &[], 1.0).timing.unwrap().measurements.remove(0);
            let measurements = &mut track.timing.as_mut().unwrap().measurements;
            measurements.push(Measurement { solution: BASELINE.to_owned(), ..sequential });
            totals(&track)
        };
        for (own, baseline) in [(0.5, 0.5), (2.0, 0.5), (0.95, 0.95)] {
            assert_eq!(beside_baseline(own, baseline), (6.0, 4.0));
        }
        assert_eq!(beside_baseline(2.0, 2.0), (8.0, 0.0));
    }

    #[test]
    fn a_skip_or_a_machine_fault_is_neither_a_pass_nor_a_zero() {
        for (verdict, expected) in [
            (Verdict::Skipped, (0.0, 10.0)),
            (Verdict::MachineFault, (0.0, 10.0)),
            (Verdict::Wrong, (0.0, 0.0)),
        ] {
            assert_eq!(totals(&TrackReport { verdict, ..timed(&[1.0], &[1.0], 2.0) }), expected);
        }
    }
}
