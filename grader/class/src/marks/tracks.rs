//! The points of every piece of work, and the parts of the rubric that count for nobody.

use std::collections::{BTreeMap, BTreeSet};

use parlab_base::error::Result;
use parlab_base::layer::Layer;
use parlab_lab::Track;
use parlab_lab::manifest::Points;
use parlab_report::{Score, TrackReport, Verdict, scoring};

use super::types::{Flag, FlagKind, OmittedPart, Standing, TrackMarks};
use crate::attempt::{Attempt, TrackWork};
use crate::evidence::{Absence, Hold};
use crate::plausibility::{self, ImplausibleSpeed};
use crate::store;
use crate::stored_result::StoredResult;
use crate::student::{MissingWork, Student};

const SPEED: &str = "speed";

/// The results of a class, and how its tracks are scored.
pub struct Results<'a> {
    /// The tracks that count, with the points of each.
    pub points: BTreeMap<Track, Points>,
    pub timed: &'a BTreeSet<Track>,
    pub assignment_key: &'a str,
    /// The result that is stored at a path of the results folder, if there is one.
    pub load: &'a dyn Fn(&str) -> Result<Option<StoredResult>>,
    /// Whether a run would measure something more of it.
    pub is_unfinished: &'a dyn Fn(&StoredResult) -> bool,
}

pub struct ScoredWork {
    points: BTreeMap<Track, Points>,
    by_work: BTreeMap<(Track, String), TrackMarks>,
    pub left_out: Vec<OmittedPart>,
    pub machines: BTreeSet<String>,
    pub confinement: Vec<Layer>,
}

fn row(report: &TrackReport, score: Score, standing: Standing) -> TrackMarks {
    TrackMarks {
        track: report.track,
        verdict: report.verdict,
        diagnosis: report.diagnosis.clone(),
        message: report.message.clone(),
        score,
        speed: report.summary.clone(),
        share_of_reference: plausibility::share_of_reference(report),
        flags: Vec::new(),
        sources: None,
        result: None,
        work: None,
        attempt: String::new(),
        standing,
    }
}

fn judged_row(result: &StoredResult, points: &Points) -> TrackMarks {
    let report = result.deciding_report();
    let standing = match report.verdict.is_judged() {
        true => Standing::Judged,
        false => Standing::Held(Hold::for_machine(format!(
            "{}: {}. {}",
            report.track,
            report.verdict.words(),
            report.message
        ))),
    };
    let too_fast = |speed: ImplausibleSpeed| Flag {
        kind: FlagKind::TooFast,
        other: None,
        share: None,
        text: speed.to_string(),
    };
    let mut row = TrackMarks {
        flags: ImplausibleSpeed::find(result).map(too_fast).into_iter().collect(),
        ..row(report, result.score(points), standing)
    };
    if report.verdict != result.report.verdict {
        row.message.insert_str(0, "Hidden: ");
    }
    row
}

impl ScoredWork {
    pub fn new(students: &[Student], results: &Results) -> Result<Self> {
        let mut scored = Self {
            points: results.points.clone(),
            by_work: BTreeMap::new(),
            left_out: Vec::new(),
            machines: BTreeSet::new(),
            confinement: Vec::new(),
        };
        // For each part, why it was withheld, or `None` once it has been or will be judged for anyone.
        let mut reasons = BTreeMap::<(Track, String), Option<String>>::new();
        let mut lacks_a_card = BTreeSet::new();
        for (&track, points) in &results.points {
            let works = students
                .iter()
                .flat_map(|student| &student.attempts)
                .filter_map(|attempt| attempt.stored(track));
            for work in works.collect::<BTreeSet<_>>() {
                let path = store::result_path(results.assignment_key, work, track);
                let result = (results.load)(&path)?;
                let Some(result) = result.filter(|result| {
                    !result.needs_recheck() || !result.deciding_report().verdict.is_judged()
                }) else {
                    continue;
                };
                scored.note_machine(&result);
                lacks_a_card
                    .extend((result.report.simulated && result.machine.gpu.is_none()).then_some(track));
                let row = TrackMarks { result: Some(path), ..judged_row(&result, points) };
                let is_final = !(results.is_unfinished)(&result);
                for part in row.score.parts.iter().filter(|_| row.verdict == Verdict::Passed) {
                    let reason = reasons
                        .entry((track, part.name.clone()))
                        .or_insert_with(|| Some(part.reason.clone()));
                    *reason = reason.take().filter(|_| part.earned.is_none() && is_final);
                }
                scored.by_work.insert((track, work.to_owned()), row);
            }
            if points.estimated_card.is_some() {
                // Work whose estimate is in doubt waits for a person, even if it is the only work that passed.
                reasons.remove(&(track, SPEED.to_owned()));
            } else if points.speed > 0.0 && !results.timed.contains(&track) {
                reasons.insert((track, SPEED.to_owned()), Some("nothing was timed".to_owned()));
            } else if points.speed > 0.0 && lacks_a_card.contains(&track) {
                reasons
                    .entry((track, SPEED.to_owned()))
                    .or_insert_with(|| Some(scoring::NEEDS_A_CARD.to_owned()));
            }
        }
        // Speed on a simulator, for one, is withheld from all who passed. To count it would leave them all without a mark.
        scored.left_out = reasons
            .into_iter()
            .filter_map(|((track, part), reason)| Some(OmittedPart { track, part, reason: reason? }))
            .collect();
        Ok(scored)
    }

    fn note_machine(&mut self, result: &StoredResult) {
        if self.machines.is_empty() {
            self.confinement.clone_from(&result.confinement);
        }
        self.confinement.retain(|layer| result.confinement.contains(layer));
        self.machines.insert(result.machine.to_string());
    }

    pub fn tracks(&self) -> impl Iterator<Item = Track> {
        self.points.keys().copied()
    }

    /// The points of all tracks together.
    pub fn possible(&self) -> f64 {
        let unknown = Hold::for_machine("");
        self.tracks().map(|track| self.without_attempt(track, Err(&unknown)).score.possible).sum()
    }

    fn without_omitted_parts(&self, mut row: TrackMarks) -> TrackMarks {
        let mut parts = std::mem::take(&mut row.score.parts);
        parts.retain(|part| !self.left_out.iter().any(|out| out.track == row.track && out.part == part.name));
        TrackMarks { score: Score::of(parts), ..row }
    }

    fn without_result(&self, track: Track, missing: MissingWork, standing: Standing) -> TrackMarks {
        let report = missing.report(track);
        self.without_omitted_parts(row(&report, scoring::score(&report, &self.points[&track]), standing))
    }

    /// The track of one who has no attempt.
    pub fn without_attempt(&self, track: Track, absence: Result<&Absence, &Hold>) -> TrackMarks {
        match absence {
            Ok(absence) => self.without_result(
                track,
                MissingWork::new(Verdict::Missing, absence.message()),
                Standing::Absent(absence.clone()),
            ),
            Err(hold) => self.without_result(
                track,
                MissingWork::new(Verdict::Skipped, "No work was found under this name."),
                Standing::Held(hold.clone()),
            ),
        }
    }

    /// With `is_accepted`, a person has said that the attempt counts as it was read.
    pub fn of_attempt(&self, track: Track, attempt: &Attempt, is_accepted: bool) -> TrackMarks {
        let ungraded = || {
            let hold = Hold::for_machine(format!(
                "The {track} track has not been graded yet. Run `parlab class grade` again."
            ));
            self.without_result(
                track,
                MissingWork::new(Verdict::MachineFault, &hold.reason),
                Standing::Held(hold),
            )
        };
        let mut row = match attempt.work.get(&track) {
            None => ungraded(),
            Some(work @ TrackWork::Missing(absence)) => {
                self.without_result(track, MissingWork::of(work), Standing::Absent(absence.clone()))
            }
            Some(work @ TrackWork::Unread { reason, is_ambiguous }) => {
                let way_on = if *is_ambiguous {
                    "Name one with `take` in the course file, and grade the download again."
                } else {
                    UNREAD
                };
                self.without_result(
                    track,
                    MissingWork::of(work),
                    Standing::Held(Hold::for_person(format!("{reason} {way_on}"))),
                )
            }
            Some(TrackWork::Stored(work) | TrackWork::Stub(work)) => {
                let row = self
                    .by_work
                    .get(&(track, work.clone()))
                    .cloned()
                    .map_or_else(ungraded, |row| self.without_omitted_parts(row));
                TrackMarks { sources: Some(store::work_path(work)), work: Some(work.clone()), ..row }
            }
        };
        let has_failed = matches!(row.standing, Standing::Judged) && row.verdict != Verdict::Passed;
        let unopened = attempt
            .unopened
            .first()
            .map(|file| (file, "Put it into a folder with the student's id and grade that"));
        let passed_over = attempt.passed_over.get(&track).map(|file| (file, "Name the right file with `take` in the course file and grade the download again, or give a mark"));
        if let Some((file, way_on)) = unopened.or(passed_over).filter(|_| has_failed && !is_accepted) {
            row.standing = Standing::Held(Hold::for_person(format!(
                "The {track} track did not pass, and some of the work may be in another file: {file} {way_on}. \
                 To accept the result as it is, use `parlab class set --attempt`."
            )));
        }
        TrackMarks { attempt: attempt.key.clone(), ..row }
    }
}

const UNREAD: &str = "Put the work into a folder with the student's id and grade that, or give a mark with `parlab class set`.";
