//! The chart of a student's speed.

use parlab_base::format;
use parlab_lab::{BASELINE, REFERENCE};
use parlab_render::canvas::{BLUE, GRAY, GREEN, ORANGE};
use parlab_render::chart::{Bar, Body, Chart};
use parlab_report::{Machine, SOLUTION, TrackReport};

/// The student's speed beside that of the solutions that were timed with it.
pub fn speed_chart(report: &TrackReport, machine: &Machine) -> Option<Chart> {
    let timing = report.timing.as_ref()?;
    let baseline = timing.scored(BASELINE)?;
    let par = format!("{} (full points)", timing.par);
    let bar = |(name, label, colour): (&str, &str, _)| {
        let measured = timing.scored(name)?;
        let seconds = measured.judged_seconds();
        let about = if measured.estimate || baseline.estimate { "~" } else { "" };
        let value = baseline.judged_seconds() / seconds;
        Some(Bar {
            label: label.to_owned(),
            value,
            text: format!("{about}{}x, {}", format::figure(value), format::duration(seconds)),
            colour,
        })
    };
    let solutions = [
        (BASELINE, BASELINE, GRAY),
        (&timing.par, &par, GREEN),
        (SOLUTION, "yours", ORANGE),
        (REFERENCE, REFERENCE, BLUE),
    ];
    Some(Chart {
        name: report.track.to_string(),
        title: format!("{}: speedup over {}", report.track, timing.baseline_name()),
        subtitle: format!("{}; {machine}", timing.scored_input),
        body: Body::Bars(solutions.into_iter().filter_map(bar).collect()),
    })
}
