//! The report as one page that needs no other file and no network.

use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_reference::Precision;
use parlab_report::profile::Profile;
use parlab_report::scoring::percent;
use parlab_report::{CaseCredit, CounterReport, LabReport, Report, TrackReport, describe_finding};

use super::text::{further_findings, speed_sentence, speedup, tally};
use crate::html;

fn credit_values((case, label): (&CaseCredit, String)) -> Value {
    let shares = [case.right, case.trivial].map(percent);
    context! { label, shares, counted => case.share().map(percent) }
}

/// Each run's case and precision, and its round if the case has several.
fn labels<'a>(runs: impl Iterator<Item = (&'a str, Option<Precision>)>) -> Vec<String> {
    let runs: Vec<_> = runs.collect();
    let mut labels = Vec::new();
    for rounds in runs.chunk_by(|a, b| a == b) {
        let (name, precision) = rounds[0];
        let case = precision.map_or(name.to_owned(), |precision| format!("{name}, {precision}"));
        match rounds.len() {
            1 => labels.push(case),
            count => labels.extend((1..=count).map(|round| format!("{case}, round {round}"))),
        }
    }
    labels
}

fn track_values(lab: &LabReport, track: &TrackReport) -> Value {
    let profile = |counted: &CounterReport| {
        let profile = Profile::new(
            &counted.kernel_file,
            &counted.kernel_source,
            &counted.compiler,
            counted.profiles.clone(),
        );
        crate::profile::page_values(&match &track.estimate {
            Some(ladder) => profile.with_estimate(&ladder.own, Some(ladder.input.input.clone())),
            None => profile,
        })
    };
    let credit = track.credit.as_deref().unwrap_or_default();
    let credit_labels = labels(credit.iter().map(|case| (case.name.as_str(), case.precision)));
    let case_labels = labels(track.cases.iter().map(|case| (case.name.as_str(), case.precision)));
    context! {
        report => track,
        has_rounds => case_labels.iter().any(|label| label.ends_with(", round 2")),
        case_labels,
        cut_short => track.tally().not_run > 0,
        profile => track.counters.as_ref().map(profile),
        credit => credit.iter().zip(credit_labels).map(credit_values).collect::<Vec<_>>(),
        verdict => track.verdict.words(),
        tally => tally(track),
        points => track.score.as_ref().map(ToString::to_string),
        speedup => track.summary.as_ref().map(speedup),
        speed => speed_sentence(lab, track),
        estimate => track.estimate.iter().flat_map(crate::estimate::track_paragraphs).collect::<Vec<_>>(),
        coverage => crate::coverage::of_track(track),
        cautions => track.cautions.iter().map(describe_finding).collect::<Vec<_>>(),
        findings => further_findings(track),
    }
}

/// `svgs` holds each lab's charts.
pub fn page(report: &Report, svgs: &[Vec<String>]) -> Result<String> {
    html::render(include_str!("report.html"), values(report, svgs))
}

/// What `report.html` shows, and any template that extends it.
pub fn values(report: &Report, svgs: &[Vec<String>]) -> Value {
    let lab_values = |(lab, svgs): (&LabReport, &Vec<String>)| {
        let tracks: Vec<_> = lab.tracks.iter().map(|track| track_values(lab, track)).collect();
        context! { name => lab.lab, title => lab.title, solution => lab.solution, tracks, svgs }
    };
    let labs: Vec<_> = report.labs.iter().zip(svgs).map(lab_values).collect();
    let machine = report.machine.to_string();
    let score = report.score.as_ref().map(ToString::to_string);
    let timed = report.tracks().any(|(_, track)| track.summary.is_some());
    let has_device = report.tracks().any(|(_, track)| track.device.is_some());
    context! { labs, has_device, machine, score, timed, seed => report.seed, version => report.parlab }
}
