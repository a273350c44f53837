//! The `[problem]` table of `lab.toml`: the function's parameters, and the inputs that a recipe stands for.

use parlab_base::format;
use parlab_base::toml_file::TomlError;
use parlab_reference::{
    Access, Array, BadInput, Element, ImpliedSize, Kind, Precision, Rng, Setting, Settings, Signature, Value,
    Values,
};
use serde::Deserialize;
use toml::Spanned;

use super::distribution::Distribution;
use super::evaluate::evaluate;
use super::formula::{Formula, Name};

/// So that an `int` in a kernel can index any array.
pub(super) const MAX_VALUES: usize = 1 << 30;
const MAX_PARAMETERS: usize = 32;
const MAX_LANES: usize = 16;
/// An empty array that tells the precision of inputs which have no other real array.
const PRECISION: &str = "";
/// Words of Rust or C++, and names that the stubs use themselves.
const RESERVED: &str = "as async auto await bool box break case char class const continue crate default delete do double \
    dyn else enum extern false final float fn for gen goto gpu if impl in int let long loop macro match mod move mut new \
    pub ref return self short signed static struct super switch template this trait true try type union unsafe unsigned \
    use void where while yield";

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    #[serde(alias = "Real")]
    Real,
    U8,
    I32,
    Usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    In,
    Out,
    InOut,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type")]
    pub type_: Type,
    /// Outermost first; none for a scalar.
    #[serde(default)]
    pub shape: Vec<Formula>,
    pub lanes: Option<usize>,
    #[serde(default)]
    pub role: Direction,
    pub values: Option<Distribution>,
    /// A scalar's value where a recipe gives none.
    pub default: Option<f64>,
    /// How many terms are added for each value of a real output, and the size of a typical one.
    pub terms: Option<Formula>,
    pub term: Option<Formula>,
}

impl Parameter {
    pub fn is_array(&self) -> bool {
        !self.shape.is_empty()
    }

    pub fn is_read(&self) -> bool {
        self.is_array() && self.role != Direction::Out
    }

    pub fn is_written(&self) -> bool {
        self.role != Direction::In
    }

    /// Whether its shape takes arithmetic, so that a function in C is told its length.
    pub(crate) fn needs_own_length(&self) -> bool {
        self.shape.iter().any(|axis| axis.as_name().is_none() && !axis.names().is_empty())
    }

    pub(crate) fn length_name(&self) -> String {
        format!("{}_length", self.name)
    }

    pub fn element(&self) -> Element {
        match self.type_ {
            Type::Real => Element::Real,
            Type::U8 => Element::U8,
            Type::I32 | Type::Usize => Element::I32,
        }
    }

    fn kind(&self) -> Kind {
        let access = match self.role {
            Direction::In => Access::In,
            Direction::Out => Access::Out,
            Direction::InOut => Access::InOut,
        };
        match self.type_ {
            _ if self.is_array() => {
                Kind::Array { element: self.element(), lanes: self.lanes.unwrap_or(1), access }
            }
            Type::Real => Kind::Real,
            _ => Kind::Count,
        }
    }

    /// Its length along each axis, rounded down, and then its lanes.
    pub fn extents(&self, inputs: &Values) -> Vec<usize> {
        let axes = self.shape.iter().map(|axis| evaluate(axis, inputs) as usize);
        axes.chain(self.lanes.filter(|&lanes| lanes > 1)).collect()
    }

    fn len(&self, inputs: &Values) -> usize {
        self.extents(inputs).into_iter().fold(1, usize::saturating_mul)
    }

    fn check(&self) -> Result<(), &'static str> {
        let is_real_output = self.type_ == Type::Real && self.is_written();
        let rules = [
            (is_identifier(&self.name), NAMING),
            (
                self.is_array() || !self.is_written(),
                "an output needs a `shape`; for one number, write `shape = [1]`",
            ),
            (
                self.is_array() != matches!(self.type_, Type::Usize) || self.type_ == Type::Real,
                "an array is of real, u8 or i32, and has a `shape`; a scalar is usize or real",
            ),
            (
                self.lanes.is_none_or(|lanes| self.is_array() && (1..=MAX_LANES).contains(&lanes)),
                "`lanes` is for arrays, from 1 to 16",
            ),
            (self.values.is_none() || self.is_read(), "`values` is for arrays that the function reads"),
            (
                self.default.is_none_or(|value| !self.is_array() && value.is_finite()),
                "`default` is a finite number, for scalars; an array takes `values`",
            ),
            (
                is_real_output || self.terms.is_none() && self.term.is_none(),
                "`terms` and `term` are for real outputs",
            ),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, why)| Err(why))
    }
}

const NAMING: &str = "a name starts with a small letter, holds small letters, digits and `_`, and is no keyword of Rust or C++";

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !RESERVED.split_whitespace().any(|word| word == name)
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

    /// The whole numbers of a recipe: the `usize` parameters, and any other name in a shape.
    pub fn sizes(&self) -> Vec<&str> {
        let counts = self.all().filter(|parameter| parameter.type_ == Type::Usize);
        let mut sizes: Vec<&str> = counts.map(|parameter| parameter.name.as_str()).collect();
        for name in self.all().flat_map(|parameter| &parameter.shape).flat_map(Formula::names) {
            if let Name::Number(name) = name
                && self.named(name).is_none()
                && !sizes.contains(&name.as_str())
            {
                sizes.push(name);
            }
        }
        sizes
    }

    pub fn signature(&self) -> Signature {
        let parameters: Vec<_> =
            self.all().map(|parameter| (parameter.name.as_str(), parameter.kind())).collect();
        let unnamed = self.sizes().into_iter().filter(|size| self.named(size).is_none());
        let unnamed = unnamed.map(|size| ImpliedSize { name: size.to_owned(), array: None });
        let lengths = self
            .all()
            .filter(|array| array.needs_own_length())
            .map(|array| ImpliedSize { name: array.length_name(), array: Some(array.name.clone()) });
        Signature {
            precisions: self.precisions.clone(),
            implied: unnamed.chain(lengths).collect(),
            ..Signature::new(self.function.get_ref(), &parameters)
        }
    }

    /// A line on each array for a stub, each after `comment`.
    pub fn about_arrays(&self, comment: &str) -> String {
        let line = |array: &Parameter| {
            let names: Option<Vec<_>> = array.shape.iter().map(|axis| axis.as_name()).collect();
            let shape = match names.as_deref() {
                Some([rows, columns]) => format!(" has `{rows}` rows of `{columns}`, one after another, and"),
                Some([len]) => format!(" has `{len}` elements, and"),
                _ => String::new(),
            };
            let role = match array.role {
                Direction::In => "is only read",
                Direction::Out => "starts as junk",
                Direction::InOut => "is updated",
            };
            format!("{comment} `{}`{shape} {role}.\n", array.name)
        };
        self.all().filter(|parameter| parameter.is_array()).map(line).collect()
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
        let sizes = self.sizes();
        let reals = self.all().filter(|parameter| parameter.kind() == Kind::Real);
        let numbers = [sizes.clone(), reals.map(|parameter| parameter.name.as_str()).collect()].concat();
        let arrays = self.all().filter(|parameter| parameter.is_read());
        let arrays: Vec<_> = arrays.map(|parameter| parameter.name.as_str()).collect();
        for (number, spanned) in self.parameters.iter().enumerate() {
            let parameter = spanned.get_ref();
            let check = || {
                parameter.check().map_err(BadInput::new)?;
                if self.all().take(number).any(|earlier| earlier.name == parameter.name) {
                    return Err(BadInput::new("each parameter needs a name of its own"));
                }
                parameter.shape.iter().try_for_each(|axis| check_names(axis, &sizes, &[]))?;
                let mut scales = parameter.terms.iter().chain(&parameter.term);
                scales.try_for_each(|formula| check_names(formula, &numbers, &arrays))
            };
            check().map_err(|why| TomlError::new(spanned.span(), format!("`{}`: {why}", parameter.name)))?;
        }
        [&self.size, &self.work].into_iter().try_for_each(|amount| {
            check_names(&amount.get_ref().count, &numbers, &[])
                .map_err(|why| TomlError::new(amount.span(), why.message))
        })
    }

    /// The sizes and scalars of a recipe.
    pub fn scalars(&self, recipe: &Settings, precision: Precision) -> Result<Values, BadInput> {
        let sizes = self.sizes();
        let mut inputs = Values::default();
        let others = self.all().filter(|parameter| parameter.is_read() || parameter.kind() == Kind::Real);
        recipe.allow(&[sizes.clone(), others.map(|parameter| parameter.name.as_str()).collect()].concat())?;
        for name in sizes {
            let default =
                self.named(name).and_then(|parameter| parameter.default).map(|count| count as usize);
            inputs = inputs.with(name, Value::Count(recipe.count(name, default, 0..=MAX_VALUES)?));
        }
        for parameter in self.all() {
            let name = parameter.name.as_str();
            if parameter.kind() == Kind::Real {
                let value = recipe.number(name, parameter.default, -1e30..=1e30)?;
                inputs = inputs.with(name, Value::Real(precision.round(value)));
            } else if parameter.is_array() && !(1..=MAX_VALUES).contains(&parameter.len(&inputs)) {
                let len = format::grouped(parameter.len(&inputs) as u64);
                return Err(BadInput::new(format!(
                    "`{name}` would have {len} values; an array has from 1 to 2^30"
                )));
            } else if parameter.is_read() {
                distribution(parameter, recipe)?;
            }
        }
        Ok(inputs)
    }

    /// The inputs of a recipe. A precision that the lab lacks gives way to its first.
    pub fn generate(&self, recipe: &Settings, precision: Precision, seed: u64) -> Result<Values, BadInput> {
        let precision = if self.precisions.contains(&precision) { precision } else { self.precisions[0] };
        let mut inputs = self.scalars(recipe, precision)?;
        for parameter in self.all().filter(|parameter| parameter.is_array()) {
            let len = parameter.len(&inputs);
            let seed = Rng::named(seed, &parameter.name).bits();
            let value = match parameter.is_read() {
                true => Value::Array(distribution(parameter, recipe)?.array(
                    parameter.element(),
                    precision,
                    len,
                    seed,
                )),
                false => Value::Blank(len),
            };
            inputs = inputs.with(&parameter.name, value);
        }
        if self.signature().has_real() {
            inputs = inputs.with(PRECISION, Value::Array(Array::of_reals(&[], precision)));
        }
        Ok(inputs)
    }
}

fn check_names(formula: &Formula, numbers: &[&str], arrays: &[&str]) -> Result<(), BadInput> {
    formula.names().into_iter().try_for_each(|name| {
        let (name, known, what) = match name {
            Name::Number(name) => (name, numbers, "size or scalar"),
            Name::Rms(name) | Name::Roundings(name) => (name, arrays, "input array"),
        };
        match known {
            _ if known.contains(&name.as_str()) => Ok(()),
            [] => Err(BadInput::new(format!("no {what} can be used here"))),
            _ => Err(BadInput::new(format!(
                "there is no {what} `{name}` here; {}",
                format::suggestion(name, known)
            ))),
        }
    })
}

fn distribution(array: &Parameter, recipe: &Settings) -> Result<Distribution, BadInput> {
    let refuse = |why: String| BadInput::in_setting(&array.name, why);
    match recipe.0.get(&array.name) {
        None => Ok(array.values.unwrap_or(Distribution::usual(array.element()))),
        Some(Setting::Text(text)) => {
            Distribution::try_from(text.clone()).map_err(|error| refuse(error.message))
        }
        Some(Setting::Number(_)) => Err(refuse(format!(
            "`{}` is an array; give it a distribution such as \"uniform(0, 1)\"",
            array.name
        ))),
    }
}
