//! Who is in a class and what each handed in: the index of a results folder.

use std::collections::BTreeMap;
use std::path::PathBuf;

use parlab_lab::Track;
use parlab_report::{Diagnosis, TrackReport, Verdict};
use serde::{Deserialize, Serialize};

use crate::intake::Platform;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub format: u32,
    pub lab: String,
    /// What opens the lab again: its name, or its folder's whole path.
    pub lab_argument: String,
    /// The instructor's own course file, if one was named.
    pub course: Option<PathBuf>,
    /// The key of the cases and the seed that the current results were made with.
    pub exam: String,
    /// The one track that the last run was asked for.
    pub track: Option<Track>,
    /// Whether the last run was asked to time.
    pub timed: bool,
    /// What was wrong with the last download.
    pub notices: Vec<String>,
    /// Those who handed something in, by id.
    pub students: Vec<Student>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Student {
    pub id: String,
    pub name: String,
    pub email: String,
    pub section: String,
    /// The id on the roster, where that is another.
    pub roster_id: Option<String>,
    /// `None` for one who is only on a list.
    pub platform: Option<Platform>,
    /// The members of a group share this.
    pub hand_in: String,
    pub marked_late: bool,
    /// As the platform wrote it.
    pub submitted: Option<String>,
    /// What was refused, renamed or filled in.
    pub notes: Vec<String>,
    pub work: BTreeMap<Track, Work>,
}

/// What a student has for one track.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Work {
    /// The key of its files in the store.
    Stored(String),
    Absent(Absence),
}

/// Why there is nothing to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Absence {
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    pub message: String,
}

impl Absence {
    pub fn new(verdict: Verdict, message: &str) -> Self {
        Self { verdict, diagnosis: None, message: message.to_owned() }
    }

    pub fn report(self, track: Track) -> TrackReport {
        TrackReport {
            verdict: self.verdict,
            diagnosis: self.diagnosis,
            message: self.message,
            ..TrackReport::new(track)
        }
    }
}

impl Student {
    /// One who has handed nothing in.
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), hand_in: id.to_owned(), ..Self::default() }
    }

    /// The key of the files of `track`, if there are any.
    pub fn stored(&self, track: Track) -> Option<&str> {
        match self.work.get(&track)? {
            Work::Stored(key) => Some(key),
            Work::Absent(_) => None,
        }
    }

    /// The id, with the name if that says more.
    pub fn label(&self) -> String {
        label(&self.id, &self.name)
    }
}

/// An id, with the name if that says more.
pub fn label(id: &str, name: &str) -> String {
    if name.is_empty() || name == id { id.to_owned() } else { format!("{name} ({id})") }
}

impl Ledger {
    /// Puts in the students of a download. Returns how many of an earlier download are not in it, and stay.
    pub fn admit(&mut self, students: Vec<Student>) -> usize {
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
