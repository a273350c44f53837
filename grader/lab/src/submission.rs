//! A solution's source files, from a student or from the lab's own folder.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use parlab_base::error::Result;
use parlab_base::{files, format, hash};

use crate::helpers::{self, Wanted};
use crate::lab::Lab;
use crate::language::Language;
use crate::layout::{self, KERNEL_FILE, STATEMENT};
use crate::track::Track;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// One of the lab's own, by name.
    Shipped(String),
    /// The folder that holds a student's files.
    Student(PathBuf),
}

/// The files of its tracks, each track in one language, and nothing else.
#[derive(Debug, Clone)]
pub struct Submission {
    pub origin: Origin,
    /// By their paths from the solution's folder, with `/` between the parts.
    pub files: BTreeMap<String, String>,
}

impl Submission {
    /// The `kernel.cu` in `folder`, with all that it includes.
    pub fn of_kernels(folder: &Path) -> Result<Self> {
        let read = |name: &String| files::read_text(&folder.join(name)).map(|text| (name.clone(), text));
        let mut files = vec![read(&KERNEL_FILE.to_owned())?];
        let find = |wanted: &Wanted| {
            wanted.paths.iter().find(|path| folder.join(path).is_file()).map(read).transpose()
        };
        helpers::follow(Track::Gpu, Language::Rust, &mut files, find)?;
        Ok(Self { origin: Origin::Student(folder.to_owned()), files: files.into_iter().collect() })
    }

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

    /// What `track` is written in. For one that it lacks, that follows from its other tracks.
    pub fn language(&self, track: Track) -> Language {
        let written = |track| {
            Language::of_track(track)
                .into_iter()
                .find(|language| self.files.contains_key(&language.main_file(track)))
        };
        let has_kernel = track == Track::Gpu && self.files.contains_key(KERNEL_FILE);
        let others =
            || [Track::Cpu, Track::Mpi, Track::Gpu].into_iter().find_map(written).filter(|_| !has_kernel);
        written(track).or_else(others).unwrap_or_default().on(track)
    }

    /// The files of `track` that it holds: those that the lab lists, and then their helpers.
    pub fn sources<'a>(
        &'a self,
        lab: &Lab,
        track: Track,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.with_helpers(track, lab.files(track, self.language(track))).into_iter()
    }

    fn with_helpers(&self, track: Track, names: Vec<String>) -> Vec<(&str, &str)> {
        let held = |name: &String| Some((name.clone(), self.files.get(name)?));
        let mut files: Vec<_> = names.iter().filter_map(held).collect();
        let find = |wanted: &Wanted| Ok::<_, Infallible>(wanted.paths.iter().find_map(held));
        let Ok(()) = helpers::follow(track, self.language(track), &mut files, find);
        let own = files.iter().filter_map(|(name, _)| self.files.get_key_value(name));
        own.map(|(name, text)| (name.as_str(), text.as_str())).collect()
    }

    /// `kernel.cu` and all that it includes, for a compiler that is handed texts and looks in no folder.
    pub fn kernel_sources(&self) -> BTreeMap<String, String> {
        let files = self.with_helpers(Track::Gpu, vec![KERNEL_FILE.to_owned()]);
        files
            .iter()
            .map(|&(name, text)| (name.to_owned(), helpers::with_whole_paths(name, text, &files)))
            .collect()
    }

    /// The SHA-256 of each of those.
    pub fn hashes(&self, lab: &Lab, track: Track) -> BTreeMap<String, String> {
        self.sources(lab, track).map(|(name, text)| (name.to_owned(), hash::sha256(text))).collect()
    }

    /// The files of `track` that it lacks.
    pub fn missing(&self, lab: &Lab, track: Track) -> Vec<String> {
        let language = if self.files.is_empty() { lab.own_language(track) } else { self.language(track) };
        lab.files(track, language).into_iter().filter(|name| !self.files.contains_key(name)).collect()
    }

    pub fn has(&self, lab: &Lab, track: Track) -> bool {
        self.sources(lab, track).next().is_some()
    }

    /// The diagnosis that a mistake says it should get.
    pub fn stated_diagnosis<'a>(&'a self, lab: &'a Lab, track: Track) -> Option<&'a str> {
        let mut lines = self.sources(lab, track).flat_map(|(_, text)| text.lines());
        lines.find_map(|line| line.split_once(STATEMENT)?.1.split_whitespace().next())
    }

    /// The name of the file that holds its kernels, or the first of them.
    pub fn kernel_file(&self) -> String {
        let main = self.language(Track::Gpu).main_file(Track::Gpu);
        let files = self.with_helpers(Track::Gpu, vec![KERNEL_FILE.to_owned(), main.clone()]);
        let has_kernel = |text: &str| {
            text.lines().any(|line| line.split("//").next().is_some_and(|code| code.contains("__global__")))
        };
        files
            .iter()
            .find(|(_, text)| has_kernel(text))
            .or(files.first())
            .map_or(main, |&(name, _)| name.to_owned())
    }

    pub fn kernel(&self) -> Option<&str> {
        self.files.get(&self.kernel_file()).map(String::as_str)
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
