//! The instructor's page: what needs a person's judgement, and then everyone, by name.

use std::collections::{BTreeMap, BTreeSet};

use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_base::{format, layer};
use parlab_render::html;

use crate::assignment::Assignment;
use crate::marks::{Flag, FlagKind, Marks, StudentMarks};

/// The flags, most severe first. Two who are each other's nearest get one line.
fn flags(marks: &Marks) -> Vec<Value> {
    let mut flags = Vec::new();
    for row in &marks.students {
        for (column, track) in row.tracks.iter().enumerate() {
            flags.extend(track.flags.iter().map(|flag| (row, column, flag)));
        }
    }
    let severity = |flag: &Flag| flag.share.unwrap_or(f64::INFINITY);
    flags.sort_by(|(.., a), (.., b)| severity(b).total_cmp(&severity(a)));
    let by_id: BTreeMap<_, _> = marks.students.iter().map(|row| (row.id.as_str(), row)).collect();
    let mut pairs = BTreeSet::new();
    let mut lines = Vec::new();
    for (row, column, flag) in flags {
        let other = flag.other.as_deref().filter(|_| flag.kind == FlagKind::LikeClassmate);
        let other = other.and_then(|id| by_id.get(id));
        if other.is_none_or(|other| pairs.insert((column, BTreeSet::from([&row.id, &other.id])))) {
            lines.push(context! {
                label => row.label(),
                track => row.tracks[column].track,
                sources => row.tracks[column].sources,
                text => flag.text,
                theirs => other.and_then(|other| other.tracks[column].sources.as_ref()),
            });
        }
    }
    lines
}

pub fn page(assignment: &Assignment, marks: &Marks) -> Result<String> {
    let student = |row: &StudentMarks| {
        context! {
            row,
            label => row.label(),
            mark => row.mark.map(format::points),
            late => row.lateness.description(),
            withheld => row.withheld(),
        }
    };
    let values = context! {
        title => assignment.lab.manifest.title,
        out_of => format::points(marks.out_of),
        tracks => marks.tracks,
        notices => marks.notices,
        left_out => marks.left_out.iter().map(ToString::to_string).collect::<Vec<_>>(),
        confinement => (!marks.machines.is_empty()).then(|| layer::describe(&marks.confinement)),
        machines => marks.machines,
        flags => flags(marks),
        students => marks.students.iter().map(student).collect::<Vec<_>>(),
    };
    html::render(include_str!("review.html"), values)
}
