//! Items from a folder or a SequenceFile, one at a time.

use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_reference::formats::sequence_file::{MAGIC, MAX_BYTES, Reader};

use super::item::{Item, SkipReason};

/// What file managers and Hadoop leave in folders, beside names that start with a dot.
const CLUTTER: [&str; 4] = ["thumbs.db", "desktop.ini", "__macosx", "_success"];

type Records = Reader<BufReader<std::io::Chain<Cursor<Vec<u8>>, File>>>;

/// Every file below a folder in the order of their names, with each SequenceFile standing for its records.
pub struct Source {
    root: PathBuf,
    /// Still to come, the next one last.
    paths: Vec<PathBuf>,
    records: Option<(PathBuf, Records)>,
}

enum Opened {
    Records(Box<Records>),
    Other(Vec<u8>),
}

/// A file is told by its contents, and may be a pipe. The outer error is that of a SequenceFile's header.
fn open(path: &Path, mut file: File) -> Result<std::io::Result<Opened>> {
    let mut bytes = Vec::new();
    if let Err(error) = file.by_ref().take(MAGIC.len() as u64 + 1).read_to_end(&mut bytes) {
        return Ok(Err(error));
    }
    // A text that starts with these letters has another letter where the version would be.
    if bytes.starts_with(MAGIC) && bytes.get(MAGIC.len()).is_none_or(|&version| version < b'\t') {
        let reader = Reader::new(BufReader::with_capacity(1 << 16, Cursor::new(bytes).chain(file)));
        return reader
            .map(|reader| Ok(Opened::Records(Box::new(reader))))
            .map_err(|error| Error::in_file(path, error));
    }
    let too_long = || std::io::Error::other("it is over the limit of 1 GiB");
    let length = file.metadata().map_or(0, |about| about.len());
    if length > MAX_BYTES as u64 {
        return Ok(Err(too_long()));
    }
    bytes.reserve(length as usize);
    let read = file.take(MAX_BYTES as u64).read_to_end(&mut bytes);
    Ok(read.and_then(|_| if bytes.len() > MAX_BYTES { Err(too_long()) } else { Ok(Opened::Other(bytes)) }))
}

fn list(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        !name.starts_with('.') && !CLUTTER.contains(&name.as_str())
    });
    paths.sort_by(|a, b| b.cmp(a));
    Ok(paths)
}

impl Source {
    /// Refuses at once a path that is neither a folder nor a SequenceFile.
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::in_file(path, format!("cannot be read: {error}"));
        let mut source = Self { root: path.to_owned(), paths: Vec::new(), records: None };
        if path.is_dir() {
            source.paths = list(path).map_err(unreadable)?;
            return Ok(source);
        }
        match open(path, files::open(path)?)?.map_err(unreadable)? {
            Opened::Records(records) => source.records = Some((path.to_owned(), *records)),
            Opened::Other(_) => {
                return Err(Error::in_file(
                    path,
                    "this is neither a folder nor a Hadoop SequenceFile; name one of those",
                ));
            }
        }
        Ok(source)
    }

    /// The file's bytes; `None` for a folder or a SequenceFile, whose contents come next.
    fn enter(&mut self, path: &Path) -> Result<Result<Option<Vec<u8>>, SkipReason>> {
        let unreadable = |error| SkipReason(format!("it cannot be read: {error}"));
        let opened = match fs::metadata(path) {
            Ok(about) if about.is_dir() && path.is_symlink() => {
                return Ok(Err(SkipReason("links to folders are not followed".to_owned())));
            }
            Ok(about) if about.is_dir() => {
                return Ok(list(path)
                    .map(|paths| self.paths.extend(paths))
                    .map(|()| None)
                    .map_err(unreadable));
            }
            Ok(about) if !about.is_file() => {
                return Ok(Err(SkipReason("it is not an ordinary file".to_owned())));
            }
            _ => File::open(path).map_or_else(|error| Ok(Err(error)), |file| open(path, file))?,
        };
        Ok(opened.map_err(unreadable).map(|opened| match opened {
            Opened::Other(bytes) => Some(bytes),
            Opened::Records(records) => {
                self.records = Some((path.to_owned(), *records));
                None
            }
        }))
    }
}

impl Iterator for Source {
    type Item = Result<Item>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some((path, records)) = &mut self.records {
                match records.next() {
                    Some(Ok(record)) => {
                        return Some(Ok(Item {
                            name: record.key,
                            file: record.value.map_err(SkipReason::from),
                        }));
                    }
                    Some(Err(error)) => return Some(Err(Error::in_file(path, error))),
                    None => self.records = None,
                }
            }
            let path = self.paths.pop()?;
            let name = path.strip_prefix(&self.root).unwrap_or(&path).as_os_str().as_encoded_bytes().to_vec();
            if let Some(file) = self.enter(&path).map(Result::transpose).transpose() {
                return Some(file.map(|file| Item { name, file }));
            }
        }
    }
}
