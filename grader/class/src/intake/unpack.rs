//! Finds the source files in one student's entries, through archives within archives, in memory and within limits.

use std::cell::Cell;
use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;
use parlab_base::files::MAX_SOURCE_BYTES;
use parlab_base::hash;
use parlab_reference::formats::text;

use super::download::{self, EntryKind};

/// Archives within archives. A `.tar.gz` counts as two.
const MAX_NESTING: usize = 6;
/// Files of one student, junk aside.
const MAX_FILES: usize = 10_000;
/// One zip of a student's own, which has to be held in memory.
const MAX_ZIP_BYTES: u64 = 256 << 20;
/// All that is unpacked for one student.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// All of one student's source files.
const MAX_KEPT_BYTES: usize = 32 << 20;
const MAX_PROBLEMS: usize = 10;
/// A tar's signature lies within its first block.
const HEAD_BYTES: u64 = 512;
const TAR_SIGNATURE: (usize, &[u8]) = (257, b"ustar");
const UNSUPPORTED_FORMATS: [(&[u8], &str); 5] = [
    (b"7z\xbc\xaf", "7z"),
    (b"Rar!\x1a", "rar"),
    (b"\xfd7zXZ", "xz"),
    (b"BZh9", "bzip2"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
];

/// A file that may be an answer.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// Through any archives: `work.zip/nbody/cpu.rs`.
    pub path: String,
    pub text: String,
    /// Of its bytes as they were handed in.
    pub sha256: String,
}

/// What one student's entries held.
#[derive(Debug, Default)]
pub struct UnpackedFiles {
    pub sources: Vec<SourceFile>,
    /// Sentences on what was refused or could not be read.
    pub problems: Vec<String>,
    /// Whether a limit was the cause of one of them.
    pub over_limit: bool,
    files: usize,
    kept_bytes: usize,
}

pub struct Unpacker<'a> {
    /// Whether a file of this name is worth keeping.
    pub wants: &'a dyn Fn(&str) -> bool,
    pub unpacked: UnpackedFiles,
    /// Shared with the readers of enclosing archives.
    pub unpacked_bytes: &'a Cell<u64>,
}

fn over_limit(what: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, what)
}

/// A reader that stops at the limit on one student's bytes.
struct LimitedReader<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(self.1.get() + count as u64);
        match self.1.get() {
            ..=MAX_UNPACKED_BYTES => Ok(count),
            _ => Err(over_limit(format!("it unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20))),
        }
    }
}

fn read_at_most(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        true => Err(over_limit(format!("it is larger than {} MiB", limit >> 20))),
        false => Ok(bytes),
    }
}

impl UnpackedFiles {
    pub fn add_problem(&mut self, problem: String) {
        match self.problems.len() {
            ..MAX_PROBLEMS => self.problems.push(problem),
            MAX_PROBLEMS => self.problems.push("More entries were refused.".to_owned()),
            _ => {}
        }
    }
}

impl Unpacker<'_> {
    /// Takes what is wanted from one entry. An entry that cannot be read whole gives nothing, and harms no other.
    pub fn entry(&mut self, path: &str, kind: &EntryKind, reader: io::Result<impl Read>, nesting: usize) {
        if let EntryKind::Refused(why) = kind {
            return self.unpacked.add_problem(format!("{path} {why}."));
        }
        let before = self.unpacked.sources.len();
        if let Err(error) = reader.and_then(|mut reader| self.file(path, &mut reader, nesting)) {
            let is_limit = error.kind() == io::ErrorKind::FileTooLarge;
            self.unpacked.sources.truncate(before);
            self.unpacked.over_limit |= is_limit;
            self.unpacked.add_problem(format!(
                "{path} {}: {error}.",
                if is_limit { "was refused" } else { "cannot be read" }
            ));
        }
    }

    /// Archives are known by their content, because platforms and students rename them.
    fn file(&mut self, path: &str, reader: &mut dyn Read, nesting: usize) -> io::Result<()> {
        self.unpacked.files += 1;
        self.check_totals()?;
        let mut head = Vec::new();
        reader.take(HEAD_BYTES).read_to_end(&mut head)?;
        let whole = LimitedReader(head.as_slice().chain(reader), self.unpacked_bytes);
        let is_zip = head.starts_with(b"PK\x03\x04");
        let is_gzip = head.starts_with(b"\x1f\x8b");
        let is_tar = head.get(TAR_SIGNATURE.0..).is_some_and(|rest| rest.starts_with(TAR_SIGNATURE.1))
            && head.contains(&0);
        if (is_zip || is_gzip || is_tar) && nesting == MAX_NESTING {
            Err(over_limit(format!("it lies inside {MAX_NESTING} archives, and is another")))
        } else if is_zip {
            self.zip(path, read_at_most(whole, MAX_ZIP_BYTES)?, nesting + 1)
        } else if is_gzip {
            let inner = path.strip_suffix(".gz").filter(|inner| (self.wants)(inner)).unwrap_or(path);
            self.file(inner, &mut MultiGzDecoder::new(whole), nesting + 1)
        } else if is_tar {
            self.tar(path, whole, nesting + 1)
        } else if let Some((_, format)) =
            UNSUPPORTED_FORMATS.iter().find(|(start, _)| head.starts_with(start))
        {
            Err(io::Error::other(format!("it is a {format} archive, and only zip, tar and gzip are opened")))
        } else if (self.wants)(path) {
            let bytes = read_at_most(whole, MAX_SOURCE_BYTES)?;
            let text = text::decode(&bytes);
            let sha256 = hash::sha256(&bytes);
            self.unpacked.kept_bytes += text.len();
            self.unpacked.sources.push(SourceFile { path: path.to_owned(), text, sha256 });
            Ok(())
        } else {
            Ok(())
        }
    }

    fn check_totals(&self) -> io::Result<()> {
        let excess = if self.unpacked.files > MAX_FILES {
            format!("the submission has more than {MAX_FILES} files")
        } else if self.unpacked.kept_bytes > MAX_KEPT_BYTES {
            format!("the submission has more than {} MiB of source", MAX_KEPT_BYTES >> 20)
        } else if self.unpacked_bytes.get() > MAX_UNPACKED_BYTES {
            format!("the submission unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(over_limit(excess))
    }

    fn zip(&mut self, path: &str, bytes: Vec<u8>, nesting: usize) -> io::Result<()> {
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..zip.len() {
            let (name, kind, is_folder) = download::zip_entry(&mut zip, index)?;
            if !is_folder && !download::is_junk(&name) {
                self.entry(
                    &format!("{path}/{name}"),
                    &kind,
                    zip.by_index(index).map_err(Into::into),
                    nesting,
                );
                self.check_totals()?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, path: &str, reader: impl Read, nesting: usize) -> io::Result<()> {
        for entry in tar::Archive::new(reader).entries()? {
            let entry = entry?;
            let raw = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let entry_type = entry.header().entry_type();
            let name = download::normalise_path(&raw);
            if !entry_type.is_dir() && !entry_type.is_pax_global_extensions() && !download::is_junk(&name) {
                self.entry(
                    &format!("{path}/{name}"),
                    &EntryKind::of(&raw, !entry_type.is_file()),
                    Ok(entry),
                    nesting,
                );
                self.check_totals()?;
            }
        }
        Ok(())
    }
}
