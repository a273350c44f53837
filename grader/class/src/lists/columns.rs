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
    let is_day_first = is_day_first(table.rows.iter().map(|row| row.raw(column)));
    let mut entries = Vec::new();
    for row in &table.rows {
        let (ids, found) = (ids.of(row)?, row.cell(Some(column)));
        if ids.is_empty() || !found.contains(char::is_alphanumeric) {
            continue;
        }
        let value = match year_last(&found).zip(is_day_first) {
            Some((([day, month, year], time), true) | (([month, day, year], time), false)) => {
                format!("{year}-{month}-{day} {time}")
            }
            None => found.clone(),
        };
        if Moment::parse(&value).is_none() {
            let expected =
                "a time with the year first, such as 2030-01-31 23:59 or 2030-01-31T23:59:00-05:00"
                    .to_owned();
            return Err(ListError::BadCell { line: row.line, found, expected });
        }
        entries.push(Entry { line: row.line, ids, value });
    }
    Ok(entries)
}

/// The numbers of a date that ends with its year, as a spreadsheet saves it, and the time after it.
fn year_last(cell: &str) -> Option<([u32; 3], &str)> {
    let (date, time) = cell.trim().split_once(' ')?;
    let numbers: Vec<u32> = date
        .trim_end_matches(',')
        .split(['/', '.', '-'])
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    Some((numbers.try_into().ok().filter(|&[.., year]: &[u32; 3]| year > 999)?, time))
}

/// `None` unless the column's own dates show whether the day or the month comes first.
fn is_day_first<'a>(cells: impl Iterator<Item = &'a str>) -> Option<bool> {
    let dates: Vec<_> = cells.filter_map(year_last).collect();
    let [first, second] = [0, 1].map(|place| dates.iter().any(|(numbers, _)| numbers[place] > 12));
    (first != second).then_some(first)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_that_ends_with_its_year_is_read_only_if_its_column_shows_the_order() {
        let first = |a, b| {
            let read = times(&format!("id,submitted\n1,{a}\n2,{b}\n")).ok()?;
            Some(Moment::parse(&read[0].value)?.to_minute())
        };
        assert_eq!(first("01/02/2030 9:30", "31/01/2030 10:00").unwrap(), "2030-02-01 09:30");
        assert_eq!(first("1/2/2030 9:30 PM", "1/31/2030 1:00 AM").unwrap(), "2030-01-02 21:30");
        assert_eq!(first("01/02/2030 9:30", "02/02/2030 10:00"), None);
        assert_eq!(first("13/02/2030 9:30", "02/13/2030 10:00"), None);
    }
}
