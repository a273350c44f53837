//! The result of one check, and how it is printed.

use anstyle::Style;
use parlab_base::format;
use parlab_base::terminal::{self, Text};
use serde::{Deserialize, Serialize};

use super::diagnosis::Diagnosis;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// It is not here, and the kit can do without it.
    Absent,
    Warning,
    Fault,
}

impl Status {
    pub fn label(self) -> (Style, &'static str) {
        match self {
            Self::Ok => (terminal::GOOD, "ok"),
            Self::Absent => (terminal::DIM, "absent"),
            Self::Warning => (terminal::WARN, "warning"),
            Self::Fault => (terminal::BAD, "FAULT"),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    /// `None` if the status is ok.
    pub diagnosis: Option<Diagnosis>,
    /// What was found, and the fix for a problem.
    pub text: String,
}

impl Check {
    pub fn ok(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status: Status::Ok, diagnosis: None, text: text.into() }
    }

    pub fn problem(name: &str, status: Status, diagnosis: Diagnosis, text: impl std::fmt::Display) -> Self {
        Self { name: name.to_owned(), status, diagnosis: Some(diagnosis), text: text.to_string() }
    }

    pub fn write(&self, text: &mut Text) {
        let (style, label) = self.status.label();
        text.push(style, &format!("{label:9}")).push(terminal::BOLD, &format!("{:15}", self.name));
        let options = textwrap::Options::new(76)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        text.line(terminal::PLAIN, &textwrap::wrap(&self.text, options).join(&format!("\n{:24}", "")));
    }
}

pub fn gibibytes(bytes: u64) -> String {
    format!("{} GiB", format::trimmed(bytes as f64 / f64::from(1 << 30)))
}
