//! Gives Hadoop paths and input in a form that it can read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::terminal;
use parlab_engine::stream::sink::{Sequence, Sink, Skips};
use parlab_engine::stream::source::Source;
use parlab_reference::formats::sequence_file::Compression;

/// Whether `path` names a place in one of Hadoop's file systems.
pub fn is_address(path: &Path) -> bool {
    let is_scheme = |scheme: &str| !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric());
    path.to_string_lossy().split_once(":/").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// An address stays as it is.
pub fn absolute(path: &Path) -> Result<OsString> {
    if is_address(path) {
        return Ok(path.into());
    }
    std::path::absolute(path).map(OsString::from).map_err(|error| Error::in_file(path, error))
}

/// Hadoop takes some characters of a path for a pattern or a scheme, and passes over files that it takes for hidden.
pub fn can_read_in_place(path: &Path) -> bool {
    let is_plain =
        |absolute: PathBuf| !absolute.to_string_lossy().contains(['*', '?', '[', '{', '\\', ':', ',']);
    let is_hidden = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['_', '.']));
    path.is_file() && !is_hidden && std::path::absolute(path).is_ok_and(is_plain)
}

/// Packs the items as they are into one SequenceFile, and counts those that cannot be read.
pub fn pack(mut source: Source, path: &Path, skips: &mut Skips) -> Result<u64> {
    terminal::progress("packing the input into a SequenceFile");
    let mut unread = 0;
    Sequence::write(path, Compression::None, skips, |sink| {
        source.try_for_each(|item| {
            let item = item?;
            match item.file {
                Ok(file) => sink.put(&item.name, &file).map(drop),
                Err(why) => sink.skip(&item.name, &why.0).map(|()| unread += 1),
            }
        })
    })?;
    Ok(unread)
}
