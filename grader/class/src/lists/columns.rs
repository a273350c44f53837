//! The tables that give one value for each student: when they handed in, and the marks that a person gave.

use super::error::ListError;
use super::ids::IdColumns;
use super::table::{normalise_heading, number};
use crate::moment::Moment;

const TIMES: [&str; 7] =
    ["submitted", "submittedat", "submissiontime", "time", "timestamp", "date", "handedin"];
const MARKS: [&str; 4] = ["mark", "points", "score", "grade"];
const COMMENTS: [&str; 3] = ["comment", "comments", "feedback"];
const GROUPS: [&str; 2] = ["group", "team"];

/// A row that has a value.
pub struct Entry<T> {
    pub line: usize,
    /// Ids or email addresses; or a group's name.
    pub ids: Vec<String>,
    pub value: T,
}

#[derive(Debug, Clone, PartialEq)]
pub struct GivenPoints {
    pub points: f64,
    pub comment: String,
}

fn no_column(headings: &[&str]) -> ListError {
    ListError::NoColumn(format!("`{}`", headings[..2].join("` or `")))
}

pub fn times(text: &str) -> Result<Vec<Entry<String>>, ListError> {
    let (table, ids) = IdColumns::table(text, &TIMES)?;
    let column = table.column(&TIMES).ok_or_else(|| no_column(&["submitted", "time"]))?;
    let mut entries = Vec::new();
    for row in &table.rows {
        let (ids, found) = (ids.of(row)?, row.cell(Some(column)));
        if ids.is_empty() || !found.contains(char::is_alphanumeric) {
            continue;
        }
        if Moment::parse(&found).is_none() {
            let expected =
                "a time with the year first, such as 2030-01-31 23:59 or 2030-01-31T23:59:00-05:00"
                    .to_owned();
            return Err(ListError::BadCell { line: row.line, found, expected });
        }
        entries.push(Entry { line: row.line, ids, value: found });
    }
    Ok(entries)
}

/// The marks for the part called `name`, which is worth `most`.
pub fn marks(text: &str, name: &str, most: f64) -> Result<Vec<Entry<GivenPoints>>, ListError> {
    let own = normalise_heading(name);
    let headings = [&[own.as_str()][..], &MARKS].concat();
    let (table, ids) = IdColumns::table_or(text, &[&headings[..], &COMMENTS].concat(), &GROUPS)?;
    let column = table.column(&headings).ok_or_else(|| no_column(&[name, "mark"]))?;
    let comment = table.column(&COMMENTS);
    let mut entries = Vec::new();
    for row in &table.rows {
        let (ids, found) = (ids.of(row)?, row.cell(Some(column)));
        let is_summary =
            ids.first().is_none_or(|id| ["total", "mean", "average"].contains(&id.to_lowercase().as_str()));
        if is_summary || matches!(found.as_str(), "" | "-") {
            continue;
        }
        let Some(points) = number(&found).filter(|points| (0.0..=most).contains(points)) else {
            return Err(ListError::BadCell {
                line: row.line,
                found,
                expected: format!("a number from 0 to {most}, or empty"),
            });
        };
        entries.push(Entry {
            line: row.line,
            ids,
            value: GivenPoints { points, comment: row.cell(comment) },
        });
    }
    Ok(entries)
}
