//! The columns of a table that say whom a row is about.

use super::error::ListError;
use super::table::{CsvTable, Row};

/// The first of these that a row fills is its id, and a student is recognised by any of them.
const IDS: [&str; 14] = [
    "canvasuserid",
    "id",
    "userid",
    "username",
    "studentid",
    "sid",
    "idnumber",
    "studentnumber",
    "sisuserid",
    "sisloginid",
    "loginid",
    "login",
    "netid",
    "user",
];
pub const EMAILS: [&str; 3] = ["email", "emailaddress", "mail"];
pub const NAMES: [&str; 4] = ["name", "fullname", "student", "studentname"];

pub struct IdColumns(pub Vec<usize>);

impl IdColumns {
    /// A table that has a column of ids, and perhaps some of the headings in `others`.
    pub fn table(text: &str, others: &[&str]) -> Result<(CsvTable, Self), ListError> {
        Self::table_or(text, others, &[])
    }

    /// The same, where a column with one of the headings in `instead` serves if there is none of ids.
    pub fn table_or(text: &str, others: &[&str], instead: &[&str]) -> Result<(CsvTable, Self), ListError> {
        let headings = [&IDS[..], &EMAILS, &NAMES, others, instead].concat();
        let table =
            CsvTable::parse(text, |heading| headings.contains(&heading))?.ok_or(ListError::NoIdColumn)?;
        let columns = table.columns(&[&IDS[..], &EMAILS].concat());
        let columns = if columns.is_empty() { table.columns(instead) } else { columns };
        if columns.is_empty() { Err(ListError::NoIdColumn) } else { Ok((table, Self(columns))) }
    }

    /// The ids in `row`. A comment or a rule across the page has none.
    pub fn of(&self, row: &Row) -> Result<Vec<String>, ListError> {
        row.refuse_line_breaks(self.0.iter().copied())?;
        let cells = self.0.iter().map(|&column| row.cell(Some(column)));
        let is_comment = row.raw(0).trim_start().starts_with('#') || row.raw(0).starts_with("```");
        cells
            .filter(|id| !is_comment && id.contains(char::is_alphanumeric))
            .map(|id| restore_id(&id, row.line))
            .collect()
    }
}

/// An id as it was before a spreadsheet took it for a number.
fn restore_id(id: &str, line: usize) -> Result<String, ListError> {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let whole = id
        .rsplit_once(['.', ','])
        .filter(|(_, zeros)| matches!(*zeros, "0" | "00"))
        .map_or(id, |(whole, _)| whole);
    let groups: Vec<_> = whole.split([',', '.', ' ', '\'']).collect();
    if id.to_uppercase().contains("E+") && id.replace(',', ".").parse::<f64>().is_ok() {
        Err(ListError::RoundedId { line, id: id.to_owned() })
    } else if groups.iter().all(|group| digits(group)) && groups[1..].iter().all(|group| group.len() == 3) {
        Ok(groups.concat())
    } else {
        Ok(id.to_owned())
    }
}
