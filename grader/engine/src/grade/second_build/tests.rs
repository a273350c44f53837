//! The second build, with builds that are functions of this file.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parlab_compile::Hazards;
use parlab_report::{Build, Diagnosis, Verdict};
use parlab_runner::{Failure, FakeExecutor, Outcome};

use super::{Attempt, Builds};
use crate::cases::Selection;
use crate::judge::{self, Conclusion};
use crate::testing::{self, doubled};

const SAFE: Hazards = Hazards {
    has_unsafe: false,
    shares_state: false,
    races_messages: false,
    asks_for_target: false,
    uses_fences: false,
};

/// Judges a solution whose first value is off by `error(build, n, threads)`, where only `offered` can be built.
/// Also returns the build that was judged last, and those that were asked for.
fn settled_among(
    offered: fn(Build) -> bool,
    hazards: Hazards,
    error: impl Fn(Build, usize, usize) -> Outcome<i32> + Send + Sync + 'static,
) -> (Conclusion, Build, Vec<Build>) {
    let lab = testing::lab();
    let error = Arc::new(error);
    let built = |build| {
        let error = Arc::clone(&error);
        let executor = FakeExecutor::new(move |inputs, call, _| {
            Ok((doubled(inputs, error(build, inputs.count("n"), call.threads)?), Duration::ZERO))
        });
        testing::solution(&lab, executor)
    };
    let asked = RefCell::new(Vec::new());
    let make = |build| {
        asked.borrow_mut().push(build);
        Ok(offered(build).then(|| built(build)))
    };
    let (conclusion, (), build) = Builds { hazards, make: &make }
        .settle(built(Build::Usual), Build::Usual, |mut solution, _| {
            let (conclusion, _, observed) =
                judge::check(&mut solution, &mut judge::Controls::default(), &Selection::default())?;
            Ok(Attempt::new(conclusion, observed, ()))
        })
        .unwrap();
    (conclusion, build, asked.into_inner())
}

fn settled(
    hazards: Hazards,
    error: impl Fn(Build, usize, usize) -> Outcome<i32> + Send + Sync + 'static,
) -> (Conclusion, Build, Vec<Build>) {
    settled_among(|_| true, hazards, error)
}

fn segmentation_fault() -> Outcome<i32> {
    Err(Failure::new(Verdict::Crashed, Diagnosis::SegmentationFault, "it touched memory"))
}

fn overflow(operation: &str) -> Outcome<i32> {
    let message = format!("it panicked: attempt to {operation} with overflow");
    Err(Failure::new(Verdict::Crashed, Diagnosis::Panic, message))
}

#[test]
fn work_that_passes_is_built_once() {
    let (conclusion, build, asked) = settled(SAFE, |_, _, _| Ok(0));
    assert_eq!((conclusion.verdict, build, asked), (Verdict::Passed, Build::Usual, vec![]));
}

#[test]
fn work_that_is_wrong_in_the_second_build_too_is_built_no_further() {
    let (conclusion, build, asked) = settled(SAFE, |_, _, _| Ok(1));
    assert_eq!((conclusion.verdict, build, asked), (Verdict::Wrong, Build::Usual, vec![Build::Checked]));
}

#[test]
fn miscompiled_work_passes_in_the_fastest_build_that_gets_every_case_right() {
    for best in Build::SPARE {
        // Each build fails later than the one before it.
        let (conclusion, build, _) =
            settled(SAFE, move |build, n, _| Ok((build < best && n >= [3, 50, 500][build as usize]).into()));
        assert_eq!((conclusion.verdict, build), (Verdict::Passed, best));
    }
}

#[test]
fn a_mistake_behind_a_miscompilation_is_still_found() {
    for wrong_from in [3, 50] {
        let (conclusion, build, _) = settled(SAFE, move |build, n, _| match build {
            Build::Usual => segmentation_fault(),
            _ => Ok((n >= wrong_from).into()),
        });
        assert_eq!((conclusion.verdict, build), (Verdict::Wrong, Build::NoAvx512));
    }
}

#[test]
fn a_failure_that_comes_and_goes_is_never_the_optimisers() {
    for period in [2, 3, 7] {
        let calls = AtomicUsize::new(0);
        let (conclusion, build, _) = settled(SAFE, move |build, _, _| {
            Ok((build == Build::Usual && calls.fetch_add(1, Ordering::Relaxed) % period != period - 1).into())
        });
        assert_eq!((conclusion.verdict, build), (Verdict::Wrong, Build::Usual));
    }
}

#[test]
fn a_race_that_only_the_usual_build_is_quick_enough_to_lose_still_fails() {
    let sharing = Hazards { shares_state: true, ..SAFE };
    let among_the_pool =
        settled(sharing, |build, _, threads| Ok((build == Build::Usual && threads > 1).into()));
    let among_its_own_threads = settled(sharing, |build, _, _| Ok((build < Build::Unoptimised).into()));
    for (conclusion, ..) in [among_the_pool, among_its_own_threads] {
        assert_eq!(conclusion.verdict, Verdict::Wrong);
    }
}

#[test]
fn code_that_may_itself_differ_between_builds_gets_no_other() {
    let only_usual = |build, _, _| Ok((build == Build::Usual).into());
    for hazards in [Hazards { races_messages: true, ..SAFE }, Hazards { asks_for_target: true, ..SAFE }] {
        assert_eq!(settled(hazards, only_usual).0.verdict, Verdict::Wrong);
    }
    let (conclusion, ..) = settled(Hazards { has_unsafe: true, ..SAFE }, only_usual);
    assert_eq!(
        (conclusion.verdict, conclusion.diagnosis),
        (Verdict::Wrong, Some(Diagnosis::OnlyWhenOptimised))
    );
}

#[test]
fn unsafe_is_blamed_only_where_there_is_some() {
    let diagnosis = |hazards| settled(hazards, |_, _, _| segmentation_fault()).0.diagnosis;
    assert_eq!(diagnosis(SAFE), Some(Diagnosis::CrashInSafeCode));
    assert_eq!(diagnosis(Hazards { has_unsafe: true, ..SAFE }), Some(Diagnosis::SegmentationFault));
}

#[test]
fn with_no_second_build_a_wrong_answer_stands_and_an_impossible_crash_is_left_unjudged() {
    assert_eq!(settled_among(|_| false, SAFE, |_, _, _| Ok(1)).0.verdict, Verdict::Wrong);
    assert_eq!(
        settled_among(|_| false, SAFE, |_, _, _| segmentation_fault()).0.verdict,
        Verdict::MachineFault
    );
}

#[test]
fn an_overflow_is_the_cause_only_if_the_cases_that_pass_are_free_of_it() {
    let wrong_from_50 = |overflows_from: usize| {
        let (conclusion, ..) = settled(SAFE, move |build, n, _| match build {
            Build::Checked if n >= overflows_from => overflow("subtract"),
            _ => Ok((n >= 50).into()),
        });
        (conclusion.diagnosis == Some(Diagnosis::IntegerOverflow), conclusion.message.contains("overflow"))
    };
    assert_eq!(wrong_from_50(50), (true, true));
    assert_eq!(wrong_from_50(0), (false, false));
}

#[test]
fn miscompiled_work_passes_though_it_counts_on_wrapping_round() {
    let (conclusion, build, _) = settled(SAFE, |build, _, _| match build {
        Build::Checked => overflow("multiply"),
        _ => Ok((build == Build::Usual).into()),
    });
    assert_eq!((conclusion.verdict, build), (Verdict::Passed, Build::NoAvx512));
}
