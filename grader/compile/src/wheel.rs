//! What a wheel holds beside the command, so that C needs no Rust: the harness, and the built-in labs' own programs.
//!
//! A program is filed under the hash of its source, as in a bundle, so it can stand in only for that very code.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, os, parallel, private};
use serde::{Deserialize, Serialize};

use crate::cache::{self, PROGRAM};
use crate::unit::{Embedded, Unit, unit_key};

/// From the folder above the command's own, which is where pip and uv put a wheel's data.
const FILE: &str = "share/parlab/prebuilt.zip";
pub(crate) const INDEX: &str = "index.json";
pub(crate) const HARNESS: &str = "harness.o";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Index {
    /// Its programs can talk only to a parlab that has the same.
    pub harness: String,
    /// The version of rustc.
    pub compiler: String,
    /// Each processor as rustc names it, with its extensions, oldest first. The first has every program, and the
    /// others those that are timed.
    pub processors: Vec<(String, Vec<String>)>,
}

#[derive(Debug)]
pub(crate) struct Wheel {
    pub index: Index,
    path: PathBuf,
    archive: Mutex<zip::ZipArchive<BufReader<std::fs::File>>>,
}

/// The programs that have been built for such a file, by their names in it.
pub(crate) type Entries = BTreeMap<String, Vec<u8>>;

pub(crate) fn entry_name(processor: &str, unit: &Unit) -> String {
    format!("{processor}/{}", unit_key(unit))
}

impl Wheel {
    /// `None` unless this parlab came in a wheel.
    pub fn find(embedded: Embedded) -> Option<Self> {
        let path = std::env::current_exe().ok()?.canonicalize().ok()?.ancestors().nth(2)?.join(FILE);
        let mut archive = zip::ZipArchive::new(BufReader::new(files::open(&path).ok()?)).ok()?;
        let index: Index = serde_json::from_reader(archive.by_name(INDEX).ok()?).ok()?;
        (index.harness == embedded.harness_key()).then(|| Self { index, path, archive: Mutex::new(archive) })
    }

    /// The path in the cache of the harness for C.
    pub fn harness(&self, cache: &Path) -> Result<Option<PathBuf>> {
        self.unpack(HARNESS, &cache::programs(cache)?.with_extension("harness"))
    }

    /// The path in the cache of the program for `unit`, built for the newest processor that `target_cpu` can stand for.
    pub fn program(&self, cache: &Path, unit: &Unit, target_cpu: &str) -> Result<Option<PathBuf>> {
        let lacking: Vec<_> = os::extensions().into_iter().filter(|&(_, is_present)| !is_present).collect();
        let runs_here =
            |needed: &[String]| lacking.iter().all(|(name, _)| !needed.iter().any(|one| one == name));
        let processors = &self.index.processors;
        let newest = processors
            .iter()
            .rposition(|(name, needed)| name == target_cpu || target_cpu == "native" && runs_here(needed));
        let programs = cache::programs(cache)?;
        let mut suitable = processors.iter().take(newest.unwrap_or(0) + 1).rev();
        suitable.find_map(|(name, _)| self.unpack(&entry_name(name, unit), &programs).transpose()).transpose()
    }

    fn unpack(&self, name: &str, into: &Path) -> Result<Option<PathBuf>> {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::machine(format!(
                "{} is damaged ({cause}); install parlab's wheel again",
                self.path.display()
            ))
        };
        let mut archive = parallel::lock(&self.archive);
        let Some(number) = archive.index_for_name(name) else { return Ok(None) };
        let mut entry = archive.by_index(number).map_err(|error| damaged(&error))?;
        let folder = into.join(hash::key(&[&self.index.harness, name, &entry.crc32().to_string()]));
        if cache::reuse(&folder).is_none() {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
            let unwritable = "write to the cache; set PARLAB_CACHE to a folder that you can write";
            files::create_folder(into)?;
            let draft = private::temporary_folder_in(into, ".tmp").or_machine(unwritable)?;
            let file = draft.path().join(PROGRAM);
            files::write(&file, bytes)?;
            std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o755)).or_machine(unwritable)?;
            cache::publish(draft.path(), "", &folder)?;
        }
        Ok(Some(folder.join(PROGRAM)))
    }
}
