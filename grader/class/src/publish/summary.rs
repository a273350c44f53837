//! What the terminal says of a graded class.

use std::collections::BTreeMap;
use std::path::Path;

use parlab_base::format::{self, counted};
use parlab_base::stats;
use parlab_base::terminal::{BOLD, PLAIN, Text};
use parlab_render::verdict::style;

use super::overview;
use crate::evidence::Mark;
use crate::marks::{FlagKind, Marks, StudentMarks};
use crate::store::OUTPUTS;
use crate::student::Student;

/// The review page has them all.
const NAMED: usize = 5;
const MAX_NOTICE_CHARACTERS: usize = 500;

pub fn summary(marks: &Marks, folder: &Path) -> Text {
    let mut text = Text::default();
    let median = median_clause(marks.students.iter().map(|row| &row.mark), marks.out_of);
    let late = marks.students.iter().filter(|row| row.lateness.late).count();
    let students = counted(marks.students.len(), "student", "students");
    text.line(BOLD, &format!("{}: {students}{median}, {late} late", marks.lab));
    for (column, track) in marks.tracks.iter().enumerate() {
        text.push(PLAIN, &format!("  {track}:"));
        for (place, (verdict, count)) in overview::verdicts(marks, column).into_iter().enumerate() {
            text.push(PLAIN, &format!("{} {count} ", if place == 0 { "" } else { "," }))
                .push(style(verdict), verdict.words());
        }
        text.blank();
        let commonest: Vec<_> = overview::diagnoses(marks, column)
            .iter()
            .take(3)
            .map(|(name, count)| format!("{name} ({count})"))
            .collect();
        if !commonest.is_empty() {
            text.line(PLAIN, &format!("       commonest: {}", commonest.join(", ")));
        }
    }
    push_warnings(&mut text, marks);
    push_written(&mut text, folder, &OUTPUTS);
    text
}

/// `, median 25 of 30`, or nothing if nobody has a mark.
pub fn median_clause<'a>(marks: impl Iterator<Item = &'a Mark>, out_of: f64) -> String {
    let given: Vec<f64> = marks.filter_map(Mark::value).collect();
    if given.is_empty() {
        return String::new();
    }
    format!(", median {} of {}", format::points(stats::median(&given)), format::points(out_of))
}

/// For each of the first few reasons for an empty mark, a sentence on whom it is about. `page` has them all.
pub fn no_mark_lines<'a>(rows: impl Iterator<Item = (&'a Student, &'a Mark)>, page: &str) -> Vec<String> {
    let held: Vec<_> = rows.filter(|(_, mark)| mark.is_held()).collect();
    let holds = labels_by_reason(held.iter().copied());
    let line = |(reason, labels): (&&str, &Vec<String>)| {
        let who = if labels.len() > NAMED {
            counted(labels.len(), "student", "students")
        } else {
            labels.join("; ")
        };
        format!("No mark for {who}. {reason}")
    };
    let rest = (holds.len() > NAMED)
        .then(|| format!("In all, {} have no mark; {page} has every reason.", held.len()));
    holds.iter().take(NAMED).map(line).chain(rest).collect()
}

/// For each reason for an empty mark, whom it is about.
pub fn labels_by_reason<'a>(
    rows: impl Iterator<Item = (&'a Student, &'a Mark)>,
) -> BTreeMap<&'a str, Vec<String>> {
    let mut holds = BTreeMap::<_, Vec<_>>::new();
    for (student, mark) in rows {
        mark.holds()
            .iter()
            .for_each(|hold| holds.entry(hold.reason.as_str()).or_default().push(student.label()));
    }
    holds
}

/// A table of those of `outputs` that are in `folder`, with what each is for.
pub fn push_written(text: &mut Text, folder: &Path, outputs: &[(&str, &str)]) {
    let written =
        outputs.iter().map(|(name, purpose)| (folder.join(name), purpose)).filter(|(path, _)| path.exists());
    let rows: Vec<_> = written
        .map(|(path, purpose)| vec![(PLAIN, path.display().to_string()), (PLAIN, (*purpose).to_owned())])
        .collect();
    text.blank().table(&["Written", ""], &rows);
}

fn push_warnings(text: &mut Text, marks: &Marks) {
    let shorten = |notice: &String| match notice.char_indices().nth(MAX_NOTICE_CHARACTERS) {
        Some((end, _)) => format!("{}... (review.html has the rest)", &notice[..end]),
        None => notice.clone(),
    };
    let mut lines: Vec<_> =
        marks.left_out.iter().map(ToString::to_string).chain(marks.notices.iter().map(shorten)).collect();
    lines.extend(marks.problems.iter().map(shorten));
    let rows = marks.students.iter().map(|row| (&row.student, &row.mark));
    lines.extend(no_mark_lines(rows, "review.html").iter().map(shorten));
    let lowered = marks
        .students
        .iter()
        .filter(|row| row.attempts.iter().any(|attempt| attempt.lowered && attempt.counts))
        .count();
    lines.extend(
        (lowered > 0).then(|| {
            format!("A resubmission lowered the mark of {}.", counted(lowered, "student", "students"))
        }),
    );
    let flagged = |kind, what: &str| {
        let has_it = |row: &&StudentMarks| {
            row.tracks.iter().flat_map(|track| &track.flags).any(|flag| flag.kind == kind)
        };
        Some(marks.students.iter().filter(has_it).count())
            .filter(|&count| count > 0)
            .map(|count| format!("{count} {what}"))
    };
    let kinds = [
        (FlagKind::LikeClassmate, "much like a classmate"),
        (FlagKind::LikeRung, "much like a solution of the lab"),
        (FlagKind::TooFast, "suspiciously fast"),
    ];
    let flags: Vec<_> = kinds.into_iter().filter_map(|(kind, what)| flagged(kind, what)).collect();
    lines.extend((!flags.is_empty()).then(|| format!("For you to judge: {}.", flags.join(", "))));
    if !lines.is_empty() {
        text.blank();
    }
    for line in lines {
        text.paragraph("", &line);
    }
}
