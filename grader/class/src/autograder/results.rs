//! One submission's results, in each platform's format.

use parlab_base::format::{self, hundredths};
use parlab_engine::Context;
use parlab_lab::Track;
use parlab_reference::figure::Figure;
use parlab_report::{Part, Report, TrackReport, Verdict};
use serde_json::{Map, Value, json};

use super::config::AutograderPlatform;
use crate::assignment::Assignment;
use crate::lateness::Lateness;

/// PrairieLearn refuses results of over 1 MiB, and Tango cuts the middle out of as much.
const RESULT_BYTES: usize = 1_000_000;
/// For a track's feedback, and for all the notes. JSON takes up to six bytes for each.
const TEXT_CHARACTERS: usize = 20_000;

pub struct AutograderResults {
    report: Report,
    /// What was refused, renamed or filled in.
    pub notes: Vec<String>,
    lateness: Lateness,
    out_of: Option<f64>,
}

fn parts(track: &TrackReport) -> impl Iterator<Item = &Part> {
    track.score.iter().flat_map(|score| &score.parts)
}

/// The line that tells Autolab nothing. It takes a line without any problem for an error, and then stores zeros.
pub fn no_autolab_scores(tracks: impl Iterator<Item = Track>) -> Value {
    json!({ "scores": tracks.map(|track| (track.to_string(), Value::Null)).collect::<Map<_, _>>() })
}

impl AutograderResults {
    pub fn new(
        context: &Context,
        assignment: &Assignment,
        tracks: Vec<TrackReport>,
        lateness: Lateness,
    ) -> Self {
        let out_of = assignment.course.out_of.map(|out_of| out_of.0);
        Self {
            report: context.report(0, vec![assignment.lab_report(tracks)]),
            notes: Vec::new(),
            lateness,
            out_of,
        }
    }

    fn tracks(&self) -> impl Iterator<Item = &TrackReport> {
        self.report.tracks().map(|(_, track)| track)
    }

    /// Replaces what is known of a track.
    pub fn set(&mut self, report: TrackReport) {
        if let Some(known) = self.report.labs[0].tracks.iter_mut().find(|known| known.track == report.track) {
            *known = report;
        }
    }

    /// What went wrong with the machine, if anything did.
    pub fn fault(&self) -> Option<&str> {
        self.tracks().find(|track| track.verdict == Verdict::MachineFault).map(|track| track.message.as_str())
    }

    /// What turns the rubric's points into the platform's.
    fn scale(&self) -> f64 {
        let possible: f64 = self.tracks().flat_map(parts).map(|part| part.possible).sum();
        self.out_of.filter(|_| possible > 0.0).map_or(1.0, |out_of| out_of / possible)
    }

    fn earned(&self, part: &Part) -> Option<f64> {
        part.earned
            .map(|earned| hundredths(earned * self.scale() * (1.0 - self.lateness.penalty_percent / 100.0)))
    }

    /// `None` unless all of the track was judged, since a sum would count the rest as zero.
    fn track_score(&self, track: &TrackReport) -> Option<f64> {
        let sum = parts(track).try_fold(0.0, |sum, part| Some(sum + self.earned(part)?));
        sum.filter(|_| track.verdict.is_judged()).map(hundredths)
    }

    /// The same, for the whole submission.
    fn total(&self) -> Option<f64> {
        self.tracks().try_fold(0.0, |sum, track| Some(sum + self.track_score(track)?)).map(hundredths)
    }

    fn summary(&self) -> String {
        let late = self.lateness.description().map(|late| format!("This submission is {late}."));
        let unjudged = self.tracks().filter(|track| self.track_score(track).is_none()).map(|track| {
            let withheld =
                parts(track).find(|part| part.earned.is_none()).filter(|_| track.verdict.is_judged());
            let why = withheld.map_or(track.message.clone(), |part| format::sentence(&part.reason));
            format!("The {} track has no score, which is not a zero. {why}", track.track)
        });
        let speed = match self.tracks().any(|track| track.estimate.is_some()) {
            true => "The speed of kernels is judged by estimates. No other speed is judged here.",
            false => "Speed is not judged here.",
        };
        let lines = unjudged.chain([speed.to_owned()]).chain(late).chain(self.notes.clone());
        format::printable(&lines.collect::<Vec<_>>().join("\n")).chars().take(TEXT_CHARACTERS).collect()
    }

    /// What `parlab check` would say of one track.
    fn details(&self, track: &TrackReport) -> String {
        let mut report = self.report.clone();
        report.labs[0].tracks.retain(|other| other.track == track.track);
        parlab_render::report::text::render(&report).plain().chars().take(TEXT_CHARACTERS).collect()
    }

    pub fn feedback(&self) -> String {
        self.tracks().map(|track| self.details(track)).chain([self.summary()]).collect::<Vec<_>>().join("\n")
    }

    /// Each part of each track with its name, and the words that go with it.
    fn tests(&self) -> impl Iterator<Item = (String, &Part, String)> {
        self.tracks().flat_map(move |track| {
            parts(track).enumerate().map(move |(number, part)| {
                let output = if number == 0 { self.details(track) } else { format::sentence(&part.reason) };
                (format!("{}: {}", track.track, part.name), part, output)
            })
        })
    }

    pub fn document(&self, platform: AutograderPlatform) -> Value {
        match platform {
            AutograderPlatform::Gradescope => self.gradescope(),
            AutograderPlatform::Autolab => self.autolab(),
            AutograderPlatform::PrairieLearn => self.prairielearn(),
        }
    }

    /// Every test is visible, since a hidden one would hide the total. Hidden cases count within `correct`.
    ///
    /// Gradescope needs a total, or a score in every test. While something is unjudged it has neither.
    fn gradescope(&self) -> Value {
        let test = |(name, part, output): (String, &Part, String)| {
            let mut test =
                json!({ "name": name, "output": output, "output_format": "text", "visibility": "visible" });
            if let Some(earned) = self.earned(part) {
                test["score"] = earned.into();
                test["max_score"] = hundredths(part.possible * self.scale()).into();
                test["status"] = if part.earned == Some(part.possible) { "passed" } else { "failed" }.into();
            }
            test
        };
        let mut document = json!({
            "output": self.summary(),
            "output_format": "text",
            "stdout_visibility": "hidden",
            "tests": self.tests().map(test).collect::<Vec<_>>(),
        });
        if let Some(total) = self.total() {
            document["score"] = total.into();
        }
        document
    }

    /// A problem for each track that was judged. One that is left out keeps whatever score it has.
    fn autolab(&self) -> Value {
        let problem = |track: &TrackReport| Some((track.track.to_string(), self.track_score(track)?.into()));
        let scores: Map<_, _> = self.tracks().filter_map(problem).collect();
        match scores.is_empty() {
            true => no_autolab_scores(self.tracks().map(|track| track.track)),
            false => json!({ "scores": scores }),
        }
    }

    /// Work that is not gradable costs the student no attempt.
    fn prairielearn(&self) -> Value {
        let did_not_run = [Verdict::BuildFailed, Verdict::Missing, Verdict::NotStarted];
        let any_ran = self.tracks().any(|track| !did_not_run.contains(&track.verdict));
        let Some(earned) = self.total().filter(|_| any_ran) else {
            // A format error is shown as one line, and the output as it is.
            let errors: Vec<_> =
                self.tracks().filter(|track| track.verdict != Verdict::Passed).map(headline).collect();
            let output: Vec<_> = self.tracks().map(|track| self.details(track)).collect();
            return json!({
                "gradable": false,
                "format_errors": errors,
                "message": self.summary(),
                "output": output.join("\n"),
            });
        };
        let possible = |part: &Part| hundredths(part.possible * self.scale());
        let out_of = hundredths(self.tracks().flat_map(parts).map(possible).sum());
        let test = |(name, part, output): (String, &Part, String)| {
            let (points, message) = (self.earned(part), format::sentence(&part.reason));
            json!({ "name": name, "points": points, "max_points": possible(part), "message": message, "output": output })
        };
        let mut document = json!({
            "gradable": true,
            "score": if out_of > 0.0 { (earned / out_of).min(1.0) } else { 0.0 },
            "message": self.summary(),
            "tests": self.tests().map(test).collect::<Vec<_>>(),
        });
        document["images"] =
            images(self.tracks(), RESULT_BYTES.saturating_sub(document.to_string().len())).into();
        document
    }
}

/// A track's verdict, and the first that is known of its cause.
fn headline(track: &TrackReport) -> String {
    let placed = track
        .errors
        .iter()
        .find_map(|error| Some(format!("{}:{}: {}", error.file, error.line?, error.message)));
    let line =
        format!("{}: {}. {}", track.track, track.verdict.words(), placed.as_ref().unwrap_or(&track.message));
    format::printable(&line).chars().take(TEXT_CHARACTERS).collect()
}

/// As many as fit into `room` bytes. A track's last picture, which shows the difference, has the first claim on the room.
fn images<'a>(tracks: impl Iterator<Item = &'a TrackReport>, mut room: usize) -> Vec<Value> {
    let ranked = |track: &'a TrackReport| {
        track.figures.iter().rev().enumerate().map(|(rank, figure)| (rank, track.track, figure))
    };
    let mut figures = tracks.flat_map(ranked).collect::<Vec<_>>();
    figures.sort_by_key(|&(rank, ..)| rank);
    let image = |(_, track, figure): (usize, Track, &Figure)| {
        let Figure::Picture { title, png_base64 } = figure else { return None };
        let image = json!({ "label": format!("{track}: {title}"), "url": format!("data:image/png;base64,{png_base64}") });
        room = room.checked_sub(image.to_string().len() + 1)?;
        Some(image)
    };
    figures.into_iter().filter_map(image).collect()
}
