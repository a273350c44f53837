//! The class page. It may be projected, so it holds no name, no id and nothing that a student wrote.

use std::collections::BTreeMap;

use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_base::format::{self, counted};
use parlab_base::stats;
use parlab_engine::judge::causes;
use parlab_lab::REFERENCE;
use parlab_render::canvas::{BLUE, GRAY, GREEN, ORANGE};
use parlab_render::chart::{Bar, Body, Chart};
use parlab_render::html;
use parlab_report::{Diagnosis, Verdict};

use crate::assignment::Assignment;
use crate::marks::{FlagKind, Marks, TrackMarks};

const BINS: usize = 10;
/// The mistakes that fit on one screen.
const LEADING_MISTAKES: usize = 4;
const MISTAKES: usize = 12;
/// Places of a leaderboard that show without a click.
const LEADERS: usize = 10;

/// How many students have each verdict on the track in `column`.
pub fn verdicts(marks: &Marks, column: usize) -> BTreeMap<Verdict, usize> {
    let mut counts = BTreeMap::new();
    marks.students.iter().for_each(|row| *counts.entry(row.tracks[column].verdict).or_default() += 1);
    counts
}

/// The diagnoses on the track in `column`, commonest first.
pub fn diagnoses(marks: &Marks, column: usize) -> Vec<(&Diagnosis, usize)> {
    let mut counts = BTreeMap::<&Diagnosis, usize>::new();
    let judged =
        marks.students.iter().map(|row| &row.tracks[column]).filter(|track| track.verdict.is_judged());
    judged
        .filter_map(|track| track.diagnosis.as_ref())
        .for_each(|name| *counts.entry(name).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(name, count)| (std::cmp::Reverse(count), name.name()));
    counts
}

fn bars(title: String, subtitle: String, bars: Vec<Bar>) -> Result<String> {
    Chart { name: String::new(), title, subtitle, body: Body::Bars(bars) }.html()
}

fn count_bar(label: &str, count: usize, colour: plotters::style::RGBColor) -> Bar {
    Bar { label: label.to_owned(), value: count as f64, text: count.to_string(), colour }
}

fn distribution(marks: &Marks) -> Result<Option<String>> {
    let given: Vec<f64> = marks.students.iter().filter_map(|row| row.mark.value()).collect();
    if given.is_empty() || marks.out_of <= 0.0 {
        return Ok(None);
    }
    let mut counts = [0; BINS + 1];
    given
        .iter()
        .for_each(|mark| counts[((mark * BINS as f64 / marks.out_of + 1e-9) as usize).min(BINS)] += 1);
    let percent = |bin: usize| 100 * bin / BINS;
    let label = |bin| {
        if bin == BINS { "100%".to_owned() } else { format!("{} to {}%", percent(bin), percent(bin + 1) - 1) }
    };
    let mean = given.iter().sum::<f64>() / given.len() as f64;
    let subtitle = format!(
        "{} with a mark; median {}, mean {}",
        counted(given.len(), "student", "students"),
        format::points(stats::median(&given)),
        format::points(mean)
    );
    let rows = (0..=BINS).rev().map(|bin| count_bar(&label(bin), counts[bin], BLUE));
    bars(format!("Marks out of {}", format::points(marks.out_of)), subtitle, rows.collect()).map(Some)
}

/// Ranked by the share of the reference's speed, since students may have been timed on different machines.
fn leaderboard(marks: &Marks, column: usize) -> Vec<Value> {
    let timed = marks.students.iter().filter_map(|row| {
        let track: &TrackMarks = &row.tracks[column];
        Some((
            track.share_of_reference.filter(|_| track.verdict == Verdict::Passed)?,
            row.pseudonym.as_str(),
            track,
        ))
    });
    let mut timed: Vec<_> = timed.collect();
    timed.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    let Some(best) = timed.first().map(|(share, ..)| share.max(1.0)) else { return Vec::new() };
    let place = |(place, &(share, name, track)): (usize, &(f64, &str, &TrackMarks))| {
        context! {
            place => place + 1,
            name,
            percent => format::figure(100.0 * share),
            width => 100.0 * share / best,
            unconfirmed => track.flags.iter().any(|flag| flag.kind == FlagKind::TooFast),
            leads => place < LEADERS,
        }
    };
    let mut rows: Vec<_> = timed.iter().enumerate().map(place).collect();
    let speedups: Vec<_> =
        timed.iter().filter_map(|(share, _, track)| Some(track.speed.as_ref()?.speedup / share)).collect();
    let speedup = format::figure(stats::median(&speedups));
    let reference =
        context! { name => REFERENCE, percent => "100", width => 100.0 / best, speedup, leads => true };
    rows.insert(timed.partition_point(|(share, ..)| *share > 1.0), reference);
    rows
}

/// Those of all tracks, commonest first. `unknown` is no mistake that a lecture could be about.
fn mistakes(assignment: &Assignment, marks: &Marks) -> Vec<Value> {
    let mut all = Vec::new();
    for (column, track) in marks.tracks.iter().enumerate() {
        for (name, count) in
            diagnoses(marks, column).into_iter().filter(|(name, _)| **name != Diagnosis::Unknown)
        {
            let known = causes::explanation(&assignment.lab, name);
            let cause = known.map_or(name.name(), |known| &known.cause);
            all.push((count, context! { track, cause, hint => known.and_then(|known| known.hints.first()) }));
        }
        let rows = marks.students.iter().map(|row| &row.tracks[column]);
        let unbuilt =
            rows.filter(|row| row.verdict == Verdict::BuildFailed && row.diagnosis.is_none()).count();
        let hint = "Run `parlab check` before you hand in.";
        all.extend(
            (unbuilt > 0).then(|| (unbuilt, context! { track, cause => "The code does not compile.", hint })),
        );
    }
    all.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let ranked = |(place, (count, mistake))| context! { count, leads => place < LEADING_MISTAKES, ..mistake };
    all.into_iter().take(MISTAKES).enumerate().map(ranked).collect()
}

pub fn page(assignment: &Assignment, marks: &Marks) -> Result<String> {
    let section = |(column, track)| {
        let colour = |verdict| match verdict {
            Verdict::Passed => GREEN,
            Verdict::NotStarted | Verdict::Missing | Verdict::Skipped | Verdict::MachineFault => GRAY,
            _ => ORANGE,
        };
        let counts = verdicts(marks, column)
            .into_iter()
            .map(|(verdict, count)| count_bar(verdict.words(), count, colour(verdict)));
        Ok(context! {
            track,
            verdicts => bars(format!("Verdicts on the {track} track"), counted(marks.students.len(), "student", "students"), counts.collect())?,
            leaderboard => leaderboard(marks, column),
        })
    };
    let values = context! {
        title => assignment.lab.manifest.title,
        students => counted(marks.students.len(), "student", "students"),
        mistakes => mistakes(assignment, marks),
        distribution => distribution(marks)?,
        left_out => marks.left_out.iter().map(ToString::to_string).collect::<Vec<_>>(),
        sections => marks.tracks.iter().enumerate().map(section).collect::<Result<Vec<_>>>()?,
        machines => marks.machines,
    };
    html::render(include_str!("overview.html"), values)
}
