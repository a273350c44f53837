//! Stored answers, which let a handout judge its cases without the baseline's source.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::Arc;

use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_reference::{Array, Precision, Rng, Value, Values};
use rayon::prelude::*;

use super::spec::ProblemSpec;

pub const ANSWERS_FILE: &str = "answers.zip";
/// Each entry is `1/WHO/FINGERPRINT`, and holds the outputs one after another, reals as f64.
const FORMAT: &str = "1";
/// The oracle. A mistake's outputs are filed under its folder's name and its diagnosis.
pub const ORACLE: &str = "oracle";

/// Tells one lab's inputs apart. It is stored in handouts, so it must not change between releases.
pub fn fingerprint(inputs: &Values) -> u64 {
    let mix = |hash: u64, word: u64| Rng::new(hash ^ word).bits();
    let of_piece = |piece: &[u8]| {
        let (words, rest) = piece.as_chunks();
        let words = words.iter().map(|&word| u64::from_le_bytes(word));
        words.chain(rest.iter().map(|&byte| byte.into())).fold(piece.len() as u64, mix)
    };
    let words = inputs.iter().flat_map(|(_, value)| match value {
        Value::Array(array) => {
            let pieces: Vec<_> = array.bytes().par_chunks(1 << 20).map(of_piece).collect();
            [pieces, vec![array.precision().map_or(0, Precision::bytes) as u64]].concat()
        }
        &Value::Blank(count) | &Value::Count(count) => vec![count as u64],
        Value::Real(real) => vec![real.to_bits()],
    });
    words.fold(0, mix)
}

/// Outputs as bytes, by who gave them and for which inputs.
#[derive(Default)]
pub struct Answers(BTreeMap<String, BTreeMap<u64, Vec<u8>>>);

impl Answers {
    pub fn read(zip: Vec<u8>) -> Result<Self> {
        let read = || -> Option<Self> {
            let mut archive = zip::ZipArchive::new(Cursor::new(zip)).ok()?;
            let mut answers = Self::default();
            for number in 0..archive.len() {
                let mut entry = archive.by_index(number).ok()?;
                let mut bytes = Vec::new();
                entry.by_ref().take(files::MAX_DATA_BYTES).read_to_end(&mut bytes).ok()?;
                let (who, key) = entry.name().strip_prefix(FORMAT)?.strip_prefix('/')?.rsplit_once('/')?;
                answers.0.entry(who.to_owned()).or_default().insert(key.parse().ok()?, bytes);
            }
            Some(answers)
        };
        read().ok_or_else(|| {
            Error::usage(format!(
                "{ANSWERS_FILE} is damaged, or from a later parlab; fetch the handout again"
            ))
        })
    }

    pub fn write(&self) -> Result<Vec<u8>> {
        let entries = self.0.iter().flat_map(|(who, all)| {
            all.iter().map(move |(key, bytes)| (format!("{FORMAT}/{who}/{key}"), bytes))
        });
        files::zip(entries)
    }

    pub fn add(&mut self, who: &str, inputs: &Values, outputs: &Values) {
        let bytes = outputs.arrays().flat_map(|(_, array)| match array {
            Array::F32(_) => Array::F64(array.to_f64()).bytes().to_vec(),
            _ => array.bytes().to_vec(),
        });
        self.0.entry(who.to_owned()).or_default().insert(fingerprint(inputs), bytes.collect());
    }

    pub fn get(&self, problem: &ProblemSpec, who: &str, inputs: &Values) -> Option<Arc<Values>> {
        let mut bytes = self.0.get(who)?.get(&fingerprint(inputs))?.as_slice();
        let mut outputs = Values::default();
        for output in problem.outputs() {
            let mut array =
                Array::zeros(output.element(), Precision::F64, output.extents(inputs).iter().product());
            bytes.read_exact(array.bytes_mut()).ok()?;
            outputs = outputs.with(&output.name, Value::Array(array));
        }
        Some(Arc::new(outputs))
    }

    pub fn mistakes(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|&who| who != ORACLE)
    }
}

/// The seed of the answers in a handout.
pub const STORED_SEED: u64 = 1;
