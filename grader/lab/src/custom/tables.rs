//! The tables within `[problem]`, as they are read. Each has a module that checks it and acts on it.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

/// A setting's default, which also gives its type.
#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "a number, or a list of words")]
pub(super) enum SettingDefault {
    Whole(usize),
    Number(f64),
    Choice(Vec<String>),
}

/// The `[problem.generator]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GeneratorSpec {
    pub(super) makes: Spanned<Vec<Spanned<String>>>,
    #[serde(default)]
    pub(super) settings: BTreeMap<Spanned<String>, SettingDefault>,
    /// Whether students get its source.
    #[serde(default)]
    pub public: bool,
}

/// The `[problem.checker]` table.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckerSpec {
    /// By default, every output.
    pub(super) judges: Option<Vec<Spanned<String>>>,
    #[serde(default = "yes")]
    pub needs_expected: bool,
    /// Whether students get its source.
    #[serde(default)]
    pub public: bool,
}

fn yes() -> bool {
    true
}

/// The `[problem.sparse]` table: which parameters hold the parts of a sparse matrix or a graph.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SparseSpec {
    pub(super) row_starts: Option<Spanned<String>>,
    pub(super) rows: Option<Spanned<String>>,
    pub(super) columns: Spanned<String>,
    pub(super) values: Option<Spanned<String>>,
    pub(super) height: Option<Spanned<String>>,
    pub(super) width: Option<Spanned<String>>,
    #[serde(default)]
    pub(super) symmetric: bool,
}

/// The `[problem.mpi]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct MpiSpec {
    /// The parameter that says which rank is the root. Without one, it is rank 0.
    pub(super) root: Option<Spanned<String>>,
    pub(super) threads: bool,
    pub(super) point_to_point: bool,
}
