//! The lab of many images: its pipeline's advice and timeline, streaming, and Hadoop.

pub mod hadoop;
mod pipeline;
mod streaming;
mod yarn;

use std::collections::BTreeMap;
use std::fs;

use parlab_reference::formats::image::Gray;
use parlab_reference::formats::sequence_file::{Compression, Reader, Writer};
use parlab_reference::{Rng, sobel};

use crate::support::Sandbox;

/// Files by name.
type Files = BTreeMap<String, Vec<u8>>;

/// `count` PNG files of noise, with sides of up to `most`.
fn images(count: usize, most: usize) -> Files {
    let mut rng = Rng::new(count as u64);
    let image = |number| {
        let (width, height) = (1 + rng.below(most), 1 + rng.below(most));
        let pixels = (0..width * height).map(|_| rng.below(64) as u8).collect();
        (format!("{number:03}.png"), Gray { width, height, pixels }.encode("png").unwrap())
    };
    (0..count).map(image).collect()
}

fn decoded(files: &Files) -> BTreeMap<String, Gray> {
    files.iter().map(|(name, file)| (name.clone(), Gray::decode(file).unwrap())).collect()
}

/// The oracle's answer for each file.
fn edges(files: &Files) -> BTreeMap<String, Gray> {
    let filter = |image: Gray| Gray { pixels: sobel::expected(&image.pixels, image.width), ..image };
    decoded(files).into_iter().map(|(name, image)| (name, filter(image))).collect()
}

fn histogram(files: &Files) -> Vec<u64> {
    let mut counts = vec![0; 256];
    edges(files).values().flat_map(|image| &image.pixels).for_each(|&level| counts[usize::from(level)] += 1);
    counts
}

fn sequence<'a>(records: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>, form: Compression) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), form, *b"sixteen bytes ok").unwrap();
    records.into_iter().for_each(|(key, value)| writer.append(key.as_bytes(), value).unwrap());
    writer.finish().unwrap()
}

impl Sandbox {
    fn write_all(&self, folder: &str, files: &Files) -> &Self {
        files.iter().fold(self, |_, (name, file)| self.write(&format!("{folder}/{name}"), file))
    }

    /// Every file below a folder, or every record of a SequenceFile.
    fn contents(&self, path: &str) -> Files {
        let Ok(entries) = fs::read_dir(self.path(path)) else {
            let file = fs::read(self.path(path)).unwrap();
            let records = Reader::new(file.as_slice()).unwrap().map(Result::unwrap);
            return records
                .map(|record| (String::from_utf8(record.key).unwrap(), record.value.unwrap()))
                .collect();
        };
        let mut files = Files::new();
        for entry in entries.map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inner = self.contents(&format!("{path}/{name}"));
                files.extend(inner.into_iter().map(|(inner, file)| (format!("{name}/{inner}"), file)));
            } else {
                files.insert(name, fs::read(entry.path()).unwrap());
            }
        }
        files
    }
}
