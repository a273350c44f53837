//! Reading within a limit, and writing atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, OrMachine, Result};
use crate::leftovers::Temporary;
use crate::private;

/// The longest source file or `lab.toml`.
pub const MAX_SOURCE_BYTES: u64 = 1 << 20;
/// The longest image or table.
pub const MAX_DATA_BYTES: u64 = 4 << 30;

fn unreadable(path: &Path, error: &io::Error) -> Error {
    let advice = match error.kind() {
        ErrorKind::NotFound => "there is no such file; check the name".to_owned(),
        ErrorKind::IsADirectory => "this is a folder; name a file".to_owned(),
        _ => format!("cannot be read: {error}"),
    };
    Error::in_file(path, advice)
}

/// Opens a file that is too large to read at once.
pub fn open(path: &Path) -> Result<File> {
    if path.is_dir() {
        return Err(unreadable(path, &ErrorKind::IsADirectory.into()));
    }
    File::open(path).map_err(|error| unreadable(path, &error))
}

/// Reads a file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable = |error: io::Error| unreadable(path, &error);
    let too_long = || Error::in_file(path, format!("the file is over the limit of {} MiB", limit >> 20));
    let file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    if file.metadata().is_ok_and(|about| about.len() > limit) {
        return Err(too_long());
    }
    file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit { Err(too_long()) } else { Ok(bytes) }
}

/// Reads text in any common encoding, with plain line ends.
pub fn read_text(path: &Path) -> Result<String> {
    read(path, MAX_SOURCE_BYTES).map(|bytes| parlab_reference::formats::text::decode(&bytes))
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Error::machine(format!(
            "cannot write {}: {error}; free some space and run this again",
            path.display()
        )),
        _ => Error::usage(format!("cannot write {}: {error}; choose another place", path.display())),
    }
}

/// Whether both paths lead to one file that exists.
pub fn is_same(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}

/// Creates a folder and its parents.
pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| unwritable(path, &error))
}

/// Who may read a new file or folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// Those whom the umask admits.
    Usual,
    Owner,
}

fn beside(path: &Path, readers: Readers) -> Result<Temporary<tempfile::NamedTempFile>> {
    if path.is_dir() {
        return Err(Error::in_file(path, "this is a folder; name a file"));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    create_folder(folder)?;
    // The umask narrows these, as it does for any new file.
    let permissions = fs::Permissions::from_mode(if readers == Readers::Owner { 0o600 } else { 0o666 });
    let file = Temporary::new(|| {
        tempfile::Builder::new().prefix(".parlab").permissions(permissions).tempfile_in(folder)
    });
    file.map_err(|error| unwritable(path, &error))
}

/// Says now, before any long work, whether `path` can be written.
pub fn check_writable(path: &Path) -> Result<()> {
    if is_special(path) { Ok(()) } else { beside(path, Readers::Usual).map(drop) }
}

/// Says whether the cache and the temporary folder have room, by trying: a quota shows in no count of free space.
pub fn check_room_to_build(cache: &Path) -> Result<()> {
    /// Several times what an honest build writes.
    const BYTES: u64 = 32 << 20;
    [cache, &std::env::temp_dir()].into_iter().try_for_each(|folder| {
        let mut file = beside(&folder.join("room"), Readers::Owner)?;
        let filled = io::copy(&mut io::repeat(0xa5).take(BYTES), &mut *file);
        filled.and_then(|_| file.as_file().sync_data()).map_err(|error| unwritable(folder, &error))
    })
}

/// Whether `path` is a pipe or a device such as `/dev/null`, which must be written to and not replaced.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|about| !about.is_file() && !about.is_dir())
}

/// Replaces `path` in one step, so that a reader sees the old file or the new one and never a part.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_for(Readers::Usual, path, bytes)
}

/// As [`write`], for `readers`.
pub fn write_for(readers: Readers, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, Durability::Cached, readers, |file| {
        file.write_all(bytes.as_ref()).map_err(|error| unwritable(path, &error))
    })
}

#[derive(PartialEq)]
enum Durability {
    Cached,
    OnDisk,
}

fn replace(
    path: &Path,
    durability: Durability,
    readers: Readers,
    fill: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    if is_special(path) {
        return fill(&mut File::create(path).map_err(|error| unwritable(path, &error))?);
    }
    let mut file = beside(path, readers)?;
    fill(file.as_file_mut())?;
    if durability == Durability::OnDisk {
        file.as_file().sync_data().map_err(|error| unwritable(path, &error))?;
    }
    file.finish(|file| file.persist(path)).map(drop).map_err(|error| unwritable(path, &error.error))
}

/// As [`write`], for a JSON document that people may read.
pub fn write_json(path: &Path, document: &impl serde::Serialize) -> Result<()> {
    write(path, serde_json::to_string_pretty(document).or_machine("write JSON")? + "\n")
}

/// As [`write`], and the bytes are on the disk before the file has its name, so that a power cut leaves no part.
pub fn write_durably(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(bytes.as_ref()).map_err(|error| unwritable(path, &error)))
}

/// As [`write_durably`], for a file that is too large to hold in memory.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    replace(path, Durability::OnDisk, Readers::Usual, fill)
}

/// As [`write_with`], for a file that only its owner may read, from its first byte on.
pub fn write_private_with(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    replace(path, Durability::OnDisk, Readers::Owner, fill)
}

/// As [`write`], but leaves an existing file alone. Returns whether it wrote.
pub fn write_new(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    write_new_for(Readers::Usual, path, bytes)
}

/// As [`write_new`], for `readers`.
pub fn write_new_for(readers: Readers, path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    let mut file = beside(path, readers)?;
    file.write_all(bytes.as_ref()).map_err(|error| unwritable(path, &error))?;
    match file.finish(|file| file.persist_noclobber(path)) {
        Ok(_) => Ok(true),
        Err(error) if error.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(error) => Err(unwritable(path, &error.error)),
    }
}

/// Fills a new folder through `fill`, and moves it to `path` in one step. Only an empty folder may be there.
pub fn write_new_folder(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    write_new_folder_for(Readers::Usual, path, fill)
}

/// As [`write_new_folder`], for `readers`.
pub fn write_new_folder_for(
    readers: Readers,
    path: &Path,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    if path.exists() && !fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::in_file(path, "this exists already; name a new folder"));
    }
    let whole = std::path::absolute(path).map_err(|error| unwritable(path, &error))?;
    let above = whole.parent().unwrap_or(&whole);
    create_folder(above)?;
    let draft = private::temporary_folder_in(above, ".parlab").map_err(|error| unwritable(path, &error))?;
    let filled = draft.path().join("new");
    fill(&filled)?;
    if readers == Readers::Owner {
        private::claim_folder(if path.exists() { path } else { &filled })
            .map_err(|error| unwritable(path, &error))?;
    }
    // A folder that is there may be a shell's current one, so it stays and gets the contents.
    let move_in = || match fs::read_dir(&filled) {
        Ok(entries) if path.exists() => {
            entries.flatten().try_for_each(|entry| fs::rename(entry.path(), path.join(entry.file_name())))
        }
        _ => fs::rename(&filled, path),
    };
    move_in().map_err(|error| unwritable(path, &error))
}

/// A zip archive of named files.
pub fn zip<N: AsRef<str>, B: AsRef<[u8]>>(entries: impl IntoIterator<Item = (N, B)>) -> Result<Vec<u8>> {
    let pack = || -> zip::result::ZipResult<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, bytes) in entries {
            archive.start_file(name.as_ref(), zip::write::SimpleFileOptions::default())?;
            archive.write_all(bytes.as_ref())?;
        }
        Ok(archive.finish()?.into_inner())
    };
    pack().or_machine("make the archive")
}

/// `path` from the root and without links, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = path.ancestors().find_map(|known| {
        Some(
            known
                .canonicalize()
                .ok()?
                .components()
                .chain(path.strip_prefix(known).ok()?.components())
                .collect(),
        )
    });
    resolved.unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_is_written_to_and_never_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        crate::os::ranks::make_pipe(&path).unwrap();
        let mut pipe = File::options().read(true).write(true).open(&path).unwrap();
        write(&path, "one ").unwrap();
        write_durably(&path, "two").unwrap();
        assert!(is_special(&path));
        let mut received = [0; 7];
        pipe.read_exact(&mut received).unwrap();
        assert_eq!(&received, b"one two");
    }
}
