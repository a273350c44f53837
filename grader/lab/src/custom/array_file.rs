//! Reads a file into an input array, or into all the arrays of a sparse matrix.

use parlab_base::toml_file::TomlError;
use parlab_reference::formats::image::Gray;
use parlab_reference::formats::sparse::{self, Sparse};
use parlab_reference::formats::table::{self, Request, Table};
use parlab_reference::formats::{npy, text};
use parlab_reference::{Array, BadInput, Element, Precision};

use toml::Spanned;

use super::parameter::Parameter;
use super::shapes::{Data, joined};
use super::spec::{MAX_VALUES, ProblemSpec, check_key};
use super::tables::SparseSpec;

/// Enough of a file to hold the first words of any format, in any encoding.
const START_BYTES: usize = 256;

impl SparseSpec {
    fn array_keys(&self) -> [Option<&Spanned<String>>; 4] {
        [self.row_starts.as_ref(), self.rows.as_ref(), Some(&self.columns), self.values.as_ref()]
    }

    pub fn arrays(&self) -> impl Iterator<Item = &str> {
        self.array_keys().into_iter().flatten().map(|name| name.get_ref().as_str())
    }

    /// Whether a file for `array` also gives `size`.
    pub fn gives(&self, array: &str, size: &str) -> bool {
        self.arrays().any(|name| name == array)
            && self.height.iter().chain(&self.width).any(|side| side.get_ref() == size)
    }

    pub fn check(&self, spec: &ProblemSpec) -> Result<(), TomlError> {
        let lists =
            spec.all().filter(|array| array.is_read() && array.shape.len() == 1 && array.lanes.is_none());
        let lists: Vec<_> = lists.map(|array| array.name.as_str()).collect();
        self.array_keys()
            .into_iter()
            .flatten()
            .try_for_each(|name| check_key(name, &lists, "input array with one axis"))?;
        self.height.iter().chain(&self.width).try_for_each(|side| check_key(side, &spec.sizes(), "size"))
    }

    fn load<'a>(&'a self, spec: &'a ProblemSpec, file: &[u8]) -> Result<Loaded<'a>, BadInput> {
        let matrix = Sparse::decode(file)?;
        let matrix = if self.symmetric { matrix.undirected() } else { matrix };
        let entries = || matrix.entries.iter();
        let part = |part: usize| match part {
            0 => Array::U32(matrix.row_starts()),
            1 => Array::U32(entries().map(|entry| entry.row).collect()),
            2 => Array::U32(entries().map(|entry| entry.column).collect()),
            _ => Array::F64(entries().map(|entry| entry.value).collect()),
        };
        let data = |(at, name): (usize, Option<&Spanned<String>>)| {
            Some((
                spec.named(name?.get_ref())?,
                Data { array: part(at), extents: None, origin: String::new() },
            ))
        };
        let sides = [(&self.height, matrix.height), (&self.width, matrix.width)];
        let sides: Vec<_> = sides
            .into_iter()
            .filter_map(|(name, side)| Some((name.as_ref()?.get_ref().as_str(), side)))
            .collect();
        if let [(first, height), (second, width)] = sides[..]
            && first == second
            && height != width
        {
            return Err(BadInput::new(format!(
                "the matrix is {}, and this lab takes a square one",
                joined(&[height, width])
            )));
        }
        Ok(Loaded {
            arrays: self.array_keys().into_iter().enumerate().filter_map(data).collect(),
            sides,
            names: None,
        })
    }
}

/// What a file holds.
#[derive(Default)]
pub(super) struct Loaded<'a> {
    pub arrays: Vec<(&'a Parameter, Data)>,
    /// The sizes that a sparse matrix sets.
    pub sides: Vec<(&'a str, usize)>,
    /// The headings of a table's columns.
    pub names: Option<Vec<String>>,
}

pub(super) fn is_image(array: &Parameter) -> bool {
    array.element() == Element::U8 && array.shape.len() == 2 && array.lanes.is_none()
}

/// Reads `file`, which messages call `origin`, for `array`. `columns` lists the headings to take from a table.
pub(super) fn load<'a>(
    spec: &'a ProblemSpec,
    array: &'a Parameter,
    file: &[u8],
    origin: &str,
    columns: &str,
    precision: Precision,
) -> Result<Loaded<'a>, BadInput> {
    let sparse = spec.sparse.as_ref().filter(|sparse| sparse.arrays().any(|name| name == array.name));
    let mut loaded = match sparse.filter(|_| !file.starts_with(npy::MAGIC)) {
        Some(sparse) => sparse.load(spec, file)?,
        None => {
            let (shape, numbers, names) = decode(array, file, columns)?;
            let data = Data { array: numbers, extents: extents(array, shape)?, origin: String::new() };
            Loaded { arrays: vec![(array, data)], sides: Vec::new(), names }
        }
    };
    for (array, data) in &mut loaded.arrays {
        origin.clone_into(&mut data.origin);
        data.array = data.array.converted(array.element(), precision).map_err(|index| {
            let value = data.array.show(index);
            BadInput::new(format!(
                "value {index} for `{}` is {value}, which is not {}",
                array.name,
                fitting(array.element())
            ))
        })?;
    }
    Ok(loaded)
}

fn fitting(element: Element) -> String {
    match element.range() {
        Some(range) if element.bytes(Precision::F64) <= 2 => {
            format!("a whole number from {} to {}", range.start(), range.end())
        }
        Some(_) => format!(
            "a whole number that fits {} {}",
            if element.rust_name().starts_with('i') { "an" } else { "a" },
            element.rust_name()
        ),
        None => "a number of up to 1e30 in size".to_owned(),
    }
}

/// A shape, numbers of any type, and the headings of a table.
type Decoded = (Vec<usize>, Array, Option<Vec<String>>);

fn decode(array: &Parameter, file: &[u8], columns: &str) -> Result<Decoded, BadInput> {
    if file.starts_with(npy::MAGIC) {
        return npy::decode(file).map(|(shape, numbers)| (shape, numbers, None));
    }
    if sparse::is_matrix_market(&text::decode(&file[..file.len().min(START_BYTES)])) {
        let matrix = Sparse::decode(file)?;
        return Ok((vec![matrix.height, matrix.width], Array::F64(matrix.dense()?), None));
    }
    if is_image(array) {
        return Gray::decode(file)
            .map(|Gray { width, height, pixels }| (vec![height, width], Array::U8(pixels), None));
    }
    let width = (array.shape.len() == 1).then(|| array.lanes());
    let request = Request {
        name: &array.name,
        width,
        columns: &columns.split(',').map(str::trim).filter(|name| !name.is_empty()).collect::<Vec<_>>(),
        how_to_choose: if width == Some(1) { "--set column=NAME" } else { "--set column=NAME,NAME,..." },
        cell: &fitting(array.element()),
        max_values: MAX_VALUES,
    };
    let (numbers, width, names) = match array.element().range() {
        None => {
            let real = |cell: &str| cell.parse().ok().filter(|number: &f64| number.abs() <= 1e30);
            let Table { values, width, names } = table::read(file, &request, real)?;
            (Array::F64(values), width, names)
        }
        Some(range) => {
            let with_point = |cell: &str| {
                cell.parse().ok().filter(|number: &f64| number.fract() == 0.0 && number.abs() < 9e15)
            };
            let whole = |cell: &str| {
                cell.parse()
                    .ok()
                    .or_else(|| Some(with_point(cell)? as i128))
                    .filter(|whole| range.contains(whole))
            };
            let Table { values, width, names } =
                table::read(file, &request, |cell| Some(whole(cell)? as u64))?;
            let is_signed = *range.start() < 0;
            (
                if is_signed {
                    Array::I64(values.into_iter().map(u64::cast_signed).collect())
                } else {
                    Array::U64(values)
                },
                width,
                names,
            )
        }
    };
    // A table has no third axis.
    let is_flat = array.shape.len() + usize::from(array.lanes() > 1) > 2;
    Ok((if is_flat { vec![numbers.len()] } else { vec![numbers.len() / width, width] }, numbers, names))
}

/// The file's `shape` along the axes of `array`. A list has none, and fills any shape of its length.
fn extents(array: &Parameter, mut shape: Vec<usize>) -> Result<Option<Vec<usize>>, BadInput> {
    let (axes, whole) = (array.shape.len() + usize::from(array.lanes() > 1), joined(&shape));
    if shape.len() != axes {
        shape.retain(|&side| side != 1);
    }
    match shape.len() {
        found if found == axes => Ok(Some(shape)),
        0 | 1 => Ok(None),
        _ => Err(BadInput::new(format!(
            "this is an array of {whole}, and `{}` has {}",
            array.name,
            text::counted(axes, "axis", "axes")
        ))),
    }
}
