//! Recording and undoing people's decisions, and handing a section to an assistant.

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::files::{self, Readers};
use parlab_base::format;
use parlab_lab::Track;

use super::folder::ClassSession;
use crate::decisions::{self, Action, Decision, Signature};
use crate::exports::{csv_file, history};
use crate::lists::decision_sheet::{self, Request, SheetRow};
use crate::marks::{self, Marks, StudentMarks};
use crate::output::OutputFolder;
use crate::student::Directory;
use crate::{lists, publish};

/// Whom a command is about.
pub struct Subject<'a> {
    /// An id, an email address or a name.
    pub who: &'a str,
    /// Also everyone who hands in with them.
    pub with_group: bool,
}

fn rows_of<'m>(marks: &'m Marks, subject: &Subject) -> Result<Vec<&'m StudentMarks>> {
    let students: Vec<_> = marks.students.iter().map(|row| &row.student).collect();
    let named = students[Directory::new(students.iter().copied()).find(&students, subject.who)?];
    let is_meant = |row: &&StudentMarks| {
        row.student.id == named.id
            || subject.with_group && marks::team_of(&row.student) == marks::team_of(named)
    };
    Ok(marks.students.iter().filter(is_meant).collect())
}

/// What `request` asks for. `out_of` is the total that its points are given out of.
fn actions(
    request: &Request,
    row: &StudentMarks,
    track: Option<Track>,
    out_of: f64,
) -> Result<Vec<Action>, String> {
    let of_track = |track| {
        row.tracks
            .iter()
            .find(|row| row.track == track)
            .ok_or_else(|| format!("the {track} track is not graded here"))
    };
    let most = track.map(of_track).transpose()?.map_or(out_of, |row| row.score.possible);
    let mark = request.mark.map(|points| match (0.0..=most).contains(&points) {
        true => Ok(Action::Mark { points, out_of: most, track }),
        false => Err(format!("the mark must be from 0 to {}", format::points(most))),
    });
    let adjust = request.adjust.map(|points| match points.abs() <= out_of {
        true => Ok(Action::Adjust { points, out_of }),
        false => Err(format!("an adjustment must be from -{0} to {0}", format::points(out_of))),
    });
    let attempts = &row.student.attempts;
    let attempt =
        request.attempt.map(|number| match number.checked_sub(1).and_then(|place| attempts.get(place)) {
            Some(chosen) => Ok(Action::Attempt { key: chosen.key.clone(), attempt: number, track }),
            None => {
                Err(format!("{} has {}", row.label(), format::counted(attempts.len(), "attempt", "attempts")))
            }
        });
    let changes: Vec<_> = [
        attempt,
        request.on_time.then_some(Ok(Action::OnTime)),
        mark,
        adjust,
        request.excuse.then_some(Ok(Action::Excuse)),
    ]
    .into_iter()
    .flatten()
    .collect::<Result<_, _>>()?;
    if !changes.is_empty() && request.why.as_ref().is_none_or(|why| why.trim().is_empty()) {
        return Err("a change to a mark needs its reason; give it as `why`".to_owned());
    }
    Ok(changes.into_iter().chain(request.comment.clone().map(|text| Action::Comment { text })).collect())
}

/// A mark that was set by hand, and is not the one that an assistant has `seen`.
fn later_mark(row: &StudentMarks, seen: Option<f64>) -> Option<&Decision> {
    let is_mark = |one: &&Decision| one.undone.is_none() && matches!(one.action, Action::Mark { .. });
    row.decisions
        .iter()
        .rfind(is_mark)
        .filter(|last| !last.is_imported && seen.is_some() && seen != row.mark.value())
}

impl ClassSession {
    fn record(
        &mut self,
        row: &StudentMarks,
        action: Action,
        signature: &Signature,
        is_imported: bool,
    ) -> String {
        if matches!(action, Action::Mark { track: None, .. }) {
            let mut history = std::mem::take(&mut self.history);
            self.destinations().release(&row.student, &mut history);
            self.history = history;
        }
        let number = self.decisions.decisions.len() + 1;
        let exported = match (&action, self.history.column.maximum) {
            (&Action::Mark { points, out_of, track: None }, Some(most)) if most != out_of && out_of > 0.0 => {
                format!(
                    ", which is {} of {} in the gradebook",
                    format::points(points * most / out_of),
                    format::points(most)
                )
            }
            _ => String::new(),
        };
        let said = format!("Decision {number}, for {}: {action}{exported}", row.label());
        let last_attempt = row.student.attempts.last().map(|last| last.key.clone());
        let (student, signature) = (row.student.id.clone(), signature.clone());
        self.decisions.decisions.push(Decision {
            number,
            student,
            action,
            signature,
            last_attempt,
            is_imported,
            undone: None,
        });
        format::sentence(&said)
    }

    fn save_decisions(&self) -> Result<()> {
        self.store.save_record(decisions::FILE, &self.decisions)?;
        self.store.save_record(history::FILE, &self.history)
    }

    /// Records what `by` has decided, and returns a sentence on each decision.
    pub fn decide(
        &mut self,
        subject: &Subject,
        request: &Request,
        track: Option<Track>,
        by: &str,
    ) -> Result<Vec<String>> {
        let marks = self.marks()?;
        let signature = Signature::now(by, request.why.as_deref().unwrap_or_default());
        let mut said = Vec::new();
        for row in rows_of(&marks, subject)? {
            for action in actions(request, row, track, marks.out_of).map_err(Error::usage)? {
                said.push(self.record(row, action, &signature, false));
            }
        }
        self.save_decisions().map(|()| said)
    }

    /// Undoes the decision with this `number`, or else those that were made last, in one command.
    pub fn undo(
        &mut self,
        subject: &Subject,
        number: Option<usize>,
        by: &str,
        why: &str,
    ) -> Result<Vec<String>> {
        // Nobody may have that id any more.
        let is_named =
            |decision: &&Decision| Some(decision.number) == number && decision.student == subject.who;
        let named = self
            .decisions
            .decisions
            .iter()
            .find(is_named)
            .filter(|decision| decision.undone.is_none())
            .map(|decision| decision.number);
        let mut chosen: Vec<_> = named.into_iter().collect();
        if chosen.is_empty() {
            for row in rows_of(&self.marks()?, subject)? {
                let in_force = || row.decisions.iter().filter(|decision| decision.undone.is_none());
                let last = in_force().next_back().map(|last| &last.signature);
                let meant = in_force().filter(|decision| {
                    number.map_or(Some(&decision.signature) == last, |number| decision.number == number)
                });
                chosen.extend(meant.map(|decision| decision.number));
            }
        }
        if chosen.is_empty() {
            let which = number.map_or("no decision".to_owned(), |number| format!("no decision {number}"));
            return Err(Error::usage(format!(
                "{which} about `{}` is in force; review.html lists them",
                subject.who
            )));
        }
        let signature = Signature::now(by, why);
        let undo = |decision: &mut Decision| {
            decision.undone = Some(signature.clone());
            format::sentence(&format!(
                "Undid decision {}, for {}: {}",
                decision.number, decision.student, decision.action
            ))
        };
        let said = self
            .decisions
            .decisions
            .iter_mut()
            .filter(|decision| chosen.contains(&decision.number))
            .map(undo)
            .collect();
        self.save_decisions().map(|()| said)
    }

    /// Records the decisions on an assistant's table: all of them, or none if a row is at fault. One that is on record
    /// already is not made again, and one that the assistant has changed since replaces their earlier one.
    pub fn import(&mut self, path: &Path, by: Option<&str>) -> Result<Vec<String>> {
        let marks = self.marks()?;
        let mut said = Vec::new();
        for SheetRow { line, student, request, lab, current, out_of, by: own } in
            lists::read(path, decision_sheet::parse)?
        {
            let at_fault = |cause: String| Error::in_file(path, format!("line {line}: {cause}"));
            if let Some(lab) = lab.filter(|lab| !lab.eq_ignore_ascii_case(&marks.lab)) {
                return Err(at_fault(format!(
                    "this table is for {lab}; name that lab's results, and not those of {}",
                    marks.lab
                )));
            }
            let row = rows_of(&marks, &Subject { who: &student, with_group: false })
                .map_err(|error| at_fault(error.message))?[0];
            let by = own
                .as_deref()
                .or(by)
                .ok_or_else(|| at_fault("nobody has signed it; fill in `by`, or pass --by".to_owned()))?;
            let signature = Signature::now(by, request.why.as_deref().unwrap_or_default());
            for action in actions(&request, row, None, out_of.unwrap_or(marks.out_of)).map_err(at_fault)? {
                let is_alike = |earlier: &&mut Decision| {
                    earlier.is_imported
                        && earlier.student == row.student.id
                        && earlier.signature.by == by
                        && std::mem::discriminant(&earlier.action) == std::mem::discriminant(&action)
                };
                match self.decisions.decisions.iter_mut().rfind(is_alike) {
                    Some(earlier) if earlier.action == action => continue,
                    Some(earlier) if earlier.undone.is_none() => {
                        earlier.undone = Some(Signature::now(by, "replaced on a later table"))
                    }
                    _ => {}
                }
                if let Some(later) =
                    later_mark(row, current).filter(|_| matches!(action, Action::Mark { .. }))
                {
                    return Err(at_fault(format!(
                        "since this table was made, {} has been {} by {}; clear the row, or undo that first",
                        row.label(),
                        later.action,
                        later.signature.by
                    )));
                }
                said.push(self.record(row, action, &signature, true));
            }
        }
        self.save_decisions().map(|()| said)
    }

    /// Writes a new folder with the pages on one section's students, and a table for decisions. Returns their number.
    pub fn share(&self, section: &str, out: &Path) -> Result<usize> {
        let mut marks = self.marks()?;
        publish::flag_similar_work(&mut marks, &self.store, &self.assignment)?;
        let is_in = |row: &StudentMarks| row.student.section.eq_ignore_ascii_case(section.trim());
        if !marks.students.iter().any(is_in) {
            let mut sections: Vec<_> = marks
                .students
                .iter()
                .map(|row| &row.student.section)
                .filter(|name| !name.is_empty())
                .collect();
            sections.sort();
            sections.dedup();
            let advice = if sections.is_empty() {
                "sections come from a --roster".to_owned()
            } else {
                format::suggestion(section, &sections)
            };
            return Err(Error::usage(format!("nobody is in the section `{section}`; {advice}")));
        }
        let rows: Vec<_> = marks.students.iter().filter(|row| is_in(row)).collect();
        let line = |row: &&StudentMarks| {
            let filled = [
                row.student.id.clone(),
                row.student.name.clone(),
                marks.lab.clone(),
                row.mark.value().map(format::points).unwrap_or_default(),
                format::points(marks.out_of),
            ];
            filled
                .into_iter()
                .chain(std::iter::repeat(String::new()))
                .take(decision_sheet::HEADER.len())
                .collect()
        };
        let table = csv_file::as_text(
            std::iter::once(decision_sheet::HEADER.map(str::to_owned).to_vec()).chain(rows.iter().map(line)),
        );
        files::write_new_folder_for(Readers::Owner, out, |draft| {
            let folder = OutputFolder { root: draft.to_owned() };
            folder.write("decisions.csv", csv_file::to_bytes(&table)?)?;
            publish::write_review(&marks, &rows, Some(section), &self.store, &self.assignment, &folder)
        })?;
        Ok(rows.len())
    }
}
