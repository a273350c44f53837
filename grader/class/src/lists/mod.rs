//! The instructor's own lists of students: a roster, and Moodle's worksheet. The store keeps the last of each.

mod error;
mod roster;
mod table;
mod worksheet;

use std::path::Path;

use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_reference::formats::text;

use crate::course_file::Course;
use crate::store::ClassStore;
use crate::student::Student;

pub use error::ListError;
pub use roster::Roster;
pub use worksheet::Worksheet;

const MAX_BYTES: u64 = 64 << 20;

pub struct StudentLists {
    pub roster: Option<Roster>,
    pub worksheet: Option<Worksheet>,
}

/// Parses the file that was named and keeps it, or else parses the one that was kept.
fn load<T>(
    named: Option<&Path>,
    kept: &Path,
    parse: impl Fn(&str) -> Result<T, ListError>,
) -> Result<Option<T>> {
    let Some(path) = named.or(kept.is_file().then_some(kept)) else { return Ok(None) };
    let bytes = files::read(path, MAX_BYTES)?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Error::in_file(path, "this is a spreadsheet's own format; save it as CSV"));
    }
    let list = parse(&text::decode(&bytes)).map_err(|cause| Error::in_file(path, cause))?;
    named.map(|_| files::write_durably(kept, &bytes)).transpose()?;
    Ok(Some(list))
}

impl StudentLists {
    pub fn load(
        store: &ClassStore,
        roster: Option<&Path>,
        worksheet: Option<&Path>,
        course: &Course,
    ) -> Result<Self> {
        Ok(Self {
            roster: load(roster, &store.private("roster.csv"), Roster::parse)?,
            worksheet: load(worksheet, &store.private("worksheet.csv"), |text| {
                Worksheet::parse(text, &course.moodle)
            })?,
        })
    }

    /// Adds those who are listed and handed nothing in, and what the lists know of the others. Returns notices.
    pub fn fill_in_students(&self, students: &mut Vec<Student>) -> Vec<String> {
        let unlisted = self.worksheet.as_ref().and_then(|worksheet| worksheet.fill_in_students(students));
        let notices = unlisted
            .into_iter()
            .chain(self.roster.as_ref().and_then(|roster| roster.fill_in_students(students)))
            .collect();
        students.sort_by(|a, b| a.id.cmp(&b.id));
        notices
    }
}
