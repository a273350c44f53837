//! The problem that a lab sets: one of the kit's, or one that its `lab.toml` declares.

use std::ops::Deref;

use parlab_base::format;
use parlab_base::toml_file::TomlError;
use parlab_reference::{BuiltIn, Problem};

use crate::catalog::Catalog;
use crate::custom::{Custom, KIND};
use crate::folder::Folder;
use crate::manifest::Manifest;
use crate::track::Track;

pub enum Definition {
    BuiltIn(Box<dyn BuiltIn>),
    Custom(Box<Custom>),
}

impl Definition {
    pub(crate) fn new(manifest: &Manifest, folder: &Folder, catalog: Catalog) -> Result<Self, TomlError> {
        let kind = manifest.kind.get_ref();
        let kinds = [&parlab_reference::KINDS[..], &[KIND]].concat();
        let why = match (parlab_reference::lab(kind), &manifest.problem) {
            (Some(problem), None) => return Ok(Self::BuiltIn(problem)),
            (None, Some(spec)) if kind == KIND => {
                let has_ranks = manifest.tracks.contains_key(&Track::Mpi);
                return Ok(Self::Custom(Box::new(Custom::new(spec, has_ranks, folder, catalog)?)));
            }
            _ if kinds.contains(&kind.as_str()) => {
                "a [problem] table goes with the kind `custom`, and with no other".to_owned()
            }
            _ => format!("unknown kind `{kind}`; {}", format::suggestion(kind, &kinds)),
        };
        Err(TomlError::new(manifest.kind.span(), why))
    }

    /// Present in a lab of one's own.
    pub fn custom(&self) -> Option<&Custom> {
        match self {
            Self::BuiltIn(_) => None,
            Self::Custom(custom) => Some(custom),
        }
    }
}

impl Deref for Definition {
    type Target = dyn Problem;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::BuiltIn(problem) => &**problem,
            Self::Custom(custom) => &**custom,
        }
    }
}
