//! A student, with every attempt that counts as theirs.

use std::collections::BTreeMap;

use parlab_base::error::{Error, Result};
use parlab_base::format;
use parlab_lab::Track;
use parlab_report::{Diagnosis, TrackReport, Verdict};

use crate::attempt::{Attempt, TrackWork};
use crate::download_format::DownloadFormat;
use crate::evidence::{Absence, Hold};
use crate::moment::Moment;
use crate::names::{id_key, name_key};

#[derive(Debug, Clone)]
pub struct Student {
    /// The id under which they first handed in, or else the one on a list.
    pub id: String,
    pub name: String,
    pub email: String,
    pub section: String,
    pub group: String,
    /// Their ids on the roster, with the main one first. Empty if they are not on one.
    pub roster_ids: Vec<String>,
    /// Their own id on each platform. On Moodle that is the number of a participant.
    pub platform_ids: BTreeMap<DownloadFormat, String>,
    /// Oldest first. It has a group's attempts too.
    pub attempts: Vec<Attempt>,
    /// If there is no attempt: the proof of that, or why there is none.
    pub absence: Result<Absence, Hold>,
    /// Why it is not certain that these attempts are theirs, or that they are all.
    pub holds: Vec<Hold>,
    /// Their own deadline on the platform.
    pub extension: Option<Moment>,
    /// By an attempt's key, why the time that a list should give it is not known.
    pub unknown_times: BTreeMap<String, String>,
}

/// Why there is nothing to run.
#[derive(Debug, Clone)]
pub struct MissingWork {
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    pub message: String,
}

impl MissingWork {
    pub fn new(verdict: Verdict, message: &str) -> Self {
        Self { verdict, diagnosis: None, message: message.to_owned() }
    }

    /// Of work that has no files. Only proof of its absence is `missing`.
    pub fn of(work: &TrackWork) -> Self {
        match work {
            TrackWork::Missing(absence) => Self::new(Verdict::Missing, absence.message()),
            TrackWork::Unread { reason, is_ambiguous } => Self {
                diagnosis: is_ambiguous.then_some(Diagnosis::AmbiguousFiles),
                ..Self::new(Verdict::Skipped, reason)
            },
            TrackWork::Stored(_) | TrackWork::Stub(_) => {
                Self::new(Verdict::MachineFault, "It has not been graded yet.")
            }
        }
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
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            name: String::new(),
            email: String::new(),
            section: String::new(),
            group: String::new(),
            roster_ids: Vec::new(),
            platform_ids: BTreeMap::new(),
            attempts: Vec::new(),
            absence: Err(Hold::for_person("It is not known whether anything was handed in.")),
            holds: Vec::new(),
            extension: None,
            unknown_times: BTreeMap::new(),
        }
    }

    /// Every id, and the email address.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let others = self.roster_ids.iter().chain(self.platform_ids.values()).chain([&self.email]);
        std::iter::once(&self.id).chain(others).map(String::as_str).filter(|id| !id.is_empty())
    }

    /// The id, with the name if that says more.
    pub fn label(&self) -> String {
        if self.name.is_empty() || self.name == self.id {
            self.id.clone()
        } else {
            format!("{} ({})", self.name, self.id)
        }
    }
}

/// `opening` and then the names of `students`, if there are any.
pub fn list_in_sentence<'a>(opening: &str, students: impl Iterator<Item = &'a Student>) -> Option<String> {
    let labels: Vec<_> = students.map(Student::label).collect();
    (!labels.is_empty()).then(|| format!("{opening}: {}.", labels.join("; ")))
}

/// Finds students by what an instructor calls them. The id in grades.csv goes before any other id, and that before a name.
pub struct Directory {
    levels: [BTreeMap<String, Vec<usize>>; 4],
}

impl Directory {
    pub fn new<'a>(students: impl IntoIterator<Item = &'a Student>) -> Self {
        let mut levels: [BTreeMap<String, Vec<usize>>; 4] = Default::default();
        for (number, student) in students.into_iter().enumerate() {
            let keys = [(0, student.id.clone()), (1, id_key(&student.id)), (3, name_key(&student.name))];
            for (level, key) in keys
                .into_iter()
                .chain(student.ids().map(|id| (2, id_key(id))))
                .filter(|(_, key)| !key.is_empty())
            {
                let holders = levels[level].entry(key).or_default();
                holders.extend((holders.last() != Some(&number)).then_some(number));
            }
        }
        Self { levels }
    }

    /// The places of those who are called `who`.
    pub fn called(&self, who: &str) -> &[usize] {
        let keys = [who.to_owned(), id_key(who), id_key(who), name_key(who)];
        self.levels.iter().zip(keys).find_map(|(level, key)| level.get(&key)).map_or(&[], Vec::as_slice)
    }

    /// The one student who is called by the first of `ids` that anyone is.
    pub fn only(&self, ids: &[impl AsRef<str>]) -> Option<usize> {
        match ids.iter().map(|id| self.called(id.as_ref())).find(|called| !called.is_empty())? {
            &[only] => Some(only),
            _ => None,
        }
    }

    /// The same for a command's argument. `students` are those that it was made from.
    pub fn find(&self, students: &[&Student], who: &str) -> Result<usize> {
        match self.called(who) {
            &[only] => Ok(only),
            [] => {
                let known = students.iter().flat_map(|student| [student.id.as_str(), &student.name]);
                let advice = parlab_reference::closest(who, known)
                    .map_or("grades.csv lists them".to_owned(), |meant| format!("did you mean `{meant}`?"));
                Err(Error::usage(format!("no student is known as `{who}`; {advice}")))
            }
            several => {
                let ids: Vec<_> = several.iter().map(|&number| &students[number].id).collect();
                Err(Error::usage(format!(
                    "{} are all called `{who}`; name one by its id",
                    format::listed(&ids)
                )))
            }
        }
    }
}
