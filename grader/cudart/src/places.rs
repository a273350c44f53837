//! From return addresses in the program to lines of the user's files, by the tool that comes with the linker.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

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
}

/// How a file is named in a report.
pub(crate) fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned()
}

impl Places {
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

    fn ask(&self, frames: &[u64]) -> Vec<Vec<Place>> {
        // A return address lies just after its call, and perhaps on the next line.
        let calls =
            |base: u64| frames.iter().map(move |frame| format!("{:#x}", frame.wrapping_sub(base + 1)));
        let is_mac = cfg!(target_os = "macos");
        let mut command = Command::new(if is_mac { "atos" } else { "addr2line" });
        if is_mac {
            command.args(["-i", "-fullPath", "-l", &format!("{:#x}", self.base), "-o"]);
        } else {
            command.args(["--inlines", "--addresses", "--exe"]);
        }
        command.arg(&self.program).args(calls(if is_mac { 0 } else { self.base }));
        let output = command.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
        let output = String::from_utf8_lossy(&output);
        let answers = output.split(if is_mac { "\n\n" } else { "\n0x" });
        answers.map(|answer| answer.lines().filter_map(|line| self.parse(line)).collect()).collect()
    }

    /// Reads `/a/b.cu:12 (discriminator 1)` from addr2line, or `main (in a.out) (/a/b.cu:12)` from atos.
    fn parse(&self, text: &str) -> Option<Place> {
        let text = text.split(" (discriminator ").next()?;
        let text =
            text.strip_suffix(')').and_then(|text| text.rsplit_once(") (")).map_or(text, |parts| parts.1);
        let (file, line) = text.rsplit_once(':')?;
        let path = users_file(file, Path::new("/"), &self.library_folders)?;
        Some(Place { file: shown(&path), line: line.parse().ok().filter(|&line| line > 0)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_of_both_tools_are_read() {
        let parse = |text| Places::default().parse(text).map(|place| place.to_string());
        assert_eq!(parse("/a b/c (1).cu:12 (discriminator 3)").as_deref(), Some("/a b/c (1).cu:12"));
        assert_eq!(parse("main (in a.out) (/a/b.cu:7)").as_deref(), Some("/a/b.cu:7"));
        assert_eq!([parse("??:0"), parse("calls.cpp:?"), parse("000000000000115d")], [None, None, None]);
    }
}
