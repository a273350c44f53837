//! Reading the TOML files that people write, with errors that name their line.

use std::ops::Range;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::error::{Error, Result};

/// What is wrong with a TOML text, and where.
#[derive(Debug)]
pub struct TomlError {
    span: Range<usize>,
    message: String,
}

impl TomlError {
    pub fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    /// The error as the user reads it, with the number and the text of its line.
    pub fn in_file(self, path: &Path, text: &str) -> Error {
        let line = text.bytes().take(self.span.start).filter(|&byte| byte == b'\n').count();
        let source: String = text.lines().nth(line).unwrap_or_default().trim().chars().take(120).collect();
        Error::in_file(path, format!("line {}: {}\n  | {source}", line + 1, self.message))
    }
}

impl From<toml::de::Error> for TomlError {
    fn from(error: toml::de::Error) -> Self {
        Self::new(error.span().unwrap_or_default(), error.message())
    }
}

/// Parses `text`, which was read from `path`. Its `format` key may be at most `newest`.
pub fn parse<T: DeserializeOwned>(path: &Path, text: &str, newest: u32) -> Result<T> {
    let parsed = check_format(text, newest).and_then(|()| Ok(toml::from_str(text)?));
    parsed.map_err(|error| error.in_file(path, text))
}

fn check_format(text: &str, newest: u32) -> Result<(), TomlError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<Spanned<u32>>,
    }

    match toml::from_str::<Versioned>(text)?.format {
        Some(format) if !(1..=newest).contains(format.get_ref()) => Err(TomlError::new(
            format.span(),
            format!("this parlab reads formats 1 to {newest}; for a later one, update parlab"),
        )),
        _ => Ok(()),
    }
}
