//! Scoring, from made-up findings.

use parlab_lab::{BASELINE, Track};

use super::*;
use crate::timing::{Measurement, SOLUTION, Sample, Timing};
use crate::{CaseCredit, CaseReport, SharedAmong, Sharing};

fn rubric(keys: &str) -> Points {
    toml::from_str(keys).unwrap()
}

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
    let score = score(track, &rubric("correct = 6\nspeed = 4"));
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
    for (verdict, expected) in
        [(Verdict::Skipped, (0.0, 10.0)), (Verdict::MachineFault, (0.0, 10.0)), (Verdict::Wrong, (0.0, 0.0))]
    {
        assert_eq!(totals(&TrackReport { verdict, ..timed(&[1.0], &[1.0], 2.0) }), expected);
    }
}

fn earned(track: &TrackReport, keys: &str) -> Vec<Option<f64>> {
    score(track, &rubric(keys)).parts.iter().map(|part| part.earned).collect()
}

/// Par takes 0.9 s, so 1 s earns full points.
fn beside_plain(own: f64, plain: f64) -> TrackReport {
    let mut track = timed(&[own; 3], &[0.9; 3], 2.0);
    let rung = timed(&[plain; 3], &[], 2.0).timing.unwrap().measurements.remove(0);
    let timing = track.timing.as_mut().unwrap();
    timing.measurements.push(Measurement { solution: "plain".to_owned(), ..rung });
    timing.plain = Some("plain".to_owned());
    track
}

const LADDER: &str = "speed = 10\nspeed_scale = 'ladder'";

#[test]
fn on_the_ladder_each_doubling_above_the_first_rung_earns_as_much() {
    for (own, points) in [(40.0, 0.0), (17.0, 0.0), (8.0, 2.5), (4.0, 5.0), (1.0, 10.0), (0.1, 10.0)] {
        assert_eq!(earned(&beside_plain(own, 17.6), LADDER), [Some(points)], "{own}");
    }
    assert_eq!(earned(&timed(&[1.0], &[1.0], 2.0), LADDER), [None], "the first rung has no time");
}

#[test]
fn a_ladder_whose_rungs_are_alike_here_does_not_leave_the_mark_to_noise() {
    assert_eq!(earned(&beside_plain(1.04, 1.0), LADDER), [Some(9.03)]);
}

#[test]
fn scored_inputs_share_the_points_for_speed() {
    let mut track = timed(&[1.0], &[0.9], 2.0);
    let timing = track.timing.as_mut().unwrap();
    let other = timed(&[2.0], &[0.9], 2.0).timing.unwrap().measurements;
    timing.measurements.extend(other.into_iter().map(|one| Measurement { input: "other".to_owned(), ..one }));
    timing.also_scored.push("other".to_owned());
    assert_eq!(earned(&track, "speed = 4"), [Some(3.0)]);
}

fn sharing(parallelism: f64) -> TrackReport {
    let sharing = Sharing {
        among: SharedAmong::Threads,
        input: String::new(),
        key: String::new(),
        work: parallelism,
        chain: 1.0,
        none_at: 1.25,
        full_at: 5.0,
        remark: None,
    };
    TrackReport { sharing: Some(sharing), ..timed(&[1.0], &[0.9], 2.0) }
}

#[test]
fn parallelism_earns_between_its_two_ends_and_may_count_as_speed() {
    let of = |parallelism| earned(&sharing(parallelism), "parallel = 10")[0];
    assert_eq!([0.0, 1.2, 2.5, 8.0].map(of), [0.0, 0.0, 5.0, 10.0].map(Some));
    assert_eq!(earned(&timed(&[1.0], &[1.0], 2.0), "parallel = 10"), [None]);

    let with_speed = "parallel = 10\nspeed = 4\nspeed_scale = 'proportional'\nparallel_with_speed = true";
    assert_eq!(earned(&sharing(2.5), with_speed), [Some(9.0)]);
    assert_eq!(earned(&TrackReport { timing: None, ..sharing(2.5) }, with_speed), [None]);
}

/// Wrong work, with the shares that are right and that are trivial in each of these rounds.
fn missed(rounds: &[(&str, f64, f64)]) -> TrackReport {
    let credit = |&(name, right, trivial): &(&str, f64, f64)| CaseCredit {
        name: name.to_owned(),
        precision: None,
        hidden: false,
        passed: right == 1.0,
        right,
        trivial,
    };
    let case = CaseReport {
        name: String::new(),
        precision: None,
        input: String::new(),
        verdict: Verdict::Wrong,
        judgement: None,
        memory: None,
        coverage: None,
        printed: String::new(),
    };
    let credit = Some(rounds.iter().map(credit).collect());
    TrackReport { verdict: Verdict::Wrong, cases: vec![case], credit, ..TrackReport::new(Track::Cpu) }
}

const NEAR: &str =
    "correct = 20\npartial_credit = 0.5\ngroups = [{ name = 'first', cases = ['a'], points = 4 }]";

#[test]
fn a_near_miss_earns_by_case_for_what_takes_work() {
    let rounds = [("a", 1.0, 0.2), ("b", 0.6, 0.2), ("b", 0.6, 0.2), ("b", 0.6, 0.2), ("tiny", 1.0, 1.0)];
    assert_eq!(earned(&missed(&rounds), NEAR), [Some(7.5), Some(4.0)]);
    assert_eq!(earned(&missed(&[("a", 0.5, 0.0), ("b", 1.0, 0.0)]), NEAR), [Some(7.5), Some(1.0)]);
    assert_eq!(earned(&missed(&rounds), "correct = 20"), [Some(0.0)]);
    assert_eq!(earned(&TrackReport { credit: None, ..missed(&[]) }, NEAR), [None, None]);
}

#[test]
fn an_answer_that_took_no_work_earns_nothing_even_for_a_group_that_it_passes() {
    assert_eq!(earned(&missed(&[("a", 1.0, 1.0), ("b", 0.41, 0.4)]), NEAR), [Some(0.0), Some(0.0)]);
}
