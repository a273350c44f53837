//! The crates that solutions in Rust may use: the kit's own choice, and those that a lab adds in `[crates]`.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::Result;
use parlab_base::{files, toml_file};
use serde::Deserialize;

use crate::layout::is_plain_name;

/// What every lab allows beside `parlab_api`, with the versions that suit.
pub const USUAL: [(&str, &str); 3] = [("bytemuck", "1"), ("fearless_simd", "1.3"), ("rayon", "1")];
/// What an mpi track has beside those.
pub const FOR_RANKS: [&str; 2] = ["mpi", "num-complex"];

/// By their names in the registry.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "BTreeMap<String, toml::Value>")]
pub struct Crates(BTreeMap<String, Crate>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Crate {
    version: String,
    #[serde(default)]
    features: Vec<String>,
    default_features: Option<bool>,
}

impl TryFrom<BTreeMap<String, toml::Value>> for Crates {
    type Error = String;

    fn try_from(table: BTreeMap<String, toml::Value>) -> Result<Self, String> {
        let read = |(name, value): (String, toml::Value)| {
            let one = match value {
                toml::Value::String(version) => {
                    Crate { version, features: Vec::new(), default_features: None }
                }
                table => table.try_into().map_err(|error| format!("`{name}`: {}", error.message()))?,
            };
            let version = one.version.trim_start_matches('=').to_owned();
            let numbers: Vec<_> = version.split('.').map(str::parse::<u32>).collect();
            let mut given = USUAL.iter().map(|&(name, _)| name).chain(["parlab-api"]);
            if given.any(|given| given.replace('-', "_") == name.replace('-', "_")) {
                Err(format!("every lab allows `{name}`; take it out"))
            } else if !is_plain_name(&name) || !one.features.iter().all(|feature| is_plain_name(feature)) {
                Err(format!("`{name}`, or one of its features, is no plain name"))
            } else if !matches!(numbers[..], [Ok(_), Ok(_), Ok(_)]) {
                Err(format!(
                    "give `{name}` one whole version, such as \"0.14.0\", so that everyone builds the same code"
                ))
            } else {
                Ok((name, Crate { version, ..one }))
            }
        };
        table.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }
}

impl Crates {
    pub const NONE: &Self = &Self(BTreeMap::new());

    /// Those of the file's `[crates]`. Whatever else it holds is left unread.
    pub fn in_file(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct File {
            #[serde(default)]
            crates: Crates,
        }
        toml_file::parse(path, &files::read_text(path)?, u32::MAX).map(|file: File| file.crates)
    }

    /// The text of a file for [`Crates::in_file`].
    pub fn to_file(&self) -> String {
        format!("format = 1\n\n[crates]\n{}", self.dependencies())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each one's name and version.
    pub fn versions(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, one)| (name.as_str(), one.version.as_str()))
    }

    /// As lines of Cargo's `[dependencies]`.
    pub fn dependencies(&self) -> String {
        let line = |(name, Crate { version, features, default_features }): (&String, &Crate)| {
            let defaults = default_features.unwrap_or(true);
            format!(
                "{name} = {{ version = \"={version}\", features = {features:?}, default-features = {defaults} }}\n"
            )
        };
        self.0.iter().map(line).collect()
    }

    /// All that a solution may use, as Rust spells them.
    pub fn allowed(&self, has_ranks: bool) -> Vec<String> {
        let usual = USUAL.iter().map(|&(name, _)| name).chain(["parlab-api"]);
        let all =
            usual.chain(FOR_RANKS.into_iter().filter(|_| has_ranks)).chain(self.0.keys().map(String::as_str));
        all.map(|name| name.replace('-', "_")).collect()
    }
}
