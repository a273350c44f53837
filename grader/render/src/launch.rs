//! The result of `parlab cuda run` in the terminal.

use parlab_base::format;
use parlab_base::terminal::{BOLD, DIM, PLAIN, Text};
use parlab_cuda::Source;
use parlab_report::Verdict;
use parlab_report::launch::{BufferAfter, LaunchReport};

use crate::finding::write_finding;
use crate::verdict::style;

pub fn text(report: &LaunchReport, source: &Source) -> Text {
    let mut text = Text::default();
    for diagnostic in report.errors.iter().chain(&report.warnings) {
        text.quote("", &diagnostic.rendered).blank();
    }
    if !report.printed.is_empty() {
        text.line(BOLD, "The kernel printed").quote("  | ", &report.printed).blank();
    }
    if let Some(profile) = report.profile.as_ref().filter(|_| report.findings.is_empty()) {
        crate::profile::write_listing(profile, &mut text);
        text.blank();
    }
    write_buffers(report, &mut text);
    for finding in &report.findings {
        write_finding(&mut text, finding, false, &|_| source.text.clone());
    }
    for caution in &report.cautions {
        write_finding(&mut text, caution, true, &|_| source.text.clone());
    }
    for note in &report.notes {
        text.line(DIM, &format::sentence(note));
    }
    if let Some(coverage) = report.coverage.filter(|coverage| coverage.sampled_launches > 0) {
        let checks = match report.profile.as_ref().is_some_and(|profile| profile.is_of_one_block) {
            true => "only a sample of its blocks was run. Without `--estimate`, all are.".to_owned(),
            false => crate::coverage::sample(coverage),
        };
        text.paragraph("Checks", &format!("The launch is large, so {checks}"));
    }
    if let Some(estimate) = &report.estimate {
        text.paragraph("Estimate", &crate::estimate::sentence(estimate, ""));
    }
    write_verdict(report, &mut text);
    text
}

fn write_buffers(report: &LaunchReport, text: &mut Text) {
    let row = |buffer: &BufferAfter| {
        let more = if buffer.count > buffer.first.len() { ", ..." } else { "" };
        let size = format!("{}[{}]", buffer.element, buffer.count);
        vec![(PLAIN, buffer.name.clone()), (PLAIN, size), (PLAIN, buffer.first.join(", ") + more)]
    };
    if !report.buffers.is_empty() && report.verdict == Verdict::Passed {
        text.table(&["buffer", "type", "afterwards"], &report.buffers.iter().map(row).collect::<Vec<_>>())
            .blank();
    }
}

fn write_verdict(report: &LaunchReport, text: &mut Text) {
    let mut parts = Vec::new();
    match (report.findings.len(), &report.message) {
        _ if !report.errors.is_empty() => parts.push(format::counted(report.errors.len(), "error", "errors")),
        (0, Some(message)) => parts.push(message.clone()),
        (0, None) if report.checked => parts.push("no findings on the simulator".to_owned()),
        (0, None) => {}
        (count, _) => {
            parts.push(format!("{} on the simulator", format::counted(count, "finding", "findings")))
        }
    }
    if !report.cautions.is_empty() {
        parts.push(format::counted(report.cautions.len(), "caution", "cautions"));
    }
    parts.extend(report.kernel_seconds.map(|seconds| {
        format!("{} on the {}, for a first launch", format::duration(seconds), report.device)
    }));
    text.push(style(report.verdict), report.verdict.words()).line(PLAIN, &format!(": {}", parts.join("; ")));
}
