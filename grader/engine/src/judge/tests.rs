//! Judging, with solutions that are functions of this file.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use parlab_base::error::Error;
use parlab_report::{Diagnosis, Verdict};
use parlab_runner::{Failure, FakeExecutor, Outcome};

use super::check::{Checked, check};
use super::conclusion::Conclusion;
use super::controls::Controls;
use crate::cases::Selection;
use crate::oracle::Oracle;
use crate::solution::Solution;
use crate::testing::{self, doubled};

/// Judges a solution whose first value is off by `error(n, threads, earlier calls of its process)`.
fn judged(
    error: impl Fn(usize, usize, usize) -> Outcome<i32> + Send + Sync + 'static,
) -> (Conclusion, Checked) {
    let executor = FakeExecutor::new(move |inputs, call, earlier| {
        Ok((doubled(inputs, error(inputs.count("n"), call.threads, earlier)?), Duration::ZERO))
    });
    let lab = testing::lab();
    let (conclusion, checked, _) =
        check(&mut testing::solution(&lab, executor), &mut Controls::default(), &Selection::default())
            .unwrap();
    (conclusion, checked)
}

fn verdicts(checked: &Checked) -> Vec<(&str, Verdict)> {
    checked.cases.iter().map(|case| (case.name.as_str(), case.verdict)).collect()
}

#[test]
fn right_work_passes_every_round_of_every_case() {
    let (conclusion, checked) = judged(|_, _, _| Ok(0));
    assert_eq!((conclusion.verdict, conclusion.reproduce), (Verdict::Passed, None));
    assert_eq!(
        verdicts(&checked),
        ["small", "medium", "medium", "medium", "large"].map(|name| (name, Verdict::Passed))
    );
}

#[test]
fn the_first_wrong_round_decides_and_the_large_case_is_then_left_out() {
    let (conclusion, checked) = judged(|_, threads, _| Ok((threads == 3).into()));
    let passed = Verdict::Passed;
    let wrong = Verdict::Wrong;
    assert_eq!(
        verdicts(&checked),
        [("small", passed), ("medium", passed), ("medium", wrong), ("medium", passed)]
    );
    assert_eq!((conclusion.verdict, conclusion.diagnosis), (wrong, Some(Diagnosis::DependsOnThreads)));
    assert!(
        conclusion.message.starts_with("In case medium (n = 50), 1 of 50 values is wrong."),
        "{}",
        conclusion.message
    );
    assert_eq!(conclusion.reproduce.unwrap(), "parlab check doubling --track cpu --seed 0 --case medium");
}

#[test]
fn an_answer_that_is_wrong_only_in_a_used_process_is_leftover_state() {
    let (conclusion, _) = judged(|_, _, earlier| Ok((earlier > 0).into()));
    assert_eq!(conclusion.diagnosis, Some(Diagnosis::StateBetweenCalls));
    assert_eq!(conclusion.causes[0].diagnosis, Diagnosis::StateBetweenCalls);
}

#[test]
fn an_answer_that_is_right_only_now_and_then_is_a_race() {
    let calls = AtomicI32::new(0);
    let (conclusion, _) = judged(move |_, _, _| Ok((calls.fetch_add(1, Ordering::Relaxed) + 1) % 2));
    assert_eq!(conclusion.diagnosis, Some(Diagnosis::VariesBetweenRuns));
}

#[test]
fn the_cases_go_on_after_a_crash_and_stop_after_a_time_out() {
    let cases_run =
        |verdict| judged(move |_, _, _| Err(Failure::new(verdict, None, "it failed"))).1.cases.len();
    assert_eq!(cases_run(Verdict::Crashed), 4);
    assert_eq!(cases_run(Verdict::TimedOut), 1);
}

#[test]
fn a_fault_of_the_machine_names_no_case_and_no_command() {
    let (conclusion, _) = judged(|_, _, _| Err(Failure::machine("the disk is full")));
    assert_eq!(conclusion.verdict, Verdict::MachineFault);
    assert_eq!((conclusion.message.as_str(), conclusion.reproduce), ("The disk is full.", None));
}

#[test]
fn an_oracle_that_fails_ends_the_command_and_convicts_nobody() {
    let lab = testing::lab();
    let broken = FakeExecutor::new(|_, _, _| Err(Failure::machine("it is gone")));
    let oracle = Oracle::answering_with(&lab, Box::new(broken));
    let mut solution = Solution { oracle, ..testing::solution(&lab, testing::right(0.0)) };
    let error = check(&mut solution, &mut Controls::default(), &Selection::default()).unwrap_err();
    assert_eq!(error, Error::machine("doubling: baseline/cpu.rs gave no answer for n = 3: it is gone"));
}
