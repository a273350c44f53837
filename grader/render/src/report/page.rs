//! The report as one page that needs no other file and no network.

use minijinja::{Value, context};
use parlab_base::error::Result;

use parlab_report::profile::Profile;
use parlab_report::scoring::percent;
use parlab_report::{CaseCredit, CounterReport, LabReport, Report, TrackReport, describe_finding};

use super::text::{speed_sentence, speedup};
use crate::html;

fn credit_values(case: &CaseCredit) -> Value {
    let shares = [case.right, case.trivial].map(percent);
    context! { case, shares, counted => case.share().map(percent) }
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
    context! {
        report => track,
        profile => track.counters.as_ref().map(profile),
        credit => track.credit.iter().flatten().map(credit_values).collect::<Vec<_>>(),
        verdict => track.verdict.words(),
        tally => track.tally(),
        points => track.score.as_ref().map(ToString::to_string),
        speedup => track.summary.as_ref().map(speedup),
        speed => speed_sentence(lab, track),
        estimate => track.estimate.iter().flat_map(crate::estimate::track_paragraphs).collect::<Vec<_>>(),
        coverage => crate::coverage::of_track(track),
        cautions => track.cautions.iter().map(describe_finding).collect::<Vec<_>>(),
        findings => track.findings.iter().map(describe_finding).collect::<Vec<_>>(),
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
    context! { labs, machine, score, timed, seed => report.seed, version => report.parlab }
}
