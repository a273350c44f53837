//! Everyone's marks, as a pure function of the stored results, the instructor's files and people's decisions.

mod attempts;
mod parts;
mod student;
#[cfg(test)]
mod tests;
mod tracks;
mod types;

use std::collections::BTreeSet;

use parlab_base::error::Result;
use parlab_base::{format, hash};
use parlab_report::Verdict;
pub(crate) use parts::team_of;
use student::Scheme;
pub(crate) use tracks::Results;
use tracks::ScoredWork;
pub use types::{
    AttemptMarks, Flag, FlagKind, Marks, OmittedPart, PartMarks, Standing, Step, StudentMarks, TrackMarks,
};
pub(crate) use types::{details, with_reasons};

use crate::course_file::Course;
use crate::decisions::Decision;
use crate::lists::StudentLists;
use crate::student::{Directory, Student};
use crate::{enrolment, pseudonym};

const FORMAT: u32 = 1;
const MAX_FILE_NAME_CHARACTERS: usize = 48;

/// All that marks follow from.
pub(crate) struct Evidence<'a> {
    pub lab: &'a str,
    pub students: &'a [Student],
    pub results: Results<'a>,
    pub course: &'a Course,
    pub lists: &'a StudentLists,
    pub decisions: &'a [Decision],
    /// For the pseudonyms.
    pub seed: u64,
}

/// A file's name that any system accepts and that is not in `taken`, whatever its case.
fn page_name(id: &str, taken: &mut BTreeSet<String>) -> String {
    let keep = |c: char| if c.is_alphanumeric() || "-_.@".contains(c) { c } else { '_' };
    let plain: String =
        id.trim_start_matches(['.', '-', '@']).chars().take(MAX_FILE_NAME_CHARACTERS).map(keep).collect();
    match plain == id && taken.insert(plain.to_lowercase()) {
        true => format!("{plain}.html"),
        false => format!("{plain}-{}.html", &hash::key(&[id])[..12]),
    }
}

impl Evidence<'_> {
    pub fn marks(&self) -> Result<Marks> {
        let Self { students, course, .. } = *self;
        let scored = ScoredWork::new(students, &self.results)?;
        let possible = scored.possible() + course.parts.iter().map(|part| part.points.0).sum::<f64>();
        let out_of = course.out_of.map_or(format::hundredths(possible), |out_of| out_of.0);
        let scheme = Scheme { scored: &scored, course, possible, out_of };
        let directory = Directory::new(students);
        let mut marks = Marks {
            format: FORMAT,
            lab: self.lab.to_owned(),
            tracks: scored.tracks().collect(),
            out_of,
            ..Marks::default()
        };

        let (exceptions, unknown) = enrolment::exception_keys(students, course);
        if !unknown.is_empty() {
            // Without a list, it may be a student who has not handed in yet.
            let has_list = self.lists.roster.is_some() || self.lists.worksheet.is_some();
            let said = if has_list { &mut marks.problems } else { &mut marks.notices };
            said.push(format!(
                "The course file has exceptions for ids that nobody has: {}.",
                format::listed(&unknown)
            ));
        }
        let mut decisions = vec![Vec::new(); students.len()];
        for decision in self.decisions {
            match directory.only(&[&decision.student]) {
                Some(student) => decisions[student].push(decision.clone()),
                None if decision.undone.is_some() => {}
                None => marks.problems.push(format!(
                    "Decision {} ({}) is about `{}`, and no student has that id any more. Make it again under the new id, and undo this one.",
                    decision.number, decision.action, decision.student
                )),
            }
        }
        let tables = course.parts.iter().zip(&self.lists.parts);
        let mut parts: Vec<_> = tables
            .map(|(part, table)| {
                parts::of(part, table.as_deref(), students, &directory, &mut marks.notices).into_iter()
            })
            .collect();

        let (mut pseudonyms, mut pages) = Default::default();
        for ((student, ids), decisions) in students.iter().zip(exceptions).zip(decisions) {
            let page = page_name(&student.id, &mut pages);
            marks.students.push(StudentMarks {
                pseudonym: pseudonym::choose(self.seed, &student.id, &mut pseudonyms),
                feedback: format!("feedback/{page}"),
                review: format!("students/{page}"),
                ..scheme.mark(student, &ids, parts.iter_mut().filter_map(Iterator::next).collect(), decisions)
            });
        }
        note_empty_tracks(&mut marks);
        Ok(Marks {
            left_out: scored.left_out,
            machines: scored.machines,
            confinement: scored.confinement,
            ..marks
        })
    }
}

fn note_empty_tracks(marks: &mut Marks) {
    let is_untouched = |row: &TrackMarks| matches!(row.verdict, Verdict::Missing | Verdict::NotStarted);
    for (column, track) in marks.tracks.iter().enumerate() {
        if marks.tracks.len() > 1 && marks.students.iter().all(|row| is_untouched(&row.tracks[column])) {
            marks.notices.push(format!(
                "Nobody has begun the {track} track, and it counts as 0. If it was not set, list the others \
                 as `tracks` in the course file, and rescore."
            ));
        }
    }
}
