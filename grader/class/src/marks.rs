//! Everyone's marks, as a pure function of the stored results and the course file. This is also `class.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use parlab_base::error::Result;
use parlab_base::layer::Layer;
use parlab_base::{format, hash};
use parlab_lab::Track;
use parlab_lab::manifest::Points;
use parlab_report::{Diagnosis, Score, SpeedSummary, TrackReport, Verdict, scoring};
use serde::Serialize;

use crate::course_file::Course;
use crate::download_format::DownloadFormat;
use crate::index::ClassIndex;
use crate::lateness::{self, Lateness};
use crate::plausibility::{self, ImplausibleSpeed};
use crate::stored_result::StoredResult;
use crate::student::{self, MissingWork, Student, TrackWork};
use crate::{pseudonym, store};

const FORMAT: u32 = 1;
const MAX_FILE_NAME_CHARACTERS: usize = 48;

/// What turns results into marks.
pub struct MarkingScheme<'a> {
    pub course: &'a Course,
    /// The tracks that count, with the points of each.
    pub points: BTreeMap<Track, Points>,
    /// For the pseudonyms.
    pub seed: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Marks {
    pub format: u32,
    pub lab: String,
    pub tracks: Vec<Track>,
    pub out_of: f64,
    /// Parts of the rubric that could be judged for nobody, and so count for nobody.
    pub left_out: Vec<OmittedPart>,
    /// The layers that were in force for every result.
    pub confinement: Vec<Layer>,
    pub machines: BTreeSet<String>,
    pub notices: Vec<String>,
    pub students: Vec<StudentMarks>,
}

#[derive(Debug, Serialize)]
pub struct OmittedPart {
    pub track: Track,
    pub part: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct StudentMarks {
    pub id: String,
    pub name: String,
    pub email: String,
    pub section: String,
    pub pseudonym: String,
    #[serde(flatten)]
    pub lateness: Lateness,
    /// `None` while any of the student's points are withheld.
    pub mark: Option<f64>,
    pub tracks: Vec<TrackMarks>,
    pub notes: Vec<String>,
    /// The path of the student's page.
    pub feedback: String,
    #[serde(skip)]
    pub roster_id: Option<String>,
    #[serde(skip)]
    pub platform: Option<DownloadFormat>,
    #[serde(skip)]
    pub hand_in: String,
}

/// One track, for the instructor: its message may tell of a hidden case.
#[derive(Debug, Serialize)]
pub struct TrackMarks {
    pub track: Track,
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    pub message: String,
    pub score: Score,
    pub speed: Option<SpeedSummary>,
    pub share_of_reference: Option<f64>,
    /// Reasons for a person to look. They never change a mark.
    pub flags: Vec<Flag>,
    /// The paths of the graded files' folder and of the whole result.
    pub sources: Option<String>,
    pub result: Option<String>,
    #[serde(skip)]
    pub work: Option<String>,
    /// It ran on the simulator, and could not have been timed even if it had passed.
    #[serde(skip)]
    pub lacked_a_card: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Flag {
    pub kind: FlagKind,
    /// The other student's id, or the rung's name.
    pub other: Option<String>,
    pub share: Option<f64>,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlagKind {
    LikeClassmate,
    LikeRung,
    TooFast,
}

impl fmt::Display for OmittedPart {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "The {} track's points for {} are left out for everyone: {}.",
            self.track, self.part, self.reason
        )
    }
}

impl StudentMarks {
    pub fn label(&self) -> String {
        student::label(&self.id, &self.name)
    }

    /// Why there is no mark.
    pub fn withheld(&self) -> Vec<String> {
        let why = |row: &TrackMarks| match row.score.parts.iter().find(|part| part.earned.is_none())? {
            _ if !row.verdict.is_judged() => {
                Some(format!("{}: {}. {}", row.track, row.verdict.words(), row.message))
            }
            part => Some(format!("{} {}: {}.", row.track, part.name, part.reason)),
        };
        self.tracks.iter().filter_map(why).collect()
    }
}

impl TrackMarks {
    fn new(report: &TrackReport, points: &Points) -> Self {
        Self {
            track: report.track,
            verdict: report.verdict,
            diagnosis: report.diagnosis.clone(),
            message: report.message.clone(),
            score: scoring::score(report, points),
            speed: report.summary.clone(),
            share_of_reference: plausibility::share_of_reference(report),
            flags: Vec::new(),
            sources: None,
            result: None,
            work: None,
            lacked_a_card: false,
        }
    }
}

/// A file's name that any system accepts and that is not in `taken`, whatever its case.
fn page_name(id: &str, taken: &mut BTreeSet<String>) -> String {
    let keep = |c: char| if c.is_alphanumeric() || "-_.@".contains(c) { c } else { '_' };
    let plain: String =
        id.trim_start_matches(['.', '-', '@']).chars().take(MAX_FILE_NAME_CHARACTERS).map(keep).collect();
    match plain == id && taken.insert(plain.to_lowercase()) {
        true => format!("feedback/{plain}.html"),
        false => format!("feedback/{plain}-{}.html", &hash::key(&[id])[..12]),
    }
}

impl Marks {
    /// `load` gives the result that is stored at a path of the results folder, if there is one.
    pub fn compute(
        index: ClassIndex,
        scheme: &MarkingScheme,
        load: impl Fn(&str) -> Result<Option<StoredResult>>,
    ) -> Result<Self> {
        let ClassIndex { students, mut notices, assignment_key, timed, lab, .. } = index;
        let unknown_ids: Vec<_> = scheme
            .course
            .students
            .keys()
            .filter(|id| !students.iter().any(|student| student.id == **id))
            .collect();
        if !unknown_ids.is_empty() {
            notices.push(format!(
                "The course file has exceptions for ids that nobody has: {}.",
                format::listed(&unknown_ids)
            ));
        }
        let tracks = scheme.points.keys().copied().collect();
        let mut marks = Self { format: FORMAT, lab, tracks, notices, ..Self::default() };
        let mut pseudonyms = BTreeSet::new();
        let mut pages = BTreeSet::new();
        for student in students {
            let tracks = scheme
                .points
                .iter()
                .map(|(&track, points)| marks.mark_track(&student, track, points, &assignment_key, &load));
            let row = StudentMarks {
                tracks: tracks.collect::<Result<_>>()?,
                pseudonym: pseudonym::choose(scheme.seed, &student.id, &mut pseudonyms),
                lateness: lateness::of(&student, scheme.course),
                feedback: page_name(&student.id, &mut pages),
                mark: None,
                id: student.id,
                name: student.name,
                email: student.email,
                section: student.section,
                notes: student.notes,
                roster_id: student.roster_id,
                platform: student.platform,
                hand_in: student.hand_in,
            };
            marks.students.push(row);
        }
        marks.note_empty_tracks();
        marks.omit_unjudged_parts(timed);
        marks.add_up(scheme.course);
        Ok(marks)
    }

    fn mark_track(
        &mut self,
        student: &Student,
        track: Track,
        points: &Points,
        assignment_key: &str,
        load: impl Fn(&str) -> Result<Option<StoredResult>>,
    ) -> Result<TrackMarks> {
        let absent = |missing: MissingWork| TrackMarks::new(&missing.report(track), points);
        let work = match student.work.get(&track) {
            None => return Ok(absent(MissingWork::new(Verdict::Missing, "Nothing was handed in."))),
            Some(TrackWork::Absent(missing)) => return Ok(absent(missing.clone())),
            Some(TrackWork::Stored(work)) => work,
        };
        let path = store::result_path(assignment_key, work, track);
        let row = match load(&path)?
            .filter(|result| !result.needs_recheck() || !result.deciding_report().verdict.is_judged())
        {
            None => absent(MissingWork::new(
                Verdict::MachineFault,
                "It has not been graded yet; run `parlab class grade` again.",
            )),
            Some(result) => {
                self.note_machine(&result);
                let too_fast = |speed: ImplausibleSpeed| Flag {
                    kind: FlagKind::TooFast,
                    other: None,
                    share: None,
                    text: speed.to_string(),
                };
                let flags = ImplausibleSpeed::find(&result).map(too_fast).into_iter().collect();
                let mut row = TrackMarks {
                    flags,
                    score: result.score(points),
                    result: Some(path),
                    ..TrackMarks::new(result.deciding_report(), points)
                };
                row.lacked_a_card = result.report.simulated && result.machine.gpu.is_none();
                if result.deciding_report().verdict != result.report.verdict {
                    row.message.insert_str(0, "Hidden: ");
                }
                row
            }
        };
        Ok(TrackMarks { sources: Some(store::work_path(work)), work: Some(work.clone()), ..row })
    }

    /// Whether the machine left some work without a result. Work that it skipped counts only if `skips_count`.
    pub fn has_ungraded_work(&self, skips_count: bool) -> bool {
        self.students.iter().flat_map(|student| &student.tracks).any(|track| {
            track.verdict == Verdict::MachineFault
                || (skips_count && track.verdict == Verdict::Skipped && track.work.is_some())
        })
    }

    fn note_empty_tracks(&mut self) {
        let is_untouched = |row: &TrackMarks| matches!(row.verdict, Verdict::Missing | Verdict::NotStarted);
        for (column, track) in self.tracks.iter().enumerate() {
            if self.tracks.len() > 1 && self.students.iter().all(|row| is_untouched(&row.tracks[column])) {
                self.notices.push(format!(
                    "Nobody has begun the {track} track, and it counts as 0. If it was not set, list the others \
                     as `tracks` in the course file, and rescore."
                ));
            }
        }
    }

    fn note_machine(&mut self, result: &StoredResult) {
        if self.machines.is_empty() {
            self.confinement.clone_from(&result.confinement);
        }
        self.confinement.retain(|layer| result.confinement.contains(layer));
        self.machines.insert(result.machine.to_string());
    }

    /// Speed on a simulator, for one, is withheld from all who passed. To count it would leave them all without a mark.
    fn omit_unjudged_parts(&mut self, timed: bool) {
        let mut reasons = BTreeMap::<(Track, &str), Option<&str>>::new();
        let rows = || self.students.iter().flat_map(|student| &student.tracks);
        for row in rows().filter(|row| row.verdict == Verdict::Passed) {
            for part in &row.score.parts {
                let reason = reasons.entry((row.track, &part.name)).or_insert(Some(&part.reason));
                *reason = reason.filter(|_| part.earned.is_none());
            }
        }
        for row in rows().filter(|row| row.score.parts.iter().any(|part| part.name == "speed")) {
            if !timed {
                reasons.insert((row.track, "speed"), Some("only correctness was graded"));
            } else if row.lacked_a_card {
                reasons.entry((row.track, "speed")).or_insert(Some(scoring::NEEDS_A_CARD));
            }
        }
        let left_out = |((track, part), reason): ((Track, &str), Option<&str>)| {
            Some(OmittedPart { track, part: part.to_owned(), reason: reason?.to_owned() })
        };
        self.left_out = reasons.into_iter().filter_map(left_out).collect();
        for row in self.students.iter_mut().flat_map(|student| &mut student.tracks) {
            let mut parts = std::mem::take(&mut row.score.parts);
            parts.retain(|part| {
                !self.left_out.iter().any(|out| out.track == row.track && out.part == part.name)
            });
            row.score = Score::of(parts);
        }
    }

    fn add_up(&mut self, course: &Course) {
        let total = |row: &StudentMarks, of: fn(&Score) -> f64| {
            row.tracks.iter().map(|track| of(&track.score)).sum::<f64>()
        };
        let possible = self.students.first().map_or(0.0, |row| total(row, |score| score.possible));
        self.out_of = course.out_of.map_or(possible, |out_of| out_of.0);
        let scale = if possible > 0.0 { self.out_of / possible } else { 0.0 };
        for row in &mut self.students {
            let mark =
                total(row, |score| score.earned) * scale * (1.0 - row.lateness.penalty_percent / 100.0);
            row.mark = (total(row, |score| score.withheld) == 0.0).then_some(format::hundredths(mark));
        }
    }
}

#[cfg(test)]
mod tests {
    use parlab_report::{Machine, Measurement, SOLUTION, Sample, Timing};

    use super::*;
    use crate::stored_result;

    fn points() -> Points {
        toml::from_str("correct = 6\nspeed = 4").unwrap()
    }

    /// A class with one track, whose results are held in memory.
    struct TestClass {
        index: ClassIndex,
        results: BTreeMap<String, StoredResult>,
    }

    impl TestClass {
        /// Each student hands in work of their own, which has this result or none yet.
        fn new<const N: usize>(students: [(&str, Option<StoredResult>); N]) -> Self {
            let mut index = ClassIndex { timed: true, ..ClassIndex::new("sobel") };
            let mut results = BTreeMap::new();
            for (id, result) in students {
                let work = BTreeMap::from([(Track::Cpu, TrackWork::Stored(id.to_owned()))]);
                index.students.push(Student { work, ..Student::new(id) });
                let path = store::result_path(&index.assignment_key, id, Track::Cpu);
                results.extend(result.map(|result| (path, result)));
            }
            Self { index, results }
        }

        /// `course` is the course file, without its first line.
        fn marks(&self, course: &str) -> Marks {
            let course: Course = toml::from_str(&format!("format = 1\n{course}")).unwrap();
            let scheme = MarkingScheme { course: &course, points: [(Track::Cpu, points())].into(), seed: 1 };
            Marks::compute(self.index.clone(), &scheme, |path| Ok(self.results.get(path).cloned())).unwrap()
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
        marks.students.iter().map(|student| student.mark).collect()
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
        class.index.students.push(Student::new("absent"));
        let marks = class.marks("");
        assert_eq!(given(&marks), [None, None, Some(0.0)]);
        assert!(marks.students[0].withheld()[0].contains("not been graded yet"));
        assert!(marks.has_ungraded_work(false));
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
        class.index.timed = false;
        let marks = class.marks("");
        assert_eq!(marks.out_of, 6.0);
        assert_eq!(given(&marks), [Some(6.0)]);
        assert_eq!(marks.left_out[0].reason, "only correctness was graded");
    }

    #[test]
    fn lateness_costs_its_share_unless_the_course_file_excuses_it() {
        let mut class = TestClass::new([("late", Some(timed(0.9))), ("excused", Some(timed(0.9)))]);
        for student in &mut class.index.students {
            student.submitted = Some("2030-02-02 06:00:00 UTC".to_owned());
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
    fn skipped_work_counts_as_ungraded_only_on_request() {
        let marks = TestClass::new([("a", Some(result(Verdict::Skipped)))]).marks("");
        assert!(!marks.has_ungraded_work(false));
        assert!(marks.has_ungraded_work(true));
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
        assert_eq!(page_name("jane", &mut taken), "feedback/jane.html");
        assert!(page_name("Jane", &mut taken).starts_with("feedback/Jane-"));
        assert!(page_name("../jane", &mut taken).starts_with("feedback/_jane-"));
    }
}
