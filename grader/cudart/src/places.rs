//! From return addresses in the program to lines of the user's files.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};

use parlab_base::files;
use parlab_base::lines::{LineTable, SourceLine, own_file};

use crate::code::users_file;

/// A line of one of the user's files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// From the current folder, if it lies below that.
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

#[derive(Default)]
pub(crate) struct Places {
    pub program: PathBuf,
    /// Where the program is loaded.
    pub base: u64,
    pub library_folders: Vec<PathBuf>,
    /// For each address, its lines, through any inlined calls.
    known: HashMap<u64, Vec<Place>>,
    table: Option<LineTable>,
    /// Those of a lab's solution, whose files this process cannot read.
    sources: Option<BTreeMap<String, String>>,
}

/// How a file is named in a report.
fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned()
}

impl Places {
    pub fn of_solution(table: Option<LineTable>, sources: BTreeMap<String, String>) -> Self {
        Self { table, sources: Some(sources), ..Self::default() }
    }

    /// The user's lines on a stack, innermost first.
    pub fn of(&mut self, stack: &[u64]) -> Vec<Place> {
        let new: Vec<_> = stack.iter().copied().filter(|frame| !self.known.contains_key(frame)).collect();
        if !new.is_empty() {
            let mut answers = self.ask(&new).into_iter();
            self.known.extend(new.into_iter().map(|frame| (frame, answers.next().unwrap_or_default())));
        }
        let mut places: Vec<_> = stack.iter().flat_map(|frame| self.known[frame].clone()).collect();
        places.dedup();
        places
    }

    /// Reads the program's table of lines, if it has not been given one.
    fn ask(&mut self, frames: &[u64]) -> Vec<Vec<Place>> {
        if self.table.is_none() {
            self.table = LineTable::open(&self.program);
        }
        // A return address lies just after its call, and perhaps on the next line.
        let lines = |frame: &u64| {
            self.table
                .iter()
                .flat_map(|table| table.at(frame.wrapping_sub(self.base.wrapping_add(1))))
                .collect::<Vec<_>>()
        };
        let place = |line: SourceLine| {
            Some(Place {
                file: self.name(&line.path, Path::new("/"), &self.library_folders)?,
                line: line.line,
            })
            .filter(|place| place.line > 0)
        };
        frames.iter().map(|frame| lines(frame).into_iter().filter_map(place).collect()).collect()
    }

    /// What a report calls the file that a compiler in `folder` has called `path`, if it is the user's own.
    pub fn name(&self, path: &str, folder: &Path, library_folders: &[PathBuf]) -> Option<String> {
        match &self.sources {
            Some(sources) => own_file(path, sources.keys().map(String::as_str)).map(str::to_owned),
            None => users_file(path, folder, library_folders).map(|path| shown(&path)),
        }
    }

    pub fn text(&self, file: &str) -> Option<String> {
        match &self.sources {
            Some(sources) => sources.get(file).cloned(),
            None => files::read_text(Path::new(file)).ok(),
        }
    }
}
