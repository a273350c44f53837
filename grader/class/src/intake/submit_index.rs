//! The index that `parlab submit` packs beside a student's files.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::unpack::UnpackedFiles;

const INDEX: &str = "parlab-submission.json";
const FORMAT: u32 = 1;

#[derive(Deserialize)]
struct SubmitIndex {
    format: u32,
    /// The SHA-256 of each `<lab>/<file>`.
    files: BTreeMap<String, String>,
}

pub fn is_index(path: &str) -> bool {
    path.rsplit('/').next() == Some(INDEX)
}

/// Takes the indexes out of `unpacked`, and with them what they list for other labs. A student writes the index, so
/// it proves nothing; it only explains why a mark differs from the preview.
pub fn apply(unpacked: &mut UnpackedFiles, lab: &str) {
    let indexes: Vec<_> = unpacked.sources.extract_if(.., |source| is_index(&source.path)).collect();
    for found in indexes {
        let Some(SubmitIndex { files, .. }) =
            serde_json::from_str(&found.text).ok().filter(|index: &SubmitIndex| index.format <= FORMAT)
        else {
            unpacked
                .add_problem(format!("{} is damaged or from a later parlab, and was ignored.", found.path));
            continue;
        };
        let folder = found.path.trim_end_matches(INDEX);
        let is_ours = |name: &str| name.split('/').next() == Some(lab);
        if !files.keys().any(|name| is_ours(name)) {
            unpacked.add_problem(format!(
                "`parlab submit` packed no file of {lab} here; it was run for another lab."
            ));
        }
        unpacked.sources.retain(|source| {
            source.path.strip_prefix(folder).is_none_or(|name| is_ours(name) || !files.contains_key(name))
        });
        let changed = unpacked.sources.iter().filter(|source| {
            source
                .path
                .strip_prefix(folder)
                .and_then(|name| files.get(name))
                .is_some_and(|hash| *hash != source.sha256)
        });
        for path in changed.map(|source| source.path.clone()).collect::<Vec<_>>() {
            unpacked.add_problem(format!(
                "{path} was changed after `parlab submit` packed it, and was graded as it is now."
            ));
        }
    }
}
