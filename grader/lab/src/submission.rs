//! A solution's source files, from a student or from the lab's own folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parlab_base::{format, hash};

use crate::lab::Lab;
use crate::layout::{self, KERNEL_FILE, STATEMENT};
use crate::track::{Language, Track};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// One of the lab's own, by name.
    Shipped(String),
    /// The folder that holds a student's files.
    Student(PathBuf),
}

/// The files that `lab.toml` lists, and nothing else.
#[derive(Debug, Clone)]
pub struct Submission {
    pub origin: Origin,
    pub language: Language,
    pub files: BTreeMap<String, String>,
}

impl Submission {
    /// What reports call it.
    pub fn label(&self) -> &str {
        match &self.origin {
            Origin::Shipped(name) => name,
            Origin::Student(_) => "yours",
        }
    }

    /// The flags that select it on a command line, after a space.
    pub fn flags(&self) -> String {
        match &self.origin {
            Origin::Shipped(name) => format!(" --solution {}", format::shell_word(name)),
            Origin::Student(folder)
                if folder == Path::new("")
                    || folder.parent() == Some(Path::new("")) && layout::is_student_root(Path::new(".")) =>
            {
                String::new()
            }
            Origin::Student(folder) => format!(" --dir {}", format::shell_word(folder)),
        }
    }

    /// The path by which the reader knows `file`.
    pub fn path(&self, file: &str) -> String {
        match &self.origin {
            Origin::Shipped(_) => file.to_owned(),
            Origin::Student(folder) => folder.join(file).display().to_string(),
        }
    }

    /// The files of `track` that it holds.
    pub fn sources<'a>(&'a self, lab: &'a Lab, track: Track) -> impl Iterator<Item = (&'a str, &'a str)> {
        let listed = lab.manifest.tracks.get(&track).into_iter().flat_map(|plan| plan.files.get_ref());
        listed.filter_map(|name| Some((name.as_str(), self.files.get(name)?.as_str())))
    }

    /// The SHA-256 of each of those.
    pub fn hashes(&self, lab: &Lab, track: Track) -> BTreeMap<String, String> {
        self.sources(lab, track).map(|(name, text)| (name.to_owned(), hash::sha256(text))).collect()
    }

    /// The files of `track` that it lacks.
    pub fn missing<'a>(&self, lab: &'a Lab, track: Track) -> Vec<&'a str> {
        let listed = lab.manifest.tracks.get(&track).into_iter().flat_map(|plan| plan.files.get_ref());
        listed.filter(|name| !self.files.contains_key(*name)).map(String::as_str).collect()
    }

    pub fn has(&self, lab: &Lab, track: Track) -> bool {
        self.sources(lab, track).next().is_some()
    }

    /// The diagnosis that a mistake says it should get.
    pub fn stated_diagnosis<'a>(&'a self, lab: &'a Lab, track: Track) -> Option<&'a str> {
        let mut lines = self.sources(lab, track).flat_map(|(_, text)| text.lines());
        lines.find_map(|line| line.split_once(STATEMENT)?.1.split_whitespace().next())
    }

    pub fn kernel(&self) -> Option<&str> {
        self.files.get(KERNEL_FILE).map(String::as_str)
    }

    /// Whether `track` holds the same code as in `other`, line comments and white space aside.
    pub fn same_code(&self, other: &Self, lab: &Lab, track: Track) -> bool {
        let code = |(_, text): (&str, &str)| -> String {
            text.lines()
                .flat_map(|line| line.split("//").next().unwrap_or_default().split_whitespace())
                .collect()
        };
        self.sources(lab, track).map(code).eq(other.sources(lab, track).map(code))
    }
}
