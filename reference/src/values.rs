//! Named typed arrays and scalars: all that goes into a solution and comes out.

use crate::Precision;

/// The type of an array's elements, as a signature gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// `u8`.
    U8,
    /// `i32`.
    I32,
    /// `Real`: `f32` or `f64`, as the case says.
    Real,
}

/// Who writes an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// The solution only reads it.
    In,
    /// It starts as junk, and the solution fills it.
    Out,
    /// The solution updates it.
    InOut,
}

/// The type of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A slice of `element`, or of `[element; lanes]` where `lanes` is more than 1.
    #[allow(missing_docs)]
    Array { element: Element, lanes: usize, access: Access },
    /// A `usize`.
    Count,
    /// A `Real`.
    Real,
}

/// One parameter of the function that a student writes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    /// Its name in the stub, and in [`Values`].
    pub name: String,
    /// Its type.
    pub kind: Kind,
}

/// The function that a student writes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    /// Its name.
    pub function: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// What `Real` stands for in turn, if the function has it.
    pub precisions: Vec<Precision>,
    /// The sizes that a language whose arrays have no lengths is given too.
    pub implied: Vec<ImpliedSize>,
}

/// A size that follows from the arrays.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImpliedSize {
    /// Its name as a parameter.
    pub name: String,
    /// The array whose length it is. Without one, the inputs hold it under its name.
    pub array: Option<String>,
}

impl Signature {
    /// A signature from its parts, for both precisions.
    pub fn new(function: &str, parameters: &[(&str, Kind)]) -> Self {
        let parameters = parameters.iter().map(|&(name, kind)| Parameter { name: name.to_owned(), kind });
        let precisions = vec![Precision::F32, Precision::F64];
        Self {
            function: function.to_owned(),
            parameters: parameters.collect(),
            precisions,
            implied: Vec::new(),
        }
    }

    /// The same, where `name` is the length of `array`.
    #[must_use]
    pub fn with_length(mut self, name: &str, array: &str) -> Self {
        self.implied.push(ImpliedSize { name: name.to_owned(), array: Some(array.to_owned()) });
        self
    }

    /// The value of each implied size in `inputs`.
    pub fn implied_values(&self, inputs: &Values) -> Vec<usize> {
        let value = |size: &ImpliedSize| {
            let Some(array) = &size.array else { return inputs.count(&size.name) };
            let lanes = self.parameters.iter().find_map(|parameter| match parameter.kind {
                Kind::Array { lanes, .. } if parameter.name == *array => Some(lanes),
                _ => None,
            });
            let len = if let Some(&Value::Blank(len)) = inputs.get(array) {
                len
            } else {
                inputs.array(array).len()
            };
            len / lanes.unwrap_or(1)
        };
        self.implied.iter().map(value).collect()
    }

    /// Whether the function is built once for each precision.
    pub fn has_real(&self) -> bool {
        let is_real = |kind| matches!(kind, Kind::Real | Kind::Array { element: Element::Real, .. });
        self.parameters.iter().any(|parameter| is_real(parameter.kind))
    }
}

/// An array's contents, lanes flattened.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs)]
pub enum Array {
    U8(Vec<u8>),
    I32(Vec<i32>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

macro_rules! with_numbers {
    ($array:expr, $numbers:ident => $body:expr) => {
        match $array {
            Array::U8($numbers) => $body,
            Array::I32($numbers) => $body,
            Array::F32($numbers) => $body,
            Array::F64($numbers) => $body,
        }
    };
}

impl Array {
    /// `values`, rounded to `precision`.
    pub fn of_reals(values: &[f64], precision: Precision) -> Self {
        match precision {
            Precision::F32 => Self::F32(values.iter().map(|&value| value as f32).collect()),
            Precision::F64 => Self::F64(values.to_vec()),
        }
    }

    /// `len` zeros.
    pub fn zeros(element: Element, precision: Precision, len: usize) -> Self {
        match (element, precision) {
            (Element::U8, _) => Self::U8(vec![0; len]),
            (Element::I32, _) => Self::I32(vec![0; len]),
            (Element::Real, Precision::F32) => Self::F32(vec![0.0; len]),
            (Element::Real, Precision::F64) => Self::F64(vec![0.0; len]),
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        with_numbers!(self, numbers => numbers.len())
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements as they lie in memory.
    pub fn bytes(&self) -> &[u8] {
        with_numbers!(self, numbers => bytemuck::cast_slice(numbers))
    }

    /// The elements as they lie in memory, to be overwritten.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        with_numbers!(self, numbers => bytemuck::cast_slice_mut(numbers))
    }

    /// Every element, exactly.
    pub fn to_f64(&self) -> Vec<f64> {
        fn widen<T: Copy + Into<f64>>(numbers: &[T]) -> Vec<f64> {
            numbers.iter().map(|&number| number.into()).collect()
        }
        with_numbers!(self, numbers => widen(numbers))
    }

    /// Sets the elements in `range` to `value`, as nearly as their type holds it.
    pub fn fill(&mut self, range: std::ops::Range<usize>, value: f64) {
        with_numbers!(self, numbers => numbers[range].fill(value as _));
    }

    /// The precision of a floating-point array.
    pub fn precision(&self) -> Option<Precision> {
        match self {
            Self::F32(_) => Some(Precision::F32),
            Self::F64(_) => Some(Precision::F64),
            Self::U8(_) | Self::I32(_) => None,
        }
    }
}

impl Element {
    /// The byte that fills an output before the solution runs: NaN for reals, a visible gray otherwise.
    pub const fn junk(self) -> u8 {
        match self {
            Self::Real => 0xff,
            Self::U8 | Self::I32 => 0xa5,
        }
    }

    /// The size of one element.
    pub fn bytes(self, precision: Precision) -> usize {
        match self {
            Self::U8 => 1,
            Self::I32 => 4,
            Self::Real => precision.bytes(),
        }
    }
}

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
    pub(crate) fn into_named(self) -> impl Iterator<Item = (String, Value)> {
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

    /// The whole number called `name`.
    pub fn count(&self, name: &str) -> usize {
        if let Some(&Value::Count(count)) = self.get(name) { count } else { 0 }
    }

    /// The real number called `name`.
    pub fn real(&self, name: &str) -> f64 {
        if let Some(&Value::Real(real)) = self.get(name) { real } else { 0.0 }
    }

    /// The precision of the floating-point arrays, if there are any.
    pub fn precision(&self) -> Option<Precision> {
        self.arrays().find_map(|(_, array)| array.precision())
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
