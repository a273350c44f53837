//! The zip that a student hands in.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash};

use crate::helpers;
use crate::lab::Lab;
use crate::submission::{Origin, Submission};
use crate::track::Track;

/// Says what a submission holds, beside the files themselves.
const INDEX: &str = "parlab-submission.json";

#[derive(Debug)]
pub struct Upload {
    /// The student's files, by their paths in the zip.
    pub names: Vec<String>,
    pub zip: Vec<u8>,
    /// Files of this machine that the work names by their whole paths, each after the file that names it.
    pub left_behind: Vec<(String, String)>,
}

/// Packs the files of each lab's tracks, byte for byte as they are on disk.
pub fn pack(work: &[(Lab, Submission, Vec<Track>)]) -> Result<Upload> {
    let mut entries = BTreeMap::new();
    let mut left_behind = Vec::new();
    for (lab, submission, tracks) in work {
        let Origin::Student(folder) = &submission.origin else {
            return Err(Error::usage("`submit` packs a student's own files; leave --solution out"));
        };
        for (name, text) in tracks.iter().flat_map(|&track| submission.sources(lab, track)) {
            let outside = helpers::absolute_paths(name, text).into_iter();
            let outside = outside.filter(|path| !path.starts_with("/usr/") && Path::new(path).is_file());
            left_behind.extend(outside.map(|path| (submission.path(name), path.to_owned())));
            entries.insert(
                format!("{}/{name}", lab.name),
                files::read(&folder.join(name), files::MAX_SOURCE_BYTES)?,
            );
        }
    }
    if entries.is_empty() {
        return Err(Error::usage("there are no files to hand in; `parlab init` brings back the stubs"));
    }
    let hashes: BTreeMap<String, String> =
        entries.iter().map(|(name, bytes)| (name.clone(), hash::sha256(bytes))).collect();
    let index = serde_json::json!({ "format": 1, "parlab": env!("CARGO_PKG_VERSION"), "files": hashes });
    entries.insert(INDEX.to_owned(), serde_json::to_vec_pretty(&index).or_machine("write JSON")?);
    Ok(Upload { names: hashes.into_keys().collect(), zip: files::zip(entries)?, left_behind })
}
