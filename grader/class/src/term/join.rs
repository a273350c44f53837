//! Finds each student in every lab's results.

use std::collections::BTreeMap;

use crate::download_format::DownloadFormat;
use crate::marks::{Marks, StudentMarks};
use crate::names::{id_key, name_key};
use crate::student::Student;

/// One student's rows in each lab. There should be just one.
pub type Rows<'a> = Vec<Vec<&'a StudentMarks>>;

/// What a student is known by beyond one assignment. Moodle numbers its participants anew for each.
fn keys(student: &Student, lab: usize) -> Vec<String> {
    let lasting = student
        .platform_ids
        .iter()
        .filter(|(platform, _)| **platform != DownloadFormat::Moodle)
        .map(|(_, id)| id);
    let is_only_in_a_group = student.platform_ids.is_empty() && !student.group.is_empty();
    let ids = lasting
        .chain(student.roster_ids.first())
        .chain([&student.email])
        .chain(is_only_in_a_group.then_some(&student.id));
    let keys: Vec<_> = ids.filter(|id| !id.is_empty()).map(|id| id_key(id)).collect();
    match &keys[..] {
        [] if student.platform_ids.is_empty() || student.name.is_empty() => {
            vec![format!("/{lab}/{}", student.id)]
        }
        [] => vec![format!("/{}", name_key(&student.name))],
        _ => keys,
    }
}

/// Rows that share a key are one student's, and so are those that a third row links.
pub fn students<'a>(labs: &[&'a Marks]) -> Vec<Rows<'a>> {
    let mut joined: Vec<Rows> = Vec::new();
    let mut by_key = BTreeMap::<String, usize>::new();
    for (lab, row) in
        labs.iter().enumerate().flat_map(|(lab, marks)| marks.students.iter().map(move |row| (lab, row)))
    {
        let keys = keys(&row.student, lab);
        let known: Vec<_> = keys.iter().filter_map(|key| by_key.get(key).copied()).collect();
        let own = known.first().copied().unwrap_or_else(|| {
            joined.push(vec![Vec::new(); labs.len()]);
            joined.len() - 1
        });
        for other in known.into_iter().filter(|&other| other != own) {
            let moved = std::mem::take(&mut joined[other]);
            joined[own].iter_mut().zip(moved).for_each(|(rows, more)| rows.extend(more));
            by_key.values_mut().filter(|place| **place == other).for_each(|place| *place = own);
        }
        joined[own][lab].push(row);
        by_key.extend(keys.into_iter().map(|key| (key, own)));
    }
    joined.retain(|rows| !rows.is_empty());
    joined
}

/// All that the labs know of one student. A later lab's details go before an earlier one's.
pub fn details(rows: &Rows) -> Option<Student> {
    let mut all = rows.iter().flatten().rev().map(|row| &row.student);
    let mut merged = all.next()?.clone();
    for earlier in all {
        for (field, known) in [
            (&mut merged.name, &earlier.name),
            (&mut merged.email, &earlier.email),
            (&mut merged.section, &earlier.section),
        ] {
            if field.is_empty() {
                field.clone_from(known);
            }
        }
        if merged.roster_ids.is_empty() {
            merged.roster_ids.clone_from(&earlier.roster_ids);
        }
        for (&platform, id) in &earlier.platform_ids {
            merged.platform_ids.entry(platform).or_insert_with(|| id.clone());
        }
    }
    if merged.platform_ids.remove(&DownloadFormat::Moodle).is_some_and(|participant| participant == merged.id)
    {
        let lasting = merged
            .roster_ids
            .first()
            .into_iter()
            .chain([&merged.email, &merged.name])
            .find(|id| !id.is_empty());
        merged.id = lasting.unwrap_or(&merged.id).clone();
    }
    Some(merged)
}
