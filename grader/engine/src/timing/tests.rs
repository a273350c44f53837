//! Timing, with solutions that say how long they took.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use parlab_lab::manifest::Points;
use parlab_lab::{BASELINE, REFERENCE, Track};
use parlab_reference::Settings;
use parlab_report::{SOLUTION, Timing, TrackReport, Verdict, scoring};
use parlab_runner::{Failure, FakeExecutor};

use super::input::{FEW_SAMPLES, MANY_SAMPLES, TimedInput};
use super::sampling::{OnFailure, take_turns};
use super::schedule::Extent;
use super::timed_solution::TimedSolution;
use super::{Rivals, TimingOutcome, time_beside};
use crate::testing::{self, doubled, right};

/// Times `own` on four cores, beside `reference` and a baseline that takes 8 ms a value.
fn timed(own: FakeExecutor, reference: FakeExecutor) -> TimingOutcome {
    let lab = testing::lab();
    let others = [(REFERENCE, reference), (BASELINE, right(8e-3))]
        .map(|(name, executor)| TimedSolution::new(name, testing::solution(&lab, executor)));
    let plan = lab.plan(Track::Cpu).unwrap().timing.as_ref().unwrap();
    let ladder = Timing {
        cores: 4,
        par: REFERENCE.to_owned(),
        rungs: vec![REFERENCE.to_owned()],
        ..Timing::default()
    };
    time_beside(
        testing::solution(&lab, own),
        &mut crate::judge::Controls::default(),
        Rivals { timed: others.into(), ladder, extent: Extent::Plots },
        plan,
        1,
    )
    .unwrap()
}

fn measured(own: FakeExecutor, reference: FakeExecutor) -> Timing {
    let TimingOutcome::Measured(timing, _) = timed(own, reference) else { panic!("it was not measured") };
    *timing
}

/// Right, but for one value at the scored size.
fn wrong_when_large() -> FakeExecutor {
    FakeExecutor::new(|inputs, _, _| {
        Ok((doubled(inputs, (inputs.count("n") == 1000).into()), Duration::from_millis(20)))
    })
}

#[test]
fn half_of_pars_speed_earns_its_share_of_the_points() {
    let timing = measured(right(40e-6), right(20e-6));
    let report =
        TrackReport { verdict: Verdict::Passed, timing: Some(timing), ..TrackReport::new(Track::Cpu) };
    let score = scoring::score(&report, &Points { speed: 9.0, ..Points::default() });
    assert_eq!((score.earned, score.withheld), (5.0, 0.0));
}

/// Right, and slower by the share `noise` in every other sample.
fn unsteady(seconds_each: f64, noise: f64) -> FakeExecutor {
    FakeExecutor::new(move |inputs, _, earlier| {
        let seconds = seconds_each * inputs.count("n") as f64 * (1.0 + noise * (earlier % 2) as f64);
        Ok((doubled(inputs, 0), Duration::from_secs_f64(seconds)))
    })
}

/// The calls in a sample and the samples, of the solution and of par at the scored size.
fn shapes(own: FakeExecutor, reference: FakeExecutor) -> [(usize, usize); 2] {
    let timing = measured(own, reference);
    [SOLUTION, REFERENCE]
        .map(|name| timing.scored(name).map(|one| (one.calls_per_sample, one.samples.len())).unwrap())
}

#[test]
fn quick_calls_are_timed_in_batches_and_slow_ones_get_few_samples() {
    assert_eq!(shapes(right(1e-6), unsteady(1e-3, 0.05)), [(10, MANY_SAMPLES), (1, FEW_SAMPLES)]);
}

#[test]
fn sampling_ends_early_only_if_everyones_samples_agree() {
    for (noises, samples) in
        [([0.005, 0.005], FEW_SAMPLES), ([0.02, 0.0], MANY_SAMPLES), ([0.0, 0.02], MANY_SAMPLES)]
    {
        assert_eq!(shapes(unsteady(4e-5, noises[0]), unsteady(2e-5, noises[1])), [(1, samples); 2]);
    }
}

/// The time at the scored size of one that takes `set_up` and then `seconds_each` for each value, whether that is an
/// estimate, and the largest size that it was run at.
fn at_scored_size(set_up: f64, seconds_each: f64) -> (f64, bool, f64) {
    let own = FakeExecutor::new(move |inputs, call, _| {
        let took = Duration::from_secs_f64(set_up + seconds_each * inputs.count("n") as f64);
        if took > call.time_limit {
            return Err(Failure::new(Verdict::TimedOut, None, "it had not returned"));
        }
        Ok((doubled(inputs, 0), took))
    });
    let timing = measured(own, right(1e-4));
    let largest = timing.of(SOLUTION).filter(|one| !one.estimate).map(|one| one.size).fold(0.0, f64::max);
    let scored = timing.scored(SOLUTION).unwrap();
    ((scored.seconds() * 1e3).round() / 1e3, scored.estimate, largest)
}

#[test]
fn one_that_is_too_slow_to_wait_for_is_scaled_from_a_smaller_size_and_says_so() {
    let summary = measured(right(1e-4), right(1e-4)).summary().unwrap();
    assert!(summary.speedup_is_estimate);
    assert!((summary.speedup - 80.0).abs() < 1e-6, "{}", summary.speedup);
    assert_eq!(at_scored_size(0.0, 8e-3), (8.0, true, 100.0));
}

#[test]
fn a_time_that_set_up_dominates_is_never_scaled_up() {
    assert_eq!(at_scored_size(0.4, 1e-4), (0.5, false, 1000.0));
    assert_eq!(at_scored_size(4.0, 1e-4), (4.1, false, 1000.0));
    assert_eq!(at_scored_size(0.5, 5e-3), (5.5, false, 1000.0));
}

#[test]
fn one_that_is_tried_for_want_of_an_estimate_does_not_fail_for_being_slow() {
    assert_eq!(at_scored_size(0.0, 0.2), (200.0, true, 10.0));
}

#[test]
fn the_solution_is_timed_on_fewer_threads_too_and_a_slow_one_on_a_smaller_input() {
    for (seconds_each, size) in [(1e-4, 1000.0), (1e-3, 100.0)] {
        let timing = measured(right(seconds_each), right(1e-4)).on_threads_input();
        let threads: Vec<_> = timing.scaling(SOLUTION).iter().map(|point| point.0).collect();
        assert_eq!((threads, timing.scored(SOLUTION).unwrap().size), (vec![1.0, 2.0, 3.0, 4.0], size));
        assert!(timing.scored(BASELINE).is_some());
    }
}

#[test]
fn a_wrong_timed_answer_fails_the_solution_but_only_stops_the_timing_if_it_is_the_labs_own() {
    let TimingOutcome::Failed(conclusion) = timed(wrong_when_large(), right(1e-4)) else {
        panic!("it did not fail")
    };
    assert_eq!(conclusion.verdict, Verdict::Wrong);
    assert_eq!(conclusion.reproduce.unwrap(), "parlab grade doubling --track cpu --seed 1");

    let TimingOutcome::Abandoned(note) = timed(right(1e-4), wrong_when_large()) else {
        panic!("it was not abandoned")
    };
    assert!(note.starts_with("Timing stopped, because reference failed."), "{note}");
}

#[test]
fn solutions_take_turns_and_one_that_fails_leaves_the_others_to_go_on() {
    let lab = testing::lab();
    let order = Arc::new(Mutex::new(String::new()));
    let logging = |name: &'static str, last_call: usize| {
        let order = Arc::clone(&order);
        let executor = FakeExecutor::new(move |inputs, _, earlier| {
            order.lock().unwrap().push_str(name);
            Ok((doubled(inputs, (earlier > last_call).into()), Duration::from_millis(200)))
        });
        TimedSolution::new(name, testing::solution(&lab, executor))
    };
    let input = TimedInput::new(&lab, Settings::default().with("n", 10.0), None, 4, 1).unwrap();
    let results =
        take_turns(&input, &mut [&mut logging("a", 9), &mut logging("b", 1)], OnFailure::GoOn, |_| {})
            .unwrap();
    assert_eq!(*order.lock().unwrap(), "abababa");
    assert_eq!(results[0].as_ref().unwrap().judged_times(), [0.2; 3]);
    assert_eq!(results[1].as_ref().unwrap_err().name, "b");
}
