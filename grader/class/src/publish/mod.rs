//! Writes the pages that people read, and `class.json`.

mod feedback;
mod listing;
mod overview;
mod review;
mod similar_work;
mod speed_chart;
mod student_page;
pub(crate) mod summary;
pub(crate) mod templates;

use std::collections::BTreeSet;

use parlab_base::error::{OrMachine, Result};
use parlab_base::terminal;
use serde::Deserialize;
pub(crate) use similar_work::flag_similar_work;
use student_page::StudentPages;
pub use summary::summary;

use crate::assignment::Assignment;
use crate::marks::{Marks, StudentMarks};
use crate::output::OutputFolder;
use crate::store::ClassStore;

const DOCUMENT: &str = "class.json";

pub(crate) fn write_pages(marks: &Marks, store: &ClassStore, assignment: &Assignment) -> Result<()> {
    terminal::progress("writing the marks and pages");
    let folder = store.output();
    remove_pages_of_others(marks, &folder)?;
    write_review(marks, &marks.students.iter().collect::<Vec<_>>(), None, store, assignment, &folder)?;
    folder.write("class.html", overview::page(assignment, marks)?)?;
    folder.write(DOCUMENT, serde_json::to_string_pretty(marks).or_machine("write JSON")? + "\n")
}

/// Writes `review.html` for `rows`, which are the whole class or else one `section`, and both pages of each student.
pub(crate) fn write_review(
    marks: &Marks,
    rows: &[&StudentMarks],
    section: Option<&str>,
    store: &ClassStore,
    assignment: &Assignment,
    folder: &OutputFolder,
) -> Result<()> {
    let pages = StudentPages::new(marks, store, &assignment.lab, section.is_none())?;
    for (place, row) in rows.iter().enumerate() {
        let neighbours = [place.checked_sub(1), Some(place + 1)].map(|other| rows.get(other?).copied());
        folder.write(&row.feedback, feedback::page(store, assignment, marks, row)?)?;
        folder.write(&row.review, pages.page(row, neighbours)?)?;
    }
    folder.write("review.html", review::page(&assignment.lab.manifest.title, marks, rows, section)?)
}

/// A list that comes later may show that an id was a group's. Its pages must not stay, with their old mark.
fn remove_pages_of_others(marks: &Marks, folder: &OutputFolder) -> Result<()> {
    #[derive(Default, Deserialize)]
    struct Earlier {
        students: Vec<Pages>,
    }
    #[derive(Deserialize)]
    struct Pages {
        feedback: String,
    }
    let earlier: Earlier =
        serde_json::from_slice(&std::fs::read(folder.root.join(DOCUMENT)).unwrap_or_default())
            .unwrap_or_default();
    let current: BTreeSet<_> = marks.students.iter().map(|row| &row.feedback).collect();
    let gone = earlier.students.iter().filter(|pages| !current.contains(&pages.feedback));
    for page in
        gone.filter_map(|pages| pages.feedback.strip_prefix("feedback/")).filter(|page| !page.contains('/'))
    {
        ["feedback", "students"].iter().try_for_each(|within| folder.remove(&format!("{within}/{page}")))?;
    }
    Ok(())
}
