//! The files that a new lab starts from.

use std::collections::BTreeMap;

use include_dir::Dir;
use parlab_base::error::{Error, Result};

use crate::folder::Folder;
use crate::lab::Lab;
use crate::layout::STUB;

/// The template of a lab that starts from no other.
const FRESH: &str = "fresh";

const README: &str = "README.md";

type Files = BTreeMap<String, Vec<u8>>;

/// A folder for each kind of built-in lab that a new one can start from.
#[derive(Debug, Clone, Copy)]
pub struct Templates {
    pub folders: &'static Dir<'static>,
}

impl Templates {
    /// The files of a new lab called `name`. A lab of one's own is copied whole. A built-in one gives its handout
    /// and stub to its template.
    pub fn starting_files(&self, name: &str, source: Option<&Lab>) -> Result<Files> {
        let Some(lab) = source else { return self.files_of(FRESH) };
        lab.refuse_students_copy()?;
        let mut all = if lab.manifest.problem.is_some() {
            contents(&lab.folder, lab.folder.tree(""))?
        } else {
            let template = self.files_of(lab.manifest.kind.get_ref())?;
            // A template with a handout of its own has another function too, for which the stub is written anew.
            let readme = [README.to_owned()].into_iter().filter(|file| lab.folder.has(file));
            let inherited = readme.chain(lab.folder.tree(STUB)).filter(|_| !template.contains_key(README));
            contents(&lab.folder, inherited.collect())?.into_iter().chain(template).collect()
        };
        if let Some(readme) = all.get_mut(README) {
            *readme = renamed(&String::from_utf8_lossy(readme), &lab.name, name).into_bytes();
        }
        Ok(all)
    }

    fn files_of(&self, kind: &str) -> Result<Files> {
        let template = self.folders.get_dir(kind).map(Folder::Embedded);
        let template = template.ok_or_else(|| Error::usage(format!("a lab cannot start from {kind}")))?;
        contents(&template, template.tree(""))
    }
}

fn contents(folder: &Folder, paths: Vec<String>) -> Result<Files> {
    paths.into_iter().map(|path| Ok((path.clone(), folder.data(&path)?))).collect()
}

/// A handout whose commands name the lab `new` where they named `old`.
fn renamed(readme: &str, old: &str, new: &str) -> String {
    let verbs = ["check", "grade", "run", "profile", "reset", "hint", "submit", "bench", "diverge"];
    verbs.iter().fold(readme.to_owned(), |text, verb| {
        text.replace(&format!("parlab {verb} {old}"), &format!("parlab {verb} {new}"))
    })
}
