//! Gradescope's `submission_metadata.yml`. It holds every earlier autograder result too, so it is read as a stream.

use std::collections::BTreeMap;

use yaml_rust2::parser::{Event, Parser};

pub const FILE: &str = "submission_metadata.yml";

/// What the file says of one submission.
#[derive(Debug, Default, PartialEq)]
pub struct Metadata {
    pub submitters: Vec<Submitter>,
    pub created_at: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Submitter {
    pub name: String,
    pub sid: String,
    pub email: String,
}

/// One level of nesting.
enum Level {
    Sequence,
    /// With the key whose value is being read.
    Mapping(Option<String>),
}

/// Each submission, by the name of its folder.
pub fn parse(text: &str) -> Result<BTreeMap<String, Metadata>, String> {
    let mut parser = Parser::new_from_str(text);
    let mut levels = Vec::new();
    let mut all = BTreeMap::new();
    let mut anchors = BTreeMap::new();
    loop {
        let scalar = match parser.next_token().map_err(|error| error.to_string())?.0 {
            Event::StreamEnd => return Ok(all),
            Event::SequenceStart(..) => {
                levels.push(Level::Sequence);
                continue;
            }
            Event::MappingStart(..) => {
                if let [folder, "submitters"] = keys(&levels)[..] {
                    metadata(&mut all, folder).submitters.push(Submitter::default());
                }
                levels.push(Level::Mapping(None));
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
            (Some(key), Some(Level::Mapping(awaited @ None))) => *awaited = Some(key),
            (Some(value), Some(Level::Mapping(_))) => {
                store(&mut all, &keys(&levels), value);
                levels.pop();
                levels.push(Level::Mapping(None));
            }
            _ => {}
        }
    }
}

/// The keys that lead here, without the colon that Ruby puts before a symbol.
fn keys(levels: &[Level]) -> Vec<&str> {
    let keys =
        levels.iter().filter_map(|level| if let Level::Mapping(key) = level { key.as_deref() } else { None });
    keys.take(4).map(|key| key.trim_start_matches(':')).collect()
}

fn metadata<'a>(all: &'a mut BTreeMap<String, Metadata>, folder: &str) -> &'a mut Metadata {
    all.entry(folder.to_owned()).or_default()
}

fn store(all: &mut BTreeMap<String, Metadata>, keys: &[&str], value: String) {
    match *keys {
        _ if matches!(value.as_str(), "" | "~" | "null") => {}
        [folder, "created_at"] => metadata(all, folder).created_at = Some(value),
        [folder, "submitters", field] => match (metadata(all, folder).submitters.last_mut(), field) {
            (Some(submitter), "name") => submitter.name = value,
            (Some(submitter), "sid") => submitter.sid = value,
            (Some(submitter), "email") => submitter.email = value,
            _ => {}
        },
        _ => {}
    }
}
