//! The report as one page that needs no other file and no network.

use minijinja::{Environment, Value, context};

use super::terminal::{speed_sentence, speedup};
use super::{CounterReport, LabReport, Report, TrackReport};
use crate::course::KERNEL_FILE;
use crate::error::{OrMachine, Result};
use crate::profile::Profile;
use crate::run::describe_finding;
use crate::words;

/// Renders a template that extends `page.html`. Every value is escaped unless it is marked safe.
pub fn render(template: &str, values: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("figure", words::figure);
    environment.add_filter("points", words::points);
    environment
        .add_template("page.html", include_str!("page.html"))
        .or_machine("read the page's template")?;
    environment
        .add_template("report.html", include_str!("report.html"))
        .or_machine("read the page's template")?;
    environment
        .add_template("profile.html", include_str!("../profile/profile.html"))
        .or_machine("read the page's template")?;
    environment.render_named_str("content.html", template, values).or_machine("write the page")
}

fn track_values(lab: &LabReport, track: &TrackReport) -> Value {
    let profile = |counted: &CounterReport| {
        Profile::new(KERNEL_FILE, &counted.kernel_source, &counted.compiler, counted.profiles.clone())
            .page_values()
    };
    context! {
        report => track,
        profile => track.counters.as_ref().map(profile),
        verdict => track.verdict.words(),
        tally => track.tally(),
        points => track.score.as_ref().map(ToString::to_string),
        speedup => track.summary.as_ref().map(speedup),
        speed => speed_sentence(lab, track),
        findings => track.findings.iter().map(describe_finding).collect::<Vec<_>>(),
    }
}

/// `svgs` holds each lab's charts.
pub fn page(report: &Report, svgs: &[Vec<String>]) -> Result<String> {
    render(include_str!("report.html"), values(report, svgs))
}

/// What `report.html` shows, and any template that extends it.
pub fn values(report: &Report, svgs: &[Vec<String>]) -> Value {
    let lab_values = |(lab, svgs): (&LabReport, &Vec<String>)| {
        let tracks: Vec<_> = lab.tracks.iter().map(|track| track_values(lab, track)).collect();
        context! { name => lab.lab, title => lab.title, solution => lab.solution, tracks, svgs }
    };
    let labs: Vec<_> = report.labs.iter().zip(svgs).map(lab_values).collect();
    let (machine, score) = (report.machine.to_string(), report.score.as_ref().map(ToString::to_string));
    context! { labs, machine, score, seed => report.seed, version => report.parlab }
}
