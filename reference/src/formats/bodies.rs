//! Tables of bodies: a row each, `mass x y z vx vy vz`.

use super::table::cells::{self, DecimalMark, Row, error_at, is_numeric};
use super::table::sheet::{Header, Sheet};
use super::{table, text};
use crate::BadInput;

/// The most bodies in a table or a recipe.
pub(crate) const MAX_BODIES: usize = 1 << 24;
const COLUMNS: [&str; 7] = ["mass", "x", "y", "z", "vx", "vy", "vz"];
/// Which of [`COLUMNS`] a table of bodies in a plane lacks.
const DEPTH: [usize; 2] = [3, 6];
/// The columns of the "universe" files of first courses, below a line with the count and one with the radius.
const UNIVERSE: [&str; 6] = ["x", "y", "vx", "vy", "mass", "picture"];

/// Point masses.
#[derive(Debug, Clone, Default, PartialEq)]
#[allow(missing_docs)]
pub struct Bodies {
    pub mass: Vec<f64>,
    pub position: Vec<[f64; 3]>,
    pub velocity: Vec<[f64; 3]>,
}

/// A column that means nothing to the simulation, such as the bodies' names.
#[derive(Debug, Clone, PartialEq)]
pub struct OtherColumn {
    /// Its heading.
    pub name: String,
    /// One for each body.
    pub cells: Vec<String>,
}

impl Bodies {
    /// Adds a body.
    pub fn push(&mut self, mass: f64, position: [f64; 3], velocity: [f64; 3]) {
        self.mass.push(mass);
        self.position.push(position);
        self.velocity.push(velocity);
    }

    /// The table, with every digit and then the `others`, as [`table::line`] writes it for `extension`.
    pub fn write(&self, others: &[OtherColumn], extension: &str) -> String {
        let names = COLUMNS.into_iter().chain(others.iter().map(|column| column.name.as_str()));
        let mut text = table::line(names, extension, true);
        for (body, &mass) in self.mass.iter().enumerate() {
            let ([x, y, z], [vx, vy, vz]) = (self.position[body], self.velocity[body]);
            let numbers = [mass, x, y, z, vx, vy, vz].map(|number| format!("{number:?}"));
            let cells = numbers.iter().chain(others.iter().map(|column| &column.cells[body]));
            text += &table::line(cells, extension, false);
        }
        text
    }

    /// Reads a [table](table) of bodies, and its other columns.
    ///
    /// A header may name the columns in any order, and leave out both `z` and `vz`. Without one, a row has the seven
    /// columns, with or without an id before them, as NBabel's do, or a name before or after them.
    pub fn read(file: &[u8]) -> Result<(Self, Vec<OtherColumn>), BadInput> {
        let text = text::decode_borrowed(file);
        let sheet = Sheet::new(&text, 3)?.ok_or_else(|| {
            BadInput::new(format!(
                "the file holds no bodies; each row needs the numbers {}",
                COLUMNS.join(" ")
            ))
        })?;
        let (header, promised) = match (written_header(&sheet)?, universe_count(&sheet)) {
            (Some(header), _) => (header, None),
            (None, Some(count)) => (implied(&sheet, &UNIVERSE), Some(count)),
            (None, None) => (usual_header(&sheet)?, None),
        };
        let places = places(&header)?;
        refuse_second_header(&sheet, &header)?;
        let rows = sheet.count_rows(Some(&header));
        let count = promised.unwrap_or(rows);
        if count > MAX_BODIES {
            let (count, most) = (text::grouped(count as u64), text::grouped(MAX_BODIES as u64));
            return Err(BadInput::new(format!(
                "the table has {count} bodies, and the limit is {most}; use a part of it"
            )));
        }
        // Prose may follow the bodies of a universe, but no further body.
        let is_body = |row: Result<Row, BadInput>| row.is_ok_and(|row| row.count_numbers() >= 5);
        if promised.is_some() && (rows < count || sheet.rows(Some(&header)).nth(count).is_some_and(is_body)) {
            return Err(BadInput::new(format!(
                "the file starts by promising {count} bodies, and has another number of them; correct the count"
            )));
        }

        let is_other = |place: &usize| !places.contains(&Some(*place)) && !header.names[*place].is_empty();
        let other_places: Vec<_> = (0..header.names.len()).filter(is_other).collect();
        let unquoted = |cell: &str| cell.replace("\"\"", "\"");
        let other = |&place: &usize| OtherColumn { name: unquoted(header.names[place]), cells: Vec::new() };
        let mut others: Vec<_> = other_places.iter().map(other).collect();
        let (mut bodies, mut mark) = (Self::default(), DecimalMark::default());
        for row in sheet.rows(Some(&header)).take(count) {
            let row = row?;
            let [mass, x, y, z, vx, vy, vz] = numbers(&row, places, &mut mark)?;
            bodies.push(mass, [x, y, z], [vx, vy, vz]);
            for (column, &place) in others.iter_mut().zip(&other_places) {
                column.cells.push(unquoted(row.cells.get(place).unwrap_or(&"")));
            }
        }
        mark.finish().map(|()| (bodies, others))
    }
}

/// Which of [`COLUMNS`] a heading names: `Mass (kg)`, `pos_x`, `V_y`, `x_km`.
fn column_named(heading: &str) -> Option<usize> {
    let named = |name: &str| {
        let name: String = name.chars().filter(char::is_ascii_alphabetic).collect();
        let with_axis = |axis: &str, words: &[&str]| {
            words.iter().any(|word| name == format!("{word}{axis}") || name == format!("{axis}{word}"))
        };
        let axis = |words: &[&str]| ["x", "y", "z"].iter().position(|axis| with_axis(axis, words));
        match name.as_str() {
            "m" | "mass" | "masses" | "masse" | "masa" | "massa" => Some(0),
            _ => axis(&["", "p", "r", "pos", "position"])
                .map(|axis| 1 + axis)
                .or(axis(&["v", "vel", "velocity"]).map(|axis| 4 + axis)),
        }
    };
    // A list may open with a bracket, but `[m]` is a unit.
    let heading =
        if heading.ends_with([')', ']']) { heading } else { heading.trim_start_matches(['(', '[']) };
    let name = heading.split(['(', '[', '/']).next().unwrap_or(heading).to_lowercase();
    let units = ["kg", "msun", "m", "km", "au", "pc", "kpc", "ms", "kms", "mps"];
    let without_unit = name.rsplit_once(['_', ' ']).filter(|(_, unit)| units.contains(unit));
    named(&name).or_else(|| named(without_unit?.0))
}

/// How many different ones of [`COLUMNS`] are among `names`.
fn count_known(names: &[&str]) -> usize {
    (0..COLUMNS.len()).filter(|&column| names.iter().any(|name| column_named(name) == Some(column))).count()
}

/// The line that names the columns. One that only looks like a header is returned too, so that it is refused.
fn written_header<'a>(sheet: &Sheet<'a>) -> Result<Option<Header<'a>>, BadInput> {
    let best = sheet.headers().max_by_key(|header| count_known(&header.names));
    let last_line = sheet.above().next_back().map(|(line, ..)| line);
    let is_header = |header: &Header| {
        let is_capital = |word: &&str| word.starts_with(char::is_uppercase);
        let is_sentence = is_capital(&header.names[0]) && !header.names[1..].iter().all(is_capital);
        let is_title = header.is_comment && is_sentence || header.names.iter().any(|name| is_numeric(name));
        count_known(&header.names) >= 2 || Some(header.line) == last_line && !is_title
    };
    if let Some(header) = best.filter(is_header) {
        return Ok(Some(header));
    }
    refuse_other_order(sheet).map(|()| None)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || ",;|".contains(it)).filter(|word| !word.is_empty())
}

/// Tables that were joined end to end may each have a header behind `#`, and all must agree.
fn refuse_second_header(sheet: &Sheet, header: &Header) -> Result<(), BadInput> {
    let order = Vec::from_iter(header.names.iter().filter_map(|name| column_named(name)));
    let differs = |&(_, comment): &(usize, &str)| {
        let names: Vec<_> = words(comment).collect();
        count_known(&names) >= 5
            && !names.iter().filter_map(|name| column_named(name)).eq(order.iter().copied())
    };
    match sheet.later_comments().find(differs) {
        Some((line, _)) => Err(error_at(
            line,
            "this names other columns than the rows above it have; give all rows the same",
        )),
        None => Ok(()),
    }
}

/// The columns may be described in a sentence, or on a line each. That is harmless only if it is the usual order.
fn refuse_other_order(sheet: &Sheet) -> Result<(), BadInput> {
    let (mut columns, mut first_line, mut has_id) = (Vec::new(), None, false);
    for (line, text, _) in sheet.above() {
        let is_list = words(text).count() <= 4;
        for word in words(text) {
            // As in `position velocity mass`.
            let vector = match word.to_lowercase().as_str() {
                "position" | "positions" | "pos" | "r" => Some(1),
                "velocity" | "velocities" | "vel" | "v" => Some(4),
                _ => None,
            };
            has_id |= word.eq_ignore_ascii_case("id");
            if let Some(column) =
                column_named(word).or(vector.filter(|_| is_list)).filter(|column| !columns.contains(column))
            {
                columns.push(column);
                first_line.get_or_insert(line);
            }
        }
    }
    // Of eight numbers, the first is taken for an id.
    let is_shifted = sheet.first.count_numbers() > COLUMNS.len() && !has_id;
    let is_usual = columns.is_sorted() && !is_shifted;
    match first_line {
        Some(line) if columns.len() >= 3 && !is_usual && universe_count(sheet).is_none() => Err(error_at(
            line,
            format!(
                "this seems to name columns, but not one for each of the {} on line {}; put a header such as `{}` right above that line",
                sheet.first.cells.len(),
                sheet.first.line,
                COLUMNS.join(" ")
            ),
        )),
        _ => Ok(()),
    }
}

/// The number of bodies, if the file starts as a universe does.
fn universe_count(sheet: &Sheet) -> Option<usize> {
    let lines: Vec<_> =
        sheet.above().filter(|(.., is_comment)| !is_comment).map(|(_, text, _)| text.trim()).collect();
    let [count, radius] = lines[..] else { return None };
    let row = &sheet.first.cells;
    let fits = is_numeric(radius) && row.len() == UNIVERSE.len() && !is_numeric(row[5]);
    count.parse().ok().filter(|_| fits)
}

fn implied<'a>(sheet: &Sheet, names: &[&'a str]) -> Header<'a> {
    // No line has this number, so no row is taken for a repeated header.
    Header { line: usize::MAX, names: names[..sheet.first.cells.len()].to_vec(), is_comment: true }
}

/// What the columns of a table without a header are.
fn usual_header<'a>(sheet: &Sheet) -> Result<Header<'a>, BadInput> {
    let (before, after): (&[&str], &[&str]) = match sheet.first.cells[..] {
        [_, _, _, _, _, _, _] => (&[], &[]),
        [first, _, _, _, _, _, _, _] if !is_numeric(first) => (&["name"], &[]),
        [_, _, _, _, _, _, _, last] if !is_numeric(last) => (&[], &["name"]),
        [first, _, _, _, _, _, _, _] if first.parse::<i64>().is_ok() => (&[""], &[]),
        _ => {
            return Err(sheet.first.error(format!(
                "{} columns; a row is `{}`, with or without an id before it. For other columns, add a header that names \
                 them, such as `x y vx vy mass name`",
                sheet.first.cells.len(),
                COLUMNS.join(" ")
            )));
        }
    };
    Ok(implied(sheet, &[before, &COLUMNS, after].concat()))
}

/// Where each of [`COLUMNS`] is.
fn places(header: &Header) -> Result<[Option<usize>; 7], BadInput> {
    let found: [Vec<usize>; 7] = std::array::from_fn(|column| {
        (0..header.names.len()).filter(|&place| column_named(header.names[place]) == Some(column)).collect()
    });
    let is_plane = DEPTH.iter().all(|&column| found[column].is_empty());
    match (0..COLUMNS.len()).find(|column| found[*column].len() != 1 && !(is_plane && DEPTH.contains(column))) {
        None => Ok(found.map(|places| places.first().copied())),
        Some(column) => Err(header.error(format!(
            "the header has {} columns for `{}`; it needs one each of {}, or in a plane of all but z and vz. If this line \
             is no header, delete it",
            found[column].len(),
            COLUMNS[column],
            COLUMNS.join(" ")
        ))),
    }
}

fn numbers(row: &Row, places: [Option<usize>; 7], mark: &mut DecimalMark) -> Result<[f64; 7], BadInput> {
    let mut numbers = [0.0; 7];
    for ((number, name), place) in numbers.iter_mut().zip(COLUMNS).zip(places) {
        let Some(place) = place else { continue };
        let cell = row.cells.get(place).filter(|cell| !cell.is_empty());
        let cell = cell
            .ok_or_else(|| row.error(format!("{name} is missing; fill it in, or start the line with #")))?;
        *number = cells::number(cell).ok_or_else(|| {
            row.error(format!(
                "{name} is {}, which is not a finite number; correct it, or start the line with #",
                cells::shown(cell)
            ))
        })?;
        mark.note(row, cell)?;
    }
    if numbers[0] < 0.0 {
        return Err(row.error(format!(
            "the mass is {}; check that the columns are {}",
            numbers[0],
            COLUMNS.join(" ")
        )));
    }
    Ok(numbers)
}
