//! The index of a results folder: the lab, the settings of the last run, and who handed something in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use parlab_lab::Track;
use serde::{Deserialize, Serialize};

use crate::student::Student;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ClassIndex {
    pub format: u32,
    pub lab: String,
    /// What opens the lab again: its name, or its folder's absolute path.
    pub lab_argument: String,
    /// The instructor's own course file, if one was named.
    pub course: Option<PathBuf>,
    /// The key of the cases and the seed that the current results were made with.
    #[serde(rename = "exam")]
    pub assignment_key: String,
    /// The one track that the last run was asked for.
    pub track: Option<Track>,
    /// Whether the last run was asked to time.
    pub timed: bool,
    /// What was wrong with the last download.
    pub notices: Vec<String>,
    /// Those who handed something in, by id.
    pub students: Vec<Student>,
}

impl ClassIndex {
    /// Of a class that has no student yet.
    pub fn new(lab: &str) -> Self {
        Self { format: FORMAT, lab: lab.to_owned(), ..Self::default() }
    }

    /// Adds or replaces the students of a download. Returns how many earlier students are not in it, and stay.
    pub fn merge_students(&mut self, students: Vec<Student>) -> usize {
        let count = students.len();
        let all = std::mem::take(&mut self.students).into_iter().chain(students);
        self.students = all
            .map(|student| (student.id.clone(), student))
            .collect::<BTreeMap<_, _>>()
            .into_values()
            .collect();
        self.students.len() - count
    }
}
