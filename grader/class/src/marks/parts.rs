//! The parts of the mark that a person gives, from their tables.

use std::collections::BTreeMap;

use parlab_base::format;

use super::types::PartMarks;
use crate::course_file::MarkedPart;
use crate::evidence::Hold;
use crate::lists::{Entry, GivenPoints};
use crate::names::squashed;
use crate::student::{Directory, Student};

/// One for each of `students`. `table` is `None` if the part's file is not there yet.
pub fn of(
    part: &MarkedPart,
    table: Option<&[Entry<GivenPoints>]>,
    students: &[Student],
    directory: &Directory,
    notices: &mut Vec<String>,
) -> Vec<PartMarks> {
    let (name, file) = (&part.name, part.file.display());
    let mut own = vec![Vec::new(); students.len()];
    let mut of_groups = BTreeMap::<String, Vec<&Entry<GivenPoints>>>::new();
    let mut of_members = BTreeMap::<String, Vec<&Entry<GivenPoints>>>::new();
    for entry in table.unwrap_or_default() {
        let group = squashed(&entry.ids[0]);
        if let Some(student) = directory.only(&entry.ids) {
            own[student].push(entry);
            of_members.entry(team_of(&students[student])).or_default().push(entry);
        } else if !group.is_empty() && students.iter().any(|student| squashed(&student.group) == group) {
            of_groups.entry(group).or_default().push(entry);
        } else {
            notices.push(format!(
                "Line {} of {file} is about `{}`, who is no one student or group.",
                entry.line, entry.ids[0]
            ));
        }
    }
    let marks = |(student, own): (&Student, Vec<&Entry<GivenPoints>>)| {
        let shared = || {
            of_groups
                .get(&squashed(&student.group))
                .or_else(|| of_members.get(&team_of(student)))
                .cloned()
                .unwrap_or_default()
        };
        let entries = if own.is_empty() { shared() } else { own };
        let earned = match &entries[..] {
            [] if table.is_none() => Err(format!(
                "The marks for {name} are not in yet. Save them as {file} beside the course file, and rescore."
            )),
            [] => Err(format!("{file} has no mark for their {name}. Add one, even if it is 0, and rescore.")),
            [first, others @ ..] if others.iter().all(|other| other.value.points == first.value.points) => {
                Ok(first.value.points)
            }
            _ => {
                let lines: Vec<_> = entries.iter().map(|entry| entry.line.to_string()).collect();
                Err(format!(
                    "Lines {} of {file} give different marks for their {name}. Give them one line of their own, and rescore.",
                    format::listed(&lines)
                ))
            }
        };
        let comment = entries
            .first()
            .filter(|_| earned.is_ok())
            .map(|entry| entry.value.comment.clone())
            .unwrap_or_default();
        PartMarks {
            name: name.clone(),
            earned: earned.map_err(Hold::for_person),
            possible: part.points.0,
            comment,
        }
    };
    students.iter().zip(own).map(marks).collect()
}

/// The same for those who hand in together. Gradescope's groups have no names.
pub fn team_of(student: &Student) -> String {
    match student.attempts.last() {
        _ if !student.group.is_empty() => format!("group {}", student.group),
        Some(last) if last.owner.submitters.len() > 1 => format!("attempt {}", last.key),
        _ => format!("student {}", student.id),
    }
}
