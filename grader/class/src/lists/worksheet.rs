//! Moodle's offline grading worksheet, whose headings are in the site's language.

use std::collections::BTreeMap;

use parlab_render::report::csv_cell;

use super::error::ListError;
use super::table::{CsvTable, cell, normalise_heading};
use crate::course_file::WorksheetColumns;
use crate::download_format::DownloadFormat;
use crate::student::{self, Student};

/// English, German, French, Spanish, Portuguese, Italian and Dutch, as are the others.
const GRADES: [&str; 7] = ["grade", "bewertung", "note", "calificación", "nota", "valutazione", "cijfer"];
const FEEDBACK: [&str; 7] = [
    "feedbackcomments",
    "feedbackalskommentar",
    "feedbackparcommentaires",
    "comentariosderetroalimentación",
    "comentáriosdefeedback",
    "commenti",
    "feedbackopmerkingen",
];
const NAMES: [&str; 6] =
    ["fullname", "vollständigername", "nomcomplet", "nombrecompleto", "nomecompleto", "volledigenaam"];
const MAXIMUM: [&str; 4] = ["maximumgrade", "bestwertung", "notemaximale", "calificaciónmáxima"];

pub struct Worksheet {
    table: CsvTable,
    /// The participant of each row.
    ids: Vec<String>,
    grade: usize,
    feedback: Option<usize>,
}

/// The number in `Participant 12` or `Teilnehmer/in12`.
fn participant(identifier: &str) -> Option<&str> {
    let word = identifier.trim_end_matches(|c: char| c.is_ascii_digit());
    Some(&identifier[word.len()..])
        .filter(|number| !number.is_empty() && word.starts_with(char::is_alphabetic))
}

impl Worksheet {
    pub fn parse(text: &str, named: &WorksheetColumns) -> Result<Self, ListError> {
        let grade = named.grade_column.as_deref().map(normalise_heading);
        let feedback = named.feedback_column.as_deref().map(normalise_heading);
        let grades = grade.as_deref().map_or(GRADES.to_vec(), |heading| vec![heading]);
        let mut table =
            CsvTable::parse(text, |heading| grades.contains(&heading) || NAMES.contains(&heading))?
                .ok_or(ListError::NoGradeColumn)?;
        let grade = table.column(&grades).ok_or(ListError::NoGradeColumn)?;
        let feedback = match &feedback {
            Some(heading) => Some(table.column(&[heading]).ok_or(ListError::NoFeedbackColumn)?),
            None => table.column(&FEEDBACK),
        };
        let headed = |column: &usize| !table.header[*column].trim().is_empty();
        let identifier = table.column(&["identifier"]).or((0..table.header.len()).find(headed));
        // Notes and totals at the foot.
        table.rows.retain(|(_, cells)| {
            let first = cell(cells, identifier);
            let is_alone = cells.iter().filter(|cell| !cell.trim().is_empty()).count() == 1;
            !(is_alone || first.is_empty() || first.starts_with('#') || normalise_heading(&first) == "total")
        });
        let id = |(line, cells): &(usize, Vec<String>)| {
            let found = cell(cells, identifier);
            participant(&found).map(str::to_owned).ok_or(ListError::NotAParticipant { line: *line, found })
        };
        let ids: Vec<_> = table.rows.iter().map(id).collect::<Result<_, _>>()?;
        if ids.is_empty() { Err(ListError::NoParticipants) } else { Ok(Self { table, ids, grade, feedback }) }
    }

    /// The most that Moodle accepts as a grade, if the worksheet says.
    pub fn maximum(&self) -> Option<f64> {
        cell(&self.table.rows.first()?.1, self.table.column(&MAXIMUM)).replace(',', ".").parse().ok()
    }

    /// Returns a notice of those who have no row, since Moodle would say nothing of them.
    pub fn fill_in_students(&self, students: &mut Vec<Student>) -> Option<String> {
        let name = self.table.column(&NAMES);
        let email = self.table.column(&["emailaddress"]);
        let mut rows: BTreeMap<_, _> = self.ids.iter().zip(&self.table.rows).collect();
        let mut unlisted = Vec::new();
        for student in students.iter_mut() {
            match rows.remove(&student.id) {
                Some((_, cells)) if student.email.is_empty() => student.email = cell(cells, email),
                Some(_) => {}
                None => unlisted.push(student.clone()),
            }
        }
        // With no row in common it is another assignment's worksheet, whose students must not be given zeros.
        if unlisted.len() == students.len() {
            return Some("No participant of the worksheet is in the download, so it was not filled in. Is it this assignment's?".to_owned());
        }
        for (id, (_, cells)) in rows {
            students.push(Student {
                name: cell(cells, name),
                email: cell(cells, email),
                platform: Some(DownloadFormat::Moodle),
                ..Student::new(id)
            });
        }
        student::list_in_sentence(
            "Graded, but without a row in the worksheet, so Moodle will not get their marks",
            unlisted.iter(),
        )
    }

    /// Its rows, header first, with the grade and the comment of each participant for whom `result` has them.
    pub fn filled(&self, result: impl Fn(&str) -> Option<(String, String)>) -> Vec<Vec<String>> {
        // Moodle reads back a lone dash and negative numbers, and no name.
        let escape_formula = |text: &String| {
            if text.trim() == "-" || text.parse::<f64>().is_ok() { text.clone() } else { csv_cell(text) }
        };
        let fill = |(id, (_, cells)): (&String, &(usize, Vec<String>))| {
            let mut cells = cells.clone();
            if let Some((grade, comment)) = result(id) {
                cells[self.grade] = grade;
                self.feedback.inspect(|&column| cells[column] = comment);
            }
            cells.iter().map(escape_formula).collect()
        };
        let header =
            self.table.header.iter().map(|heading| escape_formula(&heading.trim().to_owned())).collect();
        std::iter::once(header).chain(self.ids.iter().zip(&self.table.rows).map(fill)).collect()
    }
}
