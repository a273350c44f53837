//! A finding in the terminal.

use parlab_base::format;
use parlab_base::terminal::{BAD, BOLD, DIM, PLAIN, Text};
use parlab_cuda::Finding;

const MAX_SOURCE_CHARS: usize = 200;

/// A finding or a caution under its place, with the lines that it speaks of. `read` gives a file's text.
pub(crate) fn write_finding(
    text: &mut Text,
    finding: &Finding,
    is_caution: bool,
    read: &dyn Fn(&str) -> String,
) {
    let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = if finding.file.is_empty() { String::new() } else { format!("{}{line}: ", finding.file) };
    let (style, prefix) = if is_caution { (BOLD, "caution: ") } else { (BAD, "") };
    text.push(BOLD, &format!("{place}{prefix}")).line(style, &finding.kind.name().replace('_', " "));
    let mut lines = std::collections::BTreeSet::new();
    lines.extend(finding.line.map(|line| (None, line)));
    lines.extend(finding.other_line.map(|line| (finding.other_file.as_deref(), line)));
    for (other_file, line) in lines {
        if let Some(code) =
            read(other_file.unwrap_or(&finding.file)).lines().nth((line as usize).wrapping_sub(1))
        {
            let number = other_file.map_or(line.to_string(), |file| format!("{file}:{line}"));
            text.push(DIM, &format!("{number:>6} | "))
                .line(PLAIN, &code.chars().take(MAX_SOURCE_CHARS).collect::<String>());
        }
    }
    // A function's name keeps its case.
    let message = if finding.message.starts_with("cuda") {
        finding.message.clone()
    } else {
        format::sentence(&finding.message)
    };
    text.paragraph("", &message).blank();
}
