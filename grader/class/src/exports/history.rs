//! What parlab has written for a platform, so that it can tell its own marks there from those that others gave.

use std::collections::BTreeMap;

use parlab_base::hash;
use serde::{Deserialize, Serialize};

use crate::lists::number;
use crate::names::squashed;

pub const FILE: &str = "exports.json";
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct History {
    format: u32,
    /// By the id in a gradebook's import.
    pub gradebook: Written,
    /// By the number of a Moodle participant.
    pub worksheet: Written,
    /// The same, since the worksheet in use was downloaded.
    pub since_worksheet: Written,
    /// Hashes of the comments, by participant.
    comments: BTreeMap<String, Vec<String>>,
}

/// Every mark, on the platform's scale, that was written for each student.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Written(BTreeMap<String, Vec<String>>);

impl Default for History {
    fn default() -> Self {
        let (gradebook, worksheet, since_worksheet, comments) = Default::default();
        Self { format: FORMAT, gradebook, worksheet, since_worksheet, comments }
    }
}

/// Whether a platform's `cell` shows `mark`. It may have rounded it to fewer places.
pub fn shows(cell: &str, mark: &str) -> bool {
    let places = cell.split_once(['.', ',']).map_or(0, |(_, fraction)| fraction.len().min(2));
    let is_close =
        |(shown, mark): (f64, f64)| (shown - mark).abs() < if places == 1 { 0.0501 } else { 0.00501 };
    cell == mark || number(cell).zip(number(mark)).is_some_and(is_close)
}

impl Written {
    fn marks(&self, id: &str) -> impl Iterator<Item = &String> {
        self.0.get(id).into_iter().flatten()
    }

    pub fn add(&mut self, id: &str, mark: &str) {
        if self.marks(id).all(|known| known != mark) {
            self.0.entry(id.to_owned()).or_default().push(mark.to_owned());
        }
    }

    pub fn has(&self, id: &str, cell: &str) -> bool {
        self.marks(id).any(|mark| shows(cell, mark))
    }

    pub fn has_other_than(&self, id: &str, mark: &str) -> bool {
        self.marks(id).any(|known| known != mark)
    }
}

/// Moodle may change a comment's spaces and markup.
fn comment_key(comment: &str) -> String {
    hash::key(&[&squashed(&comment.replace("&amp;", "").replace("&lt;", ""))])
}

impl History {
    pub fn add_comment(&mut self, participant: &str, comment: &str) {
        if !self.has_comment(participant, comment) {
            self.comments.entry(participant.to_owned()).or_default().push(comment_key(comment));
        }
    }

    pub fn has_comment(&self, participant: &str, comment: &str) -> bool {
        self.comments.get(participant).is_some_and(|known| known.contains(&comment_key(comment)))
    }
}
