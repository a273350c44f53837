//! The card's answers as text: a name, a tab, and either a digest or the values themselves.

use std::collections::BTreeMap;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

pub struct Answers(BTreeMap<&'static str, &'static str>);

impl Answers {
    pub fn parse(text: &'static str) -> Self {
        Self(
            text.lines()
                .filter(|line| !line.starts_with('#'))
                .filter_map(|line| line.split_once('\t'))
                .collect(),
        )
    }

    pub fn of(&self, name: &str) -> &'static str {
        self.0.get(name).unwrap_or_else(|| panic!("no answer for `{name}`: record them again on a card"))
    }
}

/// For results that must agree bit for bit.
pub fn digest(values: &[u64]) -> String {
    let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    format!("{:x}", Sha256::digest(bytes))[..16].to_owned()
}

/// For results that need only be close.
pub fn listed(values: &[u64]) -> String {
    values.iter().map(|value| format!("{value:x}")).collect::<Vec<_>>().join(" ")
}

pub fn unlisted(text: &str) -> Vec<u64> {
    text.split(' ').map(|value| u64::from_str_radix(value, 16).unwrap()).collect()
}

pub fn words(bytes: &[u8], width: usize) -> Vec<u64> {
    bytes
        .chunks(width)
        .map(|chunk| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
        .collect()
}

/// Writes a file of answers to the folder that `PARLAB_ANSWERS` names.
pub fn save(file_name: &str, device: &str, answers: impl IntoIterator<Item = (String, String)>) {
    let folder =
        PathBuf::from(std::env::var_os("PARLAB_ANSWERS").expect("set PARLAB_ANSWERS to the folder to write"));
    let lines: String = answers.into_iter().map(|(name, answer)| format!("{name}\t{answer}\n")).collect();
    std::fs::write(folder.join(file_name), format!("# format 1, recorded on: {device}\n{lines}")).unwrap();
}
