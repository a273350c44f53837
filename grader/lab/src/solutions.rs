//! A lab's own solutions, and a student's solution to it.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::{files, format};

use crate::definition::Definition;
use crate::edit::{self, Edit};
use crate::lab::Lab;
use crate::layout::{BASELINE, GROUPS, STUB};
use crate::submission::{Origin, Submission};
use crate::track::{Language, Track};

/// How many edits may lie on top of each other.
const MAX_EDITS: usize = 8;

/// A rung's name without its rank: `plain` for `01-plain`.
fn without_rank(name: &str) -> &str {
    name.split_once('-')
        .filter(|(rank, _)| rank.bytes().all(|byte| byte.is_ascii_digit()))
        .map_or(name, |(_, rest)| rest)
}

impl Lab {
    /// Every file that any track takes.
    pub fn listed_files(&self) -> impl Iterator<Item = &String> {
        self.manifest.tracks.values().flat_map(|plan| plan.files.get_ref())
    }

    /// A student's files for this lab, which lie in `folder`.
    pub fn student_submission(&self, folder: &Path) -> Result<Submission> {
        let present = self.listed_files().filter(|name| folder.join(name).is_file());
        let files = present.map(|name| Ok((name.clone(), files::read_text(&folder.join(name))?)));
        Ok(Submission {
            origin: Origin::Student(folder.to_owned()),
            language: Language::Rust,
            files: files.collect::<Result<_>>()?,
        })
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

    /// In a lab of one's own, the mistakes that are run to explain a wrong answer, each with its diagnosis.
    pub fn teaching_mistakes(&self) -> Result<Vec<(String, Submission)>> {
        let teaching = |mistake: Submission| {
            let stated = mistake.stated_diagnosis(self, Track::Cpu)?.to_owned();
            self.manifest.diagnoses.contains_key(&stated).then_some((stated, mistake))
        };
        let mistakes = if self.problem.custom().is_some() { self.group("mistakes")? } else { Vec::new() };
        Ok(mistakes.into_iter().filter_map(teaching).collect())
    }

    /// One of the lab's own solutions. A rung may be named without its rank, and any solution with its folder.
    pub fn shipped(&self, name: &str) -> Result<Submission> {
        self.shipped_under(name, 0)
    }

    fn shipped_under(&self, name: &str, edits: usize) -> Result<Submission> {
        if name == BASELINE && self.stored_seed().is_some() {
            return Err(Error::usage(format!("{} was handed out without its baseline", self.name)));
        }
        let baseline_file = Language::Rust.main_file(self.baseline_track());
        if let Definition::BuiltIn(problem) = &*self.problem
            && name == BASELINE
            && !self.folder.has(&format!("{BASELINE}/{baseline_file}"))
        {
            let files = [(baseline_file, problem.baseline_source().to_owned())].into();
            return Ok(Submission {
                origin: Origin::Shipped(name.to_owned()),
                language: Language::Rust,
                files,
            });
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
                    || format!("`parlab list {}` names them", format::shell_word(&self.argument)),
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
        Ok(Submission { origin: Origin::Shipped(name.to_owned()), language: Language::Rust, files })
    }

    /// The files of each track that the folder's `edit.toml` changes, if it has one.
    fn edited(&self, path: &str, edits: usize) -> Result<BTreeMap<String, String>> {
        let path = format!("{path}/{}", edit::FILE);
        let Some(text) = self.folder.text(&path)? else { return Ok(BTreeMap::new()) };
        let path = Path::new(&self.argument).join(&path);
        let refuse = |cause: String| Error::in_file(&path, cause);
        let edit = Edit::parse(&path, &text)?;
        if edits == MAX_EDITS {
            return Err(refuse(format!("`from` leads in a circle, or through more than {MAX_EDITS} edits")));
        }
        let blame =
            |error: Error| if error.message.contains(edit::FILE) { error } else { refuse(error.message) };
        let mut files = self.shipped_under(&edit.from, edits + 1).map_err(blame)?.files;
        let changed = edit.apply(&mut files).map_err(|stale| refuse(stale.message))?;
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
                let advice = format::suggestion(rung, &rungs);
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
