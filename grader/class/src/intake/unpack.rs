//! Finds the source files in one student's entries, through archives within archives and within limits.

use std::cell::Cell;
use std::io::{self, BufReader, Read, Seek};

use parlab_base::files::MAX_SOURCE_BYTES;
use parlab_base::hash;
use parlab_reference::formats::text;

use super::archive::{self, Format, Member};
use super::entry::{EntryKind, REPOSITORY, Refusal, is_hidden, is_ignored};
use super::entry_name::without_archive_ending;

/// Archives within archives. A `.tar.gz` counts as two.
const MAX_NESTING: usize = 6;
/// The limits on one student's files, on all that is unpacked, and on the source files. Ignored folders do not count.
const MAX_FILES: usize = 10_000;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
const MAX_KEPT_BYTES: usize = 32 << 20;
/// A tar's ignored folders must be unpacked to get past them, and this bounds the time that it takes.
const MAX_IGNORED_BYTES: u64 = 16 << 30;
/// A zip or a 7z is read out of order. One that is longer than this is first copied to a temporary file.
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;
const MAX_PROBLEMS: usize = 10;
/// What an entry takes in a tar beyond its size: its header, a long name and padding.
const ENTRY_OVERHEAD_BYTES: u64 = 2048;

/// A file that may be an answer, in any language.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// Through any archives: `work.zip/nbody/cpu.rs`.
    pub path: String,
    pub text: String,
    /// Of its bytes as they were handed in.
    pub sha256: String,
}

impl AsRef<str> for SourceFile {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// What one student's entries held.
#[derive(Debug, Default)]
pub struct UnpackedFiles {
    pub sources: Vec<SourceFile>,
    /// Sentences on what was refused or could not be read.
    pub problems: Vec<String>,
    /// Those of them that are about something which may hold work.
    pub unopened: Vec<String>,
    /// The first file of any kind.
    pub first_file: Option<String>,
    files: usize,
    kept_bytes: usize,
}

/// The bytes that were unpacked for one student, and those of them that lie in ignored folders.
#[derive(Default)]
pub struct ByteCounts {
    unpacked: Cell<u64>,
    ignored: Cell<u64>,
}

pub struct Unpacker<'a> {
    /// Whether a file of this name is worth keeping.
    pub wants: &'a dyn Fn(&str) -> bool,
    pub unpacked: UnpackedFiles,
    /// Shared with the readers of enclosing archives.
    pub bytes: &'a ByteCounts,
}

fn over_limit(what: String) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, what)
}

impl ByteCounts {
    fn check(&self) -> io::Result<()> {
        let ignored = self.ignored.get();
        if ignored > MAX_IGNORED_BYTES {
            Err(over_limit(format!("its ignored folders hold more than {} GiB", MAX_IGNORED_BYTES >> 30)))
        } else if self.unpacked.get() > MAX_UNPACKED_BYTES + ignored {
            Err(over_limit(format!("it unpacks to more than {} MiB", MAX_UNPACKED_BYTES >> 20)))
        } else {
            Ok(())
        }
    }
}

/// A decoder that stops at the limit on one student's bytes.
struct Counted<'a, R>(R, &'a ByteCounts);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.unpacked.update(|bytes| bytes + count as u64);
        self.1.check().map(|()| count)
    }
}

fn seekable(mut reader: impl Read) -> io::Result<impl Read + Seek> {
    let mut copy = tempfile::spooled_tempfile(MAX_BYTES_IN_MEMORY);
    io::copy(&mut reader, &mut copy)?;
    copy.rewind()?;
    Ok(BufReader::new(copy))
}

impl UnpackedFiles {
    pub fn add_problem(&mut self, problem: String) {
        match self.problems.len() {
            ..MAX_PROBLEMS => self.problems.push(problem),
            MAX_PROBLEMS => self.problems.push("More entries were refused.".to_owned()),
            _ => {}
        }
    }

    fn add_unopened(&mut self, problem: String) {
        self.unopened.extend((self.unopened.len() < MAX_PROBLEMS).then(|| problem.clone()));
        self.add_problem(problem);
    }
}

impl Unpacker<'_> {
    /// Takes what is wanted from one entry. An entry that cannot be read whole gives nothing, and harms no other.
    /// `name` is the end of `path` that lies within the nearest archive.
    pub fn entry(
        &mut self,
        path: &str,
        name: &str,
        kind: &EntryKind,
        reader: io::Result<impl Read>,
        nesting: usize,
    ) {
        if *kind == EntryKind::Folder || name.split('/').any(|part| is_hidden(part) && part != REPOSITORY) {
            return;
        }
        if is_ignored(name) {
            self.unpacked.first_file.get_or_insert_with(|| path.to_owned());
            return;
        }
        if let EntryKind::Refused(why) = kind {
            self.unpacked.first_file.get_or_insert_with(|| path.to_owned());
            let is_named_as_work = (self.wants)(path) || without_archive_ending(path).is_some();
            return match why {
                Refusal::NotAPlainFile | Refusal::PathEscapes if !is_named_as_work => {
                    self.unpacked.add_problem(format!("{path} {why}."));
                }
                _ => self.unpacked.add_unopened(format!("{path} {why}.")),
            };
        }
        let before = self.unpacked.sources.len();
        if let Err(error) = reader.and_then(|mut reader| self.file(path, &mut reader, nesting)) {
            let verb =
                if error.kind() == io::ErrorKind::FileTooLarge { "was refused" } else { "cannot be read" };
            self.unpacked.sources.truncate(before);
            self.unpacked.add_unopened(format!("{path} {verb}: {error}."));
        }
    }

    fn file(&mut self, path: &str, reader: &mut dyn Read, nesting: usize) -> io::Result<()> {
        self.unpacked.files += 1;
        self.check_totals()?;
        let (format, mut whole) = archive::sniff(reader)?;
        let bytes = self.bytes;
        match format {
            None => self.plain_file(path, whole),
            Some(_) if nesting == MAX_NESTING => {
                Err(over_limit(format!("it lies inside {MAX_NESTING} archives, and is another")))
            }
            Some(Format::Other(name)) => Err(archive::not_opened(name)),
            Some(Format::Compressed(compression)) => {
                let inner = path.rsplit_once('.').map(|(inner, _)| inner).filter(|inner| (self.wants)(inner));
                self.file(inner.unwrap_or(path), &mut Counted(compression.decoder(whole), bytes), nesting + 1)
            }
            Some(Format::Tar) => archive::visit_tar(&mut whole, &mut |member, reader| {
                self.member(path, member, reader, nesting)
            }),
            Some(Format::Zip) => archive::visit_zip(seekable(whole)?, &mut |member, reader| {
                // A zip's entry is skipped without being unpacked.
                self.member(path, Member { size: 0, ..member }, &mut Counted(reader, bytes), nesting)
            }),
            Some(Format::SevenZip) => archive::visit_7z(seekable(whole)?, &mut |member, reader| {
                let mut reader = Counted(reader, bytes);
                self.member(path, member, &mut reader, nesting)?;
                io::copy(&mut reader, &mut io::sink()).map(drop)
            }),
        }
    }

    fn member(
        &mut self,
        archive: &str,
        member: Member,
        reader: &mut dyn Read,
        nesting: usize,
    ) -> io::Result<()> {
        if is_ignored(&member.path) {
            self.bytes
                .ignored
                .update(|bytes| bytes.saturating_add(member.size).saturating_add(ENTRY_OVERHEAD_BYTES));
        }
        self.entry(
            &format!("{archive}/{}", member.path),
            &member.path,
            &member.kind,
            Ok(reader),
            nesting + 1,
        );
        self.check_totals()
    }

    fn plain_file(&mut self, path: &str, reader: impl Read) -> io::Result<()> {
        self.unpacked.first_file.get_or_insert_with(|| path.to_owned());
        if (self.wants)(path) {
            let mut bytes = Vec::new();
            if reader.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_SOURCE_BYTES {
                return Err(over_limit(format!("it is larger than {} MiB", MAX_SOURCE_BYTES >> 20)));
            }
            let text = text::decode(&bytes);
            self.unpacked.kept_bytes += text.len();
            self.unpacked.sources.push(SourceFile {
                path: path.to_owned(),
                text,
                sha256: hash::sha256(&bytes),
            });
        } else if without_archive_ending(path).is_some() {
            return Err(io::Error::other("it is named as an archive, but is damaged or is none"));
        }
        Ok(())
    }

    fn check_totals(&self) -> io::Result<()> {
        if self.unpacked.files > MAX_FILES {
            Err(over_limit(format!("the submission has more than {MAX_FILES} files")))
        } else if self.unpacked.kept_bytes > MAX_KEPT_BYTES {
            Err(over_limit(format!("the submission has more than {} MiB of source", MAX_KEPT_BYTES >> 20)))
        } else {
            self.bytes.check()
        }
    }
}
