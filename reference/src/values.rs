//! Named typed arrays and scalars: all that goes into a solution and comes out.

use crate::{Array, Precision};

/// An empty array of the type that `Real` stands for.
const PRECISION: &str = "";

/// One argument or result.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// An array with contents.
    Array(Array),
    /// Room for an output of this many elements.
    Blank(usize),
    /// A whole number.
    Count(usize),
    /// A real number, already rounded to the case's precision.
    Real(f64),
}

/// Values by name. A missing name reads as empty or zero, which no judge accepts as an answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values(Vec<(String, Value)>);

impl Values {
    /// These values, with `name` set to `value`.
    #[must_use]
    pub fn with(mut self, name: &str, value: Value) -> Self {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name.to_owned(), value)),
        }
        self
    }

    /// These values, with every element of the array `name` set to `value`.
    #[must_use]
    pub fn with_all(self, name: &str, value: f64) -> Self {
        let mut array = self.array(name).clone();
        array.fill(0..array.len(), value);
        self.with(name, Value::Array(array))
    }

    /// The value called `name`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    /// Every value with its name, in the order in which they were first set.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// Every value, with its name.
    pub fn into_named(self) -> impl Iterator<Item = (String, Value)> {
        self.0.into_iter()
    }

    /// Every array, with its name.
    pub fn arrays(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.0.iter().filter_map(|(name, value)| match value {
            Value::Array(array) => Some((name.as_str(), array)),
            _ => None,
        })
    }

    /// The array called `name`.
    pub fn array(&self, name: &str) -> &Array {
        static EMPTY: Array = Array::U8(Vec::new());
        self.arrays().find(|&(known, _)| known == name).map_or(&EMPTY, |(_, array)| array)
    }

    /// The same, to be changed.
    pub fn array_mut(&mut self, name: &str) -> Option<&mut Array> {
        self.0.iter_mut().find_map(|(known, value)| match value {
            Value::Array(array) if known == name => Some(array),
            _ => None,
        })
    }

    /// The whole number called `name`.
    pub fn count(&self, name: &str) -> usize {
        if let Some(&Value::Count(count)) = self.get(name) { count } else { 0 }
    }

    /// The real number called `name`.
    pub fn real(&self, name: &str) -> f64 {
        if let Some(&Value::Real(real)) = self.get(name) { real } else { 0.0 }
    }

    /// What `Real` stands for, or else the precision of the floating-point arrays, if there are any.
    pub fn precision(&self) -> Option<Precision> {
        self.array(PRECISION).precision().or_else(|| self.arrays().find_map(|(_, array)| array.precision()))
    }

    /// These values, which now say that `Real` stands for `precision`.
    #[must_use]
    pub fn with_precision(self, precision: Precision) -> Self {
        self.with(PRECISION, Value::Array(Array::of_reals(&[], precision)))
    }

    /// The same values, with every floating-point array and number rounded to `precision`.
    #[must_use]
    pub fn in_precision(&self, precision: Precision) -> Self {
        let convert = |value: &Value| match value {
            Value::Array(array) if array.precision().is_some() => {
                Value::Array(Array::of_reals(&array.to_f64(), precision))
            }
            &Value::Real(real) => Value::Real(precision.round(real)),
            other => other.clone(),
        };
        Self(self.0.iter().map(|(name, value)| (name.clone(), convert(value))).collect())
    }

    /// The bytes in all arrays.
    pub fn size_bytes(&self) -> usize {
        self.arrays().map(|(_, array)| array.bytes().len()).sum()
    }

    /// Whether every array has the same bits in both. Unlike `==`, a NaN equals itself.
    pub fn same_bits(&self, other: &Self) -> bool {
        self.arrays().all(|(name, array)| array.bytes() == other.array(name).bytes())
    }
}
