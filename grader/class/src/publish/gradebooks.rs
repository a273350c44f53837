//! The gradebooks. A mark that is withheld is an empty cell, which no platform takes for a zero.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::error::{OrMachine, Result};
use parlab_base::{files, format};
use parlab_engine::judge::causes;
use parlab_render::report::csv_cell;

use crate::assignment::Assignment;
use crate::download_format::DownloadFormat;
use crate::lists::{StudentLists, Worksheet};
use crate::marks::{Marks, StudentMarks};

type CsvRows = Vec<Vec<String>>;

fn save(path: &Path, rows: Option<CsvRows>) -> Result<()> {
    let Some(rows) = rows else {
        // One that an earlier run wrote would hold old marks.
        let _ = std::fs::remove_file(path);
        return Ok(());
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| csv.write_record(row)).or_machine("write CSV")?;
    files::write(path, csv.into_inner().or_machine("write CSV")?)
}

fn as_text(rows: impl Iterator<Item = Vec<String>>) -> CsvRows {
    rows.map(|row| row.iter().map(|cell| csv_cell(&format::printable(cell))).collect()).collect()
}

pub fn write(marks: &mut Marks, folder: &Path, assignment: &Assignment, lists: &StudentLists) -> Result<()> {
    let comes_from = |platform| marks.students.iter().any(|row| row.platform == Some(platform));
    let may_be_canvas = comes_from(DownloadFormat::Canvas)
        || comes_from(DownloadFormat::Folders)
        || (lists.roster.is_some() && !comes_from(DownloadFormat::Moodle));
    let notice = match lists.worksheet.as_ref().map(Worksheet::maximum) {
        None if comes_from(DownloadFormat::Moodle) => Some("For a file that Moodle imports, download its grading worksheet, and give it to `parlab class rescore` with --worksheet.".to_owned()),
        Some(Some(most)) if most != marks.out_of => Some(format!("The worksheet's maximum grade is {most}, and these marks are out of {}. To scale them, set `out_of = {most}` in the course file and rescore.", format::points(marks.out_of))),
        _ => None,
    };
    marks.notices.extend(notice);
    save(&folder.join("grades.csv"), Some(plain(marks)))?;
    save(&folder.join("canvas.csv"), may_be_canvas.then(|| canvas(marks, assignment)))?;
    save(
        &folder.join("moodle.csv"),
        lists.worksheet.as_ref().map(|worksheet| moodle(marks, assignment, worksheet)),
    )
}

fn plain(marks: &Marks) -> CsvRows {
    let by_track = marks.tracks.iter().flat_map(|track| {
        ["verdict", "diagnosis", "points", "speedup"].map(|column| format!("{track}_{column}"))
    });
    let first = ["id", "name", "email", "section", "mark", "out_of", "late", "penalty_percent"];
    let last = ["pseudonym", "flags", "feedback"];
    let header =
        first.map(str::to_owned).into_iter().chain(by_track).chain(last.map(str::to_owned)).collect();
    let line = |row: &StudentMarks| {
        let mut cells = vec![row.id.clone(), row.name.clone(), row.email.clone(), row.section.clone()];
        cells.extend([
            row.mark.map(format::points).unwrap_or_default(),
            format::points(marks.out_of),
            row.lateness.late.to_string(),
            format::points(row.lateness.penalty_percent),
        ]);
        for track in &row.tracks {
            cells.extend([
                track.verdict.words().replace(' ', "_"),
                track.diagnosis.as_ref().map(ToString::to_string).unwrap_or_default(),
                if track.verdict.is_judged() { format::points(track.score.earned) } else { String::new() },
                track.speed.as_ref().map(|speed| format::points(speed.speedup)).unwrap_or_default(),
            ]);
        }
        let flags = row
            .tracks
            .iter()
            .flat_map(|track| track.flags.iter().map(|flag| format!("{}: {}", track.track, flag.text)));
        cells.extend([row.pseudonym.clone(), flags.collect::<Vec<_>>().join("; "), row.feedback.clone()]);
        cells
    };
    as_text(std::iter::once(header).chain(marks.students.iter().map(line)))
}

fn canvas(marks: &Marks, assignment: &Assignment) -> CsvRows {
    let title = assignment.course.gradebook_title.as_deref().unwrap_or(&marks.lab);
    let line = |row: &StudentMarks| {
        let id = row
            .roster_id
            .as_ref()
            .filter(|_| row.platform != Some(DownloadFormat::Canvas))
            .unwrap_or(&row.id);
        vec![
            row.name.clone(),
            id.clone(),
            row.section.clone(),
            row.mark.map(format::points).unwrap_or_default(),
        ]
    };
    as_text(
        std::iter::once(["Student", "ID", "Section", title].map(str::to_owned).to_vec())
            .chain(marks.students.iter().map(line)),
    )
}

fn moodle(marks: &Marks, assignment: &Assignment, worksheet: &Worksheet) -> CsvRows {
    let is_participant = |row: &&StudentMarks| row.platform.is_some();
    let by_id: BTreeMap<_, _> =
        marks.students.iter().filter(is_participant).map(|row| (row.id.as_str(), row)).collect();
    // Moodle shows a comment as HTML, so it holds only the lab's own words.
    let comment = |row: &StudentMarks| {
        let tracks = row.tracks.iter().map(|track| {
            let cause = track.diagnosis.as_ref().and_then(|name| causes::explanation(&assignment.lab, name));
            let cause =
                cause.map(|known| format!(" {}", known.cause.replace('&', "&amp;").replace('<', "&lt;")));
            format!(
                "{}: {}, {}.{}",
                track.track,
                track.verdict.words(),
                track.score,
                cause.unwrap_or_default()
            )
        });
        tracks
            .chain(row.lateness.description().map(|late| format::sentence(&late)))
            .collect::<Vec<_>>()
            .join(" ")
    };
    worksheet.filled(|id| by_id.get(id).and_then(|row| Some((format::points(row.mark?), comment(row)))))
}
