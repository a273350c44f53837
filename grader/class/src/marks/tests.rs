use std::collections::BTreeMap;

use parlab_base::error::Exit;
use parlab_base::layer::Layer;
use parlab_lab::Track;
use parlab_lab::manifest::Points;
use parlab_report::{Machine, Measurement, SOLUTION, Sample, SpeedSummary, Timing, TrackReport};

use super::*;
use crate::attempt::{Attempt, TrackWork};
use crate::evidence::Absence;
use crate::store;
use crate::stored_result::{self, StoredResult};

/// A class with one track, whose results are held in memory.
struct TestClass {
    students: Vec<Student>,
    results: BTreeMap<String, StoredResult>,
    timed: BTreeSet<Track>,
}

impl TestClass {
    /// Each student hands in work of their own, which has this result or none yet.
    fn new<const N: usize>(students: [(&str, Option<StoredResult>); N]) -> Self {
        let mut class = Self { students: Vec::new(), results: BTreeMap::new(), timed: [Track::Cpu].into() };
        for (id, result) in students {
            let work = BTreeMap::from([(Track::Cpu, TrackWork::Stored(id.to_owned()))]);
            class
                .students
                .push(Student { attempts: vec![Attempt { work, ..Attempt::default() }], ..Student::new(id) });
            class.results.extend(result.map(|result| (store::result_path("", id, Track::Cpu), result)));
        }
        class
    }

    /// `course` is the course file, without its first line.
    fn marks(&self, course: &str) -> Marks {
        let course: Course = toml::from_str(&format!("format = 1\n{course}")).unwrap();
        let results = Results {
            points: [(Track::Cpu, Points { correct: 6.0, speed: 4.0, ..Points::default() })].into(),
            timed: &self.timed,
            assignment_key: "",
            load: &|path| Ok(self.results.get(path).cloned()),
            is_unfinished: &|_| false,
        };
        let (students, lists) = (&self.students, &StudentLists::default());
        Evidence { lab: "sobel", students, results, course: &course, lists, decisions: &[], seed: 1 }
            .marks()
            .unwrap()
    }
}

fn report(verdict: Verdict) -> TrackReport {
    TrackReport { verdict, ..TrackReport::new(Track::Cpu) }
}

fn result(verdict: Verdict) -> StoredResult {
    StoredResult {
        format: stored_result::FORMAT,
        parlab: "0.1.0".to_owned(),
        compilers: Vec::new(),
        lab: "sobel".to_owned(),
        seed: 1,
        machine: Machine::default(),
        confinement: Vec::new(),
        graded_at: 0,
        checked_alone: false,
        peak_work_rate: None,
        report: report(verdict),
        hidden: None,
    }
}

/// Work that passed, and took `seconds` where par took 0.9, which earns full points.
fn timed(seconds: f64) -> StoredResult {
    let measurement = |solution: &str, seconds: f64| Measurement {
        solution: solution.to_owned(),
        threads: 2,
        samples: vec![Sample { seconds, cpu_seconds: Some(2.0 * seconds), ..Sample::default() }; 3],
        ..Measurement::default()
    };
    let measurements = vec![measurement(SOLUTION, seconds), measurement("par", 0.9)];
    let mut result = result(Verdict::Passed);
    result.report.timing =
        Some(Timing { cores: 2, par: "par".to_owned(), measurements, ..Timing::default() });
    result
}

fn given(marks: &Marks) -> Vec<Option<f64>> {
    marks.students.iter().map(|student| student.mark.value()).collect()
}

#[test]
fn a_mark_is_the_points_earned_scaled_to_the_courses_highest() {
    let class = TestClass::new([
        ("fast", Some(timed(0.9))),
        ("slow", Some(timed(2.0))),
        ("wrong", Some(result(Verdict::Wrong))),
    ]);
    assert_eq!(given(&class.marks("")), [Some(10.0), Some(8.0), Some(0.0)]);
    let scaled = class.marks("out_of = 25");
    assert_eq!(scaled.out_of, 25.0);
    assert_eq!(given(&scaled), [Some(25.0), Some(20.0), Some(0.0)]);
}

#[test]
fn absent_work_gets_zero_and_work_that_was_not_judged_gets_no_mark() {
    let mut class = TestClass::new([("waiting", None), ("fault", Some(result(Verdict::MachineFault)))]);
    class.students.push(Student { absence: Absence::unless([], "Nothing."), ..Student::new("absent") });
    class.students.push(Student::new("unproved"));
    let marks = class.marks("");
    assert_eq!(given(&marks), [None, None, Some(0.0), None]);
    assert!(marks.students[0].mark.holds()[0].reason.contains("not been graded yet"));
    assert_eq!(marks.exit(), Exit::Machine);
}

#[test]
fn a_time_out_counts_only_once_it_was_checked_alone() {
    let first = result(Verdict::TimedOut);
    let second = StoredResult { checked_alone: true, ..first.clone() };
    let class = TestClass::new([("once", Some(first)), ("twice", Some(second))]);
    assert_eq!(given(&class.marks("")), [None, Some(0.0)]);
}

#[test]
fn a_failed_hidden_case_decides_the_verdict() {
    let hidden = Some(TrackReport { message: "Pixel 3 is wrong.".to_owned(), ..report(Verdict::Wrong) });
    let marks = TestClass::new([("a", Some(StoredResult { hidden, ..timed(0.9) }))]).marks("");
    assert_eq!(given(&marks), [Some(0.0)]);
    assert_eq!(marks.students[0].tracks[0].message, "Hidden: Pixel 3 is wrong.");
}

#[test]
fn speed_is_omitted_for_everyone_only_if_nobody_could_be_timed() {
    let untimed = || Some(result(Verdict::Passed));
    let nobody = TestClass::new([("a", untimed()), ("b", Some(result(Verdict::Wrong)))]).marks("");
    assert_eq!(nobody.out_of, 6.0);
    assert_eq!(given(&nobody), [Some(6.0), Some(0.0)]);
    assert_eq!(nobody.left_out[0].part, "speed");

    let somebody = TestClass::new([("a", untimed()), ("b", Some(timed(0.9)))]).marks("");
    assert!(somebody.left_out.is_empty());
    assert_eq!(given(&somebody), [None, Some(10.0)]);
}

#[test]
fn grading_correctness_only_ignores_earlier_times() {
    let mut class = TestClass::new([("a", Some(timed(2.0)))]);
    class.timed.clear();
    let marks = class.marks("");
    assert_eq!(marks.out_of, 6.0);
    assert_eq!(given(&marks), [Some(6.0)]);
    assert_eq!(marks.left_out[0].reason, "nothing was timed");
}

#[test]
fn lateness_costs_its_share_unless_the_course_file_excuses_it() {
    let mut class = TestClass::new([("late", Some(timed(0.9))), ("excused", Some(timed(0.9)))]);
    for student in &mut class.students {
        student.attempts[0].submitted = Some("2030-02-02 06:00:00 UTC".to_owned());
    }
    let marks = class.marks(
        "due = 2030-02-01T00:00:00Z\nlate.percent_per_day = 10\n\
         students.excused.on_time = true\nstudents.misspelt.on_time = true",
    );
    assert_eq!(given(&marks), [Some(8.0), Some(10.0)]);
    assert_eq!(marks.notices, ["The course file has exceptions for ids that nobody has: misspelt."]);
}

#[test]
fn a_speed_above_the_machines_peak_is_flagged_and_keeps_its_mark() {
    let mut result = StoredResult { peak_work_rate: Some(1e9), ..timed(0.9) };
    result.report.summary = Some(SpeedSummary {
        seconds: 0.9,
        spread: 0.0,
        work_per_second: 2e9,
        speedup: 1.0,
        speedup_is_estimate: false,
        rung: None,
    });
    let marks = TestClass::new([("a", Some(result))]).marks("");
    assert_eq!(marks.students[0].tracks[0].flags[0].kind, FlagKind::TooFast);
    assert_eq!(given(&marks), [Some(10.0)]);
}

#[test]
fn only_the_layers_in_force_for_every_result_are_reported() {
    let confined = |confinement| Some(StoredResult { confinement, ..timed(0.9) });
    let class = TestClass::new([
        ("a", confined(vec![Layer::Landlock, Layer::Limits])),
        ("b", confined(vec![Layer::Limits])),
    ]);
    assert_eq!(class.marks("").confinement, [Layer::Limits]);
}

#[test]
fn pages_have_safe_names_that_differ_in_more_than_case() {
    let mut taken = BTreeSet::new();
    assert_eq!(page_name("jane", &mut taken), "jane.html");
    assert!(page_name("Jane", &mut taken).starts_with("Jane-"));
    assert!(page_name("../jane", &mut taken).starts_with("_jane-"));
}
