//! A solution's source files, from a student or from the lab's own folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::edit::{self, Edit};
use super::{Assignment, KERNEL_FILE, Track};
use crate::error::{Error, Result};
use crate::{files, words};

/// The top rung.
pub const REFERENCE: &str = "reference";
/// The sequential solution that speedups are measured against.
pub const BASELINE: &str = "baseline";
/// What a student receives.
pub const STUB: &str = "stub";
/// A mistake's file states its diagnosis in a comment, after this.
pub const STATEMENT: &str = "Diagnosis:";
/// How many edits may lie on top of each other.
const MAX_EDITS: usize = 8;
/// The folders of a lab that hold a solution in each of their own folders.
pub const GROUPS: [&str; 3] = ["solution", "variants", "mistakes"];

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
            Origin::Shipped(name) => format!(" --solution {}", words::shell_word(name)),
            Origin::Student(folder)
                if folder == Path::new("")
                    || folder.parent() == Some(Path::new("")) && super::student::is_root(Path::new(".")) =>
            {
                String::new()
            }
            Origin::Student(folder) => format!(" --dir {}", words::shell_word(folder)),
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
    pub fn sources<'a>(
        &'a self,
        assignment: &'a Assignment,
        track: Track,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let listed = assignment.manifest.tracks.get(&track).into_iter().flat_map(|plan| plan.files.get_ref());
        listed.filter_map(|name| Some((name.as_str(), self.files.get(name)?.as_str())))
    }

    /// The SHA-256 of each of those.
    pub fn hashes(&self, assignment: &Assignment, track: Track) -> BTreeMap<String, String> {
        self.sources(assignment, track).map(|(name, text)| (name.to_owned(), files::sha256(text))).collect()
    }

    /// The files of `track` that it lacks.
    pub fn missing<'a>(&self, assignment: &'a Assignment, track: Track) -> Vec<&'a str> {
        let listed = assignment.manifest.tracks.get(&track).into_iter().flat_map(|plan| plan.files.get_ref());
        listed.filter(|name| !self.files.contains_key(*name)).map(String::as_str).collect()
    }

    pub fn has(&self, assignment: &Assignment, track: Track) -> bool {
        self.sources(assignment, track).next().is_some()
    }

    /// The diagnosis that a mistake says it should get.
    pub fn stated_diagnosis<'a>(&'a self, assignment: &'a Assignment, track: Track) -> Option<&'a str> {
        let mut lines = self.sources(assignment, track).flat_map(|(_, text)| text.lines());
        lines.find_map(|line| line.split_once(STATEMENT)?.1.split_whitespace().next())
    }

    pub fn kernel(&self) -> Option<&str> {
        self.files.get(KERNEL_FILE).map(String::as_str)
    }

    /// Whether `track` holds the same code as in `other`, line comments and white space aside.
    pub fn same_code(&self, other: &Self, assignment: &Assignment, track: Track) -> bool {
        let code = |(_, text): (&str, &str)| -> String {
            text.lines()
                .flat_map(|line| line.split("//").next().unwrap_or_default().split_whitespace())
                .collect()
        };
        self.sources(assignment, track).map(code).eq(other.sources(assignment, track).map(code))
    }
}

/// A rung's name without its rank: `plain` for `01-plain`.
fn without_rank(name: &str) -> &str {
    name.split_once('-')
        .filter(|(rank, _)| rank.bytes().all(|byte| byte.is_ascii_digit()))
        .map_or(name, |(_, rest)| rest)
}

impl Assignment {
    /// Every file that any track takes.
    pub fn listed_files(&self) -> impl Iterator<Item = &String> {
        self.manifest.tracks.values().flat_map(|plan| plan.files.get_ref())
    }

    /// A student's files for this lab, which lie in `folder`.
    pub fn student_submission(&self, folder: &Path) -> Result<Submission> {
        let present = self.listed_files().filter(|name| folder.join(name).is_file());
        let files = present.map(|name| Ok((name.clone(), files::read_text(&folder.join(name))?)));
        Ok(Submission { origin: Origin::Student(folder.to_owned()), files: files.collect::<Result<_>>()? })
    }

    /// The rungs of `track`, lowest first.
    pub fn ladder(&self, track: Track) -> Result<Vec<Submission>> {
        Ok(self.group("solution")?.into_iter().filter(|rung| rung.has(self, track)).collect())
    }

    /// Every solution in `solution`, `variants` or `mistakes`. Ranks sort before `reference`.
    pub fn group(&self, group: &str) -> Result<Vec<Submission>> {
        self.folder
            .folders(group)
            .iter()
            .map(|name| self.shipped_at(name, &format!("{group}/{name}"), 0))
            .collect()
    }

    /// One of the lab's own solutions. A rung may be named without its rank, and any solution with its folder.
    pub fn shipped(&self, name: &str) -> Result<Submission> {
        self.shipped_under(name, 0)
    }

    fn shipped_under(&self, name: &str, edits: usize) -> Result<Submission> {
        if name == BASELINE && self.answer_key().only_seed().is_some() {
            return Err(Error::usage(format!("{} was handed out without its baseline", self.name)));
        }
        let baseline_file = self.baseline_track().rust_file();
        if name == BASELINE && !self.folder.has(&format!("{BASELINE}/{baseline_file}")) {
            let files = [(baseline_file, self.lab.baseline_source().to_owned())].into();
            return Ok(Submission { origin: Origin::Shipped(name.to_owned()), files });
        }
        if name == STUB || name == BASELINE {
            return self.shipped_at(name, name, edits);
        }
        let all: Vec<_> = GROUPS
            .iter()
            .flat_map(|group| {
                self.folder
                    .folders(group)
                    .into_iter()
                    .map(move |folder| (format!("{group}/{folder}"), folder))
            })
            .collect();
        let exact = all.iter().find(|(path, folder)| folder == name || path == name.trim_end_matches('/'));
        match exact.or_else(|| all.iter().find(|(_, folder)| without_rank(folder) == name)) {
            Some((path, folder)) => self.shipped_at(folder, path, edits),
            None => {
                let close =
                    parlab_reference::closest(name, all.iter().map(|(_, folder)| without_rank(folder)));
                let advice = close.map_or_else(
                    || format!("`parlab list {}` names them", words::shell_word(&self.argument)),
                    |meant| format!("did you mean `{meant}`?"),
                );
                Err(Error::usage(format!("{} has no solution `{name}`; {advice}", self.name)))
            }
        }
    }

    /// A folder holds only the files that it changes: a track that has one file inherits the rest.
    fn shipped_at(&self, name: &str, path: &str, edits: usize) -> Result<Submission> {
        let mut files = self.edited(path, edits)?;
        for listed in self.manifest.tracks.values().map(|plan| plan.files.get_ref()) {
            if !listed.iter().any(|file| self.folder.has(&format!("{path}/{file}"))) {
                continue;
            }
            for file in listed {
                let own = self.folder.text(&format!("{path}/{file}"))?.or_else(|| files.remove(file));
                let text = if own.is_some() { own } else { self.inherited(file)? };
                files.extend(text.map(|text| (file.clone(), text)));
            }
        }
        Ok(Submission { origin: Origin::Shipped(name.to_owned()), files })
    }

    /// The files of each track that the folder's `edit.toml` changes, if it has one.
    fn edited(&self, path: &str, edits: usize) -> Result<BTreeMap<String, String>> {
        let path = format!("{path}/{}", edit::FILE);
        let Some(text) = self.folder.text(&path)? else { return Ok(BTreeMap::new()) };
        let refuse = |cause: String| Error::in_file(&Path::new(&self.argument).join(&path), cause);
        let edit = Edit::parse(&text).map_err(refuse)?;
        if edits == MAX_EDITS {
            return Err(refuse(format!("`from` leads in a circle, or through more than {MAX_EDITS} edits")));
        }
        let blame =
            |error: Error| if error.message.contains(edit::FILE) { error } else { refuse(error.message) };
        let mut files = self.shipped_under(&edit.from, edits + 1).map_err(blame)?.files;
        let changed = edit.apply(&mut files).map_err(refuse)?;
        let tracks = self.manifest.tracks.values().map(|plan| plan.files.get_ref());
        let kept: Vec<_> =
            tracks.filter(|listed| listed.iter().any(|file| changed.contains(file))).flatten().collect();
        files.retain(|file, _| kept.contains(&file));
        Ok(files)
    }

    /// A file that a solution does not change: the base rung's if the lab names one that has it, or else the stub's.
    fn inherited(&self, file: &str) -> Result<Option<String>> {
        if let Some(rung) = &self.manifest.base_rung {
            let rungs = self.folder.folders("solution");
            if !rungs.contains(rung) {
                let advice = words::suggestion(rung, &rungs);
                return Err(Error::usage(format!(
                    "{}: `base_rung` is {rung}, which is no rung; {advice}",
                    self.name
                )));
            }
            if let Some(text) = self.folder.text(&format!("solution/{rung}/{file}"))? {
                return Ok(Some(text));
            }
        }
        self.folder.text(&format!("{STUB}/{file}"))
    }
}
