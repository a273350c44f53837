//! One parameter of the function, as `lab.toml` declares it.

use parlab_base::format;
use parlab_reference::{Access, BadInput, Element, Kind, RETURNED, Values};
use serde::Deserialize;

use super::distribution::Fill;
use super::evaluate::evaluate;
use super::formula::Formula;

const MAX_LANES: usize = 16;
/// The `length` of an output that the function returns.
const RETURNED_WORD: &str = "returned";
/// The `order` of an output whose items may come in any.
pub(super) const ANY_ORDER: &str = "any";
/// Words of Rust or C++, and names that the stubs use themselves.
const RESERVED: &str = "as async auto await bool box break case char class const continue crate default delete do double \
    dyn else enum extern false final float fn for gen goto gpu if impl in int let long loop macro match mod move mut new \
    pub ref return self short signed static struct super switch template this trait true try type union unsafe unsigned \
    use void where while yield";
pub(super) const NAMING: &str = "a name starts with a small letter, holds small letters, digits and `_`, and is no keyword of Rust or C++";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Type {
    Usize,
    Number(Element),
}

impl TryFrom<String> for Type {
    type Error = BadInput;

    fn try_from(name: String) -> Result<Self, BadInput> {
        let names = Element::ALL.map(|element| element.rust_name().to_lowercase());
        match Element::ALL.into_iter().find(|element| element.rust_name().eq_ignore_ascii_case(&name)) {
            Some(element) => Ok(Self::Number(element)),
            None if name == "usize" => Ok(Self::Usize),
            None => Err(BadInput::new(format!(
                "unknown type `{name}`; the types are usize, {}",
                format::listed(&names)
            ))),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    In,
    Out,
    InOut,
}

/// Which ranks hold an array.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Placement {
    #[default]
    Root,
    All,
    /// Each holds a stretch of the outermost axis.
    Blocks,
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
    pub values: Option<Fill>,
    /// A scalar's value where a recipe gives none.
    pub default: Option<f64>,
    /// How many terms are added for each value of a real output, and the size of a typical one.
    pub terms: Option<Formula>,
    pub term: Option<Formula>,
    length: Option<String>,
    /// [`ANY_ORDER`], or the output whose items its own go with.
    pub order: Option<String>,
    /// The share of an output's values that need not be right.
    pub may_differ: Option<f64>,
    pub on: Option<Placement>,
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

    /// Whether its length takes arithmetic, so that a function in C is told it.
    pub(crate) fn needs_own_length(&self) -> bool {
        self.on == Some(Placement::Blocks)
            || self.shape.iter().any(|axis| axis.as_name().is_none() && !axis.names().is_empty())
    }

    pub(crate) fn length_name(&self) -> String {
        format!("{}_length", self.name)
    }

    /// The output that says how much of this one is filled.
    pub fn length(&self) -> Option<&str> {
        self.length.as_deref().map(|name| if name == RETURNED_WORD { RETURNED } else { name })
    }

    pub fn element(&self) -> Element {
        match self.type_ {
            Type::Number(element) => element,
            Type::Usize => Element::U64,
        }
    }

    pub fn lanes(&self) -> usize {
        self.lanes.unwrap_or(1)
    }

    pub fn kind(&self) -> Kind {
        let access = match self.role {
            Direction::In => Access::In,
            Direction::Out => Access::Out,
            Direction::InOut => Access::InOut,
        };
        match self.type_ {
            _ if self.is_array() => Kind::Array { element: self.element(), lanes: self.lanes(), access },
            Type::Usize => Kind::Count,
            Type::Number(Element::Real) => Kind::Real,
            Type::Number(element) => Kind::Scalar(element),
        }
    }

    /// Its length along each axis, rounded down, and then its lanes.
    pub fn extents(&self, inputs: &Values) -> Vec<usize> {
        let axes = self.shape.iter().map(|axis| evaluate(axis, inputs) as usize);
        axes.chain(self.lanes.filter(|&lanes| lanes > 1)).collect()
    }

    /// The same of an output of which `len` values are filled.
    pub fn filled_extents(&self, inputs: &Values, len: usize) -> Vec<usize> {
        let mut extents = self.extents(inputs);
        if self.length.is_some() {
            extents[0] = len / self.lanes();
        }
        extents
    }

    pub fn len(&self, inputs: &Values) -> usize {
        self.extents(inputs).into_iter().fold(1, usize::saturating_mul)
    }

    pub(super) fn check(&self) -> Result<(), &'static str> {
        let is_real_output = self.element().is_float() && self.is_written();
        let rules = [
            (is_identifier(&self.name), NAMING),
            (
                self.is_array() || !self.is_written(),
                "an output needs a `shape`; for one number, write `shape = [1]`",
            ),
            (
                !self.is_array() || self.type_ != Type::Usize,
                "usize is for scalars; an array of indices is of u32 or u64",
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
            (
                self.length.is_none() || self.is_written() && self.shape.len() == 1,
                "`length` is for outputs with one axis; for rows of a fixed width, use `lanes`",
            ),
            (self.order.is_none() || self.is_written(), "`order` is for outputs"),
            (
                self.may_differ.is_none_or(|share| self.is_written() && (0.0..=0.5).contains(&share)),
                "`may_differ` is for outputs, and is a share from 0 to 0.5",
            ),
            (
                self.may_differ.is_none() || self.order.is_none(),
                "one differing value shifts all the others once they are sorted, so `order` cannot go with `may_differ`; write a checker",
            ),
            (self.on.is_none() || self.is_array(), "`on` is for arrays; every rank gets every scalar"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, why)| Err(why))
    }

    /// A sentence for a stub.
    pub(super) fn about(&self, has_ranks: bool) -> String {
        let names: Option<Vec<_>> = self.shape.iter().map(Formula::as_name).collect();
        let shape = match (names.as_deref(), self.length()) {
            (Some([rows, columns]), _) => {
                format!(" has `{rows}` rows of `{columns}`, one after another, and")
            }
            (Some([len]), None) => format!(" has `{len}` elements, and"),
            (Some([len]), Some(_)) => format!(" has room for `{len}` elements, and"),
            _ => String::new(),
        };
        let role = match self.role {
            Direction::In => "is only read",
            Direction::Out => "starts as junk",
            Direction::InOut => "is updated",
        };
        let length = self.length().map(|length| match length {
            RETURNED => " Return how many you fill.".to_owned(),
            _ => format!(" Set `{length}[0]` to how many you fill."),
        });
        let order = (self.order.as_deref() == Some(ANY_ORDER)).then(|| " Any order is right.".to_owned());
        let placement = has_ranks.then(|| match (self.on.unwrap_or_default(), self.length()) {
            (Placement::Root, _) => " Only the root has it; on other ranks it is empty.",
            (Placement::All, _) => " Every rank has all of it.",
            (Placement::Blocks, None) => {
                " Each rank has one block of it; the first ranks' blocks take the remainder."
            }
            (Placement::Blocks, Some(_)) => " What the ranks fill is joined, in their order.",
        });
        let rest: String = [length, order, placement.map(str::to_owned)].into_iter().flatten().collect();
        format!("`{}`{shape} {role}.{rest}", self.name)
    }
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
        && !RESERVED.split_whitespace().any(|word| word == name)
}
