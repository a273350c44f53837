//! The estimate before a user's last change. It is kept in the cache, so losing it loses only that comparison.

use std::path::Path;

use parlab_base::{files, hash};
use parlab_cuda::Estimate;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Last {
    version: String,
    seconds: f64,
    previous_seconds: Option<f64>,
}

/// `job` names what is estimated, and `code` is all that the user may change about how it is done. A run of unchanged
/// code repeats the comparison of the run before.
pub fn compare_with_last(cache: &Path, job: &[&str], code: &[&str], estimate: &mut Estimate) {
    let path =
        cache.join("estimates").join(format!("last-{}.json", hash::key(&[job, &[&estimate.card]].concat())));
    let last = files::read_text(&path).ok().and_then(|text| serde_json::from_str::<Last>(&text).ok());
    let version = hash::key(code);
    estimate.previous_seconds = last
        .and_then(|last| if last.version == version { last.previous_seconds } else { Some(last.seconds) });
    let _ = files::write_json(
        &path,
        &Last { version, seconds: estimate.seconds, previous_seconds: estimate.previous_seconds },
    );
}
