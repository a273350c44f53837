//! A CSV file as spreadsheets save it: with any delimiter, and perhaps with titles above its header.

use super::error::ListError;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// The header is looked for in this many rows.
const MAX_TITLE_ROWS: usize = 20;
pub const MAX_LINE_BYTES: usize = 1 << 20;

pub struct CsvTable {
    /// Without the empty headings at its end.
    pub header: Vec<String>,
    /// Empty rows and repeats of the header are left out.
    pub rows: Vec<Row>,
}

/// A spreadsheet may save thousands of empty columns, so only the cells that hold something are kept.
pub struct Row {
    pub line: usize,
    cells: Vec<(usize, String)>,
    /// A quoted cell runs on into later lines, and does not end as one should.
    has_open_quote: bool,
}

/// A heading without its case, spaces and punctuation.
pub fn normalise_heading(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A number with a decimal point or a decimal comma.
pub fn number(text: &str) -> Option<f64> {
    text.trim()
        .replace(',', ".")
        .replace('\u{2212}', "-")
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

/// The rows that hold anything, each with its number of cells.
fn split(text: &str, delimiter: u8) -> impl Iterator<Item = (Row, usize)> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let next = move || {
        let start = reader.position().clone();
        reader.read_record(&mut record).ok().filter(|&was_read| was_read)?;
        let raw = text.get(start.byte() as usize..reader.position().byte() as usize).unwrap_or_default();
        let is_open = |cell: &str| {
            cell.trim_end().contains('\n') && !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
        };
        let filled = record.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
        let row = Row {
            line: start.line() as usize + raw.len() - raw.trim_start_matches('\n').len(),
            cells: filled.map(|(column, cell)| (column, cell.to_owned())).collect(),
            has_open_quote: record.iter().any(is_open),
        };
        Some((row, record.len()))
    };
    std::iter::from_fn(next).filter(|(row, _)| !row.cells.is_empty())
}

impl CsvTable {
    /// The header is the row with the most cells that pass `is_heading`. `None` if no cell does.
    pub fn parse(text: &str, is_heading: impl Fn(&str) -> bool) -> Result<Option<Self>, ListError> {
        if let Some(index) = text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
            return Err(ListError::LongLine { line: index + 1 });
        }
        let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
            split(text, delimiter).take(MAX_TITLE_ROWS).map(move |row| (delimiter, row))
        });
        let known =
            |row: &Row| row.cells.iter().filter(|(_, cell)| is_heading(&normalise_heading(cell))).count();
        let best = candidates
            .filter(|(_, (row, _))| known(row) > 0)
            .min_by_key(|(_, (row, width))| std::cmp::Reverse((known(row), *width)));
        let Some((delimiter, (top, width))) = best else { return Ok(None) };
        let headings = |row: &'_ Row| {
            row.cells
                .iter()
                .take(top.cells.len() + 1)
                .map(|(column, cell)| (*column, normalise_heading(cell)))
                .collect::<Vec<_>>()
        };
        let own_headings = headings(&top);
        let mut rows = Vec::new();
        for (row, cells) in split(text, delimiter).filter(|(row, _)| row.line >= top.line) {
            if row.has_open_quote || (cells < width && row.cells.iter().any(|(_, cell)| cell.contains('\n')))
            {
                return Err(ListError::UnclosedQuote { line: row.line });
            }
            if row.cells.last().is_some_and(|&(column, _)| column >= width) {
                return Err(ListError::TooManyCells { line: row.line, delimiter });
            }
            if headings(&row) != own_headings {
                rows.push(row);
            }
        }
        let header = (0..top.cells.last().map_or(0, |&(column, _)| column + 1))
            .map(|column| top.raw(column).to_owned())
            .collect();
        Ok(Some(Self { header, rows }))
    }

    /// The columns with these normalised headings, in the order of `headings`.
    pub fn columns(&self, headings: &[&str]) -> Vec<usize> {
        let normal: Vec<_> = self.header.iter().map(|heading| normalise_heading(heading)).collect();
        headings
            .iter()
            .flat_map(|heading| (0..normal.len()).filter(|&column| normal[column] == *heading))
            .collect()
    }

    pub fn column(&self, headings: &[&str]) -> Option<usize> {
        self.columns(headings).first().copied()
    }
}

impl Row {
    pub fn raw(&self, column: usize) -> &str {
        self.cells
            .binary_search_by_key(&column, |&(column, _)| column)
            .map_or("", |index| &self.cells[index].1)
    }

    /// How many cells hold something.
    pub fn filled(&self) -> usize {
        self.cells.len()
    }

    /// A cell's text without padding or a spreadsheet's marks for "this is text". Empty if there is no such column.
    pub fn cell(&self, column: Option<usize>) -> String {
        let text = column.map_or("", |column| {
            self.raw(column).trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}')
        });
        let quoted = text.trim_start_matches('=').strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        quoted
            .unwrap_or(text.strip_prefix('\'').unwrap_or(text))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// Two stray quotes can pair up, and swallow the lines between them. No id or name has two lines.
    pub fn refuse_line_breaks(&self, columns: impl IntoIterator<Item = usize>) -> Result<(), ListError> {
        let has_break = columns.into_iter().any(|column| self.raw(column).trim().contains('\n'));
        if has_break { Err(ListError::UnclosedQuote { line: self.line }) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn empty_columns_take_no_memory() {
        let empty = ",".repeat(16_000);
        let text = format!("id,name{empty}\n") + &format!("7,Jane{empty}\n").repeat(20);
        let table = CsvTable::parse(&text, |heading| heading == "id").unwrap().unwrap();
        assert_eq!((table.header.len(), table.rows.len()), (2, 20));
        assert!(table.rows.iter().all(|row| row.cells.capacity() <= 4));
    }

    #[test]
    fn a_stray_quote_never_drops_a_row_in_silence() {
        let mut rng = parlab_reference::Rng::new(5);
        for _ in 0..2000 {
            let mut text = "id,name,notes\n".to_owned();
            for id in 1..=4 {
                let mut quote = || if rng.below(6) == 0 { "\"" } else { "" };
                text += &format!("{}{id},{}Name,{}note\n", quote(), quote(), quote());
            }
            let read = CsvTable::parse(&text, |heading| heading == "id").map(Option::unwrap);
            assert!(read.map_or(true, |table| table.rows.len() == 4), "{text}");
        }
    }
}
