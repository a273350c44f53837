//! From addresses in a program to lines of its source. It starts no tool, so a confined process can use it too.

use std::path::{Component, Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceLine {
    /// As the compiler has recorded it.
    pub path: String,
    pub line: u32,
    /// From 1, or 0 if the compiler has recorded none.
    pub column: u32,
}

/// Which of a solution's files a compiler means by `path`: the longest of `names` that it ends in.
pub fn own_file<'a>(path: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut whole = PathBuf::new();
    for part in Path::new(path).components() {
        if part == Component::ParentDir { _ = whole.pop() } else { whole.push(part) }
    }
    names.into_iter().filter(|name| whole.ends_with(name)).max_by_key(|name| name.len())
}

pub struct LineTable(addr2line::Loader);

impl LineTable {
    /// `None` for a file that is no program.
    pub fn open(program: &Path) -> Option<Self> {
        addr2line::Loader::new(program).ok().map(Self)
    }

    /// The lines of the instruction that lies `offset` bytes into the loaded program, innermost first.
    pub fn at(&self, offset: u64) -> Vec<SourceLine> {
        let mut lines = Vec::new();
        let Ok(mut frames) = self.0.find_frames(offset.wrapping_add(self.0.relative_address_base())) else {
            return lines;
        };
        while let Ok(Some(frame)) = frames.next() {
            lines.extend(frame.location.and_then(|at| {
                Some(SourceLine { path: at.file?.to_owned(), line: at.line?, column: at.column.unwrap_or(0) })
            }));
        }
        lines
    }
}
