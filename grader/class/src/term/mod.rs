//! Joins several labs' results into one gradebook.

mod files;
mod gradebook;
mod join;
mod total;

use std::path::{Path, PathBuf};

pub use gradebook::Term;
use parlab_base::error::{Error, Result};
use parlab_base::files::resolve;
use parlab_base::format::counted;
use parlab_lab::Lab;
use total::TermLab;
pub use total::TermRules;

use crate::lists::{self, Roster};
use crate::session::{ClassSession, InstructorFiles};

pub struct TermSettings<'a> {
    /// The results folders, in the order in which the labs were due.
    pub folders: &'a [PathBuf],
    /// One for each folder. Without them, the labs count alike.
    pub weights: &'a [f64],
    pub rules: TermRules,
    pub title: &'a str,
    pub roster: Option<&'a Path>,
}

impl TermSettings<'_> {
    fn check(&self) -> Result<()> {
        let folders = counted(self.folders.len(), "results folder", "results folders");
        let counting = if self.weights.is_empty() {
            self.folders.len()
        } else {
            self.weights.iter().filter(|&&weight| weight > 0.0).count()
        };
        let repeated = self.folders.iter().enumerate().find(|(place, folder)| {
            self.folders[..*place].iter().any(|earlier| resolve(earlier) == resolve(folder))
        });
        if let Some((_, folder)) = repeated {
            Err(Error::in_file(
                folder,
                "this folder is named twice; to make it count for more, use --weights",
            ))
        } else if !self.weights.is_empty() && self.weights.len() != self.folders.len() {
            Err(Error::usage(format!(
                "--weights has {} for {folders}; give one for each",
                counted(self.weights.len(), "number", "numbers")
            )))
        } else if self.rules.drop_lowest >= counting {
            Err(Error::usage("no lab would be left to count; drop fewer, or give more of them a weight"))
        } else {
            Ok(())
        }
    }

    /// A folder's own name, or its path if another has that name too.
    fn name(&self, folder: &Path) -> String {
        let own = |folder: &Path| resolve(folder).file_name().map(|name| name.to_string_lossy().into_owned());
        let is_alone = self.folders.iter().filter(|other| own(other) == own(folder)).count() == 1;
        own(folder).filter(|_| is_alone).unwrap_or_else(|| folder.display().to_string())
    }

    /// Works each lab's marks out afresh, as `class rescore` would, and writes the term's files into `out`.
    pub fn write(self, open_lab: impl Fn(&str) -> Result<Lab>, out: &Path) -> Result<Term> {
        self.check()?;
        let roster = self
            .roster
            .map(|path| lists::read(path, |text| Roster::parse(text, self.title, None)))
            .transpose()?;
        let mut labs = Vec::new();
        let mut all_marks = Vec::new();
        for (place, folder) in self.folders.iter().enumerate() {
            let mut session = ClassSession::open(folder, &open_lab, InstructorFiles::default())?;
            self.roster.map(|export| session.see_export(export)).transpose()?;
            let marks = session.marks()?;
            let weight = self.weights.get(place).copied().unwrap_or(1.0);
            labs.push(TermLab {
                name: self.name(folder),
                lab: marks.lab.clone(),
                weight,
                out_of: marks.out_of,
                late: session.course().late,
            });
            all_marks.push(marks);
        }
        let mut term =
            Term::new(self.title, self.rules, labs, &all_marks.iter().collect::<Vec<_>>(), roster.as_ref());
        term.write(out, roster.as_ref())?;
        Ok(term)
    }
}
