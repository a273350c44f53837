//! The instructor's page: what needs a person's judgement, and then everyone, by name.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::context;

use crate::class::Exam;
use crate::class::marks::{FlagKind, LeftOut, Marks, Row, number};
use crate::confine;
use crate::error::Result;
use crate::report::html;

pub fn page(exam: &Exam, marks: &Marks) -> Result<String> {
    let student = |row: &Row| {
        context! { row, label => row.label(), mark => row.mark.map(number), late => row.lateness.words(), withheld => row.withheld() }
    };
    let mut flags: Vec<_> = (marks.students.iter())
        .flat_map(|row| {
            row.tracks.iter().flat_map(move |track| track.flags.iter().map(move |flag| (row, track, flag)))
        })
        .collect();
    flags.sort_by(|(.., a), (.., b)| {
        b.share.unwrap_or(f64::INFINITY).total_cmp(&a.share.unwrap_or(f64::INFINITY))
    });
    let by_id: BTreeMap<_, _> = marks.students.iter().map(|row| (row.id.as_str(), row)).collect();
    let mut pairs = BTreeSet::new();
    let flags = flags.into_iter().filter_map(|(row, track, flag)| {
        let other = flag.other.as_deref().filter(|_| flag.kind == FlagKind::LikeClassmate).and_then(|id| by_id.get(id));
        let theirs = other.and_then(|other| other.tracks.iter().find(|theirs| theirs.track == track.track)?.sources.as_ref());
        // Two who are each other's nearest get one line.
        let is_new = other.is_none_or(|other| pairs.insert((track.track, (&row.id).min(&other.id), (&row.id).max(&other.id))));
        is_new.then(|| context! { label => row.label(), track => track.track, sources => track.sources, text => flag.text, theirs })
    });
    let values = context! {
        title => exam.assignment.manifest.title,
        out_of => number(marks.out_of),
        tracks => marks.tracks,
        notices => marks.notices,
        left_out => marks.left_out.iter().map(LeftOut::words).collect::<Vec<_>>(),
        confinement => (!marks.machines.is_empty()).then(|| confine::describe(&marks.confinement)),
        machines => marks.machines,
        flags => flags.collect::<Vec<_>>(),
        students => marks.students.iter().map(student).collect::<Vec<_>>(),
    };
    html::render(include_str!("review.html"), values)
}
