//! A student, and what they handed in for each track.

use std::collections::BTreeMap;

use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::Track;
use parlab_report::{Diagnosis, TrackReport, Verdict};
use serde::{Deserialize, Serialize};

use crate::download_format::DownloadFormat;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Student {
    pub id: String,
    pub name: String,
    pub email: String,
    pub section: String,
    /// The id on the roster, where that is another.
    pub roster_id: Option<String>,
    /// `None` for one who is only on a list.
    pub platform: Option<DownloadFormat>,
    /// The members of a group share this.
    pub hand_in: String,
    pub marked_late: bool,
    /// As the platform wrote it.
    pub submitted: Option<String>,
    /// What was refused, renamed or filled in.
    pub notes: Vec<String>,
    pub work: BTreeMap<Track, TrackWork>,
}

/// What a student has for one track.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TrackWork {
    /// The key of its files in the store.
    Stored(String),
    Absent(MissingWork),
}

/// Why there is nothing to run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MissingWork {
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    pub message: String,
}

impl MissingWork {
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
            TrackWork::Stored(key) => Some(key),
            TrackWork::Absent(_) => None,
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

/// `opening` and then the names of `students`, if there are any.
pub fn list_in_sentence<'a>(opening: &str, students: impl Iterator<Item = &'a Student>) -> Option<String> {
    let labels: Vec<_> = students.map(Student::label).collect();
    (!labels.is_empty()).then(|| format!("{opening}: {}.", labels.join("; ")))
}

/// The student whose id, email or name is `who`. They must have handed something in.
pub fn find<'a>(students: &'a [Student], who: &str) -> Result<&'a Student> {
    let is_called = |student: &&Student| {
        [&student.email, &student.name].iter().any(|known| known.to_lowercase() == who.to_lowercase())
    };
    let called: Vec<_> = students.iter().filter(is_called).collect();
    match (students.iter().find(|student| student.id == who), &called[..]) {
        (Some(student), _) | (None, &[student]) if student.work.is_empty() => Err(Error::usage(format!(
            "{} handed nothing in; for new work, run `parlab class grade` on a new download",
            student.label()
        ))),
        (Some(student), _) | (None, &[student]) => Ok(student),
        (None, []) => {
            let close = parlab_reference::closest(
                who,
                students.iter().flat_map(|student| [student.id.as_str(), &student.name]),
            );
            let advice =
                close.map_or("grades.csv lists them".to_owned(), |meant| format!("did you mean `{meant}`?"));
            Err(Error::usage(format!("no student is known as `{who}`; {advice}")))
        }
        (None, several) => {
            let ids: Vec<_> = several.iter().map(|student| &student.id).collect();
            Err(Error::usage(format!("{} are all called `{who}`; name one by its id", format::listed(&ids))))
        }
    }
}
