//! What parlab has written for a platform and seen there, so that it can tell its own marks from those that others gave.

use std::collections::BTreeMap;

use parlab_base::hash;
use serde::{Deserialize, Serialize};

use crate::lists::{Roster, Worksheet, number};
use crate::names::{id_key, squashed};
use crate::student::Student;

pub const FILE: &str = "exports.json";
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    format: u32,
    pub column: SeenColumn,
    /// By the id in a gradebook's import.
    pub gradebook: Written,
    /// By the number of a Moodle participant.
    pub worksheet: Written,
    /// The same, since the worksheet in use was downloaded.
    pub since_worksheet: Written,
    /// Hashes of the comments, by participant.
    comments: BTreeMap<String, Vec<String>>,
}

/// The assignment's column, as the gradebook's exports have shown it. An export may hold only one section.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SeenColumn {
    title: Option<String>,
    pub heading: Option<String>,
    pub maximum: Option<f64>,
    /// The cells that hold a mark, by the key of the student's id.
    cells: BTreeMap<String, String>,
}

/// Every mark, on the platform's scale, that was written for each student, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Written(BTreeMap<String, Vec<String>>);

impl Default for History {
    fn default() -> Self {
        let (column, gradebook, worksheet, since_worksheet, comments) = Default::default();
        Self { format: FORMAT, column, gradebook, worksheet, since_worksheet, comments }
    }
}

/// Whether a platform's `cell` shows `mark`. It may have rounded it to fewer places.
pub fn shows(cell: &str, mark: &str) -> bool {
    let places = cell.split_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len().min(2));
    let is_close =
        |(shown, mark): (f64, f64)| (shown - mark).abs() < if places == 1 { 0.0501 } else { 0.00501 };
    cell == mark || number(cell).zip(number(mark)).is_some_and(is_close)
}

impl Written {
    fn marks(&self, id: &str) -> impl Iterator<Item = &String> {
        self.0.get(id).into_iter().flatten()
    }

    pub fn add(&mut self, id: &str, mark: &str) {
        let marks = self.0.entry(id.to_owned()).or_default();
        marks.retain(|known| known != mark);
        marks.push(mark.to_owned());
    }

    /// A mark that has arrived has replaced the earlier ones. If one of those comes back, a person gave it.
    fn confirm(&mut self, id: &str, cell: &str) {
        if let Some(marks) = self.0.get_mut(id) {
            let arrived = marks.iter().position(|mark| shows(cell, mark));
            marks.drain(..arrived.unwrap_or(0));
        }
    }

    pub fn has(&self, id: &str, cell: &str) -> bool {
        self.marks(id).any(|mark| shows(cell, mark))
    }

    pub fn has_other_than(&self, id: &str, mark: &str) -> bool {
        self.marks(id).any(|known| known != mark)
    }
}

/// Moodle may change a comment's spaces and markup.
fn comment_key(comment: &str) -> String {
    hash::key(&[&squashed(&comment.replace("&amp;", "").replace("&lt;", ""))])
}

impl SeenColumn {
    pub fn cell(&self, student: &Student) -> Option<&str> {
        let id = student.roster_ids.first().unwrap_or(&student.id);
        self.cells.get(&id_key(id)).map(String::as_str)
    }
}

impl History {
    /// Another title is another column, of which nothing is known yet. Returns whether `title` is new.
    pub fn set_title(&mut self, title: &str) -> bool {
        let earlier = self.column.title.replace(title.to_owned());
        if earlier.as_ref().is_some_and(|earlier| earlier != title) {
            self.column = SeenColumn { title: Some(title.to_owned()), ..SeenColumn::default() };
            self.gradebook = Written::default();
        }
        earlier.as_deref() != Some(title)
    }

    /// Takes in the assignment's column, if `roster` has it.
    pub fn see_export(&mut self, roster: &Roster) {
        let Some(column) = &roster.marks else { return };
        (self.column.heading, self.column.maximum) = (Some(column.heading.clone()), column.maximum);
        for entry in &roster.entries {
            let id = &entry.ids[0];
            self.column.cells.remove(&id_key(id));
            if let Some(cell) = &entry.mark {
                self.column.cells.insert(id_key(id), cell.clone());
                self.gradebook.confirm(id, cell);
            }
        }
    }

    pub fn see_worksheet(&mut self, worksheet: &Worksheet) {
        self.since_worksheet = Written::default();
        worksheet.participants.iter().for_each(|one| self.worksheet.confirm(&one.id, &one.grade));
    }

    pub fn add_comment(&mut self, participant: &str, comment: &str) {
        if !self.has_comment(participant, comment) {
            self.comments.entry(participant.to_owned()).or_default().push(comment_key(comment));
        }
    }

    pub fn has_comment(&self, participant: &str, comment: &str) -> bool {
        self.comments.get(participant).is_some_and(|known| known.contains(&comment_key(comment)))
    }
}
