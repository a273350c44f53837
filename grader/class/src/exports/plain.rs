//! `grades.csv`, which has every student, with or without a mark.

use parlab_base::format;

use super::csv_file::{CsvRows, as_text};
use crate::marks::{Marks, StudentMarks};

pub fn rows(marks: &Marks) -> CsvRows {
    let by_track = marks.tracks.iter().flat_map(|track| {
        ["verdict", "diagnosis", "points", "speedup"].map(|column| format!("{track}_{column}"))
    });
    let first = ["id", "name", "email", "section", "mark", "out_of", "late", "penalty_percent"];
    let last = ["pseudonym", "flags", "feedback"];
    let by_part =
        marks.students.iter().take(1).flat_map(|row| &row.parts).map(|part| format!("{}_points", part.name));
    let header = first
        .map(str::to_owned)
        .into_iter()
        .chain(by_track)
        .chain(last.map(str::to_owned))
        .chain(by_part)
        .collect();
    let points = |points: Option<f64>| points.map(format::points).unwrap_or_default();
    let line = |row: &StudentMarks| {
        let student = &row.student;
        let mut cells =
            vec![student.id.clone(), student.name.clone(), student.email.clone(), student.section.clone()];
        cells.extend([
            points(row.mark.value()),
            format::points(marks.out_of),
            row.lateness.late.to_string(),
            format::points(row.lateness.penalty_percent),
        ]);
        for track in &row.tracks {
            cells.extend([
                track.verdict.words().replace(' ', "_"),
                track.diagnosis.as_ref().map(ToString::to_string).unwrap_or_default(),
                points(track.points()),
                points(track.speed.as_ref().map(|speed| speed.speedup)),
            ]);
        }
        let flags = row
            .tracks
            .iter()
            .flat_map(|track| track.flags.iter().map(|flag| format!("{}: {}", track.track, flag.text)));
        cells.extend([row.pseudonym.clone(), flags.collect::<Vec<_>>().join("; "), row.feedback.clone()]);
        cells.extend(row.parts.iter().map(|part| points(part.earned.clone().ok())));
        cells
    };
    as_text(std::iter::once(header).chain(marks.students.iter().map(line)))
}
