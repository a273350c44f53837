//! The `[problem.generator]` table, and what passes between the grader and the program that is built from it.

use std::sync::Arc;

use parlab_base::toml_file::TomlError;
use parlab_reference::{Access, BadInput, Element, Kind, Precision, Settings, Signature, Value, Values};

use toml::Spanned;

use super::parameter::{NAMING, is_identifier};
use super::spec::{ProblemSpec, check_key};
use super::tables::{GeneratorSpec, SettingDefault};
use crate::layout::is_plain_name;

/// The program's output that holds the length of each thing that it has made.
pub const LENGTHS: &str = "made lengths";
/// Its input that is 0 when it is to make them, and 1 when it is to hand them over.
pub const HAND_OVER: &str = "hand over";
const SEED: &str = "made from";

/// Takes a request, and gives an array for each thing that is made, with reals in f64.
pub type Generate<'a> = dyn Fn(&Values) -> Result<Arc<Values>, BadInput> + Send + Sync + 'a;

/// A field of a struct that a generator or a checker sees.
#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    /// If there are any, it is a count that picks one.
    pub choices: Vec<String>,
}

impl Field {
    pub(super) fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.to_owned(), kind, choices: Vec::new() }
    }

    /// The type of its numbers, and how many make an element.
    pub fn elements(&self) -> (Element, usize) {
        match self.kind {
            Kind::Array { element, lanes, .. } => (element, lanes),
            Kind::Count => (Element::U64, 1),
            Kind::Real => (Element::Real, 1),
            Kind::Scalar(element) => (element, 1),
        }
    }

    pub(super) fn as_array(&self, access: Access) -> Kind {
        let (element, lanes) = self.elements();
        Kind::Array { element, lanes, access }
    }
}

/// The function of a program in which `Real` is f64.
pub(super) fn signature_of(parameters: &[(&str, Kind)]) -> Signature {
    Signature { precisions: vec![Precision::F64], ..Signature::new("parlab_entry", parameters) }
}

impl GeneratorSpec {
    pub(super) fn setting_names(&self) -> impl Iterator<Item = &str> {
        self.settings.keys().map(|name| name.get_ref().as_str())
    }

    pub(super) fn check(&self, spec: &ProblemSpec) -> Result<(), TomlError> {
        let arrays = spec.all().filter(|array| array.is_read()).map(|array| array.name.as_str());
        let inputs: Vec<_> = arrays.chain(spec.numbers()).collect();
        let makes = self.makes.get_ref();
        if makes.is_empty() {
            return Err(TomlError::new(
                self.makes.span(),
                "`makes` must name the inputs that the generator makes",
            ));
        }
        for (number, name) in makes.iter().enumerate() {
            check_key(name, &inputs, "input")?;
            if makes[..number].contains(name)
                || spec.named(name.get_ref()).is_some_and(|array| array.values.is_some())
            {
                return Err(TomlError::new(
                    name.span(),
                    "name each input once, and give no `values` to an array that is made",
                ));
            }
        }
        for (name, default) in &self.settings {
            let why = match default {
                _ if !is_identifier(name.get_ref()) => NAMING,
                _ if inputs.contains(&name.get_ref().as_str()) || spec.named(name.get_ref()).is_some() => {
                    "that is a size or a parameter already, and the generator gets those too"
                }
                SettingDefault::Choice(words)
                    if words.is_empty() || !words.iter().all(|word| is_plain_name(word)) =>
                {
                    "list one or more words, of letters, digits, `-` and `_`"
                }
                _ => continue,
            };
            return Err(TomlError::new(name.span(), why));
        }
        Ok(())
    }

    /// The value of each setting. That of a choice is its place in the list.
    pub(super) fn settings(&self, recipe: &Settings) -> Result<Values, BadInput> {
        self.settings.iter().try_fold(Values::default(), |all, (name, default)| {
            let name = name.get_ref();
            let value = match default {
                &SettingDefault::Whole(default) => {
                    Value::Count(recipe.count(name, Some(default), 0..=1 << 53)?)
                }
                &SettingDefault::Number(default) => {
                    Value::Real(recipe.number(name, Some(default), -1e30..=1e30)?)
                }
                SettingDefault::Choice(words) => Value::Count(
                    recipe.choice(name, &Vec::from_iter(words.iter().map(String::as_str).zip(0..)))?,
                ),
            };
            Ok(all.with(name, value))
        })
    }

    /// Such as `graph = path`, for each setting in `inputs` that is not at its default.
    pub(super) fn describe(&self, inputs: &Values) -> impl Iterator<Item = String> {
        self.settings.iter().filter_map(|(name, default)| {
            let value = match (default, inputs.get(name.get_ref())?) {
                (SettingDefault::Whole(default), Value::Count(count)) if count != default => {
                    count.to_string()
                }
                (SettingDefault::Number(default), Value::Real(real)) if real != default => real.to_string(),
                (SettingDefault::Choice(words), &Value::Count(at)) if at > 0 => words.get(at)?.clone(),
                _ => return None,
            };
            Some(format!("{} = {value}", name.get_ref()))
        })
    }
}

impl ProblemSpec {
    fn makes(&self) -> impl Iterator<Item = &str> {
        self.generator
            .iter()
            .flat_map(|generator| generator.makes.get_ref())
            .map(|name| name.get_ref().as_str())
    }

    pub fn is_made(&self, name: &str) -> bool {
        self.makes().any(|made| made == name)
    }

    /// What the generator returns.
    pub fn made_fields(&self) -> Vec<Field> {
        self.makes().map(|name| Field::new(name, self.kind_of(name))).collect()
    }

    /// What the generator is given.
    pub fn recipe_fields(&self) -> Vec<Field> {
        let numbers = self.numbers().into_iter().filter(|name| !self.is_made(name));
        let setting = |(name, default): (&Spanned<String>, &SettingDefault)| match default {
            SettingDefault::Whole(_) => Field::new(name.get_ref(), Kind::Count),
            SettingDefault::Number(_) => Field::new(name.get_ref(), Kind::Scalar(Element::F64)),
            SettingDefault::Choice(words) => {
                Field { choices: words.clone(), ..Field::new(name.get_ref(), Kind::Count) }
            }
        };
        let settings = self.generator.iter().flat_map(|generator| &generator.settings).map(setting);
        numbers.map(|name| Field::new(name, self.kind_of(name))).chain(settings).collect()
    }

    /// An array for each thing that is made, [`LENGTHS`], [`HAND_OVER`], the seed, and the recipe's fields.
    /// Handouts hold programs that take these, so the order must stay.
    pub fn generator_signature(&self) -> Signature {
        let (made, recipe) = (self.made_fields(), self.recipe_fields());
        let lengths = Kind::Array { element: Element::U64, lanes: 1, access: Access::Out };
        let made = made.iter().map(|field| (field.name.as_str(), field.as_array(Access::Out)));
        let recipe = recipe.iter().map(|field| (field.name.as_str(), field.kind));
        signature_of(&Vec::from_iter(
            made.chain([(LENGTHS, lengths), (HAND_OVER, Kind::Count), (SEED, Kind::Count)]).chain(recipe),
        ))
    }

    /// All that decides what the generator makes. A size that is not known yet is 0.
    pub(super) fn generator_request(&self, numbers: &Values, settings: &Values, seed: u64) -> Values {
        let add = |request: Values, Field { name, .. }: Field| {
            request
                .with(&name, numbers.get(&name).or(settings.get(&name)).cloned().unwrap_or(Value::Count(0)))
        };
        self.recipe_fields().into_iter().fold(Values::default().with(SEED, Value::Count(seed as usize)), add)
    }
}
