//! A bundle that is being put together in memory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use parlab_base::error::{OrMachine, Result};
use parlab_base::files;
use parlab_lab::custom::answers::ANSWERS_FILE;
use parlab_lab::custom::prebuilt;
use parlab_lab::layout::{self, BENCH};
use parlab_lab::{BASELINE, Lab, Origin, STUB, Submission, manifest};

use crate::bundle::{INDEX, Index, LABS, WORK, program_path};
use crate::compilers::Compilers;
use crate::parts::Part;
use crate::unit::{Built, Unit, unit_key};

pub(super) fn read_program(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).or_machine("read a built program")
}

/// A machine that lacks a sanitizer packs no build with it. The grader then says which check it has left out.
pub(super) fn unless_tool_is_missing(unit: &Unit, built: Result<Built>) -> Result<Option<Built>> {
    match built {
        Err(_) if unit.sanitizers().contains(&unit.build) => Ok(None),
        built => built.map(Some),
    }
}

pub(super) struct Draft {
    pub index: Index,
    /// The files, by their paths in the bundle.
    pub entries: BTreeMap<String, Vec<u8>>,
}

impl Draft {
    pub fn new(index: Index) -> Self {
        Self { index, entries: BTreeMap::new() }
    }

    pub fn add(&mut self, unit: &Unit, built: Built) -> Result<()> {
        match built {
            Built::Program { path, .. } => _ = self.entries.insert(program_path(unit), read_program(&path)?),
            Built::Errors(errors) => _ = self.index.errors.insert(unit_key(unit), errors),
        }
        Ok(())
    }

    /// The lab's own programs: its oracle, its generator and its checker.
    pub fn add_parts(&mut self, compilers: &Compilers, lab: &Lab) -> Result<()> {
        for part in Part::all(lab)? {
            let unit = part.unit();
            self.add(&unit, compilers.build(&unit)?)?;
        }
        Ok(())
    }

    /// The whole lab goes along, so that the bundle is run against the lab that it was built for.
    pub fn add_sources(&mut self, lab: &Lab, submission: &Submission) -> Result<()> {
        let name = &lab.name;
        let folder = &lab.folder;
        let root = format!("{}/{name}", if lab.is_handed_out() { layout::HANDED_OUT_LABS } else { LABS });
        let solutions = ["solution", "variants", "mistakes"].into_iter().flat_map(|group| {
            folder.folders(group).into_iter().map(move |solution| format!("{group}/{solution}"))
        });
        let sources =
            solutions.chain([STUB, BENCH].map(str::to_owned)).flat_map(|solution| folder.tree(&solution));
        let data = lab.data_files().into_iter().chain(lab.part_files()).chain([prebuilt::path()]);
        let others = data.chain([ANSWERS_FILE, manifest::FILE].map(str::to_owned));
        for path in sources.chain(others.filter(|file| folder.has(file))) {
            self.entries.insert(format!("{root}/{path}"), folder.data(&path)?);
        }
        if let Some(baseline) = baseline(lab)?.filter(|baseline| lab.prebuilt_for(baseline).is_none()) {
            self.add_files(&format!("{root}/{BASELINE}"), &baseline);
        }
        if let Origin::Student(_) = submission.origin {
            self.add_files(&format!("{WORK}/{name}"), submission);
        }
        Ok(())
    }

    fn add_files(&mut self, folder: &str, solution: &Submission) {
        for (file, text) in &solution.files {
            self.entries.insert(format!("{folder}/{file}"), text.clone().into_bytes());
        }
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.entries.insert(INDEX.to_owned(), self.index.to_json()?);
        files::zip(self.entries)
    }
}

/// `None` in a handout that keeps it back.
pub(super) fn baseline(lab: &Lab) -> Result<Option<Submission>> {
    lab.has_baseline().then(|| lab.shipped(BASELINE)).transpose()
}
