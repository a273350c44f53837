//! Writes all that people read and import, from the store alone.

mod copies;
mod exports;
mod feedback;
mod overview;
mod review;
mod summary;

use parlab_base::error::Result;
use parlab_base::{files, terminal};

use crate::exam::Exam;
use crate::ledger::Ledger;
use crate::lists::Lists;
use crate::marks::Marks;
use crate::store::Store;

pub use summary::summary;

/// What is written at the top of a results folder, and what each is for.
pub const OUTPUTS: [(&str, &str); 7] = [
    ("review.html", "for you: what needs a look, and every student"),
    ("class.html", "for the lecture: marks, commonest mistakes, leaderboard; no names"),
    ("canvas.csv", "to import into Canvas"),
    ("moodle.csv", "to upload to Moodle as the grading worksheet"),
    ("grades.csv", "every mark and verdict"),
    ("class.json", "the same, for scripts"),
    ("feedback", "a page for each student"),
];

pub fn publish(store: &Store, ledger: Ledger, exam: &Exam, lists: &Lists) -> Result<Marks> {
    terminal::progress("writing the marks and pages");
    let mut marks = Marks::gather(store, ledger, exam, lists)?;
    copies::flag(&mut marks, store, exam)?;
    exports::write(&mut marks, &store.root, exam, lists)?;
    marks.students.iter().try_for_each(|row| feedback::write(store, exam, &marks, row))?;
    files::write(&store.root.join("class.html"), overview::page(exam, &marks)?)?;
    files::write(&store.root.join("review.html"), review::page(exam, &marks)?)?;
    files::write_json(&store.root.join("class.json"), &marks)?;
    Ok(marks)
}
