//! A record of what some files of the cache held when they were made, by which damage to them is found.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parlab_base::error::{OrMachine, Result};
use parlab_base::files;
use serde::{Deserialize, Serialize};

/// The record, in the folder of the files.
pub const FILE: &str = "checksums.json";

/// By each file's path from the folder.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checksums(BTreeMap<PathBuf, Entry>);

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    bytes: u64,
    modified: SystemTime,
    crc32: u32,
}

/// How closely files are looked at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scrutiny {
    /// A file that has kept its size and its date is not read.
    Quick,
    Thorough,
}

fn crc32(file: &Path) -> std::io::Result<u32> {
    fs::read(file).map(|bytes| crc32fast::hash(&bytes))
}

impl Checksums {
    /// Records `files`, which lie in or under `folder`, as they are now.
    pub fn write(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let entry = |file: PathBuf| {
            let metadata = fs::metadata(&file)?;
            let entry = Entry { bytes: metadata.len(), modified: metadata.modified()?, crc32: crc32(&file)? };
            Ok((file.strip_prefix(folder).unwrap_or(&file).to_owned(), entry))
        };
        let entries = files.into_iter().map(entry).collect::<std::io::Result<_>>();
        files::write_json(&folder.join(FILE), &Self(entries.or_machine("read the cache")?))
    }

    /// `None` if the record is absent, or is damaged itself.
    pub fn read(folder: &Path) -> Option<Self> {
        let record: Self = serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
        (!record.0.is_empty()).then_some(record)
    }

    /// The files that are gone, or that no longer hold what they held.
    pub fn damaged(&self, folder: &Path, scrutiny: Scrutiny) -> Vec<PathBuf> {
        let is_whole = |file: &Path, entry: &Entry| -> std::io::Result<bool> {
            let metadata = fs::metadata(file)?;
            let is_untouched = scrutiny == Scrutiny::Quick && metadata.modified()? == entry.modified;
            Ok(metadata.len() == entry.bytes && (is_untouched || crc32(file)? == entry.crc32))
        };
        let files = self.0.iter().map(|(file, entry)| (folder.join(file), entry));
        files.filter(|(file, entry)| !is_whole(file, entry).unwrap_or(false)).map(|(file, _)| file).collect()
    }

    /// Whether `folder` has a record, and all of its files are as it says.
    pub fn hold(folder: &Path, scrutiny: Scrutiny) -> bool {
        Self::read(folder).is_some_and(|record| record.damaged(folder, scrutiny).is_empty())
    }
}
