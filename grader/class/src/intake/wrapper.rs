//! Tells a folder that wraps a whole class, such as Gradescope's `assignment_1_export`, from one student's folder.

use std::collections::BTreeSet;

use parlab_base::format;
use parlab_lab::Lab;

use super::download::DownloadEntry;
use super::entry::{is_hidden, is_ignored, split_top};
use super::entry_name;
use super::known::KnownStudents;
use crate::download_format::DownloadFormat;

/// A student is unlikely to hand in this many folders that each hold a solution.
const SURELY_A_CLASS: usize = 4;

/// The distinct entries at the top of sorted `entries`, and whether each is a folder.
pub fn top_names(entries: &[DownloadEntry]) -> Vec<(&str, bool)> {
    let mut names: Vec<_> = entries
        .iter()
        .map(|entry| split_top(&entry.path))
        .map(|(name, is_folder, _)| (name, is_folder))
        .collect();
    names.dedup();
    names
}

pub struct Unwrapper<'a> {
    pub lab: &'a Lab,
    pub known: &'a KnownStudents,
    /// Whether an entry of this name may hold work.
    pub may_be_work: &'a dyn Fn(&str) -> bool,
    /// Whether the user named a folder, which is then the one that holds the students.
    pub is_on_disk: bool,
}

impl Unwrapper<'_> {
    /// Takes off the folders that wrap the class. The error says what cannot be told.
    pub fn unwrap(&self, mut entries: Vec<DownloadEntry>) -> Result<Vec<DownloadEntry>, String> {
        loop {
            entries.retain(|entry| !entry.path.is_empty() && !is_hidden(split_top(&entry.path).0));
            let only = match top_names(&entries)[..] {
                [(name, true)] if entry_name::recognise(&[(name, true)]) == DownloadFormat::Folders => name,
                _ => return Ok(entries),
            };
            let mut inside = entries.clone();
            for entry in &mut inside {
                entry.path.drain(..=only.len());
            }
            inside.retain(|entry| !entry.path.is_empty() && !is_ignored(split_top(&entry.path).0));
            if !self.wraps_a_class(only, &inside)? {
                return Ok(entries);
            }
            entries = inside;
        }
    }

    fn wraps_a_class(&self, folder: &str, inside: &[DownloadEntry]) -> Result<bool, String> {
        let names = top_names(inside);
        if self.known.has(folder) {
            return Ok(false);
        }
        if entry_name::recognise(&names) != DownloadFormat::Folders {
            return Ok(true);
        }
        let is_own = |name: &str| {
            name == "src"
                || name == self.lab.name
                || self.lab.catalog.built_in(name).is_some()
                || self.lab.possible_files().iter().any(|file| file == name)
        };
        let students: BTreeSet<_> = (inside.iter().filter(|entry| (self.may_be_work)(&entry.path)))
            .filter_map(|entry| {
                let (name, is_folder, _) = split_top(&entry.path);
                Some(entry_name::parse(DownloadFormat::Folders, name, is_folder)?.id)
            })
            .collect();
        let holds_only_a_class = || match names[..] {
            [(name, true)] => {
                let below = |entry: &DownloadEntry| {
                    let mut entry = entry.clone();
                    entry.path.drain(..=name.len());
                    entry
                };
                let deeper: Vec<_> =
                    inside.iter().map(below).filter(|entry| !entry.path.is_empty()).collect();
                self.wraps_a_class(name, &deeper) == Ok(true)
            }
            _ => false,
        };
        match students.len() {
            _ if students.iter().any(|id| self.known.has(id)) => Ok(true),
            _ if names.iter().any(|(name, _)| is_own(name)) => Ok(false),
            0 => Ok(false),
            1 if holds_only_a_class() => Ok(true),
            1 if self.is_on_disk => Ok(false),
            SURELY_A_CLASS.. => Ok(true),
            count if self.known.is_empty() => Ok(count > 1),
            _ => {
                let students =
                    format::listed(&students.iter().map(|id| format!("`{id}`")).collect::<Vec<_>>());
                Err(format!(
                    "it is not clear whether the student is `{folder}` or {students}; list the student in a --roster, \
                     or name a folder that has the student's own folder directly in it"
                ))
            }
        }
    }
}
