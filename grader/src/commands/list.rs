//! `parlab list`.

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::format;
use parlab_base::terminal::{self, BOLD, PLAIN, Text};
use parlab_lab::{Lab, Track};
use serde::Serialize;

use super::options;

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

fn listing(lab: &Lab) -> Result<LabListing> {
    let mut tracks = Vec::new();
    for (&track, plan) in &lab.manifest.tracks {
        let names = |group| -> Result<Vec<String>> {
            Ok(lab
                .group(group)?
                .iter()
                .filter(|solution| solution.has(lab, track))
                .map(|solution| solution.label().to_owned())
                .collect())
        };
        let files = plan.files.get_ref().clone();
        let points = plan.points.total();
        tracks.push(TrackListing {
            track,
            files,
            points,
            rungs: names("solution")?,
            variants: names("variants")?,
            mistakes: names("mistakes")?,
        });
    }
    let cases = lab.manifest.cases.iter().map(|case| case.name().to_owned()).collect();
    Ok(LabListing { lab: lab.name.clone(), title: lab.manifest.title.clone(), cases, tracks })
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
                format::listed(&track.files),
                format::points(track.points)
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
