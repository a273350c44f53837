//! Everyone's marks, as a pure function of the stored results and the course file. This is also `class.json`.

use std::collections::{BTreeMap, BTreeSet};

use parlab_base::error::Result;
use parlab_base::layer::Layer;
use parlab_base::{format, hash};
use parlab_lab::Track;
use parlab_lab::manifest::Points;
use parlab_report::{Diagnosis, Score, SpeedSummary, TrackReport, Verdict, scoring};
use serde::Serialize;

use crate::exam::Exam;
use crate::intake::Platform;
use crate::lateness::{self, Lateness};
use crate::ledger::{Absence, Ledger, Student, Work};
use crate::lists::Lists;
use crate::record::Record;
use crate::store::{self, Store};
use crate::{ceiling, pseudonym};

const FORMAT: u32 = 1;
const MAX_FILE_NAME_CHARACTERS: usize = 48;

#[derive(Debug, Default, Serialize)]
pub struct Marks {
    pub format: u32,
    pub lab: String,
    pub tracks: Vec<Track>,
    pub out_of: f64,
    /// Parts of the rubric that could be judged for nobody, and so count for nobody.
    pub left_out: Vec<LeftOut>,
    /// The layers that were in force for every result.
    pub confinement: Vec<Layer>,
    pub machines: BTreeSet<String>,
    pub notices: Vec<String>,
    pub students: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub struct LeftOut {
    pub track: Track,
    pub part: String,
    pub reason: String,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub id: String,
    pub name: String,
    pub email: String,
    pub section: String,
    pub pseudonym: String,
    #[serde(flatten)]
    pub lateness: Lateness,
    /// `None` while any of the student's points are withheld.
    pub mark: Option<f64>,
    pub tracks: Vec<TrackRow>,
    pub notes: Vec<String>,
    /// The path of the student's page.
    pub feedback: String,
    #[serde(skip)]
    pub roster_id: Option<String>,
    #[serde(skip)]
    pub platform: Option<Platform>,
    #[serde(skip)]
    pub hand_in: String,
}

/// One track, for the instructor: its message may tell of a hidden case.
#[derive(Debug, Serialize)]
pub struct TrackRow {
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

impl LeftOut {
    pub fn words(&self) -> String {
        format!(
            "The {} track's points for {} are left out for everyone: {}.",
            self.track, self.part, self.reason
        )
    }
}

impl Row {
    pub fn label(&self) -> String {
        super::ledger::label(&self.id, &self.name)
    }

    /// Why there is no mark.
    pub fn withheld(&self) -> Vec<String> {
        let why = |row: &TrackRow| match row.score.parts.iter().find(|part| part.earned.is_none())? {
            _ if !row.verdict.is_judged() => {
                Some(format!("{}: {}. {}", row.track, row.verdict.words(), row.message))
            }
            part => Some(format!("{} {}: {}.", row.track, part.name, part.reason)),
        };
        self.tracks.iter().filter_map(why).collect()
    }
}

impl TrackRow {
    fn new(report: &TrackReport, points: &Points) -> Self {
        Self {
            track: report.track,
            verdict: report.verdict,
            diagnosis: report.diagnosis.clone(),
            message: report.message.clone(),
            score: scoring::score(report, points),
            speed: report.summary.clone(),
            share_of_reference: ceiling::share_of_reference(report),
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
    pub fn gather(store: &Store, ledger: Ledger, exam: &Exam, lists: &Lists) -> Result<Self> {
        let Ledger { mut students, mut notices, exam: key, track, timed, lab, .. } = ledger;
        notices.extend(lists.complete(&mut students));
        let strangers: Vec<_> = exam
            .course
            .students
            .keys()
            .filter(|id| !students.iter().any(|student| student.id == **id))
            .collect();
        if !strangers.is_empty() {
            notices.push(format!(
                "The course file has exceptions for ids that nobody has: {}.",
                format::listed(&strangers)
            ));
        }
        let tracks = track.map_or_else(|| exam.tracks(), |track| vec![track]);
        let mut marks = Self { format: FORMAT, lab, tracks, notices, ..Self::default() };
        let mut pseudonyms = BTreeSet::new();
        let mut pages = BTreeSet::new();
        for student in students {
            let tracks = (marks.tracks.clone().into_iter())
                .map(|track| marks.track_row(store, &key, exam, &student, track));
            let row = Row {
                tracks: tracks.collect::<Result<_>>()?,
                pseudonym: pseudonym::choose(exam.seed, &student.id, &mut pseudonyms),
                lateness: lateness::of(&student, &exam.course),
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
        marks.leave_out(timed);
        marks.add_up(exam);
        Ok(marks)
    }

    fn track_row(
        &mut self,
        store: &Store,
        key: &str,
        exam: &Exam,
        student: &Student,
        track: Track,
    ) -> Result<TrackRow> {
        let points = exam.course.points(&exam.lab, track);
        let absent = |absence: Absence| TrackRow::new(&absence.report(track), &points);
        let work = match student.work.get(&track) {
            None => return Ok(absent(Absence::new(Verdict::Missing, "Nothing was handed in."))),
            Some(Work::Absent(absence)) => return Ok(absent(absence.clone())),
            Some(Work::Stored(work)) => work,
        };
        let path = store::record_path(key, work, track);
        let row = match store
            .record(&path)?
            .filter(|record| !record.is_in_doubt() || !record.deciding().verdict.is_judged())
        {
            None => absent(Absence::new(
                Verdict::MachineFault,
                "It has not been graded yet; run `parlab class grade` again.",
            )),
            Some(record) => {
                self.note_machine(&record);
                let too_fast = |text| Flag { kind: FlagKind::TooFast, other: None, share: None, text };
                let flags = ceiling::doubt(&record).map(too_fast).into_iter().collect();
                let mut row =
                    TrackRow { flags, result: Some(path), ..TrackRow::new(record.deciding(), &points) };
                row.lacked_a_card = record.report.simulated && record.machine.gpu.is_none();
                if record.deciding().verdict != record.report.verdict {
                    row.message.insert_str(0, "Hidden: ");
                }
                row
            }
        };
        Ok(TrackRow { sources: Some(store::work_path(work)), work: Some(work.clone()), ..row })
    }

    fn note_empty_tracks(&mut self) {
        let is_untouched = |row: &TrackRow| matches!(row.verdict, Verdict::Missing | Verdict::NotStarted);
        for (column, track) in self.tracks.iter().enumerate() {
            if self.tracks.len() > 1 && self.students.iter().all(|row| is_untouched(&row.tracks[column])) {
                self.notices.push(format!(
                    "Nobody has begun the {track} track, and it counts as 0. If it was not set, list the others \
                     as `tracks` in the course file, and rescore."
                ));
            }
        }
    }

    fn note_machine(&mut self, record: &Record) {
        if self.machines.is_empty() {
            self.confinement.clone_from(&record.confinement);
        }
        self.confinement.retain(|layer| record.confinement.contains(layer));
        self.machines.insert(record.machine.to_string());
    }

    /// Speed on a simulator, for one, is withheld from all who passed. To count it would leave them all without a mark.
    fn leave_out(&mut self, timed: bool) {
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
            Some(LeftOut { track, part: part.to_owned(), reason: reason?.to_owned() })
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

    fn add_up(&mut self, exam: &Exam) {
        let total =
            |row: &Row, of: fn(&Score) -> f64| row.tracks.iter().map(|track| of(&track.score)).sum::<f64>();
        let possible = self.students.first().map_or(0.0, |row| total(row, |score| score.possible));
        self.out_of = exam.course.out_of.map_or(possible, |out_of| out_of.0);
        let scale = if possible > 0.0 { self.out_of / possible } else { 0.0 };
        for row in &mut self.students {
            let mark =
                total(row, |score| score.earned) * scale * (1.0 - row.lateness.penalty_percent / 100.0);
            row.mark = (total(row, |score| score.withheld) == 0.0).then_some(format::hundredths(mark));
        }
    }
}
