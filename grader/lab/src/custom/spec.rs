//! The `[problem]` table of `lab.toml`.

use parlab_base::format;
use parlab_base::toml_file::TomlError;
use parlab_reference::mpi::{RANKS, REPEATS};
use parlab_reference::{
    Access, BadInput, Element, ImpliedSize, Kind, Precision, RETURNED, Signature, Value, Values,
};
use serde::Deserialize;
use toml::Spanned;

use super::distribution::Fill;
use super::formula::{Formula, Name};

use super::parameter::{ANY_ORDER, NAMING, Parameter, Type, is_identifier};
use super::tables::{CheckerSpec, GeneratorSpec, MpiSpec, SparseSpec};

/// So that an `int` in a kernel can index any array.
pub const MAX_VALUES: usize = 1 << 30;
const MAX_PARAMETERS: usize = 32;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProblemSpec {
    pub function: Spanned<String>,
    pub parameters: Vec<Spanned<Parameter>>,
    #[serde(default = "single")]
    pub precisions: Vec<Precision>,
    /// The axis of the throughput plot.
    pub size: Spanned<Amount>,
    pub work: Spanned<Amount>,
    pub generator: Option<GeneratorSpec>,
    pub checker: Option<CheckerSpec>,
    pub(super) sparse: Option<SparseSpec>,
    /// Once the lab is opened, it has this table just if it has the mpi track.
    pub(super) mpi: Option<MpiSpec>,
}

fn single() -> Vec<Precision> {
    vec![Precision::F32]
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Amount {
    pub count: Formula,
    /// In the plural.
    pub unit: String,
}

impl ProblemSpec {
    pub fn all(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.parameters.iter().map(Spanned::get_ref)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.all().filter(|parameter| parameter.is_written())
    }

    pub fn named(&self, name: &str) -> Option<&Parameter> {
        self.all().find(|parameter| parameter.name == name)
    }

    /// The `usize` parameters, and any other whole number or name in a shape.
    pub fn sizes(&self) -> Vec<&str> {
        let counts = self.all().filter(|parameter| parameter.type_ == Type::Usize);
        let mut sizes: Vec<&str> = counts.map(|parameter| parameter.name.as_str()).collect();
        for name in self.all().flat_map(|parameter| &parameter.shape).flat_map(Formula::names) {
            if let Name::Number(name) = name
                && self.named(name).is_none_or(|scalar| !scalar.is_array() && !scalar.element().is_float())
                && !sizes.contains(&name.as_str())
            {
                sizes.push(name);
            }
        }
        sizes
    }

    /// The sizes, and then the other scalars.
    pub fn numbers(&self) -> Vec<&str> {
        let sizes = self.sizes();
        let scalars =
            self.all().filter(|scalar| !scalar.is_array() && !sizes.contains(&scalar.name.as_str()));
        sizes.iter().copied().chain(scalars.map(|scalar| scalar.name.as_str())).collect()
    }

    /// The type of a parameter, or of a size that only shapes name.
    pub fn kind_of(&self, name: &str) -> Kind {
        self.named(name).map_or(Kind::Count, Parameter::kind)
    }

    /// Whether `name` is an output that holds the length of others.
    pub fn is_length(&self, name: &str) -> bool {
        self.outputs().any(|output| output.length() == Some(name))
    }

    /// Whether the values of this input depend on each other, or on other inputs, so that no experiment may change them.
    pub fn is_structured(&self, array: &str) -> bool {
        self.is_made(array)
            || self.sparse.as_ref().is_some_and(|sparse| sparse.arrays().any(|name| name == array))
    }

    pub fn signature(&self) -> Signature {
        let mut parameters: Vec<_> =
            self.all().map(|parameter| (parameter.name.as_str(), parameter.kind())).collect();
        let returned = Kind::Array { element: Element::U64, lanes: 1, access: Access::Out };
        parameters.extend(self.is_length(RETURNED).then_some((RETURNED, returned)));
        let unnamed = self.sizes().into_iter().filter(|size| self.named(size).is_none());
        let unnamed = unnamed.map(|size| ImpliedSize { name: size.to_owned(), array: None });
        let lengths = self
            .all()
            .filter(|array| array.needs_own_length())
            .map(|array| ImpliedSize { name: array.length_name(), array: Some(array.name.clone()) });
        Signature {
            precisions: self.precisions.clone(),
            implied: unnamed.chain(lengths).collect(),
            lengths: self
                .outputs()
                .filter_map(|output| Some((output.name.clone(), output.length()?.to_owned())))
                .collect(),
            ..Signature::new(self.function.get_ref(), &parameters)
        }
    }

    /// `inputs`, for a program in which `Real` is f64.
    pub fn widened(&self, inputs: &Values) -> Values {
        let widen = |all: Values, (name, value): (&str, &Value)| match value {
            Value::Array(array) if self.named(name).is_none_or(|array| array.element() == Element::Real) => {
                all.with(name, Value::Array(array.widened()))
            }
            _ => all.with(name, value.clone()),
        };
        inputs.iter().fold(Values::default(), widen)
    }

    /// A line on each array for a stub, each after `comment`.
    pub fn about_arrays(&self, comment: &str) -> String {
        let arrays = self.all().filter(|parameter| parameter.is_array());
        arrays.map(|array| format!("{comment} {}\n", array.about(self.mpi.is_some()))).collect()
    }

    pub fn check(&self) -> Result<(), TomlError> {
        let in_general = |why: &str| Err(TomlError::new(self.function.span(), why.to_owned()));
        if !is_identifier(self.function.get_ref()) {
            return in_general(NAMING);
        }
        if self.outputs().next().is_none() || self.parameters.len() > MAX_PARAMETERS {
            return in_general(
                "a function needs an array with `role = \"out\"` or \"inout\", and at most 32 parameters",
            );
        }
        if self.precisions.is_empty() || !self.precisions.is_sorted_by(|a, b| a < b) {
            return in_general(r#"`precisions` is ["f32"], ["f64"] or ["f32", "f64"]"#);
        }
        if self.mpi.is_some() && self.numbers().iter().any(|name| [RANKS, REPEATS, "world"].contains(name)) {
            return in_general(
                "on the mpi track, parlab uses the names `ranks`, `repeats` and `world` itself",
            );
        }
        for (number, spanned) in self.parameters.iter().enumerate() {
            let parameter = spanned.get_ref();
            self.check_parameter(number, parameter)
                .map_err(|why| TomlError::new(spanned.span(), format!("`{}`: {why}", parameter.name)))?;
        }
        for amount in [&self.size, &self.work] {
            check_names(&amount.get_ref().count, &self.numbers(), &[])
                .map_err(|why| TomlError::new(amount.span(), why.message))?;
        }
        self.generator.iter().try_for_each(|generator| generator.check(self))?;
        self.checker.iter().try_for_each(|checker| checker.check(self))?;
        self.sparse.iter().try_for_each(|sparse| sparse.check(self))?;
        self.mpi.iter().try_for_each(|mpi| mpi.check(self))
    }

    fn check_parameter(&self, number: usize, parameter: &Parameter) -> Result<(), BadInput> {
        parameter.check().map_err(BadInput::new)?;
        let is_count = |name: &str| {
            let is_one = |count: &Parameter| count.shape == [Formula::Constant(1.0)] && count.lanes.is_none();
            name == RETURNED
                || self.outputs().any(|count| {
                    count.name == name
                        && is_one(count)
                        && !count.element().is_float()
                        && count.length().is_none()
                })
        };
        let is_leader = |name: &str| {
            let is_alike = |leader: &Parameter| {
                leader.shape[0] == parameter.shape[0]
                    && leader.length() == parameter.length()
                    && leader.on == parameter.on
            };
            name == ANY_ORDER
                || self.outputs().any(|leader| {
                    leader.name == name
                        && leader.order.as_deref() == Some(ANY_ORDER)
                        && leader.is_array()
                        && is_alike(leader)
                })
        };
        let rules = [
            (
                self.all().take(number).all(|earlier| earlier.name != parameter.name),
                "each parameter needs a name of its own",
            ),
            (
                parameter.length().is_none_or(is_count),
                "`length` is \"returned\", or names an output of whole numbers with `shape = [1]`",
            ),
            (
                parameter.order.as_deref().is_none_or(is_leader),
                "`order` is \"any\", or names an output with `order = \"any\"` that has as many items",
            ),
            (parameter.on.is_none() || self.mpi.is_some(), "`on` is for a lab with the mpi track"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, why)| Err(BadInput::new(why)))?;
        parameter.shape.iter().try_for_each(|axis| check_names(axis, &self.sizes(), &[]))?;
        parameter.values.iter().try_for_each(|fill| self.check_fill(fill))?;
        let arrays: Vec<_> =
            self.all().filter(|array| array.is_read()).map(|array| array.name.as_str()).collect();
        let mut scales = parameter.terms.iter().chain(&parameter.term);
        scales.try_for_each(|formula| check_names(formula, &self.numbers(), &arrays))
    }

    pub(super) fn check_fill(&self, fill: &Fill) -> Result<(), BadInput> {
        fill.formulas().iter().try_for_each(|formula| check_names(formula, &self.numbers(), &[]))
    }
}

fn check_names(formula: &Formula, numbers: &[&str], arrays: &[&str]) -> Result<(), BadInput> {
    formula.names().into_iter().try_for_each(|name| match name {
        Name::Number(name) => check_name(name, numbers, "size or scalar"),
        Name::Rms(name) | Name::Roundings(name) => check_name(name, arrays, "input array"),
    })
}

/// Refuses a `name` that is not among the `known` ones of `what`.
pub(super) fn check_name(name: &str, known: &[&str], what: &str) -> Result<(), BadInput> {
    match known {
        _ if known.contains(&name) => Ok(()),
        [] => Err(BadInput::new(format!("no {what} can be used here"))),
        _ => Err(BadInput::new(format!(
            "there is no {what} `{name}` here; {}",
            format::suggestion(name, known)
        ))),
    }
}

/// The same for a name in `lab.toml`.
pub(super) fn check_key(name: &Spanned<String>, known: &[&str], what: &str) -> Result<(), TomlError> {
    check_name(name.get_ref(), known, what).map_err(|why| TomlError::new(name.span(), why.message))
}
