//! A user's file as the first input array, and the first output array as a file.

use parlab_reference::formats::image::{self, Gray};
use parlab_reference::formats::table::{self, Request, Table};
use parlab_reference::{
    Array, BadInput, Element, Exported, Imported, Precision, Setting, Settings, Value, Values,
};

use super::spec::{MAX_VALUES, Parameter, ProblemSpec};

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
    let mut options = options.clone();
    let columns = match options.0.get("column").cloned() {
        Some(Setting::Text(names)) => options.0.remove("column").map(|_| names).unwrap_or_default(),
        _ => String::new(),
    };
    let recipe = |extents: [usize; 2]| {
        axes.iter()
            .zip(extents)
            .fold(options.clone(), |recipe, (axis, extent)| recipe.with(axis, extent as f64))
    };
    // The options are tried before the file is read.
    if let Err(error @ BadInput { setting: Some(_), .. }) = problem.scalars(&recipe([16, 16]), precision) {
        return Err(error);
    }
    let (numbers, rows, columns, names) = if is_image(array) {
        let Gray { width, height, pixels } = Gray::decode(file)?;
        (Array::U8(pixels), height, width, None)
    } else {
        let width = (axes.len() == 1).then(|| array.lanes.unwrap_or(1));
        let Table { values, width, names } = read_table(file, array, width, &columns)?;
        let rows = values.len() / width;
        (Array::F64(values), rows, width, names)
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
    let names = names.filter(|_| output.name == array.name);
    let extensions = if is_image(&output) { image::EXTENSIONS } else { &[] };
    let export = move |outputs: &Values, extension: &str| {
        let values = outputs.array(&output.name);
        let width = if let [_, .., last] = extents[..] { last } else { 1 };
        let bytes = match is_image(&output) {
            true => Gray { width, height: extents[0], pixels: values.bytes().to_vec() }.encode(extension)?,
            false => write_table(values, width, names.as_deref(), extension).into_bytes(),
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

fn write_table(array: &Array, width: usize, names: Option<&[String]>, extension: &str) -> String {
    let row =
        |row: &[f64]| table::line(row.iter().map(|&value| show(value, array.precision())), extension, false);
    let header = names.map(|names| table::line(names, extension, true));
    header.into_iter().chain(array.to_f64().chunks(width).map(row)).collect()
}

fn read_table(
    file: &[u8],
    array: &Parameter,
    width: Option<usize>,
    columns: &str,
) -> Result<Table<f64>, BadInput> {
    let (fits, cell): (fn(f64) -> bool, _) = match array.element() {
        Element::Real => (|number| number.abs() <= 1e30, "a number of up to 1e30 in size"),
        Element::U8 => (|number| f64::from(number as u8) == number, "a whole number from 0 to 255"),
        Element::I32 => (|number| f64::from(number as i32) == number, "a whole number that fits an i32"),
    };
    let request = Request {
        name: &array.name,
        width,
        columns: &columns.split(',').map(str::trim).filter(|name| !name.is_empty()).collect::<Vec<_>>(),
        how_to_choose: if width == Some(1) { "--set column=NAME" } else { "--set column=NAME,NAME,..." },
        cell,
        max_values: MAX_VALUES,
    };
    table::read(file, &request, |cell| cell.parse().ok().filter(|&number| fits(number)))
}
