//! Finds a student's work in their folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::{files, toml_file};
use serde::Deserialize;

use crate::catalog::Catalog;
use crate::folder::{Folder, MAX_DEPTH};
use crate::lab::Lab;
use crate::language::Language;
use crate::layout::{self, FOLDER_FORMAT, HANDED_OUT_LABS, KERNEL_FILE, MARKER, is_student_root};
use crate::manifest;
use crate::track::Track;

/// Where a student's work is.
#[derive(Debug, Clone, Default)]
pub struct StudentFolder {
    /// The folder that was named, or the current one as an empty path.
    start: PathBuf,
    /// Whether it was made when the built-in labs had their first rubric.
    pub has_first_rubric: bool,
    /// The language that it was made for, unless that was left to each lab.
    pub language: Option<Language>,
}

fn has_work(folder: &Path) -> bool {
    let mains = [Track::Cpu, Track::Gpu, Track::Mpi]
        .into_iter()
        .flat_map(|track| Language::CHOICES.map(|language| language.main_file(track)));
    mains.chain([KERNEL_FILE.to_owned()]).any(|file| folder.join(file).is_file())
}

impl StudentFolder {
    /// `dir` may be the whole folder or one lab's part of it. A folder that `init` did not make will do too.
    pub fn open(dir: Option<&Path>) -> Result<Self> {
        if let Some(dir) = dir.filter(|dir| !dir.is_dir()) {
            return Err(Error::in_file(dir, "there is no such folder; `parlab init DIR` makes one"));
        }
        let mut folder = Self::around(dir.unwrap_or(Path::new("")));
        #[derive(Deserialize)]
        struct Marker {
            format: u32,
            language: Option<Language>,
        }
        let marker = folder.root().join(MARKER);
        if marker.is_file() {
            let marker: Marker = toml_file::parse(&marker, &files::read_text(&marker)?, FOLDER_FORMAT)?;
            folder.has_first_rubric = marker.format == 1;
            folder.language = marker.language;
        }
        Ok(folder)
    }

    /// From a folder of helpers within a lab's folder, it is that lab's. The marker is left unread.
    pub(crate) fn around(start: &Path) -> Self {
        let above = |levels: usize| start.join(PathBuf::from_iter(std::iter::repeat_n("..", levels)));
        let root = (0..MAX_DEPTH).find(|&levels| is_student_root(&above(levels)));
        let lab = root.filter(|&levels| levels > 1 && !has_work(start)).map(|levels| above(levels - 1));
        Self { start: lab.filter(|lab| has_work(lab)).unwrap_or_else(|| start.to_owned()), ..Self::default() }
    }

    /// The folder that holds `.parlab`, or would.
    pub fn root(&self) -> PathBuf {
        let above = self.start.join("..");
        if !is_student_root(&self.start) && is_student_root(&above) { above } else { self.start.clone() }
    }

    fn own_name(&self) -> Option<String> {
        Some(Path::new(".").join(&self.start).canonicalize().ok()?.file_name()?.to_str()?.to_owned())
    }

    /// The folder of the lab called `name`, if a handout brought it along.
    pub fn handed_out(&self, name: &str) -> Option<PathBuf> {
        let folder = self.root().join(HANDED_OUT_LABS).join(name);
        (layout::is_plain_name(name) && folder.join(manifest::FILE).is_file()).then_some(folder)
    }

    /// What names `lab` from the current folder.
    pub fn argument(&self, lab: &str) -> String {
        let elsewhere = self.handed_out(lab).filter(|_| !self.start.as_os_str().is_empty());
        elsewhere.map_or_else(|| lab.to_owned(), |folder| folder.to_string_lossy().into_owned())
    }

    /// The built-in and handed-out labs that have work here. Inside one lab's folder, that is the only one.
    pub fn labs(&self, catalog: Catalog) -> Vec<String> {
        let own_name = self.own_name().filter(|_| has_work(&self.start));
        let handed_out = Folder::Disk(self.root().join(HANDED_OUT_LABS)).folders("");
        let names = BTreeSet::from_iter([catalog.names(), handed_out].concat()).into_iter();
        names.filter(|name| Some(name) == own_name.as_ref() || has_work(&self.start.join(name))).collect()
    }

    /// The folder of one lab's files.
    pub fn lab_folder(&self, lab: &Lab) -> PathBuf {
        let has_work = |folder: &Path| lab.possible_files().iter().any(|file| folder.join(file).is_file());
        let is_this_lab = self.own_name().as_ref() == Some(&lab.name);
        let is_another_lab = !is_this_lab && self.root() != self.start;
        if is_this_lab && self.root() != self.start
            || !is_another_lab && has_work(&self.start) && !has_work(&self.start.join(&lab.name))
        {
            return self.start.clone();
        }
        self.root().join(&lab.name)
    }
}
