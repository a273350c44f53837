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

/// PrairieLearn refuses results of over 1 MB.
const TRACK_CHARACTERS: usize = 20_000;
const PICTURE_BYTES: usize = 700_000;

pub struct AutograderResults {
    report: Report,
    /// What was refused, renamed or filled in.
    notes: Vec<String>,
    lateness: Lateness,
    out_of: Option<f64>,
}

fn parts(track: &TrackReport) -> impl Iterator<Item = &Part> {
    track.score.iter().flat_map(|score| &score.parts)
}

impl AutograderResults {
    pub fn new(
        context: &Context,
        assignment: &Assignment,
        tracks: Vec<TrackReport>,
        notes: Vec<String>,
        lateness: Lateness,
    ) -> Self {
        let out_of = assignment.course.out_of.map(|out_of| out_of.0);
        Self { report: context.report(0, vec![assignment.lab_report(tracks)]), notes, lateness, out_of }
    }

    fn tracks(&self) -> impl Iterator<Item = &TrackReport> {
        self.report.tracks().map(|(_, track)| track)
    }

    pub fn tracks_mut(&mut self) -> &mut [TrackReport] {
        &mut self.report.labs[0].tracks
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

    fn summary(&self) -> String {
        let late = self.lateness.description().map(|late| format!("This submission is {late}."));
        let withheld = self.tracks().flat_map(parts).any(|part| part.earned.is_none());
        let withheld = withheld.then(|| {
            "Some points could not be judged here, and are not lost: tell your instructor.".to_owned()
        });
        let lines = ["Speed is not judged here.".to_owned()].into_iter().chain(late).chain(withheld);
        lines.chain(self.notes.iter().map(|note| format::printable(note))).collect::<Vec<_>>().join("\n")
    }

    /// What `parlab check` would say of one track.
    fn details(&self, track: &TrackReport) -> String {
        let mut report = self.report.clone();
        report.labs[0].tracks.retain(|other| other.track == track.track);
        parlab_render::report::text::render(&report).plain().chars().take(TRACK_CHARACTERS).collect()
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
        let earned = self.tracks().flat_map(parts).filter_map(|part| self.earned(part));
        json!({
            "score": hundredths(earned.fold(0.0, |sum, points| sum + points)),
            "output": self.summary(),
            "output_format": "text",
            "stdout_visibility": "hidden",
            "tests": self.tests().map(test).collect::<Vec<_>>(),
        })
    }

    /// A problem for each track. One that could not be judged gets no score.
    fn autolab(&self) -> Value {
        let problem = |track: &TrackReport| {
            let earned =
                parts(track).filter_map(|part| self.earned(part)).fold(0.0, |sum, points| sum + points);
            (track.track.to_string(), Value::from(hundredths(earned)))
        };
        json!({ "scores": self.tracks().filter(|track| track.verdict.is_judged()).map(problem).collect::<Map<_, _>>() })
    }

    /// Work that is not gradable costs the student no attempt.
    fn prairielearn(&self) -> Value {
        let all_are = |verdicts: &[Verdict]| self.tracks().all(|track| verdicts.contains(&track.verdict));
        let nothing_ran = all_are(&[Verdict::BuildFailed, Verdict::Missing, Verdict::NotStarted]);
        if nothing_ran || self.tracks().any(|track| !track.verdict.is_judged()) {
            let errors: Vec<_> = self.tracks().map(|track| self.details(track)).collect();
            return json!({ "gradable": false, "format_errors": errors, "message": self.summary() });
        }
        let judged =
            || self.tests().filter_map(|(name, part, output)| Some((name, self.earned(part)?, part, output)));
        let possible = |part: &Part| hundredths(part.possible * self.scale());
        let (earned, out_of) = judged()
            .fold((0.0, 0.0), |sums, (_, earned, part, _)| (sums.0 + earned, sums.1 + possible(part)));
        let test = |(name, earned, part, output): (String, f64, &Part, String)| {
            let message = format::sentence(&part.reason);
            json!({ "name": name, "points": earned, "max_points": possible(part), "message": message, "output": output })
        };
        json!({
            "gradable": true,
            "score": if out_of > 0.0 { earned / out_of } else { 0.0 },
            "message": self.summary(),
            "tests": judged().map(test).collect::<Vec<_>>(),
            "images": images(self.tracks()),
        })
    }
}

/// As many as fit. A track's last picture, which shows the difference, has the first claim on the room.
fn images<'a>(tracks: impl Iterator<Item = &'a TrackReport>) -> Vec<Value> {
    let ranked = |track: &'a TrackReport| {
        track.figures.iter().rev().enumerate().map(|(rank, figure)| (rank, track.track, figure))
    };
    let mut figures = tracks.flat_map(ranked).collect::<Vec<_>>();
    let mut room = PICTURE_BYTES;
    figures.sort_by_key(|&(rank, ..)| rank);
    let image = |(_, track, figure): (usize, Track, &Figure)| {
        let Figure::Picture { title, png_base64 } = figure else { return None };
        room = room.checked_sub(png_base64.len())?;
        Some(
            json!({ "label": format!("{track}: {title}"), "url": format!("data:image/png;base64,{png_base64}") }),
        )
    };
    figures.into_iter().filter_map(image).collect()
}
