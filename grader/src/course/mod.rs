//! Labs and submissions, as the rest of the grader sees them.

mod edit;
mod folder;
pub mod manifest;
pub mod student;
mod submission;

use std::path::Path;

pub use folder::Folder;
use manifest::{Case, Manifest, TrackPlan};
use parlab_reference::{Lab, Precision, Values};
use serde::{Deserialize, Serialize};
pub use submission::{BASELINE, GROUPS, Origin, REFERENCE, STATEMENT, STUB, Submission};

use crate::error::{Error, Result};
use crate::{files, words};

/// A way of solving a lab.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Track {
    /// Rust and rayon
    Cpu,
    /// CUDA, on a card or the simulator
    Gpu,
    /// Message passing
    Mpi,
}

impl Track {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
            Self::Mpi => "mpi",
        }
    }

    /// The Rust file that holds the track's function.
    pub fn rust_file(self) -> String {
        format!("{self}.rs")
    }
}

impl std::fmt::Display for Track {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.name())
    }
}

/// The file that holds a gpu track's kernels.
pub const KERNEL_FILE: &str = "kernel.cu";

/// A lab's folder, its `lab.toml`, and the code that knows what is right in it.
pub struct Assignment {
    pub name: String,
    /// What names it on a command line.
    pub argument: String,
    pub manifest: Manifest,
    pub lab: Box<dyn Lab>,
    pub folder: Folder,
}

impl Assignment {
    /// A built-in or handed-out lab by its name, or any lab by the path of its folder.
    pub fn open(lab: &str) -> Result<Self> {
        // Shell completion leaves a slash after the name of a student's folder for the lab.
        let (path, name) = (Path::new(lab), lab.trim_start_matches("./").trim_end_matches('/'));
        let has_manifest = path.join(manifest::FILE).is_file();
        if let Some(copy) = student::StudentFolder::default().handed_out(name).filter(|_| !has_manifest) {
            return Ok(Self { argument: name.to_owned(), ..Self::from_path(&copy)? });
        }
        match Folder::built_in(name) {
            Some(folder) if !has_manifest || name == lab => Self::from_folder(name, name, folder),
            _ if has_manifest => Self::from_path(path),
            _ if path.is_dir() => {
                Err(Error::in_file(path, "this folder has no lab.toml; for a student's folder use --dir"))
            }
            _ => Err(Error::usage(format!(
                "there is no lab `{lab}`; {}",
                words::suggestion(lab, &Folder::built_in_names())
            ))),
        }
    }

    pub fn from_path(path: &Path) -> Result<Self> {
        let whole = path.canonicalize().map_err(|error| Error::in_file(path, error))?;
        let name = whole.file_name().unwrap_or_default().to_string_lossy();
        if !manifest::is_plain_name(&name) {
            return Err(Error::in_file(
                path,
                "a lab takes its name from its folder; use only letters, digits, `-` and `_`",
            ));
        }
        Self::from_folder(&name, &path.to_string_lossy(), Folder::Disk(path.to_owned()))
    }

    /// The same lab, for a caller that will change its manifest.
    pub fn reopen(&self) -> Result<Self> {
        Self::from_folder(&self.name, &self.argument, self.folder.clone())
    }

    fn from_folder(name: &str, argument: &str, folder: Folder) -> Result<Self> {
        let text = folder.text(manifest::FILE)?.unwrap_or_default();
        let (manifest, lab) = Manifest::parse(&text, &folder)
            .map_err(|cause| Error::in_file(&Path::new(argument).join(manifest::FILE), cause))?;
        Ok(Self { name: name.to_owned(), argument: argument.to_owned(), manifest, lab, folder })
    }

    /// Whether this is the copy in a student's folder, which has no solutions.
    pub fn is_handed_out(&self) -> bool {
        matches!(&self.folder, Folder::Disk(path) if path.parent().is_some_and(|labs| labs.ends_with(student::LABS)))
    }

    pub fn plan(&self, track: Track) -> Result<&TrackPlan> {
        self.manifest.tracks.get(&track).ok_or_else(|| {
            let tracks: Vec<_> = self.tracks().map(Track::name).collect();
            Error::usage(format!("{} has no {track} track; it has {}", self.name, words::listed(&tracks)))
        })
    }

    pub fn tracks(&self) -> impl Iterator<Item = Track> {
        self.manifest.tracks.keys().copied()
    }

    /// The track that the baseline is written for.
    pub fn baseline_track(&self) -> Track {
        if self.lab.distributed().is_some() { Track::Mpi } else { Track::Cpu }
    }

    /// The precisions that a solution is built for; one `None` if the lab has no real numbers.
    pub fn precisions(&self) -> Vec<Option<Precision>> {
        let signature = self.lab.signature();
        if signature.has_real() { signature.precisions.into_iter().map(Some).collect() } else { vec![None] }
    }

    pub fn case(&self, name: &str) -> Result<&Case> {
        self.manifest.cases.iter().find(|case| case.name() == name).ok_or_else(|| {
            let names: Vec<_> = self.manifest.cases.iter().map(Case::name).collect();
            Error::usage(format!("{} has no case `{name}`; {}", self.name, words::suggestion(name, &names)))
        })
    }

    /// The inputs of one round of a case.
    pub fn inputs(
        &self,
        case: &Case,
        precision: Option<Precision>,
        seed: u64,
        round: usize,
    ) -> Result<Values> {
        let (precision, recipe) = (precision.unwrap_or(Precision::F64), case.input.settings());
        let seed = self.answer_key().only_seed().unwrap_or(seed);
        let inputs = match &case.file {
            Some(file) => self
                .lab
                .import(
                    &case.folder.as_ref().unwrap_or(&self.folder).data(file.get_ref())?,
                    &recipe,
                    precision,
                )
                .map(|imported| imported.inputs),
            None => self.lab.generate(
                &recipe,
                precision,
                files::derive_seed(seed, &format!("{}/{round}", case.name())),
            ),
        };
        inputs.map_err(|cause| Error::usage(format!("{}, case `{}`: {cause}", self.name, case.name())))
    }
}
