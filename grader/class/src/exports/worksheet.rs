//! Fills in Moodle's grading worksheet.

use std::collections::BTreeMap;

use parlab_base::format;
use parlab_engine::judge::causes;
use parlab_lab::Lab;

use super::csv_file::CsvRows;
use super::gradebook::{SETTLE, given_by_another};
use super::history::{History, shows};
use crate::download_format::DownloadFormat;
use crate::lists::{GradeScale, NewGrade, Participant, Worksheet};
use crate::marks::{Marks, StudentMarks};
use crate::student::{self, Student};

fn scale(worksheet: &Worksheet, out_of: f64) -> f64 {
    match worksheet.scale {
        GradeScale::OutOf(most) if out_of > 0.0 => most / out_of,
        _ => 1.0,
    }
}

/// The row of `student`, by its participant's number.
pub fn participant<'a>(worksheet: &'a Worksheet, student: &Student) -> Option<&'a Participant> {
    let id = student.platform_ids.get(&DownloadFormat::Moodle)?;
    worksheet.participants.iter().find(|participant| participant.id == *id)
}

pub fn hold_marks_of_others(marks: &mut Marks, worksheet: &Worksheet, history: &History) {
    let scale = scale(worksheet, marks.out_of);
    for row in &mut marks.students {
        let given = participant(worksheet, &row.student).and_then(|Participant { id, grade, .. }| {
            given_by_another(grade, history.worksheet.has(id, grade), &row.mark, scale, "worksheet", SETTLE)
        });
        row.mark = row.mark.clone().held_by(given);
    }
}

/// Moodle shows a comment as HTML, so it holds only the words of the lab and of the course's staff, escaped.
fn comment(row: &StudentMarks, lab: &Lab) -> String {
    let steps = row.steps.iter().map(|step| match step.points {
        Some(points) => {
            format!("{}, {} of {}", step.step, format::points(points), format::points(step.out_of))
        }
        None => step.step.clone(),
    });
    let causes = row
        .tracks
        .iter()
        .filter_map(|track| Some(causes::explanation(lab, track.diagnosis.as_ref()?)?.cause.clone()));
    let written = row
        .parts
        .iter()
        .map(|part| &part.comment)
        .chain(&row.comments)
        .filter(|text| !text.is_empty())
        .cloned();
    std::iter::once(steps.collect::<Vec<_>>().join("; ") + ".")
        .chain(causes)
        .chain(written)
        .collect::<Vec<_>>()
        .join(" ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
}

/// `None` if no number can be written into it. What keeps a mark from arriving is added to the problems of `marks`.
pub fn rows(marks: &mut Marks, worksheet: &Worksheet, lab: &Lab, history: &mut History) -> Option<CsvRows> {
    if worksheet.scale == GradeScale::Words {
        marks.problems.push("The worksheet's grades are words of a scale, so it was not filled in. Give the assignment points in Moodle, and pass its new worksheet.".to_owned());
        return None;
    }
    let scale = scale(worksheet, marks.out_of);
    let by_id: BTreeMap<_, _> = marks
        .students
        .iter()
        .filter_map(|row| Some((row.student.platform_ids.get(&DownloadFormat::Moodle)?, row)))
        .collect();
    let (mut locked, mut stale, mut commented) = (Vec::new(), Vec::new(), Vec::new());
    let rows = worksheet.filled(|participant| {
        let Participant { id, .. } = participant;
        let row = by_id.get(id)?;
        let grade = format::points(row.mark.value()? * scale);
        if participant.is_locked {
            locked.extend((!shows(&participant.grade, &grade)).then_some(&row.student));
            return None;
        }
        stale.extend(history.since_worksheet.has_other_than(id, &grade).then_some(&row.student));
        history.since_worksheet.add(id, &grade);
        history.worksheet.add(id, &grade);
        let is_free = participant.comment.is_empty() || history.has_comment(id, &participant.comment);
        commented.extend((!is_free).then_some(&row.student));
        let comment = is_free.then(|| comment(row, lab)).inspect(|comment| history.add_comment(id, comment));
        Some(NewGrade { grade, comment })
    });
    let problems = [
        student::list_in_sentence(
            "Moodle has locked these grades, so unlock them there and pass a new --worksheet",
            locked.into_iter(),
        ),
        student::list_in_sentence(
            "Moodle skips a row that was graded after its worksheet was downloaded. Download the worksheet again, and pass it to \
             `parlab class rescore --worksheet`, so that these changed marks arrive",
            stale.into_iter(),
        ),
    ];
    let kept = student::list_in_sentence(
        "The worksheet has someone else's comment, which is kept, for",
        commented.into_iter(),
    );
    marks.problems.extend(problems.into_iter().flatten());
    marks.notices.extend(kept);
    Some(rows)
}
