//! The download as a list of paths, be it an archive or a folder. No name in it ever becomes a path on the disk.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::files::MAX_SOURCE_BYTES;
use zip::ZipArchive;

use super::archive::{self, Format, Member};
use super::entry::{
    EntryKind, MAX_FOLDER_DEPTH, REPOSITORY, Refusal, is_hidden, is_ignored, normalise_path, split_top,
};
use super::gradescope;
use crate::attempt::FileTime;

/// What is kept of a download that can only be read from its start.
const MAX_COPIED_BYTES: u64 = 16 << 30;
const MAX_ENTRIES: usize = 1_000_000;

/// One entry of the download.
#[derive(Debug, Clone)]
pub struct DownloadEntry {
    /// With `/` between its parts, and after a folder.
    pub path: String,
    pub kind: EntryKind,
    pub time: Option<FileTime>,
    location: Location,
}

#[derive(Debug, Clone)]
enum Location {
    InZip(usize),
    OnDisk(PathBuf),
    InCopy { start: u64, length: u64 },
}

pub enum Download {
    Folder,
    Zip(ZipArchive<BufReader<File>>),
    /// The entries of a tar or a 7z, end to end in a temporary file that has no name.
    Copied(File),
}

impl DownloadEntry {
    fn new(Member { path, kind, time, .. }: Member, location: Location) -> Self {
        let path = if kind == EntryKind::Folder && !path.is_empty() { path + "/" } else { path };
        Self { path, kind, time, location }
    }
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
        let mut entries = Vec::new();
        let download = if whole.is_dir() {
            walk(&whole, "", 0, leave_out, &mut entries).map_err(|error| Error::in_file(path, error))?;
            Self::Folder
        } else {
            Self::open_archive(&whole, &mut entries).map_err(|error| match error.kind() {
                io::ErrorKind::StorageFull => Error::machine(format!("cannot unpack {}: {error}; free some space and run this again", path.display())),
                io::ErrorKind::Unsupported | io::ErrorKind::FileTooLarge => Error::in_file(path, format!("{error}; unpack it, and name the folder")),
                _ => Error::in_file(path, format!("this archive cannot be read ({error}); download it again, or unpack it and name the folder")),
            })?
        };
        if entries.iter().any(|entry| entry.kind == EntryKind::Refused(Refusal::Encrypted)) {
            return Err(Error::in_file(
                path,
                "it is encrypted; unpack it with its password, and name the folder",
            ));
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((download, entries))
    }

    fn open_archive(path: &Path, entries: &mut Vec<DownloadEntry>) -> io::Result<Self> {
        let unknown = || io::Error::new(io::ErrorKind::Unsupported, "it is not a zip, 7z or tar archive");
        if !path.is_file() {
            return Err(unknown());
        }
        let file = || File::open(path).map(BufReader::new);
        let (format, mut whole) = archive::sniff(file()?)?;
        if format == Some(Format::Zip) {
            let mut zip = ZipArchive::new(file()?)?;
            entries.extend((0..zip.len()).map(|index| {
                DownloadEntry::new(archive::zip_member(&mut zip, index), Location::InZip(index))
            }));
            return Ok(Self::Zip(zip));
        }
        let mut copy = tempfile::tempfile()?;
        let visit = &mut |member, reader: &mut dyn Read| copy_entry(member, reader, &mut copy, entries);
        match format.ok_or_else(unknown)? {
            Format::Other(name) => return Err(archive::not_opened(name)),
            Format::SevenZip => archive::visit_7z(file()?, visit)?,
            Format::Compressed(compression) => match archive::sniff(compression.decoder(whole))? {
                (Some(Format::Tar), mut tar) => archive::visit_tar(&mut tar, visit)?,
                _ => return Err(unknown()),
            },
            Format::Tar | Format::Zip => archive::visit_tar(&mut whole, visit)?,
        }
        Ok(Self::Copied(copy))
    }

    /// A refused entry is not even opened: a link would be followed, and a pipe would block.
    pub fn reader(&mut self, entry: &DownloadEntry) -> io::Result<Box<dyn Read + '_>> {
        if let EntryKind::Refused(why) = &entry.kind {
            return Err(io::Error::other(format!("it {why}")));
        }
        match (&entry.location, self) {
            _ if entry.kind == EntryKind::Folder => Ok(Box::new(io::empty())),
            (Location::OnDisk(path), _) => Ok(Box::new(File::open(path)?)),
            (Location::InZip(index), Self::Zip(zip)) => Ok(Box::new(zip.by_index(*index)?)),
            (&Location::InCopy { start, length }, Self::Copied(copy)) => {
                copy.seek(SeekFrom::Start(start))?;
                Ok(Box::new(BufReader::new(copy.take(length))))
            }
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Of a file that is no archive, just enough is copied to show that it is too long for a source file.
fn copy_entry(
    member: Member,
    reader: &mut dyn Read,
    copy: &mut File,
    entries: &mut Vec<DownloadEntry>,
) -> io::Result<()> {
    let start = copy.stream_position()?;
    // The first folder may be the class's, and the second a student's with any name.
    let own_path = split_top(split_top(&member.path).2).2;
    let is_skipped = is_ignored(own_path);
    if is_skipped && member.kind == EntryKind::Folder {
        return Ok(());
    }
    let (format, whole) = archive::sniff(reader)?;
    let most = match format.is_some() || member.path.ends_with(gradescope::FILE) {
        _ if is_skipped => 0,
        true => MAX_COPIED_BYTES + 1 - start,
        false => MAX_SOURCE_BYTES + 1,
    };
    let length = io::copy(&mut whole.take(most), copy)?;
    if start + length > MAX_COPIED_BYTES || entries.len() == MAX_ENTRIES {
        let cause = format!("it holds more than {} GiB or {MAX_ENTRIES} entries", MAX_COPIED_BYTES >> 30);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    entries.push(DownloadEntry::new(member, Location::InCopy { start, length }));
    Ok(())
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
        if is_hidden(&name) && (depth == 0 || name != REPOSITORY) || leave_out == Some(&on_disk) {
            continue;
        }
        // An archive from Windows, unpacked here, leaves backslashes in names.
        let mut path = normalise_path(&format!("{prefix}/{name}"));
        let kind = if !file_type.is_dir() {
            EntryKind::of(&path, false, !file_type.is_file())
        } else if depth > 0 && is_ignored(&name) {
            // It is listed as one file, so that a student who has nothing else is known to have handed something in.
            EntryKind::File
        } else {
            let entered = match depth {
                MAX_FOLDER_DEPTH => Err(Refusal::TooDeep),
                _ => walk(&on_disk, &path, depth + 1, leave_out, entries)
                    .map_err(|error| Refusal::Unreadable(error.to_string())),
            };
            entered.inspect_err(|_| path.push('/')).map_or_else(EntryKind::Refused, |()| EntryKind::Folder)
        };
        let time = entry.metadata().and_then(|about| about.modified()).ok().and_then(FileTime::of);
        entries.push(DownloadEntry::new(Member { path, kind, size: 0, time }, Location::OnDisk(on_disk)));
    }
    Ok(())
}
