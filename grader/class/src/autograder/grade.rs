//! Grades one submission where the platform has put it.
//!
//! Every track starts without a score, and gets one only by being judged. So whatever stops the run leaves no zero.

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, format, layer, os, terminal};
use parlab_engine::{Context, Kit};
use parlab_lab::{Submission, Track};
use parlab_report::{Diagnosis, TrackReport, Verdict, scoring};
use parlab_runner::device::spec::DeviceChoice;

use super::config::{AutograderConfig, AutograderPlatform};
use super::metadata;
use super::results::AutograderResults;
use crate::assignment::Assignment;
use crate::intake;

/// Tango allows 100 threads in all, and the linker, rayon and the simulator each start one for every core.
const TANGO_CORES: usize = 4;

/// What the thread that grades has to tell.
enum Progress {
    /// The hand-in has been read, with these notes.
    Read(Vec<String>),
    Graded(Box<TrackReport>),
}

/// Writes `results_file`, or prints the results if there is no such file.
pub fn run(
    kit: Kit,
    folder: &Path,
    work: &Path,
    results_file: Option<&Path>,
    metadata: Option<&Path>,
) -> Result<Exit> {
    let started = Instant::now();
    let (config, assignment, memory_is_cut) = AutograderConfig::open(kit.catalog, folder)?;
    let platform = config.platform;
    if platform == AutograderPlatform::Autolab {
        os::keep_to_cores(TANGO_CORES);
        os::survive_file_size_cap();
    }
    let lateness = metadata.map(|path| metadata::lateness(path, &assignment.course)).transpose()?;
    let context = Context::open(kit, None, true, DeviceChoice::Sim)?;
    let assignment = Arc::new(assignment);
    let out_of_time = format!(
        "The autograder's {} s ran out before this track was judged. Hand it in again, or tell your instructor.",
        config.seconds
    );
    let unfinished = |&track: &Track| unjudged(&assignment, track, Verdict::Skipped, &out_of_time);
    let tracks = config.tracks.iter().map(unfinished).collect();
    let mut results = AutograderResults::new(&context, &assignment, tracks, lateness.unwrap_or_default());
    let write = |results: &AutograderResults| {
        results_file.map_or(Ok(()), |path| files::write(path, results.document(platform).to_string()))
    };
    // The platform may end this run sooner than it was told to.
    write(&results)?;

    let grader = Grader {
        context,
        assignment: Arc::clone(&assignment),
        secrets: [Some(folder), results_file.and_then(Path::parent)]
            .into_iter()
            .flatten()
            .map(Path::to_owned)
            .collect(),
        unconfined: config.unconfined,
        memory_is_cut,
    };
    let progress = grader.start(work.to_owned(), config.tracks.clone());
    let deadline = started + Duration::from_secs(config.seconds.into());
    let mut waiting = config.tracks;
    while !waiting.is_empty() {
        let received = match progress.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Err(mpsc::RecvTimeoutError::Timeout) => break,
            received => received.or_machine("finish grading").flatten(),
        };
        match received {
            Ok(Progress::Read(notes)) => results.notes = notes,
            Ok(Progress::Graded(report)) => {
                waiting.retain(|&track| track != report.track);
                results.set(*report);
            }
            Err(error) => waiting.drain(..).for_each(|track| results.set(fault(&assignment, track, &error))),
        }
        write(&results)?;
    }
    match (results_file, results.fault()) {
        (None, _) => terminal::say(&format!("{}\n{}", results.feedback(), results.document(platform))),
        // This is how Gradescope is told that the autograder failed, through no fault of the student's.
        (Some(path), Some(fault)) if platform == AutograderPlatform::Gradescope => {
            let _ = std::fs::remove_file(path);
            return Err(Error::machine(fault));
        }
        _ => {}
    }
    Ok(Exit::Passed)
}

struct Grader {
    context: Context,
    assignment: Arc<Assignment>,
    secrets: Vec<PathBuf>,
    unconfined: bool,
    /// Whether a solution has less memory here than the lab allows it.
    memory_is_cut: bool,
}

impl Grader {
    /// Once the time is up its thread is left behind, and its processes end with this one.
    fn start(mut self, work: PathBuf, tracks: Vec<Track>) -> mpsc::Receiver<Result<Progress>> {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            let tell = |progress| drop(sender.send(progress));
            if let Err(error) = self.grade_all(&work, &tracks, |progress| tell(Ok(progress))) {
                tell(Err(error));
            }
        });
        receiver
    }

    fn grade_all(&mut self, work: &Path, tracks: &[Track], tell: impl Fn(Progress)) -> Result<()> {
        self.context
            .confine(&self.secrets.iter().map(PathBuf::as_path).collect::<Vec<_>>(), self.unconfined)?;
        terminal::note(&layer::describe(&self.context.layers()));
        let assignment = &self.assignment;
        let (mut handed_in, notes) =
            intake::read_one_student(work, &assignment.lab, tracks, &assignment.course.languages())?;
        tell(Progress::Read(notes));
        // What needs no run is settled first, whatever time the others take.
        handed_in.sort_by_key(|(_, work)| work.is_ok());
        for (track, work) in handed_in {
            let report = match work {
                Ok(submission) => {
                    self.grade(&submission, track).unwrap_or_else(|error| fault(assignment, track, &error))
                }
                Err(missing) => scored(assignment, missing.report(track)),
            };
            tell(Progress::Graded(Box::new(report)));
        }
        Ok(())
    }

    fn grade(&self, submission: &Submission, track: Track) -> Result<TrackReport> {
        let Self { context, assignment, .. } = self;
        let result = assignment.check(context, submission, track)?;
        let report = result.deciding_report();
        if self.memory_is_cut && report.diagnosis == Some(Diagnosis::TooMuchMemory) {
            let why = format!(
                "It needs over {} MB, which is all that the autograder has, though the lab allows more. Use less memory, or tell your instructor.",
                assignment.lab.manifest.limits.memory_mb
            );
            return Ok(unjudged(assignment, track, Verdict::Skipped, &why));
        }
        let may_be_the_machine = match report.verdict {
            Verdict::TimedOut | Verdict::Crashed | Verdict::OverLimit => report.findings.is_empty(),
            Verdict::BuildFailed => report.errors.iter().all(|error| error.line.is_none()),
            // A hidden case may be one that nobody can pass.
            Verdict::Wrong => result.hidden.is_some(),
            _ => false,
        };
        if may_be_the_machine && let Some(rung) = assignment.lab.control_for(submission, track)? {
            let control = assignment.check(context, &rung, track)?.deciding_report().verdict;
            if control != Verdict::Passed {
                let why = format!("the lab's own solution does not pass here either ({})", control.words());
                return Err(Error::machine(why));
            }
        }
        let result = assignment.with_estimate(context, submission, result)?;
        let score = Some(result.score(&assignment.hosted_points(track)));
        Ok(TrackReport { score, ..result.into_public() })
    }
}

fn scored(assignment: &Assignment, report: TrackReport) -> TrackReport {
    TrackReport { score: Some(scoring::score(&report, &assignment.hosted_points(report.track))), ..report }
}

fn unjudged(assignment: &Assignment, track: Track, verdict: Verdict, message: &str) -> TrackReport {
    scored(assignment, TrackReport { verdict, message: message.to_owned(), ..TrackReport::new(track) })
}

fn fault(assignment: &Assignment, track: Track, error: &Error) -> TrackReport {
    unjudged(assignment, track, Verdict::MachineFault, &format::sentence(&error.message))
}
