//! Grades one submission where the platform has put it.

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, layer, terminal};
use parlab_engine::{Context, Kit};
use parlab_lab::{Submission, Track};
use parlab_report::{TrackReport, Verdict, scoring};
use parlab_runner::device::spec::DeviceChoice;
use serde_json::Value;

use super::config::{AutograderConfig, AutograderPlatform};
use super::results::AutograderResults;
use crate::assignment::Assignment;
use crate::student::{MissingWork, Student};
use crate::{intake, lateness};

/// Writes `results_file`, or prints them if there is no such file. A fault of the machine gives no score.
pub fn run(
    kit: Kit,
    folder: &Path,
    work: &Path,
    results_file: Option<&Path>,
    metadata: Option<&Path>,
) -> Result<Exit> {
    let (config, assignment) = AutograderConfig::open(kit.catalog, folder)?;
    let assignment = Arc::new(assignment);
    let deadline = Instant::now() + Duration::from_secs(config.seconds.into());
    let write = |results: &AutograderResults| match results_file {
        Some(path) => files::write(
            path,
            serde_json::to_vec(&results.document(config.platform)).or_machine("write JSON")?,
        ),
        None => {
            terminal::say(&format!("{}\n{}", results.feedback(), results.document(config.platform)));
            Ok(())
        }
    };
    let mut context = Context::open(kit, None, true, DeviceChoice::Sim)?;
    let secrets: Vec<_> = [Some(folder), results_file.and_then(Path::parent)].into_iter().flatten().collect();
    context.confine(&secrets, config.unconfined)?;
    terminal::note(&layer::describe(&context.layers()));

    let (handed_in, notes) = intake::read_one_student(work, &assignment.lab, &config.tracks)?;
    let unfinished = |&track: &Track| {
        let message = format!(
            "The autograder's {} s ran out. Look for an endless loop, or a very slow case.",
            config.seconds
        );
        scored(&assignment, TrackReport { verdict: Verdict::TimedOut, message, ..TrackReport::new(track) })
    };
    let lateness = lateness::of(&metadata.map(student).unwrap_or_default(), &assignment.course);
    let mut results = AutograderResults::new(
        &context,
        &assignment,
        config.tracks.iter().map(unfinished).collect(),
        notes,
        lateness,
    );
    // The platform may end this run sooner than it was told to.
    results_file.map(|_| write(&results)).transpose()?;

    // Once the time is up this thread is left behind, and its processes end with this one.
    let (sender, finished) = mpsc::channel();
    let shared_assignment = Arc::clone(&assignment);
    std::thread::spawn(move || {
        handed_in
            .into_iter()
            .try_for_each(|(track, work)| sender.send(grade(&context, &shared_assignment, track, work)).ok())
    });
    for number in 0..config.tracks.len() {
        let report = match finished.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Err(mpsc::RecvTimeoutError::Timeout) => break,
            received => received.or_machine("finish grading").flatten(),
        };
        let report = report.and_then(|report| match report.verdict {
            Verdict::MachineFault if config.platform != AutograderPlatform::PrairieLearn => {
                Err(Error::machine(report.message))
            }
            _ => Ok(report),
        });
        // With no results, the platform reports a failed autograder, and not a zero.
        let report = report.inspect_err(|_| drop(results_file.map(std::fs::remove_file)))?;
        results.tracks_mut()[number] = report;
        results_file.map(|_| write(&results)).transpose()?;
    }
    write(&results).map(|()| Exit::Passed)
}

fn grade(
    context: &Context,
    assignment: &Assignment,
    track: Track,
    work: Result<Submission, MissingWork>,
) -> Result<TrackReport> {
    match work {
        Ok(submission) => {
            let result = assignment.check(context, &submission, track)?;
            let score = Some(result.score(&assignment.hosted_points(track)));
            Ok(TrackReport { score, ..result.into_public() })
        }
        Err(missing) => Ok(scored(assignment, missing.report(track))),
    }
}

fn scored(assignment: &Assignment, report: TrackReport) -> TrackReport {
    TrackReport { score: Some(scoring::score(&report, &assignment.hosted_points(report.track))), ..report }
}

/// Who handed the work in and when, from Gradescope's `submission_metadata.json`.
fn student(metadata: &Path) -> Student {
    let bytes = files::read(metadata, files::MAX_DATA_BYTES).unwrap_or_default();
    let metadata: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let id = ["sid", "email", "name"]
        .into_iter()
        .find_map(|key| metadata["users"][0][key].as_str().filter(|id| !id.is_empty()));
    Student {
        submitted: metadata["created_at"].as_str().map(str::to_owned),
        ..Student::new(id.unwrap_or_default())
    }
}
