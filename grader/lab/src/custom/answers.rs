//! Stored answers, which let a handout judge its cases without the baseline's source.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::Arc;

use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_reference::{Access, Array, Element, Kind, Precision, Rng, Value, Values};
use rayon::prelude::*;

use super::spec::ProblemSpec;

pub const ANSWERS_FILE: &str = "answers.zip";
/// Each entry is `1/WHO/FINGERPRINT`, and holds the outputs one after another, reals as f64. An array whose
/// length the inputs do not give follows its number of values, as eight bytes.
const FORMAT: &str = "1";
/// The oracle. A mistake's outputs are filed under its folder's name and its diagnosis.
pub const ORACLE: &str = "oracle";

/// What the generator has made is filed under this name, and the fingerprint of its request.
const MADE: &str = "generator";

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

    pub fn add(&mut self, problem: &ProblemSpec, who: &str, inputs: &Values, outputs: &Values) {
        let bytes = encode(&output_layout(problem, inputs), outputs);
        self.0.entry(who.to_owned()).or_default().insert(fingerprint(inputs), bytes);
    }

    pub fn get(&self, problem: &ProblemSpec, who: &str, inputs: &Values) -> Option<Arc<Values>> {
        decode(&output_layout(problem, inputs), self.0.get(who)?.get(&fingerprint(inputs))?)
    }

    pub fn add_made(&mut self, problem: &ProblemSpec, request: &Values, made: &Values) {
        self.0
            .entry(MADE.to_owned())
            .or_default()
            .insert(fingerprint(request), encode(&made_layout(problem), made));
    }

    pub(super) fn made(&self, problem: &ProblemSpec, request: &Values) -> Option<Arc<Values>> {
        decode(&made_layout(problem), self.0.get(MADE)?.get(&fingerprint(request))?)
    }

    pub fn mistakes(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|&who| who != ORACLE && who != MADE)
    }
}

/// The name and type of each array in an entry, and its length if that is known beforehand.
type Layout = Vec<(String, Element, Option<usize>)>;

fn output_layout(problem: &ProblemSpec, inputs: &Values) -> Layout {
    let array = |parameter: parlab_reference::Parameter| {
        let Kind::Array { element, access: Access::Out | Access::InOut, .. } = parameter.kind else {
            return None;
        };
        let len = problem
            .named(&parameter.name)
            .map_or(Some(1), |output| output.length().is_none().then(|| output.len(inputs)));
        Some((parameter.name, element, len))
    };
    problem.signature().parameters.into_iter().filter_map(array).collect()
}

fn made_layout(problem: &ProblemSpec) -> Layout {
    problem.made_fields().into_iter().map(|field| (field.name.clone(), field.elements().0, None)).collect()
}

fn encode(layout: &Layout, values: &Values) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, element, len) in layout {
        let array = values.array(name);
        bytes.extend(len.is_none().then(|| (array.len() as u64).to_le_bytes()).into_iter().flatten());
        bytes.extend_from_slice(
            if *element == Element::Real { array.widened() } else { array.clone() }.bytes(),
        );
    }
    bytes
}

fn decode(layout: &Layout, mut bytes: &[u8]) -> Option<Arc<Values>> {
    let mut values = Values::default();
    for (name, element, len) in layout {
        let len = len.or_else(|| {
            let (count, rest) = bytes.split_first_chunk()?;
            bytes = rest;
            Some(u64::from_le_bytes(*count) as usize)
        });
        let mut array = Array::zeros(*element, Precision::F64, len.filter(|&len| len <= bytes.len())?);
        bytes.read_exact(array.bytes_mut()).ok()?;
        values = values.with(name, Value::Array(array));
    }
    Some(Arc::new(values))
}

/// The seed of the answers in a handout.
pub const STORED_SEED: u64 = 1;
