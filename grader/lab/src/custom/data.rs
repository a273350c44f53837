//! A user's file as the first input array, and the first output array as a file.

use parlab_reference::formats::image::{self, Gray};
use parlab_reference::formats::text;
use parlab_reference::{Array, BadInput, Element, Exported, Imported, Precision, Settings, Value, Values};

use super::spec::{Parameter, ProblemSpec};

fn is_image(array: &Parameter) -> bool {
    array.element() == Element::U8 && array.shape.len() == 2 && array.lanes.is_none()
}

pub fn import(
    problem: &ProblemSpec,
    file: &[u8],
    options: &Settings,
    precision: Precision,
) -> Result<Imported, BadInput> {
    let unfit = || {
        BadInput::new(
            "this lab reads no file: its first input array must have one or two axes, each a plain name",
        )
    };
    let array = problem.all().find(|parameter| parameter.is_read()).ok_or_else(unfit)?;
    let axes: Option<Vec<&str>> = array.shape.iter().map(|axis| axis.as_name()).collect();
    let axes = axes.filter(|axes| axes.len() + usize::from(array.lanes.is_some()) <= 2).ok_or_else(unfit)?;
    let recipe = |extents: [usize; 2]| {
        axes.iter()
            .zip(extents)
            .fold(options.clone(), |recipe, (axis, extent)| recipe.with(axis, extent as f64))
    };
    // The options are tried before the file is read.
    if let Err(error @ BadInput { setting: Some(_), .. }) = problem.scalars(&recipe([16, 16]), precision) {
        return Err(error);
    }
    let (numbers, rows, columns) = if is_image(array) {
        let Gray { width, height, pixels } = Gray::decode(file)?;
        (Array::U8(pixels), height, width)
    } else {
        let (numbers, columns) =
            read_table(file, array.element(), (axes.len() == 1).then(|| array.lanes.unwrap_or(1)))?;
        let rows = numbers.len() / columns;
        (Array::F64(numbers), rows, columns)
    };
    let inputs = problem.generate(&recipe([rows, columns]), precision, 0)?;
    let numbers = match (inputs.array(&array.name), numbers) {
        (made, numbers) if made.len() != numbers.len() => {
            return Err(BadInput::new(format!(
                "this has {rows} rows and {columns} columns, and `{}` is square",
                array.name
            )));
        }
        (Array::U8(_), Array::F64(all)) => Array::U8(all.into_iter().map(|number| number as u8).collect()),
        (Array::I32(_), Array::F64(all)) => Array::I32(all.into_iter().map(|number| number as i32).collect()),
        (Array::F32(_), Array::F64(all)) => Array::of_reals(&all, Precision::F32),
        (_, numbers) => numbers,
    };
    let output = problem.outputs().next().ok_or_else(unfit)?.clone();
    let extents = output.extents(&inputs);
    let extensions = if is_image(&output) { image::EXTENSIONS } else { &[] };
    let export = move |outputs: &Values, extension: &str| {
        let values = outputs.array(&output.name);
        let width = if let [_, .., last] = extents[..] { last } else { 1 };
        let bytes = match is_image(&output) {
            true => Gray { width, height: extents[0], pixels: values.bytes().to_vec() }.encode(extension)?,
            false => write_table(values, width, if extension == "csv" { "," } else { " " }).into_bytes(),
        };
        Ok(Exported { bytes, summary: Vec::new() })
    };
    Ok(Imported {
        inputs: inputs.with(&array.name, Value::Array(numbers)),
        extensions,
        export: Box::new(export),
    })
}

/// The shortest text that reads back as `value`, which is from an array of this precision or of whole numbers.
pub fn show(value: f64, precision: Option<Precision>) -> String {
    precision.map_or_else(|| value.to_string(), |precision| precision.show(value))
}

fn write_table(array: &Array, width: usize, separator: &str) -> String {
    let row = |row: &[f64]| {
        row.iter().map(|&value| show(value, array.precision())).collect::<Vec<_>>().join(separator) + "\n"
    };
    array.to_f64().chunks(width).map(row).collect()
}

/// The numbers, and how many are in a row. The first line may be a heading.
fn read_table(
    file: &[u8],
    element: Element,
    mut columns: Option<usize>,
) -> Result<(Vec<f64>, usize), BadInput> {
    let text = text::decode(file).replace('\u{2212}', "-");
    let mut numbers = Vec::new();
    let mut is_first = true;
    let (fits, wanted): (fn(f64) -> bool, _) = match element {
        Element::Real => (|number| number.abs() <= 1e30, "a number with a decimal point, up to 1e30 in size"),
        Element::U8 => (|number| f64::from(number as u8) == number, "a whole number from 0 to 255"),
        Element::I32 => (|number| f64::from(number as i32) == number, "a whole number that fits an i32"),
    };
    for (number, line) in (1..).zip(text.lines()) {
        let refuse = |why: String| BadInput::new(format!("line {number}: {why}"));
        let cells = cells(line);
        let is_gap = |cell: &str| ["na", "n/a", "null"].contains(&cell.to_lowercase().as_str());
        let is_word = |cell: &&str| {
            cell.starts_with(char::is_alphabetic) && cell.parse::<f64>().is_err() && !is_gap(cell)
        };
        if cells.is_empty() || std::mem::take(&mut is_first) && cells.iter().all(is_word) {
            continue;
        }
        let width = *columns.get_or_insert(cells.len());
        if cells.len() != width {
            let row = text::counted(width, "number", "numbers");
            return Err(refuse(format!(
                "{} cells, where a row has {row}; write decimals with a point",
                cells.len()
            )));
        }
        for cell in cells {
            let unreadable =
                || refuse(format!("{:?} is not {wanted}", cell.chars().take(40).collect::<String>()));
            numbers.push(cell.parse().ok().filter(|&number| fits(number)).ok_or_else(unreadable)?);
        }
    }
    let columns = columns.filter(|_| !numbers.is_empty());
    Ok((
        numbers,
        columns.ok_or_else(|| BadInput::new("the file holds no numbers; save it as plain text or CSV"))?,
    ))
}

fn cells(line: &str) -> Vec<&str> {
    let is_padding = |c: char| c.is_whitespace() || c == '"';
    // A spreadsheet's errors, such as #N/A, are not comments.
    let is_comment = |&(at, _): &(usize, &str)| {
        !["N/A", "DIV/0", "VALUE!", "REF!", "NUM!"].iter().any(|error| line[at + 1..].starts_with(error))
    };
    let line = line.match_indices('#').find(is_comment).map_or(line, |(at, _)| &line[..at]);
    let line = line.trim_end_matches(|c| is_padding(c) || ",;".contains(c)).trim_start();
    match [';', '\t', ','].into_iter().find(|&separator| line.contains(separator)) {
        Some(separator) => line.split(separator).map(|cell| cell.trim_matches(is_padding)).collect(),
        None => line.split(is_padding).filter(|cell| !cell.is_empty()).collect(),
    }
}
