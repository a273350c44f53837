//! Chooses the hints that fit a track's verdict, and remembers how many a student has seen.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::Result;
use parlab_base::files;
use parlab_lab::Lab;
use parlab_lab::layout::KIT_FOLDER;
use parlab_report::{TrackReport, Verdict};
use serde::{Deserialize, Serialize};

use crate::judge::causes;

const FORMAT: u32 = 1;

/// How many hints of each topic have been shown.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Shown {
    format: u32,
    levels: BTreeMap<String, usize>,
}

/// The track with the lowest rank gets the hint. Work that is begun and failing is where a student is stuck.
pub fn rank(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::NotStarted | Verdict::Missing => 1,
        Verdict::Passed => 2,
        Verdict::Skipped | Verdict::MachineFault => 3,
        _ => 0,
    }
}

/// A series of hints about one thing: starting, one mistake, or speed.
#[derive(Debug)]
pub struct Topic {
    /// Its name in the student's record.
    key: String,
    /// From the gentlest.
    pub hints: Vec<String>,
    /// The first hint that `check` has not shown already, from 1.
    pub first_level: usize,
}

impl Topic {
    pub fn of(lab: &Lab, report: &TrackReport) -> Result<Self> {
        let lab = &lab.speaking(report.language);
        let plan = lab.plan(report.track)?;
        let diagnosed =
            report.diagnosis.as_ref().and_then(|name| Some((name, causes::explanation(lab, name)?)));
        let (name, hints, first_level) = match (report.verdict, diagnosed) {
            (Verdict::Passed, _) => ("speed".to_owned(), plan.speed_hints.clone(), 1),
            (_, Some((name, diagnosis))) => {
                let is_shown = report.causes.first().is_some_and(|cause| cause.hint.is_some());
                (
                    name.to_string(),
                    [diagnosis.hints.as_slice(), &plan.hints].concat(),
                    1 + usize::from(is_shown),
                )
            }
            _ => ("start".to_owned(), plan.hints.clone(), 1),
        };
        Ok(Self { key: format!("{}/{}/{name}", lab.name, report.track), hints, first_level })
    }

    /// Counts one more hint in the student's folder `root`. A record that cannot be read only starts the count again.
    pub fn next_level(&self, root: &Path) -> Result<usize> {
        let path = root.join(KIT_FOLDER).join("hints.json");
        let stored = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut shown = Shown { format: FORMAT, ..stored.unwrap_or_default() };
        let entry = shown.levels.entry(self.key.clone());
        let level = *entry.and_modify(|level| *level = level.saturating_add(1)).or_insert(self.first_level);
        files::write_json(&path, &shown).map(|()| level)
    }
}
