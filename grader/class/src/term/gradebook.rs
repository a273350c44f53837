//! Several labs' marks, joined. This is also `term.json`.

use std::collections::BTreeSet;

use parlab_base::error::Exit;
use serde::Serialize;

use super::join;
use super::total::{TermLab, TermRow, TermRules};
use crate::download_format::DownloadFormat;
use crate::evidence::Hold;
use crate::lists::Roster;
use crate::marks::Marks;
use crate::names::id_key;
use crate::student::Student;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
pub struct Term {
    format: u32,
    /// The heading of its column in a gradebook.
    pub title: String,
    #[serde(flatten)]
    pub rules: TermRules,
    pub labs: Vec<TermLab>,
    pub problems: Vec<String>,
    pub students: Vec<TermRow>,
    #[serde(skip)]
    pub platforms: BTreeSet<DownloadFormat>,
}

impl Term {
    pub(super) fn new(
        title: &str,
        rules: TermRules,
        labs: Vec<TermLab>,
        marks: &[&Marks],
        roster: Option<&Roster>,
    ) -> Self {
        let row = |rows| {
            let student = join::details(&rows).map(|student| with_roster(student, roster))?;
            Some(TermRow::new(student, &rows, &labs, &rules))
        };
        let mut students: Vec<_> = join::students(marks).into_iter().filter_map(row).collect();
        students.sort_by(|a, b| a.student.id.cmp(&b.student.id));
        let attempts = marks.iter().flat_map(|marks| &marks.students).flat_map(|row| &row.student.attempts);
        let platforms = attempts.map(|attempt| attempt.owner.platform).collect();
        let in_lab = |(lab, marks): (&TermLab, &&Marks)| {
            marks.problems.iter().map(|problem| format!("{}: {problem}", lab.name)).collect::<Vec<_>>()
        };
        let problems = labs.iter().zip(marks).flat_map(in_lab).collect();
        Self { format: FORMAT, title: title.to_owned(), rules, labs, problems, students, platforms }
    }

    pub fn exit(&self) -> Exit {
        let holds = self.students.iter().flat_map(|row| row.mark.holds()).map(Hold::exit);
        holds.chain(self.problems.iter().map(|_| Exit::FellShort)).max().unwrap_or(Exit::Passed)
    }
}

/// With the id and the address that the gradebook has for them.
fn with_roster(student: Student, roster: Option<&Roster>) -> Student {
    let own: Vec<_> = student.ids().map(id_key).collect();
    let entries = || roster.iter().flat_map(|roster| &roster.entries);
    let by_main_id = entries().find(|entry| own.contains(&id_key(&entry.ids[0])));
    match by_main_id.or_else(|| entries().find(|entry| entry.ids.iter().any(|id| own.contains(&id_key(id)))))
    {
        None => student,
        Some(entry) => {
            let email = if entry.email.is_empty() { student.email.clone() } else { entry.email.clone() };
            Student { email, roster_ids: entry.ids.clone(), ..student }
        }
    }
}
