//! Finds what was exported from a results folder whose format kept no record of that.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::course_file::Course;
use crate::exports::history::History;
use crate::lists::{self, Worksheet};

/// The marks in the folder's files as they stand. What cannot be read counts as someone else's, which is safe.
pub fn read(root: &Path, course: &Course) -> History {
    let mut history = History::default();
    for record in csv::Reader::from_path(root.join("canvas.csv"))
        .into_iter()
        .flat_map(csv::Reader::into_records)
        .flatten()
    {
        if let Some((id, mark)) = record.get(1).zip(record.get(3)).filter(|(_, mark)| !mark.is_empty()) {
            history.gradebook.add(id, mark);
        }
    }
    let class: Value =
        serde_json::from_slice(&fs::read(root.join("class.json")).unwrap_or_default()).unwrap_or_default();
    let students = class["students"].as_array().map_or(&[][..], Vec::as_slice);
    let worksheet = lists::read(&root.join("moodle.csv"), |text| Worksheet::parse(text, &course.moodle));
    for participant in worksheet.iter().flat_map(|worksheet| &worksheet.participants) {
        if students.iter().any(|student| student["id"] == *participant.id && student["mark"].is_number()) {
            history.worksheet.add(&participant.id, &participant.grade);
            history.since_worksheet.add(&participant.id, &participant.grade);
            history.add_comment(&participant.id, &participant.comment);
        }
    }
    history
}
