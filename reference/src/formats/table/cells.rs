//! One line of a table: its comment, its cells, and how their numbers are written.

use std::borrow::Cow;
use std::fmt::Display;

use crate::BadInput;

/// What stands for a missing number. Such a cell is reported, and never taken for a heading or a comment.
const GAPS: [&str; 10] =
    ["na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"];

/// What separates cells; `None` is any run of white space.
pub type Separator = Option<char>;

#[derive(Debug, Clone)]
pub struct Row<'a> {
    pub line: usize,
    pub cells: Vec<&'a str>,
}

pub fn error_at(line: usize, message: impl Display) -> BadInput {
    BadInput::new(format!("line {line}: {message}"))
}

impl Row<'_> {
    pub fn error(&self, message: impl Display) -> BadInput {
        error_at(self.line, message)
    }

    pub fn count_numbers(&self) -> usize {
        self.cells.iter().filter(|cell| is_numeric(cell)).count()
    }
}

/// What comes before a line's comment, and the comment without its mark.
pub fn split_comment(line: &str) -> (&str, &str) {
    // MATLAB and C mark comments so.
    if let Some(comment) = ["%", "//"].iter().find_map(|mark| line.trim_start().strip_prefix(mark)) {
        return ("", comment);
    }
    let is_comment = |&(at, _): &(usize, &str)| {
        let (before, rest) = line.split_at(at);
        let is_gap =
            GAPS.iter().any(|gap| rest.get(..gap.len()).is_some_and(|it| it.eq_ignore_ascii_case(gap)));
        // A first column may be headed `#`.
        let heads_a_column = at == 0 && rest[1..].starts_with([',', ';']);
        !is_gap && !heads_a_column && (before.matches('"').count() % 2 == 0 || before == "\"")
    };
    match line.match_indices('#').find(is_comment) {
        // A spreadsheet quotes a comment that holds its separator.
        Some((1, _)) if line.starts_with('"') => ("", line[2..].trim_end_matches(['"', ',', ';'])),
        Some((at, _)) => (&line[..at], line[at..].trim_start_matches('#')),
        None => (line, ""),
    }
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || "\u{feff}\u{200b}".contains(character)
}

/// Whether a line has no cells, or only rules or fences a table off.
pub fn is_blank(line: &str) -> bool {
    let has_rule = line.contains("--") || line.contains("==");
    line.starts_with("```")
        || line.chars().all(|it| is_padding(it) || ",;|\"".contains(it) || has_rule && "-=+:".contains(it))
}

/// The cells without their quotes, up to the last that holds anything.
pub fn split(line: &str, separator: Separator) -> Vec<&str> {
    let has_quotes = line.matches('"').count().is_multiple_of(2);
    let mut is_quoted = false;
    let parts = line.split(|character: char| {
        is_quoted ^= has_quotes && character == '"';
        !is_quoted && separator.map_or(character.is_whitespace(), |separator| character == separator)
    });
    let parts = parts.filter(|part| separator.is_some() || !part.is_empty()).map(|part| {
        // A comma before white space separates; it is no decimal comma.
        let part = if separator.is_none() { part.trim_end_matches([',', ';']) } else { part };
        let part = part.trim_matches(is_padding);
        let part = part.strip_prefix('"').and_then(|part| part.strip_suffix('"')).unwrap_or(part);
        part.trim_matches(|character| is_padding(character) || character == '\'')
    });
    let mut cells: Vec<_> = parts.collect();
    while cells.last().is_some_and(|cell| cell.is_empty()) {
        cells.pop();
    }
    cells
}

/// A number as Rust writes it, from one with a decimal comma, Fortran's `1.5D+03` or a typographic minus.
pub fn plain(cell: &str) -> Cow<'_, str> {
    const UNUSUAL: [char; 5] = [',', 'd', 'D', '\u{2212}', '\u{2013}'];
    if !cell.contains(UNUSUAL) {
        return cell.into();
    }
    cell.replace(',', ".").replace(['d', 'D'], "e").replace(['\u{2212}', '\u{2013}'], "-").into()
}

pub fn number(cell: &str) -> Option<f64> {
    plain(cell).parse().ok().filter(|number: &f64| number.is_finite())
}

/// Whether a cell holds a number, or stands for a missing one.
pub fn is_numeric(cell: &str) -> bool {
    plain(cell).parse::<f64>().is_ok() || GAPS.iter().any(|gap| cell.eq_ignore_ascii_case(gap))
}

/// Whether a cell is meant as a number, as `1.5kg` and `1,250.5` are.
pub fn starts_as_number(cell: &str) -> bool {
    is_numeric(cell)
        || cell.trim_start_matches(|it: char| !it.is_alphanumeric()).starts_with(char::is_numeric)
}

/// A cell, for a message.
pub fn shown(cell: &str) -> String {
    format!("{:?}", cell.chars().take(40).collect::<String>())
}

/// Holds a table's numbers to one decimal mark.
#[derive(Default)]
pub struct DecimalMark {
    /// `.` or `,`, once a number has shown which.
    mark: Option<char>,
    /// The first number such as `1,234`, which is clear only if another has a decimal comma beyond doubt.
    doubtful: Option<BadInput>,
}

impl DecimalMark {
    pub fn note(&mut self, row: &Row, cell: &str) -> Result<(), BadInput> {
        let could_be_thousands =
            cell.trim_start_matches(['-', '+']).split_once(',').is_some_and(|(whole, rest)| {
                (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
            });
        let unclear = || {
            row.error(format!(
                "the comma or point in {} could mark thousands or decimals; write every number with a decimal point only",
                shown(cell)
            ))
        };
        if could_be_thousands {
            self.doubtful.get_or_insert_with(unclear);
        } else if let Some(mark) = cell.chars().find(|character| ".,".contains(*character))
            && *self.mark.get_or_insert(mark) != mark
        {
            return Err(unclear());
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), BadInput> {
        self.doubtful.filter(|_| self.mark != Some(',')).map_or(Ok(()), Err)
    }
}
