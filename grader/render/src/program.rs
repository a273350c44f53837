//! What parlab says after a whole program has run. It goes to standard error.

use parlab_base::terminal::{BOLD, PLAIN, Text};
use parlab_base::{files, format};
use parlab_report::program::ProgramReport;

use crate::finding::write_finding;
use crate::verdict::style;

/// Whether there is anything to say beside the program's own exit code.
pub fn has_news(report: &ProgramReport) -> bool {
    let is_eventful = !(report.findings.is_empty() && report.cautions.is_empty() && report.notes.is_empty());
    is_eventful || report.message.is_some() && report.exit_code.is_none()
}

pub fn text(report: &ProgramReport) -> Text {
    let mut text = Text::default();
    let read = |file: &str| files::read_text(file.as_ref()).unwrap_or_default();
    for profile in &report.profiles {
        text.blank().line(BOLD, &profile.file_name);
        crate::profile::write_listing(profile, &mut text);
    }
    if report.build_log.is_empty() || report.exit_code.is_some() {
        text.blank();
    }
    report.findings.iter().for_each(|finding| write_finding(&mut text, finding, false, &read));
    report.cautions.iter().for_each(|caution| write_finding(&mut text, caution, true, &read));
    if let Some(estimate) = &report.estimate {
        crate::estimate::write_kernels(estimate, report.profiles.is_empty(), &mut text);
    }
    for note in &report.notes {
        let note = if note.starts_with("cuda") { format!("{note}.") } else { format::sentence(note) };
        text.paragraph("Note", &note);
    }
    if let Some(coverage) = report.coverage.filter(|coverage| coverage.sampled_launches > 0) {
        let large = format::counted(coverage.sampled_launches as usize, "launch is", "launches are");
        text.paragraph("Checks", &format!("{large} large, so {}", crate::coverage::sample(coverage)));
    }
    let mut parts = Vec::from_iter(
        report.message.clone().filter(|_| report.findings.is_empty() || report.interrupted_by.is_some()),
    );
    if let Some(coverage) = report
        .coverage
        .filter(|coverage| coverage.launches > 0 || !report.findings.is_empty() || report.message.is_none())
    {
        let findings = match report.findings.len() {
            0 => "no findings".to_owned(),
            count => format::counted(count, "finding", "findings"),
        };
        parts.push(format!(
            "{findings} in {} on the simulator",
            format::counted(coverage.launches as usize, "launch", "launches")
        ));
    } else if report.coverage.is_none() && report.exit_code.is_some() {
        parts.push(format!("it ran on the {}, unchecked; `--device sim` looks for faults", report.device));
    }
    if !report.cautions.is_empty() {
        parts.push(format::counted(report.cautions.len(), "caution", "cautions"));
    }
    let words = if report.interrupted_by.is_some() { "interrupted" } else { report.verdict.words() };
    text.push(style(report.verdict), words).line(PLAIN, &format!(": {}", parts.join("; ")));
    text
}
