//! The function that a student writes.

use crate::{Element, Precision, Value, Values};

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
    /// A number of any other type. A whole one travels as a `usize` with the same bits.
    Scalar(Element),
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
    /// The outputs of which the solution fills only the start, each with the output that says how many elements.
    pub lengths: Vec<(String, String)>,
}

/// The last parameter of a function that returns a length: an array of one `u64`, which the student does not see.
pub const RETURNED: &str = "return";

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
            lengths: Vec::new(),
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

            let len = if let Some(&Value::Blank(len)) = inputs.get(array) {
                len
            } else {
                inputs.array(array).len()
            };
            len / self.lanes(array)
        };
        self.implied.iter().map(value).collect()
    }

    fn lanes(&self, array: &str) -> usize {
        match self.parameters.iter().find(|parameter| parameter.name == array) {
            Some(Parameter { kind: Kind::Array { lanes, .. }, .. }) => *lanes,
            _ => 1,
        }
    }

    /// Whether the function returns a length.
    pub fn returns_length(&self) -> bool {
        self.parameters.last().is_some_and(|last| last.name == RETURNED)
    }

    /// The parameters that a solution declares.
    pub fn declared(&self) -> &[Parameter] {
        &self.parameters[..self.parameters.len() - usize::from(self.returns_length())]
    }

    /// `outputs`, without the room that the solution says it has not used. A length that cannot be is for the judge.
    pub fn trimmed(&self, mut outputs: Values) -> Values {
        for (array, length) in &self.lengths {
            let elements = outputs.array(length).whole(0).and_then(|length| usize::try_from(length).ok());
            if let Some((array_itself, elements)) = outputs.array_mut(array).zip(elements) {
                array_itself.truncate(elements.saturating_mul(self.lanes(array)));
            }
        }
        outputs
    }

    /// Whether the function is built once for each precision.
    pub fn has_real(&self) -> bool {
        let is_real = |kind| matches!(kind, Kind::Real | Kind::Array { element: Element::Real, .. });
        self.parameters.iter().any(|parameter| is_real(parameter.kind))
    }
}
