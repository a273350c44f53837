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
pub enum Kind {
    File,
    /// Why it is left alone, to follow its path in a sentence.
    Refused(String),
}

impl Kind {
    pub fn of(raw_path: &str, is_link: bool) -> Self {
        let has_drive =
            matches!(raw_path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if has_drive
            || raw_path.starts_with(['/', '\\'])
            || raw_path.split(['/', '\\']).any(|part| part == "..")
        {
            Self::Refused("was refused: its path leads out of the archive".to_owned())
        } else if is_link {
            Self::Refused("was refused: it is a link or a special file".to_owned())
        } else {
            Self::File
        }
    }
}

/// One entry of the download.
#[derive(Debug, Clone)]
pub struct Item {
    /// With `/` between its parts.
    pub path: String,
    pub kind: Kind,
    place: Place,
}

#[derive(Debug, Clone)]
enum Place {
    InZip(usize),
    OnDisk(PathBuf),
    /// A folder. It is listed so that a student whose folder is empty is known.
    Nowhere,
}

pub struct Download {
    zip: Option<ZipArchive<BufReader<File>>>,
}

/// `raw` with forward slashes, and without empty or `.` parts.
pub fn tidy(raw: &str) -> String {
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
pub fn zip_entry<R: Read + Seek>(zip: &mut ZipArchive<R>, index: usize) -> io::Result<(String, Kind, bool)> {
    let entry = zip.by_index_raw(index)?;
    // Macs and Moodle write UTF-8 names without the flag that says so.
    let name = str::from_utf8(entry.name_raw()).unwrap_or(entry.name());
    Ok((tidy(name), Kind::of(name, entry.is_symlink()), entry.is_dir()))
}

impl Download {
    /// Opens `path` and lists it, sorted. The folder `leave_out` is not listed, if it lies inside.
    pub fn open(path: &Path, leave_out: &Path) -> Result<(Self, Vec<Item>)> {
        let whole = path.canonicalize().map_err(|error| {
            Error::in_file(
                path,
                format!("{error}; name the platform's zip, or a folder with a folder for each student"),
            )
        })?;
        let (download, mut items) = if whole.is_dir() {
            let mut items = Vec::new();
            walk(&whole, "", 0, leave_out, &mut items).map_err(|error| Error::in_file(path, error))?;
            (Self { zip: None }, items)
        } else {
            Self::open_zip(&whole).map_err(|error| {
                let advice = "download it again, or unpack it and name the folder";
                Error::in_file(path, format!("this is not a whole zip ({error}); {advice}"))
            })?
        };
        items.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((download, items))
    }

    fn open_zip(path: &Path) -> io::Result<(Self, Vec<Item>)> {
        if !path.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut zip = ZipArchive::new(BufReader::new(File::open(path)?))?;
        let mut items = Vec::new();
        for index in 0..zip.len() {
            let (path, kind, is_folder) = zip_entry(&mut zip, index).unwrap_or_else(|error| {
                let path = tidy(zip.name_for_index(index).unwrap_or_default());
                (path, Kind::Refused(format!("is damaged: {error}")), false)
            });
            match is_folder {
                true if path.is_empty() => {}
                true => items.push(Item::folder(&path)),
                false => items.push(Item { path, kind, place: Place::InZip(index) }),
            }
        }
        Ok((Self { zip: Some(zip) }, items))
    }

    /// A refused entry is not even opened: a link would be followed, and a pipe would block.
    pub fn reader(&mut self, item: &Item) -> io::Result<Box<dyn Read + '_>> {
        if let Kind::Refused(why) = &item.kind {
            return Err(io::Error::other(format!("it {why}")));
        }
        match (&item.place, &mut self.zip) {
            (Place::InZip(index), Some(zip)) => Ok(Box::new(zip.by_index(*index)?)),
            (Place::OnDisk(path), _) => Ok(Box::new(File::open(path)?)),
            _ => Ok(Box::new(io::empty())),
        }
    }
}

impl Item {
    fn folder(path: &str) -> Self {
        Self { path: format!("{path}/"), kind: Kind::File, place: Place::Nowhere }
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.place, Place::Nowhere)
    }
}

fn walk(
    folder: &Path,
    prefix: &str,
    depth: usize,
    leave_out: &Path,
    items: &mut Vec<Item>,
) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name();
        let on_disk = entry.path();
        let file_type = entry.file_type()?;
        let name = name.to_string_lossy();
        if is_hidden(&name) || (depth > 0 && is_junk(&name)) || on_disk == leave_out {
            continue;
        }
        // An archive from Windows, unpacked here, leaves backslashes in names.
        let path = tidy(&format!("{prefix}/{name}"));
        let refused =
            |why: String| Item { path: format!("{path}/"), kind: Kind::Refused(why), place: Place::Nowhere };
        if !file_type.is_dir() {
            items.push(Item {
                kind: Kind::of(&path, !file_type.is_file()),
                path,
                place: Place::OnDisk(on_disk),
            });
        } else if depth == MAX_FOLDER_DEPTH {
            items.push(refused(format!("was left out: it lies more than {MAX_FOLDER_DEPTH} folders deep")));
        } else {
            let entered = walk(&on_disk, &path, depth + 1, leave_out, items);
            items.push(
                entered.map_or_else(
                    |error| refused(format!("cannot be read: {error}")),
                    |()| Item::folder(&path),
                ),
            );
        }
    }
    Ok(())
}
