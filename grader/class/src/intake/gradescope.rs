//! Gradescope's `submission_metadata.yml`. It holds every earlier autograder result too, so it is read as a stream.

use std::collections::BTreeMap;
use std::io;

use yaml_rust2::ScanError;
use yaml_rust2::parser::{Event, Parser};

use crate::attempt::Submitter;

pub const FILE: &str = "submission_metadata.yml";

/// What the file says of one submission.
#[derive(Debug, Default, PartialEq)]
pub struct SubmissionMetadata {
    pub submitters: Vec<Submitter>,
    pub created_at: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum MetadataError {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error(transparent)]
    Syntax(#[from] ScanError),
}

/// One level of nesting.
enum YamlLevel {
    Sequence,
    /// With the key whose value is being read.
    Mapping(Option<String>),
}

/// Each submission, by the name of its folder.
pub fn parse(text: &str) -> Result<BTreeMap<String, SubmissionMetadata>, MetadataError> {
    let mut parser = Parser::new_from_str(text);
    let mut levels = Vec::new();
    let mut all = BTreeMap::new();
    let mut anchors = BTreeMap::new();
    loop {
        let scalar = match parser.next_token()?.0 {
            Event::StreamEnd => return Ok(all),
            Event::SequenceStart(..) => {
                levels.push(YamlLevel::Sequence);
                continue;
            }
            Event::MappingStart(..) => {
                if let [folder, "submitters"] = keys(&levels)[..] {
                    metadata(&mut all, folder).submitters.push(Submitter::default());
                }
                levels.push(YamlLevel::Mapping(None));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => levels.pop().map(|_| String::new()),
            Event::Scalar(text, _, anchor, _) => {
                anchors.extend((anchor > 0).then(|| (anchor, text.clone())));
                Some(text)
            }
            Event::Alias(anchor) => Some(anchors.get(&anchor).cloned().unwrap_or_default()),
            _ => None,
        };
        match (scalar, levels.last_mut()) {
            (Some(key), Some(YamlLevel::Mapping(awaited @ None))) => *awaited = Some(key),
            (Some(value), Some(YamlLevel::Mapping(_))) => {
                store(&mut all, &keys(&levels), value);
                levels.pop();
                levels.push(YamlLevel::Mapping(None));
            }
            _ => {}
        }
    }
}

/// The keys that lead here, without the colon that Ruby puts before a symbol.
fn keys(levels: &[YamlLevel]) -> Vec<&str> {
    let keys = levels
        .iter()
        .filter_map(|level| if let YamlLevel::Mapping(key) = level { key.as_deref() } else { None });
    keys.take(4).map(|key| key.trim_start_matches(':')).collect()
}

fn metadata<'a>(
    all: &'a mut BTreeMap<String, SubmissionMetadata>,
    folder: &str,
) -> &'a mut SubmissionMetadata {
    all.entry(folder.to_owned()).or_default()
}

fn store(all: &mut BTreeMap<String, SubmissionMetadata>, keys: &[&str], value: String) {
    match *keys {
        _ if matches!(value.as_str(), "" | "~" | "null") => {}
        [folder, "created_at"] => metadata(all, folder).created_at = Some(value),
        [folder, "submitters", field] => match (metadata(all, folder).submitters.last_mut(), field) {
            (Some(submitter), "name") => submitter.name = Some(value),
            (Some(submitter), "sid") => submitter.sid = Some(value),
            (Some(submitter), "email") => submitter.email = Some(value),
            _ => {}
        },
        _ => {}
    }
}
