//! How `lab.toml` says that an array is filled.

use std::path::{Component, Path};

use parlab_base::format;
use parlab_reference::{Array, BadInput, Element, Precision, Setting, Settings, Shape, Values};
use serde::Deserialize;

use super::evaluate::evaluate;
use super::formula::Formula;

const FILE: &str = "file";

const SHAPES: [(&str, Shape, &[&str]); 7] = [
    ("uniform", Shape::Uniform, &["LOW", "HIGH"]),
    ("normal", Shape::Normal, &["MEAN", "DEVIATION"]),
    ("integers", Shape::Integers, &["LOW", "HIGH"]),
    ("patchy", Shape::Patchy, &["LOW", "HIGH"]),
    ("ramp", Shape::Ramp, &["FIRST", "STEP"]),
    ("constant", Shape::Constant, &["VALUE"]),
    ("bits", Shape::Bits, &[]),
];

/// Such as `uniform(-1, 1)` or `file(mask.npy)`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Fill {
    Random(Distribution),
    File(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Distribution(Shape, Vec<Formula>);

impl TryFrom<String> for Fill {
    type Error = BadInput;

    fn try_from(text: String) -> Result<Self, BadInput> {
        let (name, rest) = text.split_once('(').unwrap_or((&text, ""));
        let (name, inner) = (name.trim(), rest.trim_end().strip_suffix(')').map(str::trim));
        if name == FILE {
            let is_inside = |path: &&str| {
                !path.is_empty()
                    && Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
            };
            let path = inner.map(|path| path.trim_matches(['\'', '"'])).filter(is_inside);
            let path = path.ok_or_else(|| {
                BadInput::new("write this as `file(PATH)`, with a path inside the lab's folder")
            })?;
            return Ok(Self::File(path.to_owned()));
        }
        let Some(&(_, shape, usage)) = SHAPES.iter().find(|known| known.0 == name) else {
            let advice = format::suggestion(name, &[&SHAPES.map(|known| known.0)[..], &[FILE]].concat());
            return Err(BadInput::new(format!("unknown distribution `{name}`; {advice}")));
        };
        let argument = |text: &str| {
            text.trim().parse().ok().map(Formula::Constant).or_else(|| Formula::parse(text).ok())
        };
        let arguments: Option<Vec<_>> =
            inner.and_then(|inner| inner.split(',').filter(|_| !inner.is_empty()).map(argument).collect());
        let distribution = Distribution(
            shape,
            arguments.filter(|all| all.len() == usage.len()).ok_or_else(|| misused(shape))?,
        );
        if distribution.1.iter().all(|formula| formula.names().is_empty()) {
            distribution.arguments(&Values::default())?;
        }
        Ok(Self::Random(distribution))
    }
}

impl Fill {
    pub(super) fn usual(element: Element) -> Self {
        let (shape, low, high) = match element.range() {
            None => (Shape::Uniform, -1, 1),
            Some(range) => (Shape::Integers, (*range.start()).max(-1000), (*range.end()).min(1000)),
        };
        Self::Random(Distribution(shape, [low, high].map(|end| Formula::Constant(end as f64)).into()))
    }

    pub(super) fn formulas(&self) -> &[Formula] {
        if let Self::Random(Distribution(_, formulas)) = self { formulas } else { &[] }
    }

    pub(super) fn file(&self) -> Option<&str> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

/// The files that a recipe names.
pub fn files_named(recipe: &Settings) -> Vec<String> {
    let file = |setting: &Setting| match setting {
        Setting::Text(text) => Some(Fill::try_from(text.clone()).ok()?.file()?.to_owned()),
        Setting::Number(_) => None,
    };
    recipe.0.values().filter_map(file).collect()
}

fn usage(shape: Shape) -> String {
    let (name, _, usage) = SHAPES[shape as usize];
    format!("`{name}({})`", usage.join(", "))
}

fn misused(shape: Shape) -> BadInput {
    BadInput::new(format!("write this as {}, with numbers up to 1e30 in size", usage(shape)))
}

impl Distribution {
    fn arguments(&self, numbers: &Values) -> Result<[f64; 2], BadInput> {
        let Self(shape, formulas) = self;
        let [a, b] = [0, 1].map(|at| formulas.get(at).map_or(0.0, |formula| evaluate(formula, numbers)));
        match shape {
            _ if !(a.abs() <= 1e30 && b.abs() <= 1e30) => Err(misused(*shape)),
            Shape::Uniform | Shape::Integers | Shape::Patchy if a > b => {
                Err(BadInput::new(format!("in {}, LOW must not be above HIGH", usage(*shape))))
            }
            _ => Ok([a, b]),
        }
    }

    /// Its formulas are worked out for `numbers`.
    pub fn array(
        &self,
        numbers: &Values,
        element: Element,
        precision: Precision,
        len: usize,
        seed: u64,
    ) -> Result<Array, BadInput> {
        let (shape, arguments) = (self.0, self.arguments(numbers)?);
        if shape == Shape::Bits && element.is_float() {
            return Err(BadInput::new("`bits()` is for arrays of whole numbers"));
        }
        let mut array = Array::zeros(element, precision, len);
        shape.fill(&mut array, arguments, seed);
        Ok(array)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_has_its_mean_and_its_range() {
        let sizes = Values::default().with("n", parlab_reference::Value::Count(4));
        for (text, mean, low, high) in [
            ("uniform(2, 4)", 3.0, 2.0, 4.0),
            ("normal(5, 0.5)", 5.0, 2.0, 8.0),
            ("integers(-1, 2)", 0.5, -1.0, 2.0),
            ("integers(-n, n - 1)", -0.5, -4.0, 3.0),
            ("patchy(0, 2)", 1.0, 0.0, 2.0),
            ("ramp(1, 2)", 100_000.0, 1.0, 199_999.0),
            (" constant( 7 ) ", 7.0, 7.0, 7.0),
        ] {
            let Ok(Fill::Random(distribution)) = Fill::try_from(text.to_owned()) else { panic!("{text}") };
            let values =
                distribution.array(&sizes, Element::Real, Precision::F64, 100_000, 1).unwrap().to_f64();
            assert!((values.iter().sum::<f64>() / 1e5 - mean).abs() < 0.03, "{text}");
            assert!(values.iter().all(|value| (low..=high).contains(value)), "{text}");
        }
    }
}
