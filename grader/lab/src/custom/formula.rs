//! The arithmetic in `[problem]`: `2 * m * n`, `(n + 255) / 256`, `rms(a) * rms(b)`.

use parlab_reference::BadInput;
use serde::Deserialize;

/// Bounds the nesting too.
const MAX_CHARACTERS: usize = 200;

/// What a formula may ask of the inputs.
#[derive(Debug, Clone, PartialEq)]
pub enum Name {
    /// A size or a scalar.
    Number(String),
    /// The root mean square of an array.
    Rms(String),
    /// How many of the additions may round when an array is summed, in whatever order.
    Roundings(String),
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "parlab_reference::Setting")]
pub enum Formula {
    Constant(f64),
    Name(Name),
    Sqrt(Box<Self>),
    Binary(char, Box<[Self; 2]>),
}

impl TryFrom<parlab_reference::Setting> for Formula {
    type Error = BadInput;

    fn try_from(setting: parlab_reference::Setting) -> Result<Self, BadInput> {
        match setting {
            parlab_reference::Setting::Number(number) => Ok(Self::Constant(number)),
            parlab_reference::Setting::Text(text) => Self::parse(&text),
        }
    }
}

impl Formula {
    pub fn parse(text: &str) -> Result<Self, BadInput> {
        if text.len() > MAX_CHARACTERS {
            return Err(BadInput::new(format!("a formula may have {MAX_CHARACTERS} characters")));
        }
        let mut parser = Parser(text);
        parser.sum().filter(|_| parser.0.trim().is_empty()).ok_or_else(|| {
            BadInput::new(format!("cannot read the formula {text:?}; it may hold numbers, names, + - * /, brackets, sqrt(...), rms(ARRAY) and roundings(ARRAY)"))
        })
    }

    pub fn value(&self, lookup: &dyn Fn(&Name) -> f64) -> f64 {
        match self {
            Self::Constant(number) => *number,
            Self::Name(name) => lookup(name),
            Self::Sqrt(inner) => inner.value(lookup).sqrt(),
            Self::Binary(operator, sides) => {
                let left = sides[0].value(lookup);
                let right = sides[1].value(lookup);
                match operator {
                    '+' => left + right,
                    '-' => left - right,
                    '*' => left * right,
                    _ => left / right,
                }
            }
        }
    }

    pub fn names(&self) -> Vec<&Name> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Name(name) => vec![name],
            Self::Sqrt(inner) => inner.names(),
            Self::Binary(_, sides) => sides.iter().flat_map(Self::names).collect(),
        }
    }

    /// The name, if the formula is nothing else.
    pub fn as_name(&self) -> Option<&str> {
        if let Self::Name(Name::Number(name)) = self { Some(name) } else { None }
    }
}

/// Holds what is left to read.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn take(&mut self, any_of: &str) -> Option<char> {
        let rest = self.0.trim_start();
        let first = rest.chars().next().filter(|&first| any_of.contains(first))?;
        self.0 = &rest[1..];
        Some(first)
    }

    fn word(&mut self) -> &'a str {
        let rest = self.0.trim_start();
        let is_exponent_sign = |at: usize| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                && rest[..at].ends_with(['e', 'E'])
                && rest[at..].starts_with(['+', '-'])
        };
        let ends = |&(at, c): &(usize, char)| {
            !(c.is_ascii_alphanumeric() || "_.".contains(c) || is_exponent_sign(at))
        };
        let word;
        (word, self.0) = rest.split_at(rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at));
        word
    }

    fn chain(&mut self, operators: &str, operand: fn(&mut Self) -> Option<Formula>) -> Option<Formula> {
        let mut left = operand(self)?;
        while let Some(operator) = self.take(operators) {
            left = Formula::Binary(operator, Box::new([left, operand(self)?]));
        }
        Some(left)
    }

    fn sum(&mut self) -> Option<Formula> {
        self.chain("+-", |parser| parser.chain("*/", Self::operand))
    }

    fn operand(&mut self) -> Option<Formula> {
        if self.take("-").is_some() {
            return Some(Formula::Binary('-', Box::new([Formula::Constant(0.0), self.operand()?])));
        }
        let word = self.word();
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            return word.parse().ok().map(Formula::Constant);
        }
        if self.take("(").is_none() {
            return (!word.is_empty()).then(|| Formula::Name(Name::Number(word.to_owned())));
        }
        let inner = self.sum()?;
        self.take(")")?;
        match word {
            "" => Some(inner),
            "sqrt" => Some(Formula::Sqrt(Box::new(inner))),
            "rms" => Some(Formula::Name(Name::Rms(inner.as_name()?.to_owned()))),
            "roundings" => Some(Formula::Name(Name::Roundings(inner.as_name()?.to_owned()))),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_arithmetic() {
        let lookup = |name: &Name| if matches!(name, Name::Rms(_)) { 0.5 } else { 9.0 };
        let value = |text| Formula::parse(text).map(|formula| formula.value(&lookup)).ok();
        let values = ["1 + 2 * n", "(1 + 2) * n", "n - 1 - 2", "36 / n / 2", "sqrt(n) * rms(a)", "5e-1+n"];
        assert_eq!(values.map(value), [19.0, 27.0, 6.0, 2.0, 1.5, 9.5].map(Some));
        assert_eq!(["", "n n", "n ^ 2", "(n", "log(n)", "rms(2)", "2n"].map(value), [None; 7]);
    }

    proptest::proptest! {
        #[test]
        fn no_text_makes_it_panic(text in "[-+*/()ne1. é]{0,30}|\\({0,300}") {
            let _ = Formula::parse(&text).map(|formula| formula.value(&|_| 1.0));
        }
    }
}
