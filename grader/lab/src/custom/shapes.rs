//! Works out sizes from the shapes of arrays that are already there.

use parlab_base::format;
use parlab_reference::{Array, BadInput, Value, Values};

use super::evaluate::evaluate;
use super::formula::{Formula, Name};
use super::parameter::Parameter;
use super::spec::MAX_VALUES;

/// An array from a file or from the generator.
#[derive(Debug, Clone)]
pub(super) struct Data {
    pub array: Array,
    /// Along each of the parameter's axes, and then its lanes. Without them, only the length must fit.
    pub extents: Option<Vec<usize>>,
    /// Begins a sentence.
    pub origin: String,
}

/// The sizes that `axes` name.
pub(super) fn sizes_in(axes: &[Formula]) -> impl Iterator<Item = &str> {
    let names = axes.iter().flat_map(Formula::names);
    names.filter_map(|name| if let Name::Number(name) = name { Some(name.as_str()) } else { None })
}

/// `numbers`, with the least value that gives `axes` so many elements, if they have just one size that it lacks.
fn solve(numbers: Values, axes: &[Formula], elements: usize) -> Values {
    let mut unknown = sizes_in(axes).filter(|name| numbers.get(name).is_none());
    let Some(name) = unknown.next().filter(|first| unknown.all(|other| other == *first)) else {
        return numbers;
    };
    let with = |size| numbers.clone().with(name, Value::Count(size));
    let (mut low, mut high) = (0, MAX_VALUES);
    while low < high {
        let middle = low.midpoint(high);
        let numbers = with(middle);
        match axes.iter().map(|axis| evaluate(axis, &numbers) as usize).fold(1, usize::saturating_mul)
            < elements
        {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    with(low)
}

/// `numbers`, with the sizes that follow from these arrays.
pub(super) fn infer(mut numbers: Values, arrays: &[(&Parameter, Data)]) -> Values {
    // One array may give a size that another's shape needs.
    for (parameter, data) in arrays.iter().cycle().take(2 * arrays.len()) {
        numbers = match &data.extents {
            Some(extents) => parameter
                .shape
                .chunks(1)
                .zip(extents)
                .fold(numbers, |numbers, (axis, &extent)| solve(numbers, axis, extent)),
            None => solve(numbers, &parameter.shape, data.array.len() / parameter.lanes()),
        };
    }
    numbers
}

pub(super) fn joined(extents: &[usize]) -> String {
    Vec::from_iter(extents.iter().map(|&extent| format::grouped(extent as u64))).join(" x ")
}

impl Data {
    /// Refuses an array that does not have the shape of `parameter`.
    pub fn check(&self, parameter: &Parameter, numbers: &Values) -> Result<(), BadInput> {
        let wanted = parameter.extents(numbers);
        if self.array.len() == parameter.len(numbers)
            && self.extents.as_ref().is_none_or(|extents| *extents == wanted)
        {
            return Ok(());
        }
        let mut sizes: Vec<_> =
            sizes_in(&parameter.shape).map(|name| format!("{name} = {}", numbers.count(name))).collect();
        sizes.dedup();
        let sizes =
            if sizes.is_empty() { String::new() } else { format!(" with {}", format::listed(&sizes)) };
        let found = joined(self.extents.as_deref().unwrap_or(&[self.array.len()]));
        Err(BadInput::new(format!(
            "{} has {found} values for `{}`, whose shape{sizes} is {}",
            self.origin,
            parameter.name,
            joined(&wanted)
        )))
    }
}
