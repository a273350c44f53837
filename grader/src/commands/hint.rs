//! `parlab hint`.

use std::collections::BTreeMap;
use std::path::Path;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::files;
use parlab_base::terminal::{self, BOLD, DIM, Text};
use parlab_engine::Selection;
use parlab_engine::grade::{self, Depth};
use parlab_engine::judge::causes;
use parlab_lab::layout::{self, KIT_FOLDER};
use parlab_lab::{Lab, Origin, StudentFolder};
use parlab_report::{TrackReport, Verdict};
use serde::{Deserialize, Serialize};

use super::check::CHECK_SEED;
use super::subject::Subject;

const FORMAT: u32 = 1;

/// Get a hint that fits where you are; ask again for a stronger one
#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  parlab hint\n  parlab hint sobel --track gpu")]
pub struct Hint {
    #[command(flatten)]
    subject: Subject,
    /// Show the hints up to this one [default: one more than last time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    level: Option<u16>,
}

/// How many hints of each topic have been shown.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Shown {
    format: u32,
    levels: BTreeMap<String, usize>,
}

/// The topic's name, its hints from the gentlest, and how many of them `check` has shown already.
fn topic(lab: &Lab, report: &TrackReport) -> Result<(String, Vec<String>, usize)> {
    let plan = lab.plan(report.track)?;
    let diagnosed = report.diagnosis.as_ref().and_then(|name| Some((name, causes::explanation(lab, name)?)));
    Ok(match (report.verdict, diagnosed) {
        (Verdict::Passed, _) => ("speed".to_owned(), plan.speed_hints.clone(), 0),
        (_, Some((name, diagnosis))) => {
            (name.to_string(), [diagnosis.hints.as_slice(), &plan.hints].concat(), 1)
        }
        _ => ("start".to_owned(), plan.hints.clone(), 0),
    })
}

impl Hint {
    pub fn run(self) -> Result<Exit> {
        let context = self.subject.context()?;
        let selection = Selection { seed: CHECK_SEED, ..Selection::default() };
        let work = self.subject.work(&context, &selection)?;
        let mut candidates = Vec::new();
        for (lab, submission, tracks) in &work {
            for &track in tracks {
                candidates.push((
                    lab,
                    submission,
                    grade::track(&context, lab, submission, track, &selection, Depth::Check)?,
                ));
            }
        }
        // Work that is begun and failing is where a student is stuck.
        let urgency = |verdict| match verdict {
            Verdict::NotStarted | Verdict::Missing => 1,
            Verdict::Passed => 2,
            Verdict::Skipped | Verdict::MachineFault => 3,
            _ => 0,
        };
        let chosen = candidates.iter().min_by_key(|(.., report)| urgency(report.verdict));
        let (lab, submission, report) =
            chosen.ok_or_else(|| Error::usage("there is no track to give a hint for"))?;
        let (topic, hints, seen) = topic(lab, report)?;
        let root = StudentFolder::open(self.subject.solution.dir.as_deref())?.root();
        let remembers = layout::is_student_root(&root) && matches!(submission.origin, Origin::Student(_));
        let level = match self.level {
            Some(level) => level.into(),
            None if remembers => next_level(&root, format!("{}/{}/{topic}", lab.name, report.track), seen)?,
            None => seen + 1,
        };
        terminal::clear_progress();
        self.show(lab, report, &hints[..level.min(hints.len())], hints.len()).map(|()| Exit::Passed)
    }

    fn show(&self, lab: &Lab, report: &TrackReport, hints: &[String], total: usize) -> Result<()> {
        let lab = &lab.name;
        let TrackReport { track, verdict, diagnosis, .. } = report;
        if self.subject.json {
            let document = serde_json::json!({ "format": 1, "lab": lab, "track": track, "verdict": verdict, "diagnosis": diagnosis, "hints": hints, "total": total });
            return terminal::print_json(&document);
        }
        let mut text = Text::default();
        text.push(BOLD, &format!("{lab} {track}: "))
            .line(parlab_render::report::text::style(*verdict), verdict.words());
        match report.causes.first() {
            Some(cause) => text.paragraph("Likely cause", &cause.cause),
            None if *verdict == Verdict::Passed => {
                text.paragraph("", "It is right. These hints are for making it fast.")
            }
            None => text.paragraph("", &report.message),
        };
        for (number, hint) in (1..).zip(hints) {
            text.paragraph(&format!("Hint {number} of {total}"), hint);
        }
        let next = match (hints.len() < total, self.subject.track.is_some() && !self.subject.labs.is_empty())
        {
            (true, true) => "Ask again for the next.",
            (true, false) => {
                "Ask again for the next. For another track, name it: parlab hint LAB --track TRACK"
            }
            (false, _) => {
                "That was the last. The handout's worked example is small enough to follow by hand."
            }
        };
        text.blank().line(DIM, next).print();
        Ok(())
    }
}

/// Counts one more hint for `key`. A record that cannot be read only starts the count again.
fn next_level(root: &Path, key: String, seen: usize) -> Result<usize> {
    let path = root.join(KIT_FOLDER).join("hints.json");
    let stored = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut shown = Shown { format: FORMAT, ..stored.unwrap_or_default() };
    let level =
        *shown.levels.entry(key).and_modify(|level| *level = level.saturating_add(1)).or_insert(seen + 1);
    files::write_json(&path, &shown).map(|()| level)
}
