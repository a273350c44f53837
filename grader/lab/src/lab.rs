//! A lab: its folder, its `lab.toml`, and the problem that it sets.

use std::sync::Arc;

use parlab_base::error::{Error, Result};
use parlab_base::{format, hash};
use parlab_reference::{Precision, Values};

use crate::catalog::Catalog;
use crate::custom::Sources;
use crate::custom::answers::STORED_SEED;
use crate::custom::generator::Generate;
use crate::definition::Definition;
use crate::folder::Folder;
use crate::layout;
use crate::manifest::{Case, Manifest, TrackPlan};
use crate::points::Points;
use crate::track::Track;

/// A lab's folder, its `lab.toml`, and the code that knows what is right in it.
#[derive(Clone)]
pub struct Lab {
    pub name: String,
    /// What names it on a command line.
    pub argument: String,
    pub manifest: Manifest,
    pub problem: Arc<Definition>,
    pub folder: Folder,
    pub catalog: Catalog,
    /// The language that its hints are worded for.
    pub spoken: crate::language::Language,
}

impl Lab {
    /// Whether this is the copy in a student's folder, which has no solutions.
    pub fn is_handed_out(&self) -> bool {
        matches!(&self.folder, Folder::Disk(path) if path.parent().is_some_and(|labs| labs.ends_with(layout::HANDED_OUT_LABS)))
    }

    /// For a command that needs what a handout keeps back.
    pub fn refuse_students_copy(&self) -> Result<()> {
        if self.is_handed_out() {
            return Err(Error::usage(format!(
                "this {} is a student's copy; name the lab's own folder",
                self.name
            )));
        }
        Ok(())
    }

    pub fn plan(&self, track: Track) -> Result<&TrackPlan> {
        self.manifest.tracks.get(&track).ok_or_else(|| {
            let tracks: Vec<_> = self.tracks().map(Track::name).collect();
            Error::usage(format!("{} has no {track} track; it has {}", self.name, format::listed(&tracks)))
        })
    }

    /// The rubric of `track`. A track that it lacks has no points.
    pub fn points(&self, track: Track) -> Points {
        self.plan(track).map(|plan| plan.points.clone()).unwrap_or_default()
    }

    pub fn tracks(&self) -> impl Iterator<Item = Track> {
        self.manifest.tracks.keys().copied()
    }

    /// The track that the baseline is written for.
    pub fn baseline_track(&self) -> Track {
        if self.problem.distributed().is_some() && self.problem.custom().is_none() {
            Track::Mpi
        } else {
            Track::Cpu
        }
    }

    /// The precisions that a solution is built for; one `None` if the lab has no real numbers.
    pub fn precisions(&self) -> Vec<Option<Precision>> {
        let signature = self.problem.signature();
        if signature.has_real() { signature.precisions.into_iter().map(Some).collect() } else { vec![None] }
    }

    pub fn case(&self, name: &str) -> Result<&Case> {
        self.manifest.cases.iter().find(|case| case.name() == name).ok_or_else(|| {
            let names: Vec<_> = self.manifest.cases.iter().map(Case::name).collect();
            Error::usage(format!("{} has no case `{name}`; {}", self.name, format::suggestion(name, &names)))
        })
    }

    /// The seed of every case's inputs, in a handout that holds the answers to those alone.
    pub fn stored_seed(&self) -> Option<u64> {
        self.problem.custom().filter(|custom| custom.is_sealed()).map(|_| STORED_SEED)
    }

    /// The files that its cases and its other recipes read.
    pub fn data_files(&self) -> Vec<String> {
        let Manifest { cases, tracks, .. } = &self.manifest;
        let recipes =
            cases.iter().map(|case| &case.input).chain(tracks.values().flat_map(TrackPlan::recipes));
        let in_recipes =
            recipes.filter_map(|recipe| Some(self.problem.custom()?.files_in(&recipe.settings())));
        cases
            .iter()
            .filter_map(|case| Some(case.file.as_ref()?.get_ref().clone()))
            .chain(in_recipes.flatten())
            .collect()
    }

    /// The sources of its generator and its checker, as far as they are here.
    pub fn part_files(&self) -> Vec<String> {
        self.problem
            .custom()
            .into_iter()
            .flat_map(|custom| custom.parts().filter_map(|(part, _)| custom.file_of(part)))
            .collect()
    }

    /// The inputs of one round of a case.
    pub fn inputs(
        &self,
        case: &Case,
        precision: Option<Precision>,
        seed: u64,
        round: usize,
    ) -> Result<Values> {
        self.inputs_made_by(None, case, precision, seed, round)
    }

    /// The same, where `generator` takes the place of the lab's own.
    pub fn inputs_made_by(
        &self,
        generator: Option<&Generate>,
        case: &Case,
        precision: Option<Precision>,
        seed: u64,
        round: usize,
    ) -> Result<Values> {
        let precision = precision.unwrap_or(Precision::F64);
        let recipe = case.input.settings();
        let seed = hash::derive_seed(self.stored_seed().unwrap_or(seed), &format!("{}/{round}", case.name()));
        let sources = Sources { folder: case.folder.as_ref(), generator };
        let file = case
            .file
            .as_ref()
            .map(|file| self.catalog.case_file(sources.folder.unwrap_or(&self.folder), file.get_ref()));
        let inputs = match (file.transpose()?, self.problem.custom()) {
            (Some(file), Some(custom)) => {
                custom.import_from(sources, &file, &recipe, precision).map(|imported| imported.inputs)
            }
            (Some(file), None) => {
                self.problem.import(&file, &recipe, precision).map(|imported| imported.inputs)
            }
            (None, Some(custom)) => custom.generate_from(sources, &recipe, precision, seed),
            (None, None) => self.problem.generate(&recipe, precision, seed),
        };
        inputs.map_err(|cause| Error::usage(format!("{}, case `{}`: {cause}", self.name, case.name())))
    }
}
