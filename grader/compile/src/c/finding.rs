//! Turns the last words of a sanitized program into a finding.

use std::path::Path;

use parlab_cuda::Finding;
use parlab_report::Diagnosis;

use super::reports::{Report, stacks};
use super::{memory_errors, races};
use crate::unit::Unit;

pub fn finding(unit: &Unit, program: &Path, last_words: &str) -> Option<(Finding, Diagnosis)> {
    let starts = ["WARNING: ThreadSanitizer: ", "ERROR: AddressSanitizer: ", ": runtime error: "];
    let (which, at) = starts.iter().enumerate().find_map(|(which, start)| {
        // The race detector goes on after a false alarm, and `main.c` marks the report that it has stopped at.
        let at = if which == 0 {
            last_words[..last_words.rfind("parlab race\n")?].rfind(start)
        } else {
            last_words.find(start)
        };
        Some((which, at? + start.len()))
    })?;
    let text = &last_words[at..];
    let report = Report { text, stacks: stacks(text, unit, program), unit };
    let reading = [races::read, memory_errors::read, memory_errors::read_undefined][which](&report)?;

    let mut finding = Finding::new(reading.kind, reading.variable.as_deref(), reading.message);
    finding.file =
        reading.place.map_or_else(|| unit.language.main_file(unit.track), |place| place.path.clone());
    finding.line = reading.place.map(|place| place.line);
    if let Some(other) = reading.other {
        finding.set_other(other.path.clone(), other.line);
    }
    Some((finding, reading.diagnosis))
}
