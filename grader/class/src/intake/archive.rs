//! The archive formats. They are known by their content, because platforms and students rename them.

use std::io::{self, Read, Seek};

use chrono::NaiveDate;
use sevenz_rust2::{ArchiveReader, Password};
use zip::ZipArchive;

use super::entry::{EntryKind, Refusal, normalise_path};
use crate::attempt::FileTime;

/// A tar's first header.
const HEAD_BYTES: u64 = 512;
/// The memory of an xz or 7z decoder. The strongest presets of both tools need less.
const MAX_DECODER_KIB: u32 = 512 << 10;
/// A zip gives this year to an entry that has no time.
const ZIP_EPOCH: u16 = 1980;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Zip,
    SevenZip,
    Tar,
    Compressed(Compression),
    /// One that is not opened, by its name.
    Other(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    Gzip,
    Xz,
    Bzip2,
}

/// An archive's entry, apart from its bytes.
pub struct Member {
    pub path: String,
    pub kind: EntryKind,
    pub size: u64,
    pub time: Option<FileTime>,
}

pub type Visitor<'a> = &'a mut dyn FnMut(Member, &mut dyn Read) -> io::Result<()>;

/// The oldest tars have no signature, but every header has its checksum.
fn is_tar(head: &[u8]) -> bool {
    head.len() as u64 == HEAD_BYTES && {
        let mut header = tar::Header::from_byte_slice(head).clone();
        let written = header.cksum().ok();
        header.set_cksum();
        written.is_some() && written == header.cksum().ok()
    }
}

/// The format of what `reader` holds, if it is an archive, and a reader of all of it.
pub fn sniff<R: Read>(mut reader: R) -> io::Result<(Option<Format>, impl Read)> {
    let mut head = Vec::new();
    (&mut reader).take(HEAD_BYTES).read_to_end(&mut head)?;
    let format = match head[..] {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Format::Zip),
        [b'7', b'z', 0xbc, 0xaf, ..] => Some(Format::SevenZip),
        [0x1f, 0x8b, ..] => Some(Format::Compressed(Compression::Gzip)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Format::Compressed(Compression::Xz)),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', ..] => Some(Format::Compressed(Compression::Bzip2)),
        [b'R', b'a', b'r', b'!', 0x1a, ..] => Some(Format::Other("rar")),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Format::Other("zstd")),
        _ => is_tar(&head).then_some(Format::Tar),
    };
    Ok((format, io::Cursor::new(head).chain(reader)))
}

pub fn not_opened(format: &str) -> io::Error {
    io::Error::new(
        io::ErrorKind::Unsupported,
        format!("it is a {format} archive, which parlab does not open"),
    )
}

impl Compression {
    pub fn decoder<'a>(self, reader: impl Read + 'a) -> Box<dyn Read + 'a> {
        let reader: Box<dyn Read + 'a> = Box::new(io::BufReader::new(reader));
        match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(reader)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(reader, true, MAX_DECODER_KIB)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(reader)),
        }
    }
}

fn zip_time(time: zip::DateTime) -> Option<FileTime> {
    let date = NaiveDate::from_ymd_opt(time.year().into(), time.month().into(), time.day().into())?;
    let moment = date.and_hms_opt(time.hour().into(), time.minute().into(), time.second().into())?;
    (time.year() > ZIP_EPOCH)
        .then(|| FileTime { milliseconds: moment.and_utc().timestamp_millis(), in_zip: true })
}

/// A damaged entry is listed too, so that its owner is known.
pub fn zip_member<R: Read + Seek>(zip: &mut ZipArchive<R>, index: usize) -> Member {
    let read = zip.by_index_raw(index).map(|entry| {
        // Macs and Moodle write UTF-8 names without the flag that says so.
        let name = str::from_utf8(entry.name_raw()).unwrap_or(entry.name());
        let kind = match EntryKind::of(name, entry.is_dir(), entry.is_symlink()) {
            EntryKind::File if entry.encrypted() => EntryKind::Refused(Refusal::Encrypted),
            kind => kind,
        };
        Member {
            path: normalise_path(name),
            kind,
            size: entry.size(),
            time: entry.last_modified().and_then(zip_time),
        }
    });
    read.unwrap_or_else(|error| Member {
        path: normalise_path(zip.name_for_index(index).unwrap_or_default()),
        kind: EntryKind::Refused(Refusal::Unreadable(error.to_string())),
        size: 0,
        time: None,
    })
}

pub fn visit_zip(source: impl Read + Seek, visit: Visitor) -> io::Result<()> {
    let mut zip = ZipArchive::new(source)?;
    for index in 0..zip.len() {
        let member = zip_member(&mut zip, index);
        match zip.by_index(index) {
            Ok(mut reader) => visit(member, &mut reader)?,
            Err(error) if member.kind == EntryKind::File => {
                let kind = EntryKind::Refused(Refusal::Unreadable(error.to_string()));
                visit(Member { kind, ..member }, &mut io::empty())?;
            }
            Err(_) => visit(member, &mut io::empty())?,
        }
    }
    Ok(())
}

pub fn visit_tar(source: &mut dyn Read, visit: Visitor) -> io::Result<()> {
    let mut archive = tar::Archive::new(source);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let raw = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let entry_type = entry.header().entry_type();
        if !entry_type.is_pax_global_extensions() {
            let seconds = entry.header().mtime().ok().and_then(|seconds| u32::try_from(seconds).ok());
            let member = Member {
                path: normalise_path(&raw),
                kind: EntryKind::of(&raw, entry_type.is_dir(), !entry_type.is_file()),
                size: entry.size(),
                time: seconds.and_then(|seconds| FileTime::in_utc(i64::from(seconds) * 1000)),
            };
            let size = member.size;
            let mut whole = (&mut entry).take(size);
            visit(member, &mut whole)?;
            io::copy(&mut whole, &mut io::sink())?;
            if whole.limit() > 0 {
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it is cut short"));
            }
        }
    }
    // A compressed stream's checksum comes at its end.
    io::copy(archive.into_inner(), &mut io::sink()).map(drop)
}

pub fn visit_7z(source: impl Read + Seek, visit: Visitor) -> io::Result<()> {
    use sevenz_rust2::Error;
    let plainly = |error: Error| match error {
        Error::Io(error, _) => error,
        Error::PasswordRequired | Error::MaybeBadPassword(_) => io::Error::other("it is encrypted"),
        Error::UnsupportedCompressionMethod(method) if method.starts_with("AES") => {
            io::Error::other("it is encrypted")
        }
        Error::UnsupportedCompressionMethod(method) => not_opened(&format!("{method} 7z")),
        Error::MaxMemLimited { .. } => {
            io::Error::other(format!("it needs over {} MiB of memory", MAX_DECODER_KIB >> 10))
        }
        _ => io::Error::other("it is damaged"),
    };
    let mut archive =
        ArchiveReader::new_with_memory_limit(source, Password::empty(), MAX_DECODER_KIB as usize)
            .map_err(plainly)?;
    archive.set_thread_count(1);
    let each = |entry: &sevenz_rust2::ArchiveEntry, reader: &mut dyn Read| {
        // The upper half of the attributes is a Unix mode.
        let is_link = entry.windows_attributes() >> 28 == 0o12;
        let member = Member {
            path: normalise_path(entry.name()),
            kind: EntryKind::of(entry.name(), entry.is_directory(), is_link),
            size: entry.size(),
            time: FileTime::of(entry.last_modified_date().into()),
        };
        visit(member, reader)?;
        io::copy(reader, &mut io::sink())?;
        Ok(true)
    };
    archive.for_each_entries(each).map_err(plainly)
}
