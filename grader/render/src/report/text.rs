//! A report in the terminal: each track that needs attention, and then a short table.

use parlab_base::format::{self, duration, figure};
use parlab_base::terminal::{BAD, BOLD, DIM, PLAIN, Text};
use parlab_reference::figure::{Figure, GridCell};
use parlab_report::{LabReport, Report, Score, SpeedSummary, Tally, TrackReport, Verdict, describe_finding};

use super::timeline;
use crate::verdict::style;

/// Prints are shown for the failing case, or for this many cases, and this many lines of each.
const PRINTING_CASES: usize = 3;
const PRINTED_LINES: usize = 20;

/// `12.3 billion pixels/s`.
pub fn rate(per_second: f64, work: &str) -> String {
    let (scale, word) = if per_second >= 1e8 { (1e9, "billion") } else { (1e6, "million") };
    format!("{} {word} {work}/s", figure(per_second / scale))
}

/// `31.2x`, or `~31.2x` for an estimate.
pub fn speedup(summary: &SpeedSummary) -> String {
    format!("{}{}x", if summary.speedup_is_estimate { "~" } else { "" }, figure(summary.speedup))
}

/// What a track's times come to, in a sentence.
pub fn speed_sentence(lab: &LabReport, track: &TrackReport) -> Option<String> {
    let summary = track.summary.as_ref()?;
    let timing = track.timing.as_ref()?;
    let precision = timing.scored_precision.map(|precision| format!(", {precision}")).unwrap_or_default();
    let on_card = if timing.is_of_kernels() { " of kernel time" } else { " from host to host" };
    let time = duration(summary.seconds);
    let what = if timing.set_up.is_some() { on_card } else { "" };
    let link = track
        .timeline
        .as_ref()
        .and_then(|timeline| Some(format!(" {}", timeline::sentence(timeline)?)))
        .unwrap_or_default();
    let rung = match (&summary.rung, &timing.same_as) {
        (_, Some(_)) => String::new(),
        _ if timing.rungs.is_empty() => String::new(),
        (Some(rung), _) => format!(
            " Rung reached: {rung}, number {} of {}.",
            timing.rungs.iter().take_while(|lower| *lower != rung).count() + 1,
            timing.rungs.len()
        ),
        (None, _) => " That is below the first rung.".to_owned(),
    };
    let rate = rate(summary.work_per_second, &lab.unit.work);
    let other_baseline = timing.mpi.as_ref().and_then(|mpi| mpi.baseline.as_ref());
    let rung =
        other_baseline.map(|name| format!(" This lab's baseline is {name}.")).unwrap_or_default() + &rung;
    let network = timing.mpi.iter().flat_map(|mpi| &mpi.cluster).flat_map(|cluster| &cluster.links);
    let network: String = network.take(2).map(|link| format!(" The link {}.", link.describe())).collect();
    Some(format!(
        "{time}{what} for {}{precision} (spread {:.0}%), or {rate}.{rung}{link}{network}",
        timing.scored_input,
        100.0 * summary.spread
    ))
}

/// `22 of 22` for a pass. Beside any other verdict that could be read as the cases that failed, so it is spelt out.
pub(super) fn tally(track: &TrackReport) -> String {
    let Tally { passed, failed, not_run } = track.tally();
    if passed + failed == 0 || matches!(track.verdict, Verdict::BuildFailed | Verdict::NotStarted) {
        return String::new();
    }
    if track.verdict == Verdict::Passed {
        return format!("{passed} of {}", track.cases.len());
    }
    let counts = [(passed, "passed"), (failed, "failed"), (not_run, "left out")].into_iter();
    let counts = counts.filter(|&(count, _)| count > 0).map(|(count, word)| format!("{count} {word}"));
    counts.collect::<Vec<_>>().join(", ")
}

/// The findings that the track's message does not give, each once.
pub(super) fn further_findings(track: &TrackReport) -> Vec<String> {
    let mut further = Vec::new();
    for finding in track.findings.iter().map(describe_finding) {
        let sentence = format::sentence(&finding);
        if !track.message.contains(finding.trim_end_matches('.')) && !further.contains(&sentence) {
            further.push(sentence);
        }
    }
    further
}

pub fn render(report: &Report) -> Text {
    let mut text = Text::default();
    for (lab, track) in report.tracks() {
        details(&mut text, lab, track);
    }
    let row = |(lab, track): (&LabReport, &TrackReport)| {
        let summary = track.summary.as_ref();
        vec![
            (BOLD, lab.lab.clone()),
            (PLAIN, track.track.to_string()),
            (style(track.verdict), track.verdict.words().to_owned()),
            (PLAIN, tally(track)),
            (PLAIN, track.device.clone().unwrap_or_default()),
            (PLAIN, summary.map(speedup).unwrap_or_default()),
            (PLAIN, track.score.as_ref().map(ToString::to_string).unwrap_or_default()),
        ]
    };
    text.table(
        &["lab", "track", "verdict", "cases", "device", "speedup", "points"],
        &report.tracks().map(row).collect::<Vec<_>>(),
    );
    for (lab, track) in report.tracks() {
        if let Some(sentence) = crate::coverage::of_track(track) {
            text.paragraph(&format!("Checks of {} {}", lab.lab, track.track), &sentence);
        }
    }
    if let Some(score) = &report.score {
        text.blank().push(BOLD, "Score: ").line(PLAIN, &score.to_string());
    }
    let summaries: Vec<_> = report.tracks().filter_map(|(_, track)| track.summary.as_ref()).collect();
    if !summaries.is_empty() {
        let baselines = report.tracks().filter_map(|(_, track)| Some(track.timing.as_ref()?.baseline_name()));
        let baseline = Vec::from_iter(std::collections::BTreeSet::from_iter(baselines)).join(" or ");
        let estimate = if summaries.iter().any(|summary| summary.speedup_is_estimate) {
            "; ~ marks an estimate"
        } else {
            ""
        };
        text.line(DIM, &format!("Speedup is against {baseline}{estimate}. Machine: {}.", report.machine));
    }
    text
}

fn details(text: &mut Text, lab: &LabReport, track: &TrackReport) {
    let is_quiet = track.cases.iter().all(|case| case.printed.is_empty())
        && track.cautions.is_empty()
        && track.notes.is_empty()
        && track.advice.is_empty();
    if track.verdict == Verdict::Passed && is_quiet && track.score.is_none() && track.summary.is_none() {
        return;
    }
    text.push(BOLD, &format!("{} {}: ", lab.lab, track.track))
        .line(style(track.verdict), track.verdict.words());
    if track.errors.is_empty() && !track.message.is_empty() {
        text.paragraph("", &track.message);
    }
    for error in &track.errors {
        text.blank().quote("  ", &error.rendered);
    }
    for finding in further_findings(track).iter().take(2) {
        text.paragraph("Also", finding);
    }
    for caution in track.cautions.iter().take(2) {
        text.paragraph("Caution", &describe_finding(caution));
    }
    grids(text, &track.figures);
    printed(text, track);
    for (number, cause) in track.causes.iter().enumerate() {
        text.paragraph(if number == 0 { "Likely cause" } else { "And" }, &cause.cause);
        if let Some(hint) = &cause.hint {
            text.paragraph("Hint", hint);
        }
    }
    if let Some(warning) = track.warnings.first().filter(|_| track.verdict == Verdict::Wrong) {
        text.paragraph("The compiler warns", &format!("{}: {}", warning.place(), warning.message));
    }
    if let Some(command) = &track.reproduce {
        text.push(BOLD, "  Reproduce: ").line(PLAIN, command);
    }
    if let Some(sentence) = speed_sentence(lab, track) {
        text.paragraph("Speed", &sentence);
    }
    for (heading, paragraph) in track.estimate.iter().flat_map(crate::estimate::track_paragraphs) {
        text.paragraph(heading, &paragraph);
    }
    points(text, track);
    for advice in &track.advice {
        text.paragraph("To go faster", &advice.text);
    }
    for note in &track.notes {
        text.paragraph("Note", note);
    }
    text.blank();
}

/// Every part with its reason. Neighbours that have the same reason share a line.
fn points(text: &mut Text, track: &TrackReport) {
    let parts =
        track.score.as_ref().filter(|_| track.verdict.is_judged()).map_or(&[][..], |score| &score.parts);
    for alike in parts.chunk_by(|a, b| a.reason == b.reason && a.earned.is_some() == b.earned.is_some()) {
        let names: Vec<_> = alike.iter().map(|part| &part.name).collect();
        let sum = Score::of(alike.to_vec());
        let points = if alike[0].earned.is_some() { sum.to_string() } else { "withheld".to_owned() };
        text.paragraph(
            &format!("Points for {}", format::listed(&names)),
            &format!("{points}: {}.", alike[0].reason),
        );
    }
}

fn printed(text: &mut Text, track: &TrackReport) {
    let printing: Vec<_> = track.cases.iter().filter(|case| !case.printed.is_empty()).collect();
    let failing = track
        .cases
        .iter()
        .find(|case| case.verdict != Verdict::Passed)
        .filter(|case| !case.printed.is_empty());
    let shown =
        failing.map_or_else(|| printing.iter().copied().take(PRINTING_CASES).collect(), |case| vec![case]);
    for case in &shown {
        let lines: Vec<String> =
            case.printed.lines().take(PRINTED_LINES).map(|line| line.chars().take(200).collect()).collect();
        text.line(BOLD, &format!("  Printed in case {}:", case.label())).quote("  | ", &lines.join("\n"));
        if case.printed.lines().count() > PRINTED_LINES {
            text.line(DIM, "  | [the rest is cut]");
        }
    }
    if printing.len() > shown.len() {
        let others = format::counted(printing.len() - shown.len(), "other case", "other cases");
        text.line(DIM, &format!("  {others} printed too; `--case NAME` shows one."));
    }
}

/// Side by side where they fit, and otherwise one below the other. A wrong cell has a `*`, for those without colour.
fn grids(text: &mut Text, figures: &[Figure]) {
    let grids: Vec<(&str, &[Vec<GridCell>])> = figures
        .iter()
        .filter_map(|figure| {
            if let Figure::Grid { title, rows } = figure {
                Some((title.as_str(), rows.as_slice()))
            } else {
                None
            }
        })
        .collect();
    let cell_width = grids
        .iter()
        .flat_map(|(_, rows)| rows.iter().flatten())
        .map(|cell| cell.text.len())
        .max()
        .unwrap_or(0);
    let width = |&(title, rows): &(&str, &[Vec<GridCell>])| {
        title.len().max(rows.first().map_or(0, Vec::len) * (cell_width + 2)) + 3
    };
    let together = if grids.iter().map(width).sum::<usize>() <= 96 { grids.len().max(1) } else { 1 };
    for band in grids.chunks(together) {
        let titles: String = band.iter().map(|grid| format!("{:1$}", grid.0, width(grid))).collect();
        text.blank().line(DIM, &format!("    {}", titles.trim_end()));
        for row in 0..band[0].1.len() {
            let mut gap = 4;
            for grid in band {
                let cells = grid.1.get(row).map_or(&[][..], Vec::as_slice);
                for cell in cells {
                    text.push(PLAIN, &" ".repeat(gap + cell_width - cell.text.len()));
                    if cell.marked {
                        text.push(BAD, &format!("{}*", cell.text))
                    } else {
                        text.push(PLAIN, &cell.text)
                    };
                    gap = 1 + usize::from(!cell.marked);
                }
                gap += width(grid) - cells.len() * (cell_width + 2);
            }
            text.blank();
        }
    }
    if !grids.is_empty() {
        text.blank();
    }
}
