//! The paths and kinds of entries, in a download or in a student's own archive.

pub const MAX_FOLDER_DEPTH: usize = 32;
/// A hidden folder that may hold work.
pub const REPOSITORY: &str = ".git";
/// Folders that tools make, and that never hold a student's own source.
const IGNORED_FOLDERS: [&str; 6] =
    ["__MACOSX", "target", "node_modules", "venv", "site-packages", "__pycache__"];

/// What an entry is. Only a `File` is ever read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Refused(Refusal),
}

/// Why an entry is left alone. Its text follows the entry's path in a sentence.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("was refused: its path leads out of the archive")]
    PathEscapes,
    #[error("was refused: it is a link or a special file")]
    NotAPlainFile,
    #[error("was left out: it lies more than {MAX_FOLDER_DEPTH} folders deep")]
    TooDeep,
    #[error("cannot be read: it is encrypted")]
    Encrypted,
    #[error("cannot be read: {0}")]
    Unreadable(String),
}

impl EntryKind {
    pub fn of(raw_path: &str, is_folder: bool, is_link: bool) -> Self {
        let has_drive =
            matches!(raw_path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if is_folder {
            Self::Folder
        } else if has_drive
            || raw_path.starts_with(['/', '\\'])
            || raw_path.split(['/', '\\']).any(|part| part == "..")
        {
            Self::Refused(Refusal::PathEscapes)
        } else if is_link {
            Self::Refused(Refusal::NotAPlainFile)
        } else {
            Self::File
        }
    }
}

/// `raw` with forward slashes, and without empty or `.` parts.
pub fn normalise_path(raw: &str) -> String {
    raw.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

/// The first part of a path, whether it is a folder, and the rest.
pub fn split_top(path: &str) -> (&str, bool, &str) {
    path.split_once('/').map_or((path, false, ""), |(folder, rest)| (folder, true, rest))
}

/// Whether a file or folder is hidden, or a Mac's resource fork.
pub fn is_hidden(name: &str) -> bool {
    (name.starts_with('.') && name != "..") || name == IGNORED_FOLDERS[0]
}

/// Whether a path within one student's work is, or lies in, something that tools leave behind.
pub fn is_ignored(path: &str) -> bool {
    path.split('/').any(|part| is_hidden(part) || IGNORED_FOLDERS.contains(&part))
}
