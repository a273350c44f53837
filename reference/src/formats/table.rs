//! Tables of numbers, as people, scripts and spreadsheets write them.
//!
//! Cells are separated by spaces, tabs, commas, semicolons or bars. Titles above the table and `#` comments are
//! skipped. A header, also one behind `#`, names the columns.

pub(super) mod cells;
pub(super) mod sheet;

use super::text::{self, counted, grouped};
use crate::BadInput;
use cells::{DecimalMark, is_numeric};
use sheet::{Header, Sheet};

/// Headings of columns that number the rows.
const INDEX_NAMES: [&str; 7] = ["", "#", "id", "index", "row", "no", "unnamed: 0"];

/// What is wanted from a table.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// What the numbers are for. If one column of several is wanted, a column with this heading is taken.
    pub name: &'a str,
    /// The numbers in a row, or `None` for as many as the table has.
    pub width: Option<usize>,
    /// The headings of the columns to take, in order. If there are none, every column of numbers is taken, except
    /// one that numbers the rows.
    pub columns: &'a [&'a str],
    /// Completes "choose among them with ...".
    pub how_to_choose: &'a str,
    /// Completes "... is not ...", for a cell that is refused.
    pub cell: &'a str,
    /// A table with more is refused before any is stored.
    pub max_values: usize,
}

/// The chosen columns of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Table<T> {
    /// Row by row.
    pub values: Vec<T>,
    /// The numbers in a row.
    pub width: usize,
    /// The columns' headings, if the table has a header.
    pub names: Option<Vec<String>>,
}

/// Reads the columns that `request` asks for. `parse` gets each cell as Rust writes numbers, with a decimal point.
pub fn read<T>(
    file: &[u8],
    request: &Request,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Table<T>, BadInput> {
    let text = text::decode_borrowed(file);
    let sheet = Sheet::new(&text, 1)?
        .ok_or_else(|| BadInput::new("the file holds no numbers; save it as plain text or CSV"))?;
    let mentions = |header: &Header| {
        request.columns.iter().chain([&request.name]).filter(|name| header.find(name).is_some()).count()
    };
    // Of a header and the units below it, the first wins.
    let header = sheet.headers().rev().max_by_key(|header| (mentions(header), !header.is_comment));
    let count = sheet.count_rows(header.as_ref());
    let is_list = request.width == Some(1) && header.is_none() && count == 1 && sheet.first.cells.len() > 2;
    let places =
        choose(&sheet, header.as_ref(), &Request { width: request.width.filter(|_| !is_list), ..*request })?;
    if count.saturating_mul(places.len()) > request.max_values {
        let (rows, most) = (grouped(count as u64), grouped(request.max_values as u64));
        return Err(BadInput::new(format!(
            "the table has {rows} rows of {}, and the limit is {most} numbers; use a part of it",
            places.len()
        )));
    }

    let mut values = Vec::with_capacity(count * places.len());
    let mut mark = DecimalMark::default();
    for row in sheet.rows(header.as_ref()) {
        let row = row?;
        for &place in &places {
            let cell = row.cells.get(place).filter(|cell| !cell.is_empty()).ok_or_else(|| {
                row.error(format!("column {} is empty; fill it in, or start the line with #", place + 1))
            })?;
            values.push(parse(&cells::plain(cell)).ok_or_else(|| {
                let has_labels = header.is_none() && places.len() > 1 && !is_numeric(cell);
                let advice = if has_labels { "; a table with a column of text needs a header" } else { "" };
                row.error(format!("{} is not {}{advice}", cells::shown(cell), request.cell))
            })?);
            mark.note(&row, cell)?;
        }
    }
    mark.finish()?;
    let names = header.map(|header| places.iter().map(|&place| header.names[place].to_owned()).collect());
    Ok(Table { values, width: if is_list { 1 } else { places.len() }, names })
}

/// Where the wanted columns are.
fn choose(sheet: &Sheet, header: Option<&Header>, request: &Request) -> Result<Vec<usize>, BadInput> {
    let wanted = |width: usize| {
        format!("`{}` takes {} from each row", request.name, counted(width, "number", "numbers"))
    };
    let Some(header) = header else {
        let found = sheet.first.cells.len();
        return match request.width {
            _ if !request.columns.is_empty() => Err(sheet.first.error(
                "columns are chosen by name, and no header stands above this row; add one that names each column",
            )),
            Some(width) if width != found => Err(sheet.first.error(format!(
                "{}, and {}; write decimals with a point, or add a header and choose among the columns with {}",
                counted(found, "cell", "cells"),
                wanted(width),
                request.how_to_choose
            ))),
            _ => Ok((0..found).collect()),
        };
    };
    let listed = header.listed();
    let all = 0..header.names.len();
    let numeric: Vec<usize> = all.filter(|&place| sheet.has_numbers_in(place)).collect();
    let is_index = |place: usize| INDEX_NAMES.contains(&header.names[place].to_lowercase().as_str());
    let places = if !request.columns.is_empty() {
        let find = |name: &&str| {
            header.find(name).ok_or_else(|| {
                header.error(format!("the header does not name one column `{name}`; it has {listed}"))
            })
        };
        request.columns.iter().map(find).collect::<Result<_, _>>()?
    } else if let (Some(1), Some(place)) = (request.width, header.find(request.name)) {
        vec![place]
    } else if numeric.len() > 1 && numeric[0] == 0 && is_index(0) {
        numeric[1..].to_vec()
    } else {
        numeric
    };
    match request.width.unwrap_or(places.len().max(1)) {
        width if width == places.len() => Ok(places),
        width => Err(header.error(format!(
            "{}, not {}; the columns are {listed}, so choose among them with {}",
            wanted(width),
            places.len(),
            request.how_to_choose
        ))),
    }
}

/// One line of a table, which reads back as these cells. It is separated by commas for the extension `csv`, tabs for
/// `tsv`, and otherwise spaces, and then a header stands behind `#`.
pub fn line(cells: impl IntoIterator<Item = impl AsRef<str>>, extension: &str, is_header: bool) -> String {
    let (separator, comment) = match extension {
        "csv" => (",", ""),
        "tsv" => ("\t", ""),
        _ => (" ", if is_header { "# " } else { "" }),
    };
    let written = |cell: &str| {
        // A spreadsheet would take such text for a formula.
        let is_formula = separator != " " && cell.starts_with(['=', '+', '-', '@']) && !is_numeric(cell);
        let cell = if is_formula { format!("'{cell}") } else { cell.to_owned() };
        let needs_quotes = cell.contains(['"', '#', ',', ';', '|', '\t'])
            || separator == " " && (cell.is_empty() || cell.contains(char::is_whitespace));
        if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
    };
    let cells: Vec<_> = cells.into_iter().map(|cell| written(cell.as_ref())).collect();
    format!("{comment}{}\n", cells.join(separator))
}
