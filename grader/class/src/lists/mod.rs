//! The instructor's own tables: a roster, Moodle's worksheet, times, marks that a person gave, and decisions.

mod columns;
pub mod decision_sheet;
mod error;
mod headings;
mod ids;
mod roster;
mod table;
mod worksheet;

use std::path::{Path, PathBuf};

pub use columns::{Entry, GivenPoints};
use error::ListError;
use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_reference::formats::text;
pub use roster::{Roster, RosterEntry};
use serde::{Deserialize, Serialize};
pub use table::number;
pub use worksheet::{GradeScale, NewGrade, Participant, Worksheet};

use crate::course_file::{Course, MarkedPart};

const MAX_BYTES: u64 = 64 << 20;
pub const WORKSHEET_FILE: &str = "worksheet.csv";

/// The tables that were named on the command line. The results folder keeps a copy of the last of each.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ListFiles {
    pub roster: Option<PathBuf>,
    pub worksheet: Option<PathBuf>,
    pub times: Option<PathBuf>,
}

#[derive(Default)]
pub struct StudentLists {
    pub roster: Option<Roster>,
    pub worksheet: Option<Worksheet>,
    pub times: Option<Vec<Entry<String>>>,
    /// For each of the course's `[[part]]`, its marks if its file is there.
    pub parts: Vec<Option<Vec<Entry<GivenPoints>>>>,
}

pub fn read<T>(path: &Path, parse: impl Fn(&str) -> Result<T, ListError>) -> Result<T> {
    let bytes = files::read(path, MAX_BYTES)?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Error::in_file(path, "this is a spreadsheet's own format; save it as CSV"));
    }
    parse(&text::decode(&bytes)).map_err(|cause| Error::in_file(path, cause))
}

impl ListFiles {
    fn with_kept_names(&self) -> [(Option<&Path>, &'static str); 3] {
        [(&self.roster, "roster.csv"), (&self.worksheet, WORKSHEET_FILE), (&self.times, "times.csv")]
            .map(|(named, kept)| (named.as_deref(), kept))
    }

    pub fn named(&self) -> impl Iterator<Item = &Path> {
        self.with_kept_names().into_iter().filter_map(|(named, _)| named)
    }

    /// With Moodle's worksheet as such, if it was passed as a roster.
    pub fn sorted(self) -> Self {
        let is_worksheet = |path: &Path| read(path, |text| Ok(Worksheet::is_one(text))).unwrap_or(false);
        match self.worksheet.is_none() && self.roster.as_deref().is_some_and(is_worksheet) {
            true => Self { roster: None, worksheet: self.roster, ..self },
            false => self,
        }
    }

    /// Adds where those in `named` lie.
    pub fn remember(&mut self, named: &Self) {
        let known = [&mut self.roster, &mut self.worksheet, &mut self.times];
        for (known, (named, _)) in known.into_iter().zip(named.with_kept_names()) {
            *known = named.map(files::resolve).or(known.take());
        }
    }

    /// Those that differ from their kept copies, and a sentence on each.
    pub fn changed(&self, copies: &Path) -> (Self, Vec<String>) {
        let mut advice = Vec::new();
        let [roster, worksheet, times] = self.with_kept_names().map(|(path, kept)| {
            let (flag, copy) = (kept.trim_end_matches(".csv"), copies.join(kept));
            let now = files::read(path.filter(|path| path.is_file())?, MAX_BYTES).ok()?;
            let path = path.filter(|_| files::read(&copy, MAX_BYTES).is_ok_and(|then| then != now))?;
            advice.push(format!(
                "{} has changed, in a way that bears on this mark. Rescore with it as --{flag}; or, to keep the earlier one, with {}.",
                path.display(),
                copy.display()
            ));
            Some(path.to_owned())
        });
        (Self { roster, worksheet, times }, advice)
    }

    /// Copies those that were named into the folder `copies`.
    pub fn keep(&self, copies: &Path) -> Result<()> {
        for (named, kept) in self.with_kept_names() {
            named
                .map(|named| files::write_durably(&copies.join(kept), files::read(named, MAX_BYTES)?))
                .transpose()?;
        }
        Ok(())
    }
}

impl StudentLists {
    /// Reads each file that was named, or else the one that was kept. `title` is the assignment's in the gradebook.
    pub fn load(copies: &Path, named: &ListFiles, course: &Course, title: &str) -> Result<Self> {
        let [roster, worksheet, times] = named.with_kept_names().map(|(named, kept)| {
            named.map(Path::to_owned).or_else(|| Some(copies.join(kept)).filter(|kept| kept.is_file()))
        });
        let part = |part: &MarkedPart| {
            let path = Some(course.beside(&part.file)).filter(|path| path.exists());
            path.map(|path| read(&path, |text| columns::marks(text, &part.name, part.points.0))).transpose()
        };
        Ok(Self {
            roster: roster
                .map(|path| read(&path, |text| Roster::parse(text, title, course.group_heading())))
                .transpose()?,
            worksheet: worksheet
                .map(|path| read(&path, |text| Worksheet::parse(text, &course.moodle)))
                .transpose()?,
            times: times.map(|path| read(&path, columns::times)).transpose()?,
            parts: course.parts.iter().map(part).collect::<Result<_>>()?,
        })
    }
}
