//! The download as a list of paths, be it a zip or a folder. Nothing in it is ever unpacked onto the disk.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use zip::ZipArchive;

/// Folders below this depth in a download's folder are not entered.
const MAX_FOLDER_DEPTH: usize = 32;
/// Folders that tools make, and that never hold a student's own source.
const JUNK_FOLDERS: [&str; 3] = ["__MACOSX", "target", "node_modules"];

/// What an entry is. Only a `File` is ever read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EntryKind {
    File,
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
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("cannot be read: {0}")]
    Unreadable(String),
}

impl EntryKind {
    pub fn of(raw_path: &str, is_link: bool) -> Self {
        let has_drive =
            matches!(raw_path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if has_drive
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

/// One entry of the download.
#[derive(Debug, Clone)]
pub struct DownloadEntry {
    /// With `/` between its parts.
    pub path: String,
    pub kind: EntryKind,
    location: EntryLocation,
}

#[derive(Debug, Clone)]
enum EntryLocation {
    InZip(usize),
    OnDisk(PathBuf),
    /// It is listed so that a student whose folder is empty is known.
    Folder,
}

pub struct Download {
    zip: Option<ZipArchive<BufReader<File>>>,
}

/// `raw` with forward slashes, and without empty or `.` parts.
pub fn normalise_path(raw: &str) -> String {
    raw.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

/// Whether a file or folder is hidden, or a Mac's resource fork.
pub fn is_hidden(name: &str) -> bool {
    (name.starts_with('.') && name != "..") || name == JUNK_FOLDERS[0]
}

/// Whether a path within one student's work is, or lies in, something that tools leave behind.
pub fn is_junk(path: &str) -> bool {
    path.split('/').any(|part| is_hidden(part) || JUNK_FOLDERS.contains(&part))
}

/// The path and kind of a zip's entry, and whether it is a folder.
pub fn zip_entry<R: Read + Seek>(
    zip: &mut ZipArchive<R>,
    index: usize,
) -> io::Result<(String, EntryKind, bool)> {
    let entry = zip.by_index_raw(index)?;
    // Macs and Moodle write UTF-8 names without the flag that says so.
    let name = str::from_utf8(entry.name_raw()).unwrap_or(entry.name());
    Ok((normalise_path(name), EntryKind::of(name, entry.is_symlink()), entry.is_dir()))
}

impl Download {
    /// Opens `path` and lists it, sorted. The folder `leave_out` is not listed, if it lies inside.
    pub fn open(path: &Path, leave_out: Option<&Path>) -> Result<(Self, Vec<DownloadEntry>)> {
        let whole = path.canonicalize().map_err(|error| {
            Error::in_file(
                path,
                format!("{error}; name the platform's zip, or a folder with a folder for each student"),
            )
        })?;
        let (download, mut entries) = if whole.is_dir() {
            let mut entries = Vec::new();
            walk(&whole, "", 0, leave_out, &mut entries).map_err(|error| Error::in_file(path, error))?;
            (Self { zip: None }, entries)
        } else {
            Self::open_zip(&whole).map_err(|error| {
                let advice = "download it again, or unpack it and name the folder";
                Error::in_file(path, format!("this is not a whole zip ({error}); {advice}"))
            })?
        };
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((download, entries))
    }

    fn open_zip(path: &Path) -> io::Result<(Self, Vec<DownloadEntry>)> {
        if !path.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?))?;
        let mut entries = Vec::new();
        for index in 0..zip.len() {
            let (path, kind, is_folder) = zip_entry(&mut zip, index).unwrap_or_else(|error| {
                let path = normalise_path(zip.name_for_index(index).unwrap_or_default());
                (path, EntryKind::Refused(Refusal::Damaged(error.to_string())), false)
            });
            match is_folder {
                true if path.is_empty() => {}
                true => entries.push(DownloadEntry::folder(&path)),
                false => entries.push(DownloadEntry { path, kind, location: EntryLocation::InZip(index) }),
            }
        }
        Ok((Self { zip: Some(zip) }, entries))
    }

    /// A refused entry is not even opened: a link would be followed, and a pipe would block.
    pub fn reader(&mut self, entry: &DownloadEntry) -> io::Result<Box<dyn Read + '_>> {
        if let EntryKind::Refused(why) = &entry.kind {
            return Err(io::Error::other(format!("it {why}")));
        }
        match (&entry.location, &mut self.zip) {
            (EntryLocation::InZip(index), Some(zip)) => Ok(Box::new(zip.by_index(*index)?)),
            (EntryLocation::OnDisk(path), _) => Ok(Box::new(File::open(path)?)),
            _ => Ok(Box::new(io::empty())),
        }
    }
}

impl DownloadEntry {
    fn folder(path: &str) -> Self {
        Self { path: format!("{path}/"), kind: EntryKind::File, location: EntryLocation::Folder }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.location, EntryLocation::Folder)
    }
}

fn walk(
    folder: &Path,
    prefix: &str,
    depth: usize,
    leave_out: Option<&Path>,
    entries: &mut Vec<DownloadEntry>,
) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let on_disk = entry.path();
        let file_type = entry.file_type()?;
        let name = name.to_string_lossy();
        if is_hidden(&name) || (depth > 0 && is_junk(&name)) || leave_out == Some(&on_disk) {
            continue;
        }
        // An archive from Windows, unpacked here, leaves backslashes in names.
        let path = normalise_path(&format!("{prefix}/{name}"));
        let refused = |why: Refusal| DownloadEntry {
            path: format!("{path}/"),
            kind: EntryKind::Refused(why),
            location: EntryLocation::Folder,
        };
        if !file_type.is_dir() {
            entries.push(DownloadEntry {
                kind: EntryKind::of(&path, !file_type.is_file()),
                path,
                location: EntryLocation::OnDisk(on_disk),
            });
        } else if depth == MAX_FOLDER_DEPTH {
            entries.push(refused(Refusal::TooDeep));
        } else {
            let entered = walk(&on_disk, &path, depth + 1, leave_out, entries);
            entries.push(entered.map_or_else(
                |error| refused(Refusal::Unreadable(error.to_string())),
                |()| DownloadEntry::folder(&path),
            ));
        }
    }
    Ok(())
}
