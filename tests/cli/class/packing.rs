//! Archives as students and instructors make them.

use std::io::{Cursor, Write};

use sevenz_rust2::{ArchiveEntry, ArchiveWriter};

/// Minutes since the start of January 2030. Every time in the tests lies within that month.
pub type Minute = u64;
const JANUARY_2030_SECONDS: u64 = 1_893_456_000;

#[derive(Debug, Clone)]
pub struct Entry {
    pub path: String,
    pub bytes: Vec<u8>,
    pub time: Minute,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Archive {
    Zip,
    SevenZip,
    Tar,
    TarGz,
    TarXz,
    TarBz2,
}

pub const ARCHIVES: [Archive; 6] =
    [Archive::Zip, Archive::SevenZip, Archive::Tar, Archive::TarGz, Archive::TarXz, Archive::TarBz2];

pub const RAR: &[u8] = b"Rar!\x1a\x07\x01\x00";

pub fn entry(path: &str, bytes: impl AsRef<[u8]>) -> Entry {
    Entry { path: path.to_owned(), bytes: bytes.as_ref().to_vec(), time: 0 }
}

/// The day of the month, the hour and the minute.
pub fn clock(time: Minute) -> [u8; 3] {
    [1 + time / 1440, time / 60 % 24, time % 60].map(|part| part as u8)
}

fn seconds(time: Minute) -> u64 {
    JANUARY_2030_SECONDS + 60 * time
}

pub fn system_time(time: Minute) -> std::time::SystemTime {
    std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds(time))
}

fn tar<W: Write>(entries: &[Entry], into: W) -> W {
    let mut tar = tar::Builder::new(into);
    for entry in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(entry.bytes.len() as u64);
        header.set_mtime(seconds(entry.time));
        tar.append_data(&mut header, &entry.path, &entry.bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

impl Archive {
    pub fn ending(self) -> &'static str {
        ["zip", "7z", "tar", "tar.gz", "tar.xz", "tar.bz2"][self as usize]
    }

    pub fn pack(self, entries: &[Entry]) -> Vec<u8> {
        match self {
            Self::Zip => {
                let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
                for entry in entries {
                    let [day, hour, minute] = clock(entry.time);
                    let time = zip::DateTime::from_date_and_time(2030, 1, day, hour, minute, 0).unwrap();
                    let options = zip::write::SimpleFileOptions::default().last_modified_time(time);
                    zip.start_file(&entry.path, options).unwrap();
                    zip.write_all(&entry.bytes).unwrap();
                }
                zip.finish().unwrap().into_inner()
            }
            Self::SevenZip => {
                let mut archive = ArchiveWriter::new(Cursor::new(Vec::new())).unwrap();
                archive.set_content_methods(vec![
                    sevenz_rust2::encoder_options::Lzma2Options::from_level(0).into(),
                ]);
                for entry in entries {
                    let mut header = ArchiveEntry::new_file(&entry.path);
                    header.last_modified_date = system_time(entry.time).try_into().unwrap();
                    header.has_last_modified_date = true;
                    archive.push_archive_entry(header, Some(&entry.bytes[..])).unwrap();
                }
                archive.finish().unwrap().into_inner()
            }
            Self::Tar => tar(entries, Vec::new()),
            Self::TarGz => {
                tar(entries, flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()))
                    .finish()
                    .unwrap()
            }
            Self::TarXz => {
                let encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0));
                tar(entries, encoder.unwrap()).finish().unwrap()
            }
            Self::TarBz2 => {
                tar(entries, bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast()))
                    .finish()
                    .unwrap()
            }
        }
    }
}

pub fn encrypted_zip(entries: &[Entry]) -> Vec<u8> {
    use zip::unstable::write::FileOptionsExt;
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for entry in entries {
        let options = zip::write::SimpleFileOptions::default().with_deprecated_encryption(b"secret").unwrap();
        zip.start_file(&entry.path, options).unwrap();
        zip.write_all(&entry.bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// As an upload that was broken off leaves it.
pub fn cut_short(archive: Archive, entries: &[Entry]) -> Vec<u8> {
    let mut bytes = archive.pack(entries);
    bytes.truncate(if archive == Archive::Tar { 600 } else { bytes.len() / 2 });
    bytes
}
