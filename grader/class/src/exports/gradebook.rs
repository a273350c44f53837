//! The files that Canvas, Blackboard and Moodle's gradebook import.
//!
//! Each takes an empty cell as an order to clear the mark that it has. So a student without a mark gets no row.

use parlab_base::format;

use super::csv_file::{CsvRows, as_text};
use super::history::{SeenColumn, Written, shows};
use crate::download_format::DownloadFormat;
use crate::evidence::{Hold, Mark};
use crate::lists::number;
use crate::student::Student;

pub const SETTLE: &str = "To settle it, use `parlab class set` with `--mark` or `--excuse`.";

/// The assignment's column in the gradebook.
pub struct Column {
    heading: String,
    seen: SeenColumn,
    /// What turns a mark into the gradebook's points.
    scale: f64,
    has_roster: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gradebook {
    Canvas,
    Blackboard,
    /// It knows students by their email addresses.
    Moodle,
}

/// A hold if `cell`, from a platform, has a mark that parlab did not write and would not give.
pub fn given_by_another(
    cell: &str,
    is_own: bool,
    mark: &Mark,
    scale: f64,
    source: &str,
    way_on: &str,
) -> Option<Hold> {
    let own = mark.value().map(|mark| format::points(mark * scale));
    if cell.is_empty() || is_own || mark.is_excused() || own.as_ref().is_some_and(|own| shows(cell, own)) {
        return None;
    }
    let instead = own.map(|own| format!(" in place of its {own}")).unwrap_or_default();
    let here = number(cell)
        .filter(|_| scale != 1.0)
        .map(|given| format!(" That is {} on the scale here.", format::points(given / scale)));
    let here = here.unwrap_or_default();
    Some(Hold::for_person(format!(
        "The {source} has the mark {cell}, which parlab did not give, and it is left there{instead}.{here} {way_on}"
    )))
}

impl Column {
    /// A gradebook's export, as a roster, has the column's exact heading and its own total.
    pub fn new(title: &str, out_of: f64, seen: &SeenColumn, has_roster: bool) -> Self {
        let scale = seen.maximum.filter(|_| out_of > 0.0).map_or(1.0, |most| most / out_of);
        let heading = seen.heading.as_deref().unwrap_or(title).to_owned();
        Self { heading, seen: seen.clone(), scale, has_roster }
    }

    pub fn cell(&self, mark: f64) -> String {
        format::points(mark * self.scale)
    }

    pub fn given_by_another(
        &self,
        student: &Student,
        mark: &Mark,
        written: &Written,
        way_on: &str,
    ) -> Option<Hold> {
        let cell = self.seen.cell(student)?;
        given_by_another(
            cell,
            student.ids().any(|id| written.has(id, cell)),
            mark,
            self.scale,
            "gradebook",
            way_on,
        )
    }

    /// `None` where the id would be a guess. Canvas takes the digits that start any id for a user's number.
    pub fn id<'s>(&self, gradebook: Gradebook, student: &'s Student) -> Option<&'s str> {
        let platform = match gradebook {
            Gradebook::Canvas => DownloadFormat::Canvas,
            Gradebook::Blackboard => DownloadFormat::Blackboard,
            Gradebook::Moodle => return Some(student.email.as_str()).filter(|email| !email.is_empty()),
        };
        let is_unnamed = student.platform_ids.keys().all(|platform| *platform == DownloadFormat::Moodle)
            && !student.attempts.is_empty()
            && student.group.is_empty();
        let unlisted = Some(&student.id).filter(|_| !self.has_roster && !is_unnamed);
        student.platform_ids.get(&platform).or(student.roster_ids.first()).or(unlisted).map(String::as_str)
    }

    pub fn rows<'s>(
        &self,
        gradebook: Gradebook,
        marks: impl Iterator<Item = (&'s Student, f64)>,
        written: &mut Written,
    ) -> CsvRows {
        let header: &[&str] = match gradebook {
            Gradebook::Canvas => &["Student", "ID", "Section", &self.heading],
            Gradebook::Blackboard => &["Username", &self.heading],
            Gradebook::Moodle => &["Email address", self.heading.trim_end_matches(" (Real)")],
        };
        let row = |(student, mark): (&Student, f64)| {
            let (id, cell) = (self.id(gradebook, student)?, self.cell(mark));
            written.add(id, &cell);
            Some(match gradebook {
                Gradebook::Canvas => vec![student.name.clone(), id.to_owned(), student.section.clone(), cell],
                Gradebook::Blackboard | Gradebook::Moodle => vec![id.to_owned(), cell],
            })
        };
        as_text(
            std::iter::once(header.iter().map(|&heading| heading.to_owned()).collect())
                .chain(marks.filter_map(row)),
        )
    }
}
