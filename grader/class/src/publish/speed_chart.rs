//! The charts of a student's speed.

use parlab_lab::{BASELINE, REFERENCE};
use parlab_render::canvas::{BLUE, GRAY, GREEN, ORANGE};
use parlab_render::chart::{Bar, Body, Chart};
use parlab_render::report::bar_text;
use parlab_report::{Machine, SOLUTION, Timing, TrackReport};

/// For each scored input, the student's speed beside that of the solutions that were timed with it.
pub fn speed_charts(report: &TrackReport, machine: &Machine) -> Vec<Chart> {
    let timings = report.timing.iter().flat_map(Timing::for_each_scored_input);
    timings.filter_map(|timing| chart(report, &timing, machine)).collect()
}

fn chart(report: &TrackReport, timing: &Timing, machine: &Machine) -> Option<Chart> {
    let baseline = timing.scored(BASELINE)?;
    let par = timing.label(&timing.par);
    let plain = timing
        .plain
        .as_deref()
        .filter(|&plain| plain != timing.par)
        .map(|plain| (plain, timing.label(plain)));
    let bar = |(name, label, colour): (&str, &str, _)| {
        let measured = timing.scored(name)?;
        let seconds = measured.judged_seconds();
        let value = baseline.seconds() / seconds;
        Some(Bar { label: label.to_owned(), value, text: bar_text(timing, measured, baseline), colour })
    };
    let solutions = [
        Some((BASELINE, BASELINE, GRAY)),
        plain.as_ref().map(|(name, label)| (*name, label.as_str(), GRAY)),
        Some((&timing.par, &par, GREEN)),
        Some((SOLUTION, "yours", ORANGE)),
        (timing.par != REFERENCE).then_some((REFERENCE, REFERENCE, BLUE)),
    ];
    Some(Chart {
        name: report.track.to_string(),
        title: format!("{}: speedup over {}", report.track, timing.baseline_name()),
        subtitle: format!("{}; {machine}", timing.scored_input),
        body: Body::Bars(solutions.into_iter().flatten().filter_map(bar).collect()),
    })
}
