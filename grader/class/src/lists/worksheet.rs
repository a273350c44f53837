//! Moodle's offline grading worksheet.

use parlab_render::report::csv_cell;

use super::error::ListError;
use super::headings::{self, Translations};
use super::table::{CsvTable, Row, normalise_heading, number};
use crate::course_file::WorksheetColumns;
use crate::moment::Moment;

pub struct Worksheet {
    table: CsvTable,
    /// One for each of the table's rows.
    pub participants: Vec<Participant>,
    pub scale: GradeScale,
    /// Whether groups hand in together. Moodle lists the groups only then.
    pub is_of_teams: bool,
    grade: usize,
    feedback: Option<usize>,
    graded_at: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum GradeScale {
    OutOf(f64),
    /// Such as "pass" and "fail".
    Words,
    Unstated,
}

#[derive(Debug, Clone)]
pub struct Participant {
    pub id: String,
    /// The word before the number, which a blind download has in place of a name.
    pub title: String,
    pub name: String,
    pub email: String,
    pub group: String,
    /// `None` if the worksheet does not say.
    pub has_submitted: Option<bool>,
    pub submitted_at: Option<String>,
    pub extension: Option<Moment>,
    pub grade: String,
    pub comment: String,
    pub is_locked: bool,
}

/// What to write into a participant's row.
pub struct NewGrade {
    pub grade: String,
    /// `None` keeps the one that is there.
    pub comment: Option<String>,
}

/// The word and the number in `Participant 12` or `Teilnehmer/in12`.
fn split_identifier(identifier: &str) -> Option<(&str, &str)> {
    let word = identifier.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((word, &identifier[word.len()..]))
        .filter(|(_, number)| !number.is_empty() && word.starts_with(char::is_alphabetic))
}

fn find(table: &CsvTable, headings: &[String]) -> Option<usize> {
    table.column(&headings.iter().map(String::as_str).collect::<Vec<_>>())
}

impl Worksheet {
    /// Whether `text` has a heading that only Moodle's worksheet has.
    pub fn is_one(text: &str) -> bool {
        let own = [headings::CAN_CHANGE, headings::SUBMITTED_AT].map(Translations::normalised).concat();
        CsvTable::parse(text, |heading| own.iter().any(|own| own == heading))
            .is_ok_and(|table| table.is_some())
    }

    pub fn parse(text: &str, named: &WorksheetColumns) -> Result<Self, ListError> {
        let grades = named
            .grade_column
            .as_deref()
            .map_or_else(|| headings::GRADE.normalised(), |heading| vec![normalise_heading(heading)]);
        let known = [grades.clone(), headings::NAME.normalised()].concat();
        let mut table = CsvTable::parse(text, |heading| known.iter().any(|known| known == heading))?
            .ok_or(ListError::NoGradeColumn)?;
        let grade = find(&table, &grades).ok_or(ListError::NoGradeColumn)?;
        let feedback = match named.feedback_column.as_deref() {
            Some(heading) => {
                Some(find(&table, &[normalise_heading(heading)]).ok_or(ListError::NoFeedbackColumn)?)
            }
            None => find(&table, &headings::FEEDBACK.normalised()),
        };
        let headed = |column: &usize| !table.header[*column].trim().is_empty();
        let identifier = table.column(&["identifier"]).or((0..table.header.len()).find(headed));
        // Notes and totals at the foot.
        table.rows.retain(|row| {
            let first = row.cell(identifier);
            !(row.filled() == 1
                || first.is_empty()
                || first.starts_with('#')
                || normalise_heading(&first) == "total")
        });
        let column = |heading: Translations| find(&table, &heading.normalised());
        let [name, status, group, can_change, submitted_at, graded_at, due] = [
            headings::NAME,
            headings::STATUS,
            headings::GROUP,
            headings::CAN_CHANGE,
            headings::SUBMITTED_AT,
            headings::GRADED_AT,
            headings::DUE,
        ]
        .map(column);
        // Which of a user's fields are listed is the site's choice.
        let is_address = |text: &str| text.contains('@') && !text.trim().contains(' ');
        let email = table
            .column(&["emailaddress"])
            .or_else(|| (0..grade).rfind(|&column| table.rows.iter().any(|row| is_address(row.raw(column)))));
        let (no, no_submission) = (headings::NO.normalised(), headings::NO_SUBMISSION.normalised());
        let participant = |row: &Row| {
            row.refuse_line_breaks([identifier, name, email, group].into_iter().flatten())?;
            let found = row.cell(identifier);
            let (title, id) = split_identifier(&found)
                .ok_or_else(|| ListError::NotAParticipant { line: row.line, found: found.clone() })?;
            let time = Some(row.cell(submitted_at)).filter(|time| time.contains(char::is_numeric));
            let stated = normalise_heading(&row.cell(status));
            let by_status = status.map(|_| !no_submission.iter().any(|none| stated.starts_with(none)));
            // The only date in a status is that of an extension.
            let extension = row.cell(status).split(" - ").find_map(Moment::parse);
            Ok(Participant {
                id: id.to_owned(),
                title: title.to_owned(),
                name: row.cell(name),
                email: row.cell(email),
                group: row.cell(group),
                has_submitted: submitted_at.map(|_| time.is_some()).max(by_status),
                submitted_at: time,
                extension: extension.or_else(|| Moment::parse(&row.cell(due))),
                grade: Some(row.cell(Some(grade))).filter(|grade| grade != "-").unwrap_or_default(),
                comment: row.cell(feedback),
                is_locked: no.contains(&normalise_heading(&row.cell(can_change))),
            })
        };
        let participants: Vec<_> = table.rows.iter().map(participant).collect::<Result<_, _>>()?;
        let first = table.rows.first().ok_or(ListError::NoParticipants)?;
        // In every language the maximum comes just after the grade.
        let maximum =
            number(first.raw(column(headings::MAXIMUM).unwrap_or(grade + 1))).filter(|&most| most > 0.0);
        let scale = if column(headings::SCALE).is_some() {
            GradeScale::Words
        } else {
            maximum.map_or(GradeScale::Unstated, GradeScale::OutOf)
        };
        Ok(Self { participants, scale, is_of_teams: group.is_some(), grade, feedback, graded_at, table })
    }

    /// Its rows, header first, with what `new_grade` gives for each participant.
    pub fn filled(&self, mut new_grade: impl FnMut(&Participant) -> Option<NewGrade>) -> Vec<Vec<String>> {
        let escape = |(column, text): (usize, String)| match csv_cell(&text) {
            // Moodle reads back a lone dash and negative numbers, and no name.
            _ if text.trim() == "-" || text.parse::<f64>().is_ok() => text,
            // It reads a comment back too, and would show an apostrophe that is put before it.
            escaped if escaped != text && Some(column) == self.feedback => format!(" {}", text.trim_start()),
            escaped => escaped,
        };
        let fill = |(participant, row): (&Participant, &Row)| {
            let mut cells: Vec<_> =
                (0..self.table.header.len()).map(|column| row.raw(column).to_owned()).collect();
            if let Some(NewGrade { grade, comment }) = new_grade(participant) {
                cells[self.grade] = grade;
                if let Some((column, comment)) = self.feedback.zip(comment) {
                    cells[column] = comment;
                }
                // Moodle skips a graded row whose date it cannot read, and reads dates only in English or in figures.
                if let Some((column, time)) =
                    self.graded_at.and_then(|column| Some((column, Moment::parse(&cells[column])?)))
                {
                    cells[column] = time.to_minute();
                }
            }
            cells.into_iter().enumerate().map(escape).collect()
        };
        let header = self.table.header.iter().map(|heading| csv_cell(heading.trim())).collect();
        std::iter::once(header).chain(self.participants.iter().zip(&self.table.rows).map(fill)).collect()
    }
}
