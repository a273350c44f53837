//! Sorts outputs whose items may come in any order, so that they can be compared.

use std::cmp::Ordering;

use parlab_reference::{Array, Values};

use super::parameter::{ANY_ORDER, Parameter};
use super::spec::ProblemSpec;

/// The values in each item of `output`, which are the things along its outermost axis.
fn width(output: &Parameter, inputs: &Values) -> usize {
    output.extents(inputs)[1..].iter().product::<usize>().max(1)
}

/// `output`, with its items sorted together with those that go with them. `find` gives an output by its name.
pub(super) fn sorted<'a>(
    spec: &ProblemSpec,
    output: &Parameter,
    inputs: &Values,
    find: impl Fn(&str) -> &'a Array,
) -> Array {
    let leader = |output: &Parameter| {
        output.order.clone().map(|order| if order == ANY_ORDER { output.name.clone() } else { order })
    };
    let mut group: Vec<_> = spec.outputs().filter(|other| leader(other) == leader(output)).collect();
    // Rounding may swap floats that are nearly equal, so whole numbers decide first.
    group.sort_by_key(|other| other.element().is_float());
    let keys: Vec<_> = group.iter().map(|other| (find(&other.name), width(other, inputs))).collect();
    let by = |&(array, width): &(&Array, usize), a: usize, b: usize| {
        let lanes = (0..width).map(|lane| array.order(a * width + lane, b * width + lane));
        lanes.into_iter().find(|order| order.is_ne())
    };
    let mut order =
        Vec::from_iter(0..keys.iter().map(|(array, width)| array.len() / width).min().unwrap_or(0));
    order.sort_unstable_by(|&a, &b| keys.iter().find_map(|key| by(key, a, b)).unwrap_or(Ordering::Equal));
    find(&output.name).reordered(width(output, inputs), order.into_iter())
}
