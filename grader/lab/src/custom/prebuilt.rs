//! A lab's own programs, built, so that a handout can run them without their source.
//!
//! Each kind of machine has a zip file in [`FOLDER`]. Every later release must read it, and talk to its programs.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, os};
use parlab_reference::Precision;
use serde::{Deserialize, Serialize};

use crate::folder::Folder;

pub const FOLDER: &str = "programs";
const FORMAT: u32 = 1;
const INDEX: &str = "programs.json";
const MAX_PROGRAM_BYTES: u64 = 256 << 20;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Index {
    format: u32,
    /// Changes with the sources that they were built from.
    pub sources: String,
    /// What the processor must have.
    extensions: Vec<String>,
    /// The name of the baseline's file, which gives its language.
    pub baseline_file: String,
}

#[derive(Debug)]
pub struct Prebuilt {
    pub index: Index,
    zip: Vec<u8>,
}

/// The path in a lab's folder of the programs for this kind of machine.
pub fn path() -> String {
    format!("{FOLDER}/{}.zip", os::platform())
}

/// What the program of the lab's part `name` is filed under.
pub fn entry(name: &str, precisions: &[Precision]) -> String {
    precisions.iter().fold(name.to_owned(), |entry, precision| format!("{entry}-{precision}"))
}

fn unpack(zip: &[u8], name: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    zip::ZipArchive::new(Cursor::new(zip))
        .ok()?
        .by_name(name)
        .ok()?
        .take(MAX_PROGRAM_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes)
}

fn damaged(path: &str) -> Error {
    Error::usage(format!("{path} is damaged, or from a later parlab; fetch the handout again"))
}

impl Prebuilt {
    pub fn read(folder: &Folder, path: &str) -> Result<Self> {
        let zip = folder.data(path)?;
        let index = unpack(&zip, INDEX).and_then(|json| serde_json::from_slice::<Index>(&json).ok());
        Ok(Self { index: index.filter(|index| index.format == FORMAT).ok_or_else(|| damaged(path))?, zip })
    }

    /// Those in `folder` that suit this machine.
    pub fn find(folder: &Folder) -> Result<Option<Self>> {
        let found = folder.has(&path()).then(|| Self::read(folder, &path())).transpose()?;
        Ok(found.filter(|found| os::lacking_extension(&found.index.extensions).is_none()))
    }

    pub fn program(&self, entry: &str) -> Result<Vec<u8>> {
        unpack(&self.zip, entry).ok_or_else(|| damaged(&path()))
    }

    /// The file, for `programs` by their entries.
    pub fn write(
        sources: String,
        extensions: Vec<String>,
        baseline_file: String,
        mut programs: BTreeMap<String, Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let index = Index { format: FORMAT, sources, extensions, baseline_file };
        programs.insert(INDEX.to_owned(), serde_json::to_vec_pretty(&index).or_machine("write JSON")?);
        files::zip(programs)
    }
}
