//! The instructor's page: what needs a person's judgement, and then everyone, by name.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_base::layer;

use super::student_page::comparison_anchor;
use super::templates;
use crate::marks::{Flag, FlagKind, Marks, StudentMarks, TrackMarks};

/// The flags, most severe first. Two who are each other's nearest get one line.
fn flags(rows: &[&StudentMarks]) -> Vec<Value> {
    let mut flags = Vec::new();
    for row in rows {
        flags.extend(
            row.tracks.iter().flat_map(|track| track.flags.iter().map(move |flag| (row, track, flag))),
        );
    }
    let severity = |flag: &Flag| (flag.kind != FlagKind::LikeRung, flag.share.unwrap_or(f64::INFINITY));
    flags.sort_by(|(.., a), (.., b)| {
        severity(b).partial_cmp(&severity(a)).unwrap_or(std::cmp::Ordering::Equal)
    });
    let mut pairs = BTreeSet::new();
    let mut lines = Vec::new();
    for (row, track, flag) in flags {
        let other = flag.other.as_ref().filter(|_| flag.kind == FlagKind::LikeClassmate);
        if other.is_none_or(|other| pairs.insert((track.track, BTreeSet::from([&row.student.id, other])))) {
            let anchor = flag.other.as_ref().map(|_| comparison_anchor(track.track, flag.kind));
            lines.push(context! { label => row.label(), page => row.review, track => track.track, text => flag.text, anchor });
        }
    }
    lines
}

fn is_lowered(row: &StudentMarks) -> bool {
    row.attempts.iter().any(|attempt| attempt.lowered)
}

/// What there is to see on a student's page, in a word or two.
fn remarks(row: &StudentMarks) -> Vec<&'static str> {
    let all = [
        ("no mark", row.mark.is_held()),
        ("excused", row.mark.is_excused()),
        ("late", row.lateness.late),
        ("flagged", row.tracks.iter().any(|track| !track.flags.is_empty())),
        ("resubmitted", row.attempts.len() > 1),
        ("lowered", is_lowered(row)),
        ("decided", row.decisions.iter().any(|decision| decision.undone.is_none())),
        ("notes on files", !row.notes.is_empty()),
    ];
    all.into_iter().filter_map(|(remark, applies)| applies.then_some(remark)).collect()
}

fn tags(row: &StudentMarks) -> Vec<String> {
    let section = Some(&row.student.section)
        .filter(|section| !section.is_empty())
        .map(|section| format!("section:{section}"));
    let verdicts =
        row.tracks.iter().map(|track| format!("verdict:{} {}", track.track, track.verdict.words()));
    section
        .into_iter()
        .chain(verdicts)
        .chain(remarks(row).into_iter().map(|remark| format!("show:{remark}")))
        .collect()
}

/// The page on `rows`, which are the whole class or else one `section`.
pub fn page(title: &str, marks: &Marks, rows: &[&StudentMarks], section: Option<&str>) -> Result<String> {
    let link = |row: &StudentMarks| context! { label => row.label(), page => row.review };
    let student = |row: &&StudentMarks| {
        let points: Vec<_> = row.tracks.iter().map(TrackMarks::points).collect();
        context! { row, points, remarks => remarks(row), tags => serde_json::json!(tags(row)).to_string(), ..link(row) }
    };
    let mut holds = BTreeMap::<_, Vec<_>>::new();
    let mut decisions = BTreeMap::new();
    for row in rows {
        row.mark.holds().iter().for_each(|hold| holds.entry(hold).or_default().push(link(row)));
        decisions.extend(row.decisions.iter().map(|one| {
            (one.number, context! { student => link(row), decision => templates::decision(one) })
        }));
    }
    let all_tags: Vec<_> = rows.iter().flat_map(|row| tags(row)).collect();
    let of_class = |lines: &Vec<String>| if section.is_none() { lines.clone() } else { Vec::new() };
    let values = context! {
        title,
        section,
        script => templates::script(),
        out_of => marks.out_of,
        tracks => marks.tracks,
        timed => rows.iter().flat_map(|row| &row.tracks).filter(|track| track.speed.is_some()).map(|track| track.track).collect::<BTreeSet<_>>(),
        waiting => rows.iter().filter(|row| row.mark.is_held()).count(),
        holds => holds.into_iter().map(|(hold, students)| context! { reason => hold.reason, students }).collect::<Vec<_>>(),
        problems => of_class(&marks.problems),
        notices => of_class(&marks.notices),
        left_out => marks.left_out.iter().map(ToString::to_string).collect::<Vec<_>>(),
        lowered => rows.iter().filter(|row| is_lowered(row)).map(student).collect::<Vec<_>>(),
        flags => flags(rows),
        decisions => decisions.into_values().collect::<Vec<_>>(),
        sections => templates::choices(&all_tags, "section"),
        verdicts => templates::choices(&all_tags, "verdict"),
        shows => templates::choices(&all_tags, "show"),
        students => rows.iter().map(student).collect::<Vec<_>>(),
        confinement => (!marks.machines.is_empty()).then(|| layer::describe(&marks.confinement)),
        machines => marks.machines,
    };
    templates::render(include_str!("review.html"), values)
}
