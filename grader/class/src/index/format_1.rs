//! Reads an index of format 1, which had one record for each student and knew only the last attempt.

use std::collections::BTreeMap;
use std::path::PathBuf;

use parlab_lab::Track;
use parlab_report::Verdict;
use serde::Deserialize;

use crate::attempt::{Attempt, Owner, Submitter, TrackWork};
use crate::download_format::DownloadFormat;
use crate::evidence::Absence;

/// What a note said of a file that could not be opened.
const UNOPENED: [&str; 3] = [" cannot be read: ", " is damaged: ", " was refused: "];

#[derive(Deserialize)]
pub struct IndexFormat1 {
    pub lab: String,
    pub lab_argument: String,
    pub course: Option<PathBuf>,
    pub exam: String,
    pub track: Option<Track>,
    pub timed: bool,
    pub notices: Vec<String>,
    students: Vec<StudentFormat1>,
}

#[derive(Deserialize)]
struct StudentFormat1 {
    id: String,
    name: String,
    email: String,
    platform: DownloadFormat,
    hand_in: String,
    marked_late: bool,
    submitted: Option<String>,
    notes: Vec<String>,
    work: BTreeMap<Track, WorkFormat1>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum WorkFormat1 {
    Stored(String),
    Absent { verdict: Verdict, message: String },
}

impl IndexFormat1 {
    /// The members of a Gradescope group come together again as one attempt.
    pub fn attempts(&self) -> Vec<Attempt> {
        let mut attempts = BTreeMap::new();
        for student in &self.students {
            let attempt =
                attempts.entry((student.platform, &student.hand_in)).or_insert_with(|| student.attempt());
            let filled = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
            if student.platform == DownloadFormat::Gradescope && student.id != student.hand_in {
                let sid = filled(&student.id).filter(|id| *id != student.email && *id != student.name);
                attempt.owner.submitters.push(Submitter {
                    name: filled(&student.name),
                    sid,
                    email: filled(&student.email),
                });
            }
        }
        attempts.into_values().collect()
    }
}

impl StudentFormat1 {
    fn attempt(&self) -> Attempt {
        let unopened =
            || self.notes.iter().filter(|note| UNOPENED.iter().any(|sign| note.contains(sign))).cloned();
        let work = |work: &WorkFormat1| match work {
            WorkFormat1::Stored(key) => TrackWork::Stored(key.clone()),
            WorkFormat1::Absent { verdict: Verdict::Skipped, message } => {
                TrackWork::Unread { reason: message.clone(), is_ambiguous: true }
            }
            WorkFormat1::Absent { message, .. } => Absence::unless(unopened(), message).map_or_else(
                |hold| TrackWork::Unread { reason: hold.reason, is_ambiguous: false },
                TrackWork::Missing,
            ),
        };
        let owner = Owner {
            platform: self.platform,
            id: self.hand_in.clone(),
            name: self.name.clone(),
            anonymous: self.platform == DownloadFormat::Canvas && self.name == "anon",
            submitters: Vec::new(),
        };
        let attempt = Attempt {
            owner,
            submitted: self.submitted.clone(),
            marked_late: self.marked_late,
            notes: self.notes.clone(),
            work: self.work.iter().map(|(&track, old)| (track, work(old))).collect(),
            ..Attempt::default()
        };
        attempt.keyed()
    }
}

/// Format 1 took the number that ends a Canvas group's name for a user. That is no student, once the group is read.
pub fn drop_misread(known: &mut Vec<Attempt>, read: &[Attempt]) {
    known.retain(|old| {
        let whole_name = format!("{}_{}", old.owner.name, old.owner.id);
        old.fingerprint.is_some() || !read.iter().any(|new| new.owner.name == whole_name)
    });
}
