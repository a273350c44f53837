//! A CSV file as spreadsheets save it: with any delimiter, and perhaps with titles above its header.

use super::error::ListError;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for in this many rows.
const MAX_TITLE_ROWS: usize = 20;

pub struct CsvTable {
    pub header: Vec<String>,
    /// Each with its line, and as long as the header. Empty rows and repeats of the header are left out.
    pub rows: Vec<(usize, Vec<String>)>,
}

/// A heading without its case, spaces and punctuation.
pub fn normalise_heading(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn split(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let numbered = reader.into_records().flatten().map(|record| {
        let line = record.position().map_or(0, |position| position.line() as usize);
        (line, record.iter().map(str::to_owned).collect::<Vec<_>>())
    });
    numbered.filter(|(_, cells)| cells.iter().any(|cell| !cell.trim().is_empty()))
}

impl CsvTable {
    /// The header is the row with the most cells that pass `is_heading`. `None` if no cell does.
    pub fn parse(text: &str, is_heading: impl Fn(&str) -> bool) -> Result<Option<Self>, ListError> {
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            split(text, delimiter).take(MAX_TITLE_ROWS).map(move |(line, cells)| (delimiter, line, cells))
        });
        let known =
            |cells: &[String]| cells.iter().filter(|cell| is_heading(&normalise_heading(cell))).count();
        let best = candidates
            .filter(|(.., cells)| known(cells) > 0)
            .min_by_key(|(.., cells)| std::cmp::Reverse((known(cells), cells.len())));
        let Some((delimiter, start, header)) = best else { return Ok(None) };
        let is_header = |cells: &[String]| {
            cells
                .iter()
                .map(|cell| normalise_heading(cell))
                .eq(header.iter().map(|cell| normalise_heading(cell)))
        };
        let mut rows: Vec<_> =
            split(text, delimiter).filter(|(line, cells)| *line > start && !is_header(cells)).collect();
        for (line, cells) in &mut rows {
            if cells.iter().skip(header.len()).any(|cell| !cell.trim().is_empty()) {
                return Err(ListError::TooManyCells { line: *line, delimiter });
            }
            if cells.len() < header.len() && cells.iter().any(|cell| cell.contains('\n')) {
                return Err(ListError::UnclosedQuote { line: *line });
            }
            cells.resize(header.len(), String::new());
        }
        Ok(Some(Self { header, rows }))
    }

    /// The columns with these normalised headings, in the order of `headings`.
    pub fn columns(&self, headings: &[&str]) -> Vec<usize> {
        let named = |heading| {
            (0..self.header.len()).filter(move |&column| normalise_heading(&self.header[column]) == heading)
        };
        headings.iter().copied().flat_map(named).collect()
    }

    pub fn column(&self, headings: &[&str]) -> Option<usize> {
        self.columns(headings).first().copied()
    }
}

/// A cell's text without padding or a spreadsheet's marks for "this is text". Empty if there is no such column.
pub fn cell(cells: &[String], column: Option<usize>) -> String {
    let text = column
        .map_or("", |column| cells[column].trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}'));
    let quoted = text.trim_start_matches('=').strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    quoted.unwrap_or(text.strip_prefix('\'').unwrap_or(text)).split_whitespace().collect::<Vec<_>>().join(" ")
}
