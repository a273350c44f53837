//! Where a student stands. Each check leaves a record in their folder, which is read beside their files as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use parlab_base::error::Result;
use parlab_base::files;
use parlab_lab::layout::{self, KIT_FOLDER};
use parlab_lab::{Lab, Language, Origin, Submission, Track};
use parlab_report::{LabReport, Score, TrackReport, Verdict};
use serde::{Deserialize, Serialize};

use crate::cases::Selection;

const FORMAT: u32 = 1;

/// What was last found of one track.
#[derive(Debug, Serialize, Deserialize)]
struct Record {
    format: u32,
    /// The hash of each file.
    sources: BTreeMap<String, String>,
    verdict: Verdict,
    message: String,
    /// If these very files have been graded.
    score: Option<Score>,
    /// Whether `submit` has packed them.
    is_packed: bool,
}

/// What to do next. The most pressing comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Check,
    Debug,
    Grade,
    Submit,
    Begin,
    Restore,
    /// The machine lacks something.
    Install,
    Upload,
}

#[derive(Debug, Serialize)]
pub struct TrackStatus {
    pub track: Track,
    pub language: Language,
    /// As of the last check; `None` for work that has had none.
    pub verdict: Option<Verdict>,
    pub message: String,
    /// Until the files are graded, only the points that a check can show.
    pub earned: f64,
    pub possible: f64,
    pub withheld: f64,
    pub graded: bool,
    pub packed: bool,
    /// The files that have been changed, added or removed since.
    pub changed: Vec<String>,
    pub step: Step,
}

/// `None` unless the work lies in a folder that `init` has made.
fn record_path(lab: &Lab, submission: &Submission, track: Track) -> Option<PathBuf> {
    let Origin::Student(folder) = &submission.origin else { return None };
    let folder = files::resolve(&Path::new(".").join(folder));
    let root = folder.parent().filter(|root| layout::is_student_root(root) && folder.ends_with(&lab.name))?;
    Some(root.join(KIT_FOLDER).join("status").join(format!("{}.{track}.json", lab.name)))
}

/// A record that is damaged, or from a later release, counts as none: the next check writes it again.
fn read(path: &Path) -> Option<Record> {
    let bytes = files::read(path, files::MAX_SOURCE_BYTES).ok()?;
    serde_json::from_slice(&bytes).ok().filter(|record: &Record| record.format == FORMAT)
}

/// What a command has done beside judging.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// It ran only some cases, so a pass says nothing of the track.
    SomeCases,
    EveryCase,
    Packed,
}

impl Occasion {
    pub fn of(selection: &Selection) -> Self {
        if selection.case.is_some() || selection.precision.is_some() {
            Self::SomeCases
        } else {
            Self::EveryCase
        }
    }
}

/// Notes the outcome of each track. A folder that cannot be written costs only the note.
pub fn remember(lab: &Lab, submission: &Submission, report: &LabReport, occasion: Occasion) {
    for TrackReport { track, verdict, message, sources, score, .. } in &report.tracks {
        let is_telling = occasion != Occasion::SomeCases || *verdict != Verdict::Passed;
        let Some(path) = record_path(lab, submission, *track).filter(|_| is_telling) else { continue };
        let same = read(&path).filter(|old| old.sources == *sources);
        let is_packed = occasion == Occasion::Packed || same.as_ref().is_some_and(|old| old.is_packed);
        let score = score.clone().or_else(|| same.filter(|old| old.verdict == *verdict)?.score);
        let record = Record {
            format: FORMAT,
            sources: sources.clone(),
            verdict: *verdict,
            message: message.clone(),
            score,
            is_packed,
        };
        let _ = files::write_json(&path, &record)
            .and_then(|()| files::write_new(&path.with_file_name(".gitignore"), "*\n"));
    }
}

pub fn of_track(lab: &Lab, submission: &Submission, track: Track) -> Result<TrackStatus> {
    let (points, now) = (lab.points(track), submission.hashes(lab, track));
    let blank = |verdict, step| TrackStatus {
        track,
        language: submission.language(track),
        verdict,
        message: String::new(),
        earned: 0.0,
        possible: points.total(),
        withheld: 0.0,
        graded: false,
        packed: false,
        changed: Vec::new(),
        step,
    };
    if !submission.missing(lab, track).is_empty() {
        return Ok(blank(Some(Verdict::Missing), Step::Restore));
    }
    if lab.is_stub(submission, track)? {
        return Ok(blank(Some(Verdict::NotStarted), Step::Begin));
    }
    let record = record_path(lab, submission, track).and_then(|path| read(&path));
    let Some(record) =
        record.filter(|record| !matches!(record.verdict, Verdict::Missing | Verdict::NotStarted))
    else {
        return Ok(blank(None, Step::Check));
    };
    let names: BTreeSet<_> = now.keys().chain(record.sources.keys()).collect();
    let changed: Vec<_> =
        names.into_iter().filter(|&name| now.get(name) != record.sources.get(name)).cloned().collect();
    let step = match record.verdict {
        _ if !changed.is_empty() => Step::Check,
        Verdict::Passed if record.is_packed => Step::Upload,
        Verdict::Passed if record.score.is_some() => Step::Submit,
        Verdict::Passed => Step::Grade,
        Verdict::Skipped | Verdict::MachineFault => Step::Install,
        Verdict::BuildFailed => Step::Check,
        _ if track == Track::Mpi => Step::Check,
        _ => Step::Debug,
    };
    let for_cases = points.correct + points.groups.iter().map(|group| group.points).sum::<f64>();
    let by_check = if record.verdict == Verdict::Passed { for_cases } else { 0.0 };
    let unjudged = if record.verdict.is_judged() { 0.0 } else { points.total() };
    let (earned, withheld) =
        record.score.as_ref().map_or((by_check, unjudged), |score| (score.earned, score.withheld));
    Ok(TrackStatus {
        message: record.message,
        earned,
        withheld,
        graded: record.score.is_some(),
        packed: record.is_packed && changed.is_empty(),
        changed,
        ..blank(Some(record.verdict), step)
    })
}
