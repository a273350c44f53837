//! The table on which an assistant hands decisions back.

use super::error::ListError;
use super::ids::IdColumns;
use super::table::{Row, number};

pub const HEADER: [&str; 13] = [
    "id", "name", "lab", "current", "out_of", "mark", "adjust", "on_time", "excuse", "attempt", "comment",
    "why", "by",
];

/// What a person asks for one student, on the command line or in a row of the table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Request {
    pub mark: Option<f64>,
    pub adjust: Option<f64>,
    pub on_time: bool,
    pub excuse: bool,
    pub attempt: Option<usize>,
    pub comment: Option<String>,
    pub why: Option<String>,
}

pub struct SheetRow {
    pub line: usize,
    pub student: String,
    pub request: Request,
    /// The lab, the mark and the total that the assistant saw.
    pub lab: Option<String>,
    pub current: Option<f64>,
    pub out_of: Option<f64>,
    pub by: Option<String>,
}

/// The rows that decide anything.
pub fn parse(text: &str) -> Result<Vec<SheetRow>, ListError> {
    let headings =
        ["lab", "current", "outof", "mark", "adjust", "ontime", "excuse", "attempt", "comment", "why", "by"];
    let (table, ids) = IdColumns::table(text, &headings)?;
    let [lab, current, out_of, mark, adjust, on_time, excuse, attempt, comment, why, by] =
        headings.map(|heading| table.column(&[heading]));
    if [mark, adjust, on_time, excuse, attempt, comment].iter().all(Option::is_none) {
        return Err(ListError::NoColumn("`mark`, `adjust`, `on_time`, `attempt` or `comment`".to_owned()));
    }
    let yes_or_no = |text: &str| match text.to_lowercase().as_str() {
        "yes" | "y" | "true" | "x" | "1" => Some(true),
        "no" | "n" | "false" | "0" => Some(false),
        _ => None,
    };
    let mut rows = Vec::new();
    for row in &table.rows {
        let Some(student) = ids.of(row)?.into_iter().next() else { continue };
        let text = |column| Some(row.cell(column)).filter(|text| !text.is_empty());
        let whole = |text: &str| {
            number(text)
                .filter(|number| number.fract() == 0.0 && *number >= 1.0)
                .map(|number| number as usize)
        };
        let request = Request {
            mark: value(row, mark, "a number", number)?,
            adjust: value(row, adjust, "a number, such as 2 or -2", number)?,
            on_time: value(row, on_time, "yes or no", yes_or_no)? == Some(true),
            excuse: value(row, excuse, "yes or no", yes_or_no)? == Some(true),
            attempt: value(row, attempt, "the number of an attempt", whole)?,
            comment: text(comment),
            why: None,
        };
        if request == Request::default() && text(why).is_some() {
            return Err(ListError::ReasonAlone { line: row.line });
        }
        if request != Request::default() {
            let out_of = value(row, out_of, "a number", number)?;
            rows.push(SheetRow {
                line: row.line,
                student,
                request: Request { why: text(why), ..request },
                lab: text(lab),
                current: number(&row.cell(current)),
                out_of,
                by: text(by),
            });
        }
    }
    Ok(rows)
}

fn value<T>(
    row: &Row,
    column: Option<usize>,
    expected: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, ListError> {
    match row.cell(column) {
        found if found.is_empty() => Ok(None),
        found => read(&found).map(Some).ok_or_else(|| ListError::BadCell {
            line: row.line,
            found,
            expected: expected.to_owned(),
        }),
    }
}
