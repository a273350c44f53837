//! Where results go: a folder or a SequenceFile.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::BufWriter;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, terminal};
use parlab_reference::formats::sequence_file::{Compression, Writer};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::item::SkipReason;

/// Later ones are only counted.
const LISTED_SKIPS: usize = 1000;

pub trait Sink {
    /// Stores one result. The inner error skips it, and the outer one ends the stream.
    fn put(&mut self, name: &[u8], file: &[u8]) -> Result<Result<(), SkipReason>>;

    /// Reports an item that has no result.
    fn skip(&mut self, name: &[u8], why: &str) -> Result<()>;
}

#[derive(Debug, Serialize)]
pub struct Skip {
    pub name: String,
    pub reason: String,
}

/// Skipped items, which are told on stderr as they come.
#[derive(Debug, Default)]
pub struct Skips(pub Vec<Skip>);

impl Skips {
    pub fn add(&mut self, name: &[u8], reason: &str) {
        if self.0.len() < LISTED_SKIPS {
            let name: String = String::from_utf8_lossy(name).chars().take(1000).collect();
            terminal::note(&format!("Skipped {}: {reason}.", name.replace('\n', "\\n")));
            self.0.push(Skip { name, reason: reason.to_owned() });
        }
    }
}

/// Each result as a file of its own.
pub struct Folder<'a> {
    root: PathBuf,
    /// No result may replace this, or anything in it.
    input: PathBuf,
    /// Digests of the paths written so far.
    written: HashSet<[u8; 12]>,
    skips: &'a mut Skips,
}

impl<'a> Folder<'a> {
    pub fn create(root: &Path, input: &Path, skips: &'a mut Skips) -> Result<Self> {
        files::check_writable(&root.join("result"))?;
        Ok(Self { root: files::resolve(root), input: files::resolve(input), written: HashSet::new(), skips })
    }

    /// A key is often a whole path or address, which is kept below the folder.
    fn path(&mut self, name: &[u8]) -> Result<PathBuf, SkipReason> {
        let parts = || Path::new(OsStr::from_bytes(name)).components();
        if parts().any(|part| part == Component::ParentDir) {
            return Err(SkipReason(
                "its name leads out of the folder; write to a .seq file instead".to_owned(),
            ));
        }
        let below: PathBuf = parts().filter(|part| matches!(part, Component::Normal(_))).collect();
        let path = self.root.join(&below);
        if files::resolve(path.parent().unwrap_or(&path)).starts_with(&self.input) || path == self.input {
            return Err(SkipReason(
                "its result would replace a part of the input; choose another folder".to_owned(),
            ));
        }
        let digest = Sha256::digest(below.as_os_str().as_bytes());
        if !self.written.insert(std::array::from_fn(|index| digest[index])) {
            return Err(SkipReason(
                "an earlier result has the same name; write to a .seq file instead".to_owned(),
            ));
        }
        Ok(path)
    }
}

impl Sink for Folder<'_> {
    fn put(&mut self, name: &[u8], file: &[u8]) -> Result<Result<(), SkipReason>> {
        match self.path(name).map(|path| files::write(&path, file)) {
            // A full disk ends the stream, where a name that no file can have does not.
            Ok(Err(error)) if error.exit == Exit::Machine => Err(error),
            outcome => Ok(outcome.and_then(|written| written.map_err(|error| SkipReason(error.message)))),
        }
    }

    fn skip(&mut self, name: &[u8], why: &str) -> Result<()> {
        self.skips.add(name, why);
        Ok(())
    }
}

/// Each result as a record.
pub struct Sequence<'a> {
    writer: Writer<BufWriter<&'a mut File>>,
    path: &'a Path,
    /// After a failed write the file may end in a part of a record.
    failure: Option<Error>,
    skips: &'a mut Skips,
}

impl Sequence<'_> {
    /// Replaces `path` with the records of `fill`, unless that fails.
    pub fn write(
        path: &Path,
        compression: Compression,
        skips: &mut Skips,
        fill: impl FnOnce(&mut Sequence) -> Result<()>,
    ) -> Result<()> {
        let mut sync = [0; 16];
        getrandom::fill(&mut sync).or_machine("draw a sync marker")?;
        files::write_with(path, |file| {
            let writer = Writer::new(BufWriter::with_capacity(1 << 20, file), compression, sync);
            let mut sink = Sequence {
                writer: writer.map_err(|error| unwritable(path, &error))?,
                path,
                failure: None,
                skips,
            };
            fill(&mut sink)?;
            sink.failure.map_or(Ok(()), Err)?;
            sink.writer.finish().map(drop).map_err(|error| unwritable(path, &error))
        })
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> Error {
    Error::machine(format!("cannot write {}: {error}; see whether the disk is full", path.display()))
}

impl Sink for Sequence<'_> {
    fn put(&mut self, name: &[u8], file: &[u8]) -> Result<Result<(), SkipReason>> {
        self.writer
            .append(name, file)
            .map(Ok)
            .map_err(|error| self.failure.insert(unwritable(self.path, &error)).clone())
    }

    fn skip(&mut self, name: &[u8], why: &str) -> Result<()> {
        self.skips.add(name, why);
        Ok(())
    }
}
