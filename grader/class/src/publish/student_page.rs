//! The instructor's page on one student: the mark, the attempts, the code with its findings, and any likeness.

use std::collections::BTreeMap;

use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_base::format;
use parlab_lab::{Lab, Submission, Track};
use parlab_report::TrackReport;

use super::listing::{self, Remarks, listing};
use super::templates;
use crate::marks::{self, AttemptMarks, Flag, FlagKind, Marks, StudentMarks, TrackMarks};
use crate::moment::Moment;
use crate::similarity;
use crate::store::ClassStore;
use crate::stored_result::StoredResult;

pub struct StudentPages<'a> {
    marks: &'a Marks,
    store: &'a ClassStore,
    lab: &'a Lab,
    stub: BTreeMap<String, String>,
    by_id: BTreeMap<&'a str, &'a StudentMarks>,
    teams: BTreeMap<String, Vec<&'a StudentMarks>>,
    /// Whether the reader has the results folder, and so can run `parlab class set`.
    can_decide: bool,
}

/// Where on the page the work stands beside the work that it is like.
pub fn comparison_anchor(track: Track, kind: FlagKind) -> String {
    format!("{track}-like-{}", if kind == FlagKind::LikeRung { "rung" } else { "classmate" })
}

impl<'a> StudentPages<'a> {
    pub fn new(marks: &'a Marks, store: &'a ClassStore, lab: &'a Lab, can_decide: bool) -> Result<Self> {
        let mut teams = BTreeMap::<_, Vec<_>>::new();
        marks
            .students
            .iter()
            .for_each(|row| teams.entry(marks::team_of(&row.student)).or_default().push(row));
        let by_id = marks.students.iter().map(|row| (row.student.id.as_str(), row)).collect();
        Ok(Self { marks, store, lab, stub: lab.all_stubs()?, by_id, teams, can_decide })
    }

    /// `neighbours` are the students before and after.
    pub fn page(&self, row: &StudentMarks, neighbours: [Option<&StudentMarks>; 2]) -> Result<String> {
        let team = self.teams.get(&marks::team_of(&row.student)).into_iter().flatten();
        let partners: Vec<_> =
            team.filter(|other| other.student.id != row.student.id).map(|other| other.label()).collect();
        let [previous, next] = neighbours.map(|other| other.map(|other| &other.review));
        let command = format!(
            "parlab class set {} {}",
            format::shell_word(&self.store.root),
            format::shell_word(&row.student.id)
        );
        let values = context! {
            row,
            label => row.label(),
            lab => self.marks.lab,
            out_of => self.marks.out_of,
            partners => format::listed(&partners),
            previous,
            next,
            command => self.can_decide.then_some(command),
            decisions => row.decisions.iter().map(templates::decision).collect::<Vec<_>>(),
            attempts => row.attempts.iter().map(|attempt| self.attempt(row, attempt)).collect::<Result<Vec<_>>>()?,
            tracks => row.tracks.iter().map(|track| self.track(track)).collect::<Result<Vec<_>>>()?,
        };
        templates::render(include_str!("student_page.html"), values)
    }

    fn work(&self, track: &TrackMarks) -> Option<Submission> {
        self.store.work(track.work.as_ref()?).ok()
    }

    fn result(&self, track: &TrackMarks) -> Result<Option<StoredResult>> {
        Ok(track.result.as_ref().map(|path| self.store.result(path)).transpose()?.flatten())
    }

    /// A file that is still the stub's is shown only if a remark is about it.
    fn files(&self, track: &TrackMarks, report: Option<&TrackReport>) -> Vec<Value> {
        let files = self.work(track).map(|work| work.files).unwrap_or_default();
        let file = |(name, text): (&String, &String)| {
            let remarks = report.map(|report| listing::remarks(report, name)).unwrap_or_default();
            (self.stub.get(name) != Some(text) || !remarks.is_empty())
                .then(|| listing(name, text, &remarks, &[]))
        };
        files.iter().filter_map(file).collect()
    }

    fn track(&self, track: &TrackMarks) -> Result<Value> {
        let result = self.result(track)?;
        let report = result.as_ref().map(StoredResult::deciding_report);
        Ok(context! {
            marks => track,
            causes => report.map_or(&[][..], |report| &report.causes),
            files => self.files(track, report),
            flags => track.flags.iter().map(|flag| self.flag(track, flag)).collect::<Result<Vec<_>>>()?,
        })
    }

    fn flag(&self, track: &TrackMarks, flag: &Flag) -> Result<Value> {
        let name = flag.other.as_deref().unwrap_or_default();
        let other = match flag.kind {
            FlagKind::LikeClassmate => self.by_id.get(name).and_then(|other| {
                Some((
                    other.label(),
                    self.work(other.tracks.iter().find(|theirs| theirs.track == track.track)?)?,
                ))
            }),
            FlagKind::LikeRung => self
                .lab
                .rungs(track.track)?
                .into_iter()
                .find(|rung| rung.label() == name)
                .map(|rung| (name.to_owned(), rung)),
            FlagKind::TooFast => None,
        };
        let Some(((label, other), own)) = other.zip(self.work(track)) else {
            return Ok(context! { text => flag.text });
        };
        let pair = |(name, text): (&String, &String)| {
            let stub = self.stub.get(name).map_or("", String::as_str);
            // A copy may have its code in files of other names.
            let shared = |(other_name, theirs): &(&String, &String)| {
                let [lines, _] = similarity::matching_lines(text, theirs, stub);
                (lines.into_iter().flatten().count(), *other_name == name)
            };
            let (their_name, theirs) = other.files.iter().max_by_key(shared)?;
            let [in_own, in_theirs] = similarity::matching_lines(text, theirs, stub);
            (text != stub && (their_name == name || !in_own.is_empty())).then(|| {
                [
                    listing(name, text, &Remarks::new(), &in_own),
                    listing(their_name, theirs, &Remarks::new(), &in_theirs),
                ]
            })
        };
        let files: Vec<_> = own.files.iter().filter_map(pair).collect();
        Ok(
            context! { text => flag.text, anchor => comparison_anchor(track.track, flag.kind), other => label, files },
        )
    }

    fn attempt(&self, row: &StudentMarks, attempt: &AttemptMarks) -> Result<Value> {
        let time = attempt.submitted.as_deref().and_then(Moment::parse).map(Moment::to_minute);
        let when: Vec<_> = time.into_iter().chain(attempt.lateness.description()).collect();
        let mut files = Vec::new();
        for (track, _) in
            attempt.tracks.iter().zip(&row.tracks).filter(|(own, counted)| own.work != counted.work)
        {
            files.extend(self.files(track, self.result(track)?.as_ref().map(StoredResult::deciding_report)));
        }
        let when = if when.is_empty() { "no time is known".to_owned() } else { when.join(", ") };
        Ok(context! { marks => attempt, tracks => attempt.tracks, when, files })
    }
}
