//! `parlab check --watch`.
//!
//! It compares the files' contents several times a second. Unlike change notices, that works on a cluster's
//! network drive and on a Windows drive under WSL, and a save made during a check cannot be lost.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use parlab_base::error::{Exit, Result};
use parlab_base::terminal::{self, DIM, Text};
use parlab_engine::grade::{self, Depth};
use parlab_engine::status::Occasion;
use parlab_engine::{Context, Selection, diverge};
use parlab_lab::{Lab, Origin, Submission, Track};
use parlab_report::{LabReport, TrackReport};

use super::subject::Subject;

/// Files must stay the same for this long, since an editor may save in several steps.
const SETTLE: Duration = Duration::from_millis(150);

type Work = (Lab, Submission, Vec<Track>);
/// Each lab's files, or why they cannot be read.
type Snapshot = Result<Vec<BTreeMap<String, String>>>;

fn snapshot(work: &[Work]) -> Snapshot {
    let read = |(lab, submission, _): &Work| match &submission.origin {
        Origin::Student(folder) => lab.student_submission(folder).map(|now| now.files),
        Origin::Shipped(_) => Ok(submission.files.clone()),
    };
    work.iter().map(read).collect::<Result<_>>()
}

/// Runs until it is interrupted.
pub fn watch(
    subject: &Subject,
    context: &Context,
    selection: &Selection,
    out: Option<&Path>,
) -> Result<Exit> {
    let mut work = subject.work(context, selection)?;
    let mut shown = None;
    let mut seen = snapshot(&work);
    let mut known = Vec::new();
    loop {
        std::thread::sleep(SETTLE);
        let earlier = std::mem::replace(&mut seen, snapshot(&work));
        if seen != earlier || Some(&seen) == shown.as_ref() {
            continue;
        }
        if std::io::stdout().is_terminal() {
            let _ = write!(std::io::stdout(), "\x1b[2J\x1b[H").and_then(|()| std::io::stdout().flush());
        }
        match shown.insert(earlier) {
            Err(error) => terminal::print_error(&error.message),
            Ok(files) => {
                work.iter_mut()
                    .zip(files.clone())
                    .for_each(|((_, submission, _), files)| submission.files = files);
                known = work
                    .iter()
                    .enumerate()
                    .map(|(index, work)| check(context, work, selection, known.get(index), out))
                    .collect::<Result<_>>()?;
                for ((lab, submission, _), report) in work.iter().zip(&known) {
                    subject.remember(lab, submission, report, Occasion::of(selection));
                }
                subject.show(&context.report(selection.seed, known.clone()), out)?;
            }
        }
        Text::default()
            .blank()
            .line(DIM, "Watching. Save a file to check it again; press Ctrl-C to stop.")
            .print();
    }
}

/// Checks the tracks whose files have changed since `before`.
fn check(
    context: &Context,
    (lab, submission, tracks): &Work,
    selection: &Selection,
    before: Option<&LabReport>,
    out: Option<&Path>,
) -> Result<LabReport> {
    let is_current = |known: &&TrackReport| {
        known.verdict.is_judged() && known.sources == submission.hashes(lab, known.track)
    };
    let kept: Vec<_> = before.iter().flat_map(|lab| &lab.tracks).filter(is_current).cloned().collect();
    let changed: Vec<_> =
        tracks.iter().copied().filter(|&track| kept.iter().all(|known| known.track != track)).collect();
    let mut report = grade::lab(context, lab, submission, &changed, selection, Depth::Check)?;
    report.tracks.extend(kept);
    report.tracks.sort_by_key(|track| track.track);
    if out.is_some() {
        report.trajectory = diverge::for_report(context, lab, submission, &report.tracks, selection.seed)?;
    }
    Ok(report)
}
