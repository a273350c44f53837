//! A source file with its lines numbered, and with what the grader found on them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use minijinja::{Value, context};
use parlab_base::format;
use parlab_report::TrackReport;

const MAX_LINES: usize = 2000;
const MAX_LINE_CHARACTERS: usize = 400;

/// Remarks by their line.
pub type Remarks = BTreeMap<usize, Vec<String>>;

/// Each remark of `report` that has a line in `file`.
pub fn remarks(report: &TrackReport, file: &str) -> Remarks {
    let mut all = Remarks::new();
    let mut add = |place: &str, line: Option<u32>, remark: String| {
        if let Some(line) = line.filter(|_| place.rsplit('/').next() == Some(file)) {
            let remarks = all.entry(line as usize).or_default();
            remarks.extend((!remarks.contains(&remark)).then_some(remark));
        }
    };
    for (kind, messages) in [("Error", &report.errors), ("Warning", &report.warnings)] {
        messages.iter().for_each(|one| add(&one.file, one.line, format!("{kind}: {}", one.message)));
    }
    for (kind, findings) in [("Finding", &report.findings), ("Caution", &report.cautions)] {
        for finding in findings {
            // A report of format 1 has only the kernel's findings, and names no file.
            let place = if finding.file.is_empty() { parlab_lab::KERNEL_FILE } else { &finding.file };
            add(place, finding.line, format!("{kind}: {}", finding.message));
            if let Some(line) = finding.line.filter(|&line| finding.other_line != Some(line)) {
                add(
                    place,
                    finding.other_line,
                    format!("This is the other line of the finding on line {line}."),
                );
            }
        }
    }
    // A panic, a deadlock and a failed call name their lines in the message.
    if report.errors.is_empty() && report.findings.is_empty() {
        for after in report.message.split(&format!("{file}:")).skip(1) {
            let digits = after.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
            add(file, digits.parse().ok(), report.message.clone());
        }
    }
    all
}

/// The lines in `marked`, and those with a remark, stand out.
pub fn listing(name: &str, text: &str, remarks: &Remarks, marked: &[RangeInclusive<usize>]) -> Value {
    let is_marked =
        |number: &usize| remarks.contains_key(number) || marked.iter().any(|range| range.contains(number));
    let shorten = |line: &str| match line.char_indices().nth(MAX_LINE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    // Padding must not push what matters off the page.
    let shown = (1..)
        .zip(text.lines())
        .filter(|(number, _)| *number <= MAX_LINES || is_marked(number))
        .take(2 * MAX_LINES);
    let lines: Vec<_> = shown
        .map(|(number, line)| context! { number, text => format::printable(&shorten(line)), marked => is_marked(&number), remarks => remarks.get(&number) })
        .collect();
    context! { name, left_off => text.lines().count() - lines.len(), remarks, lines }
}
