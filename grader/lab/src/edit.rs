//! `edit.toml`: a solution given as changes to another, so that it follows when the other changes.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::Result;
use parlab_base::toml_file;
use parlab_reference::BadInput;
use serde::Deserialize;

use crate::layout::STATEMENT;

pub const FILE: &str = "edit.toml";
const FORMAT: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    #[serde(rename = "format")]
    _format: u32,
    /// The solution to start from.
    pub from: String,
    diagnosis: Option<String>,
    /// Builds a solution in C as C++.
    pub language: Option<crate::language::Language>,
    /// Old and new text, in the order in which they are applied.
    #[serde(default)]
    replace: Vec<(String, String)>,
}

impl Edit {
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        toml_file::parse(path, text, FORMAT)
    }

    /// Changes `files`, and returns the names of those that it changed.
    pub fn apply(&self, files: &mut BTreeMap<String, String>) -> Result<Vec<String>, BadInput> {
        let before = files.clone();
        for (old, new) in &self.replace {
            if old.is_empty() || !files.values().any(|text| text.contains(old)) {
                return Err(BadInput::new(format!(
                    "{} has no {old:?} to replace; bring this edit up to date",
                    self.from
                )));
            }
            files.values_mut().for_each(|text| *text = text.replace(old, new));
        }
        let changed = files.iter_mut().filter(|(name, text)| before[*name] != **text);
        let state = |(name, text): (&String, &mut String)| {
            text.extend(self.diagnosis.iter().map(|diagnosis| format!("\n// {STATEMENT} {diagnosis}\n")));
            name.clone()
        };
        Ok(changed.map(state).collect())
    }
}
