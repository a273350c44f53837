//! `parlab list`.

use clap::Args;
use serde::Serialize;

use super::options;
use crate::course::{Assignment, Track};
use crate::error::{Exit, Result};
use crate::terminal::{self, BOLD, PLAIN, Text};
use crate::words;

/// List the labs, or the cases and solutions of some
#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  parlab list\n  parlab list sobel")]
pub struct List {
    /// Built-in names or paths of labs' folders
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct LabListing {
    lab: String,
    title: String,
    cases: Vec<String>,
    tracks: Vec<TrackListing>,
}

#[derive(Serialize)]
struct TrackListing {
    track: Track,
    files: Vec<String>,
    points: f64,
    rungs: Vec<String>,
    variants: Vec<String>,
    mistakes: Vec<String>,
}

fn listing(assignment: &Assignment) -> Result<LabListing> {
    let mut tracks = Vec::new();
    for (&track, plan) in &assignment.manifest.tracks {
        let names = |group| -> Result<Vec<String>> {
            Ok(assignment
                .group(group)?
                .iter()
                .filter(|solution| solution.has(assignment, track))
                .map(|solution| solution.label().to_owned())
                .collect())
        };
        let (files, points) =
            (plan.files.get_ref().clone(), plan.points.correct + plan.points.speed + plan.points.counters);
        tracks.push(TrackListing {
            track,
            files,
            points,
            rungs: names("solution")?,
            variants: names("variants")?,
            mistakes: names("mistakes")?,
        });
    }
    let cases = assignment.manifest.cases.iter().map(|case| case.name().to_owned()).collect();
    Ok(LabListing { lab: assignment.name.clone(), title: assignment.manifest.title.clone(), cases, tracks })
}

impl List {
    pub fn run(self) -> Result<Exit> {
        let labs: Vec<_> =
            options::open_labs(None, &self.labs)?.iter().map(listing).collect::<Result<_>>()?;
        let mut text = Text::default();
        if self.json {
            terminal::print_json(&serde_json::json!({ "format": 1, "labs": labs }))?;
        } else if self.labs.is_empty() {
            let row = |lab: &LabListing| {
                let tracks: Vec<_> = lab.tracks.iter().map(|track| track.track.name()).collect();
                vec![(BOLD, lab.lab.clone()), (PLAIN, tracks.join(", ")), (PLAIN, lab.title.clone())]
            };
            text.table(&["lab", "tracks", "title"], &labs.iter().map(row).collect::<Vec<_>>());
            text.blank().line(PLAIN, "`parlab list LAB` names a lab's cases and solutions.");
        } else {
            labs.iter().for_each(|lab| describe(&mut text, lab));
        }
        text.print();
        Ok(Exit::Passed)
    }
}

fn describe(text: &mut Text, lab: &LabListing) {
    text.line(BOLD, &format!("{}: {}", lab.lab, lab.title)).paragraph("Cases", &lab.cases.join(", "));
    for track in &lab.tracks {
        text.line(
            BOLD,
            &format!(
                "{} {}: {}, {} points",
                lab.lab,
                track.track,
                words::listed(&track.files),
                words::points(track.points)
            ),
        );
        for (label, names) in
            [("Rungs", &track.rungs), ("Variants", &track.variants), ("Mistakes", &track.mistakes)]
        {
            if !names.is_empty() {
                text.paragraph(label, &names.join(", "));
            }
        }
    }
}
