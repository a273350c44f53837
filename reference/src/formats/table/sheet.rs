//! The parts of a file that holds a table: titles, a header, and rows, which are split only as they are asked for.

use std::fmt::Display;

use super::cells::{
    self, Row, Separator, error_at, is_blank, is_numeric, split, split_comment, starts_as_number,
};
use crate::BadInput;

/// The separator and the kinds of the columns are judged from this many lines.
const SAMPLE_LINES: usize = 100;
/// Lines of the sample are split whole, so a file that is one huge line is refused first.
const MAX_LINE_BYTES: usize = 16 << 20;
/// By preference. A comma comes last because it may be a decimal one.
const SEPARATORS: [char; 4] = [';', '\t', '|', ','];
/// A line with one of these words is a sentence, even if it has a word for each column.
const PROSE: [&str; 14] =
    ["the", "of", "an", "and", "in", "with", "for", "on", "at", "by", "is", "are", "this", "was"];

/// A line above the rows that has a name for each column.
#[derive(Debug, Clone)]
pub struct Header<'a> {
    pub line: usize,
    pub names: Vec<&'a str>,
    pub is_comment: bool,
}

impl Header<'_> {
    pub fn error(&self, message: impl Display) -> BadInput {
        error_at(self.line, message)
    }

    /// The one column with this heading, which may differ in case or have a unit after it.
    pub fn find(&self, name: &str) -> Option<usize> {
        let only = |matches: &dyn Fn(&str) -> bool| {
            let mut found = (0..self.names.len()).filter(|&place| matches(self.names[place]));
            found.next().filter(|_| found.next().is_none())
        };
        let bare = |heading: &str| heading.split(['(', '[']).next().unwrap_or(heading).trim().to_lowercase();
        only(&|heading| heading == name).or_else(|| only(&|heading| bare(heading) == bare(name)))
    }

    /// The headings, for a message.
    pub fn listed(&self) -> String {
        let mut names: Vec<_> = self.names.iter().take(12).map(|name| cells::shown(name)).collect();
        names.extend((self.names.len() > 12).then(|| "...".to_owned()));
        names.join(", ")
    }
}

pub struct Sheet<'a> {
    text: &'a str,
    separator: Separator,
    /// Empty columns to the left of the table.
    margin: usize,
    /// The first row of numbers.
    pub first: Row<'a>,
    sample: Vec<Row<'a>>,
}

/// Each line that has cells, without its comment.
fn filled(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(|line| split_comment(line).0)).filter(|(_, line)| !is_blank(line))
}

/// The first separator that is on the lines with most of the digits, and leaves no two numbers in one cell.
fn guess_separator(lines: &[(usize, &str)]) -> Separator {
    let digits = |line: &str| line.bytes().filter(u8::is_ascii_digit).count();
    let all: usize = lines.iter().map(|(_, line)| digits(line)).sum();
    SEPARATORS.into_iter().find(|&separator| {
        let parts = |line: &str| {
            let cells = split(line, Some(separator));
            let is_several =
                |cell: &&str| cell.contains(char::is_whitespace) && cell.split_whitespace().all(is_numeric);
            cells.len() > 1
                && cells.iter().any(|cell| starts_as_number(cell))
                && !cells.iter().any(is_several)
        };
        2 * lines.iter().filter(|(_, line)| parts(line)).map(|(_, line)| digits(line)).sum::<usize>() > all
    })
}

impl<'a> Sheet<'a> {
    /// A line above the table with fewer than `least_numbers` is a title. `None` if the file has no other.
    pub fn new(text: &'a str, least_numbers: usize) -> Result<Option<Self>, BadInput> {
        if text.contains('\0') {
            return Err(BadInput::new("this is not a text file; save the table as CSV or plain text"));
        }
        if let Some(at) = text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
            let most = MAX_LINE_BYTES >> 20;
            return Err(error_at(
                at + 1,
                format!("a line is at most {most} MiB long; give each row a line of its own"),
            ));
        }
        let lines: Vec<_> = filled(text).take(SAMPLE_LINES).collect();
        let separator = guess_separator(&lines);
        let rows = lines.iter().map(|&(line, text)| Row { line, cells: split(text, separator) });
        let is_all_numbers = |row: &Row| {
            row.cells.len() >= least_numbers && row.cells.iter().all(|cell| starts_as_number(cell))
        };
        let mut sample: Vec<_> =
            rows.clone().filter(|row| row.count_numbers() >= least_numbers || is_all_numbers(row)).collect();
        let mut widths: Vec<_> = sample.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        // A row with a typo is still a row, so that it is reported and not skipped as a title.
        let is_row = |row: &Row| {
            is_all_numbers(row)
                || 2 * row.count_numbers() > row.cells.iter().filter(|cell| !cell.is_empty()).count()
                || row.cells.len() == widths[widths.len() / 2]
                || is_numeric(row.cells[0])
        };
        let Some(start) = sample.iter().position(is_row) else { return Ok(None) };
        sample.drain(..start);
        // pandas heads columns that have no names `,0,1,2`, above rows that it numbers from 0.
        let counts_up = |row: &Row| (0..).zip(&row.cells[1..]).all(|(place, cell)| cell.parse() == Ok(place));
        if matches!(&sample[..], [top, next, ..] if top.cells[0].is_empty() && counts_up(top) && next.cells[0] == "0")
        {
            sample.remove(0);
        }
        let indent = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
        let margin = rows
            .filter(|row| row.cells.len() >= sample[0].cells.len())
            .map(|row| indent(&row))
            .chain(sample.iter().map(indent))
            .min()
            .unwrap_or(0);
        sample.iter_mut().for_each(|row| drop(row.cells.drain(..margin)));
        Ok(Some(Self { text, separator, margin, first: sample[0].clone(), sample }))
    }

    fn cells(&self, line: &'a str, separator: Separator) -> Vec<&'a str> {
        let mut cells = split(line, separator);
        cells.drain(..cells.iter().take(self.margin).take_while(|cell| cell.is_empty()).count());
        cells
    }

    /// Whether one of the first rows has a number in this column.
    pub fn has_numbers_in(&self, place: usize) -> bool {
        let is_number = |cell: &&str| {
            cells::number(cell).is_some()
                || cell.replace(['.', ',', ' ', '$', '%'], "").parse::<i64>().is_ok()
        };
        self.sample.iter().any(|row| row.cells.get(place).is_some_and(is_number))
    }

    /// The lines above the first row: each one's number, its text, and whether it is a comment.
    pub fn above(&self) -> impl DoubleEndedIterator<Item = (usize, &'a str, bool)> + use<'a> {
        let lines =
            (1..self.first.line).zip(self.text.lines()).map(|(line, text)| match split_comment(text) {
                (cells, comment) if is_blank(cells) => (line, comment, true),
                (cells, _) => (line, cells, false),
            });
        lines.filter(|(_, text, _)| !is_blank(text)).collect::<Vec<_>>().into_iter()
    }

    /// The lines below the first row that hold only a comment.
    pub fn later_comments(&self) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let lines = (1..).zip(self.text.lines()).skip(self.first.line);
        lines.filter_map(|(line, text)| Some((line, text.trim_start().strip_prefix(['#', '%'])?)))
    }

    /// The lines above the first row that could be its header.
    pub fn headers(&self) -> impl DoubleEndedIterator<Item = Header<'a>> {
        self.above().filter_map(|(line, text, is_comment)| {
            // As in `# Columns: x y z`.
            let spellings = [
                text.split_once(':').filter(|(_, names)| names.starts_with(' ')).map(|(_, names)| names),
                Some(text),
            ];
            // `numpy.savetxt` writes a header as it was typed, whatever separates the numbers.
            let separators = [self.separator].into_iter().chain(SEPARATORS.map(Some)).chain([None]);
            let names = separators
                .flat_map(|separator| spellings.into_iter().flatten().map(move |text| (text, separator)))
                .find_map(|(text, separator)| self.names(text, separator, is_comment))?;
            Some(Header { line, names, is_comment })
        })
    }

    fn names(&self, text: &'a str, separator: Separator, is_comment: bool) -> Option<Vec<&'a str>> {
        let mut names = self.cells(text, separator);
        let is_prose = |word: &str| PROSE.contains(&word.to_lowercase().as_str());
        if (separator.is_none() || is_comment) && text.split_whitespace().any(is_prose) {
            return None;
        }
        if separator.is_none() {
            // Split at spaces, `x (au)` is two cells.
            names.retain(|name| !name.starts_with(['(', '[']));
        }
        let is_pandas = names.first() == Some(&"");
        if is_comment && names.iter().any(|name| is_numeric(name))
            || !is_pandas && !text.contains(char::is_alphabetic)
        {
            return None;
        }
        let row = &self.first.cells;
        if names.len() + 1 == row.len() && names.len() > 1 {
            // R writes no heading above the rows' names, which it quotes, and people write none above a last remark.
            let is_quoted =
                self.text.lines().nth(self.first.line - 1)?.starts_with('"') && text.starts_with('"');
            match (is_quoted || !is_numeric(row[0]) && is_numeric(row[1]), !is_numeric(row[names.len()])) {
                (true, false) => names.insert(0, ""),
                (false, true) => names.push(""),
                _ => {}
            }
        }
        // A row's last cells may be empty.
        let is_wider =
            names.len() > row.len() && separator == self.separator && separator.is_some() && !is_comment;
        let widest = self.sample.iter().map(|row| row.cells.len()).max();
        (names.len() == row.len() || is_wider || Some(names.len()) == widest).then_some(names)
    }

    /// Where the rows start. Below a header, a line is a row even if its numbers cannot be read, unless it holds units.
    fn start(&self, header: Option<&Header>) -> usize {
        let Some(header) = header.filter(|header| !header.is_comment) else { return self.first.line };
        let is_unit = |(place, cell): (usize, &&str)| match self.has_numbers_in(place) {
            true => cell.contains(char::is_alphabetic) && !cell.split_whitespace().any(starts_as_number),
            false => !cell.contains(char::is_alphanumeric),
        };
        let is_row = |&(line, text, is_comment): &(usize, &'a str, bool)| {
            let cells = self.cells(text, self.separator);
            let holds_units = cells.len() >= self.first.cells.len() && cells.iter().enumerate().all(is_unit);
            line > header.line && !is_comment && !holds_units
        };
        self.above().find(is_row).map_or(self.first.line, |(line, ..)| line)
    }

    fn lines(&self, header: Option<&Header>) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let start = self.start(header);
        // Tables that were joined end to end repeat their header.
        let repeated = header.and_then(|header| self.text.lines().nth(header.line - 1)).map(str::trim);
        filled(self.text).filter(move |&(line, text)| {
            line >= start && Some(text.trim().trim_start_matches('\u{feff}')) != repeated
        })
    }

    /// How many rows there are. It takes no memory.
    pub fn count_rows(&self, header: Option<&Header>) -> usize {
        self.lines(header).count()
    }

    /// The rows. None is wider than the header, or without one than the first row.
    pub fn rows(&self, header: Option<&Header>) -> impl Iterator<Item = Result<Row<'a>, BadInput>> {
        let width = header.map_or(self.first.cells.len(), |header| header.names.len());
        self.lines(header).map(move |(line, text)| {
            let row = Row { line, cells: self.cells(text, self.separator) };
            let label = row.cells.first().map_or("", |cell| cell.trim_end_matches(':'));
            if ["total", "totals", "sum", "mean", "average"]
                .iter()
                .any(|word| label.eq_ignore_ascii_case(word))
            {
                Err(row
                    .error(format!("{label:?} sums up the other rows; delete the line, or start it with #")))
            } else if text.matches('"').count() % 2 == 1 && row.cells.iter().any(|cell| cell.starts_with('"'))
            {
                Err(row.error("a cell in quotes goes on to the next line; remove the line break from it"))
            } else if row.cells.len() > width {
                let found = row.cells.len();
                Err(row.error(format!(
                    "{found} columns, where the table has {width}; look for a stray separator"
                )))
            } else {
                Ok(row)
            }
        })
    }
}
