//! The recipe of a case, or the options of `parlab run`: names that only the lab understands.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::BadInput;

/// One value of a recipe.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number or a string")]
pub enum Setting {
    /// A number. Whole numbers up to 2^53 are exact.
    Number(f64),
    /// A word.
    Text(String),
}

/// Settings by name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings(pub BTreeMap<String, Setting>);

/// The one of `known` that `word` is probably a typo for.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|name| (strsim::jaro_winkler(&word.to_lowercase(), name), name));
    scored.filter(|&(score, _)| score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

impl Settings {
    /// These settings, with `name` set to a number.
    #[must_use]
    pub fn with(mut self, name: &str, number: f64) -> Self {
        self.0.insert(name.to_owned(), Setting::Number(number));
        self
    }

    /// These settings, with `name` set to a word.
    #[must_use]
    pub fn with_text(mut self, name: &str, text: &str) -> Self {
        self.0.insert(name.to_owned(), Setting::Text(text.to_owned()));
        self
    }

    /// Refuses any name that is not in `known`.
    pub fn allow(&self, known: &[&str]) -> Result<(), BadInput> {
        let Some(name) = self.0.keys().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
        let advice = match (closest(name, known.iter().copied()), known) {
            (Some(meant), _) => format!("did you mean `{meant}`?"),
            (None, []) => "none is taken here".to_owned(),
            (None, _) => format!("the settings here are {}", known.join(", ")),
        };
        Err(BadInput::in_setting(name, format!("unknown setting `{name}`; {advice}")))
    }

    /// The number called `name`, or `default`; it must lie in `range`.
    pub fn number(
        &self,
        name: &str,
        default: Option<f64>,
        range: RangeInclusive<f64>,
    ) -> Result<f64, BadInput> {
        let refuse = |why: String| Err(BadInput::in_setting(name, format!("`{name}` {why}")));
        match (self.0.get(name), default) {
            (Some(Setting::Number(number)), _) if range.contains(number) => Ok(*number),
            (None, Some(default)) => Ok(default),
            (None, None) => refuse("is needed".to_owned()),
            (Some(_), _) => {
                let show =
                    |bound: f64| if bound.abs() > 1e12 { format!("{bound:e}") } else { bound.to_string() };
                refuse(format!("must be a number from {} to {}", show(*range.start()), show(*range.end())))
            }
        }
    }

    /// As [`Settings::number`], for a whole number.
    pub fn count(
        &self,
        name: &str,
        default: Option<usize>,
        range: RangeInclusive<usize>,
    ) -> Result<usize, BadInput> {
        let range = *range.start() as f64..=*range.end() as f64;
        match self.number(name, default.map(|count| count as f64), range)? {
            number if number.fract() == 0.0 => Ok(number as usize),
            _ => Err(BadInput::in_setting(name, format!("`{name}` must be a whole number"))),
        }
    }

    /// The choice that the word called `name` makes; the first if it is absent.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T, BadInput> {
        let chosen = match self.0.get(name) {
            None => choices.first(),
            Some(Setting::Text(text)) => choices.iter().find(|(word, _)| word == text),
            Some(Setting::Number(_)) => None,
        };
        chosen.map(|&(_, choice)| choice).ok_or_else(|| {
            let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
            BadInput::in_setting(name, format!("`{name}` must be one of {}", words.join(", ")))
        })
    }
}
