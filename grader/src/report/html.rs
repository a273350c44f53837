//! The report as one page that needs no other file and no network.

use minijinja::{Environment, HtmlEscape, Value, context};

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
    environment.add_filter("prose", prose);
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

/// A sentence, escaped, with what stands between a pair of backticks set as code.
fn prose(mut text: &str) -> Value {
    let mut html = String::new();
    while let [before, code, after] = text.splitn(3, '`').collect::<Vec<_>>()[..] {
        html += &format!("{}<code>{}</code>", HtmlEscape(before), HtmlEscape(code));
        text = after;
    }
    Value::from_safe_string(format!("{html}{}", HtmlEscape(text)))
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
    let timed = report.tracks().any(|(_, track)| track.summary.is_some());
    context! { labs, machine, score, timed, seed => report.seed, version => report.parlab }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_sets_code_apart_and_keeps_markup_and_a_lone_backtick_as_text() {
        let html = render("{{ text | prose }}", context! { text => "<b> `Vec<u8>` & `x` ` <i>" }).unwrap();
        assert_eq!(html, "&lt;b&gt; <code>Vec&lt;u8&gt;</code> &amp; <code>x</code> ` &lt;i&gt;");
    }
}
