//! Tables of bodies: a row each, `mass x y z vx vy vz`.

use std::fmt::Write;

use super::text;
use crate::BadInput;

/// The most bodies in a table or a recipe.
pub(crate) const MAX_BODIES: usize = 1 << 24;
const COLUMNS: [&str; 7] = ["mass", "x", "y", "z", "vx", "vy", "vz"];

/// Point masses.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Bodies {
    pub mass: Vec<f64>,
    pub position: Vec<[f64; 3]>,
    pub velocity: Vec<[f64; 3]>,
}

impl Bodies {
    /// Adds a body.
    pub fn push(&mut self, mass: f64, position: [f64; 3], velocity: [f64; 3]) {
        self.mass.push(mass);
        self.position.push(position);
        self.velocity.push(velocity);
    }

    /// The table, with every digit. It is separated by commas for `csv`, tabs for `tsv`, and otherwise spaces.
    pub fn write(&self, extension: &str) -> String {
        let (separator, comment) = match extension {
            "csv" => (",", ""),
            "tsv" => ("\t", ""),
            _ => (" ", "# "),
        };
        let mut table = format!("{comment}{}\n", COLUMNS.join(separator));
        for ((&mass, &[x, y, z]), &[vx, vy, vz]) in self.mass.iter().zip(&self.position).zip(&self.velocity) {
            let cells = [mass, x, y, z, vx, vy, vz].map(|number| format!("{number:?}"));
            let _ = writeln!(table, "{}", cells.join(separator));
        }
        table
    }

    /// Reads a table separated by spaces, tabs, commas or semicolons.
    ///
    /// A header may name the columns in any order, beside others. Without one, a row has the seven columns,
    /// or eight that start with an id, as NBabel's do. Titles above the table and `#` comments are skipped.
    pub fn read(file: &[u8]) -> Result<Self, BadInput> {
        let text = text::decode(file);
        if text.contains('\0') {
            return Err(BadInput::new("this is not a text file; save the table as CSV or plain text"));
        }
        let lines: Vec<(usize, &str)> = (1..).zip(text.lines().map(without_comment)).collect();
        let separator = guess_separator(&lines);
        let rows = lines.iter().map(|&(line, text)| Row { line, cells: split(text, separator) });
        let mut rows = rows.filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).peekable();

        let mut header = None;
        while let Some(row) = rows.next_if(|row| !row.is_data()) {
            header = ColumnLayout::from_header(&row)?.or(header);
        }
        let first = rows.peek().ok_or_else(|| {
            BadInput::new(format!(
                "the file holds no bodies; each row needs the numbers {}",
                COLUMNS.join(" ")
            ))
        })?;
        let layout = header.map_or_else(|| ColumnLayout::from_data(first), Ok)?;
        let mut reader = TableReader { layout, decimal_mark: None, doubtful: None, bodies: Self::default() };
        for row in rows {
            // Tables that were joined end to end repeat their header.
            if row.is_data() || ColumnLayout::from_header(&row)?.as_ref() != Some(&reader.layout) {
                reader.add(&row)?;
            }
        }
        reader.finish()
    }
}

fn without_comment(line: &str) -> &str {
    let is_comment = |&(at, _): &(usize, &str)| {
        let (before, after) = (&line[..at], &line[at + 1..]);
        // `#N/A` and `#DIV/0!` are a spreadsheet's errors, to be reported.
        let spreadsheet_error =
            ["N/A", "DIV/0", "VALUE!", "REF!", "NUM!"].iter().any(|error| after.starts_with(error));
        // A first column may be headed `#`.
        let heads_a_column = at == 0 && after.starts_with([',', ';']);
        !spreadsheet_error && !heads_a_column && (before.matches('"').count() % 2 == 0 || before == "\"")
    };
    let kept = line.match_indices('#').find(is_comment).map_or(line, |(at, _)| &line[..at]);
    // A spreadsheet quotes a comment that holds its separator.
    if kept == "\"" { "" } else { kept }
}

/// The separator that makes most of the first rows into numbers; `None` for runs of white space.
fn guess_separator(lines: &[(usize, &str)]) -> Option<u8> {
    let sample: Vec<_> = lines.iter().filter(|(_, text)| !text.trim().is_empty()).take(50).collect();
    let score = |separator: &Option<u8>| -> usize {
        let numbers =
            |text: &str| split(text, *separator).iter().filter(|cell| number(cell).is_some()).count();
        // Commas also cut decimal commas in two, so more cells than a row needs earn nothing.
        sample.iter().map(|(_, text)| numbers(text).min(COLUMNS.len())).sum()
    };
    // The last of equals wins.
    [Some(b','), None, Some(b'|'), Some(b'\t'), Some(b';')].into_iter().max_by_key(score).flatten()
}

fn split(line: &str, separator: Option<u8>) -> Vec<String> {
    let clean = |cell: &str| {
        cell.trim_matches(|c: char| c.is_whitespace() || "\"'\u{feff}\u{200b}".contains(c)).to_owned()
    };
    let mut cells: Vec<String> = match separator {
        // A comma before white space separates; it is no decimal comma.
        None => line.split_whitespace().map(|cell| clean(cell.trim_end_matches([',', ';']))).collect(),
        Some(separator) if !line.contains('"') => line.split(char::from(separator)).map(clean).collect(),
        Some(separator) => {
            let mut reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .delimiter(separator)
                .from_reader(line.as_bytes());
            reader
                .records()
                .flatten()
                .flat_map(|record| record.iter().map(clean).collect::<Vec<_>>())
                .collect()
        }
    };
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

/// Reads decimal commas, Fortran's `1.5D+03` and a typographic minus too.
fn number(cell: &str) -> Option<f64> {
    let plain = || cell.replace(',', ".").replace(['d', 'D'], "e").replace(['\u{2212}', '\u{2013}'], "-");
    cell.parse().or_else(|_| plain().parse()).ok().filter(|number: &f64| number.is_finite())
}

struct Row {
    line: usize,
    cells: Vec<String>,
}

impl Row {
    /// A row with a typo is still data, so that it is reported and not skipped as a title.
    fn is_data(&self) -> bool {
        let numbers = self.cells.iter().filter(|cell| number(cell).is_some()).count();
        numbers >= 3 && 2 * numbers >= self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn error(&self, message: impl std::fmt::Display) -> BadInput {
        BadInput::new(format!("line {}: {message}", self.line))
    }
}

#[derive(Debug, PartialEq)]
struct ColumnLayout {
    /// Where each of [`COLUMNS`] is.
    places: [usize; 7],
    /// The most cells that a row may have.
    width: usize,
}

/// Which of [`COLUMNS`] a header cell names: `Mass (kg)`, `pos_x`, `V_y`.
fn column_named(cell: &str) -> Option<usize> {
    let name = cell.split(['(', '[', '/']).next().unwrap_or(cell).to_lowercase();
    let name: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let with_axis = |axis: &str, words: &[&str]| {
        words.iter().any(|word| name == format!("{word}{axis}") || name == format!("{axis}{word}"))
    };
    let axis = |words: &[&str]| ["x", "y", "z"].iter().position(|axis| with_axis(axis, words));
    match name.as_str() {
        "m" | "mass" | "masses" => Some(0),
        _ => axis(&["", "p", "r", "pos", "position"])
            .map(|axis| 1 + axis)
            .or(axis(&["v", "vel", "velocity"]).map(|axis| 4 + axis)),
    }
}

impl ColumnLayout {
    /// `None` if the row is a title, or a header in words that are not known.
    fn from_header(row: &Row) -> Result<Option<Self>, BadInput> {
        // Split at spaces, `x (au)` is two cells.
        let names = row.cells.iter().filter(|cell| !cell.starts_with(['(', '[']));
        let columns: Vec<_> = names.map(|cell| column_named(cell)).collect();
        if columns.iter().flatten().count() < 4 {
            return Ok(None);
        }
        let mut places = [0; 7];
        for (column, place) in places.iter_mut().enumerate() {
            let found: Vec<_> = (0..columns.len()).filter(|&at| columns[at] == Some(column)).collect();
            let [only] = found[..] else {
                let name = COLUMNS[column];
                let all = COLUMNS.join(" ");
                return Err(row.error(format!(
                    "the header has {} columns for `{name}`; it needs one each of {all}",
                    found.len()
                )));
            };
            *place = only;
        }
        Ok(Some(Self { places, width: columns.len() }))
    }

    fn from_data(row: &Row) -> Result<Self, BadInput> {
        let width = row.cells.len();
        let blank = row.cells.iter().take_while(|cell| cell.is_empty()).count();
        let is_id = |cell: &str| number(cell).is_none() || cell.parse::<i64>().is_ok();
        if width - blank == 7 || (width - blank == 8 && is_id(&row.cells[blank])) {
            return Ok(Self { places: std::array::from_fn(|column| width - 7 + column), width });
        }
        Err(row.error(format!(
            "{} columns; a row is `{}`, with or without an id before it. For other columns, add a header that names them",
            width - blank,
            COLUMNS.join(" ")
        )))
    }
}

struct TableReader {
    layout: ColumnLayout,
    /// `.` or `,`, once a number has shown which.
    decimal_mark: Option<char>,
    /// The first number such as `1,234`, which is clear only if another has a decimal comma beyond doubt.
    doubtful: Option<BadInput>,
    bodies: Bodies,
}

impl TableReader {
    fn add(&mut self, row: &Row) -> Result<(), BadInput> {
        if row.cells.len() > self.layout.width {
            let found = row.cells.len();
            let width = self.layout.width;
            return Err(row
                .error(format!("{found} columns, where the table has {width}; look for a stray separator")));
        }
        let mut numbers = [0.0; 7];
        for (column, slot) in numbers.iter_mut().enumerate() {
            *slot = self.cell(row, column)?;
        }
        let [mass, x, y, z, vx, vy, vz] = numbers;
        if mass < 0.0 {
            return Err(
                row.error(format!("the mass is {mass}; check that the columns are {}", COLUMNS.join(" ")))
            );
        }
        if self.bodies.mass.len() == MAX_BODIES {
            return Err(row.error(format!("a table holds at most {MAX_BODIES} bodies")));
        }
        self.bodies.push(mass, [x, y, z], [vx, vy, vz]);
        Ok(())
    }

    fn cell(&mut self, row: &Row, column: usize) -> Result<f64, BadInput> {
        let name = COLUMNS[column];
        let cell = row.cells.get(self.layout.places[column]).filter(|cell| !cell.is_empty());
        let cell = cell
            .ok_or_else(|| row.error(format!("{name} is missing; fill it in, or start the line with #")))?;
        let shown: String = cell.chars().take(40).collect();
        let value = number(cell).ok_or_else(|| {
            row.error(format!(
                "{name} is {shown:?}, which is not a finite number; correct it, or start the line with #"
            ))
        })?;
        let could_be_thousands =
            cell.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(whole, rest)| {
                (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
            });
        let unclear = || {
            row.error(format!("the comma or point in {shown:?} could mark thousands or decimals; write every number with a decimal point only"))
        };
        if could_be_thousands {
            self.doubtful.get_or_insert_with(unclear);
        } else if let Some(mark) = cell.chars().find(|c| ".,".contains(*c))
            && *self.decimal_mark.get_or_insert(mark) != mark
        {
            return Err(unclear());
        }
        Ok(value)
    }

    fn finish(self) -> Result<Bodies, BadInput> {
        self.doubtful.filter(|_| self.decimal_mark != Some(',')).map_or(Ok(self.bodies), Err)
    }
}
