//! Reading the logs of NVRTC, ptxas and clang.

use crate::{BuildFailure, DeviceError, Diagnostic, Severity};

/// Errors after these are mostly consequences of them.
const MAX_DIAGNOSTICS: usize = 20;
/// Lines and characters kept of one message; a minified source or a deep template makes far more.
const MAX_RENDERED_LINES: usize = 12;
const MAX_LINE_CHARS: usize = 400;

/// Plain advice for messages that speak the compiler's language, as (part of the message, advice).
const HINTS: &[(&str, &str)] = &[
    ("is considered a host function", "mark a helper `__device__` and a kernel `__global__`"),
    ("calling a __host__ function", "mark a helper `__device__` and a kernel `__global__`"),
    ("open source file", INCLUDE_HINT),
    ("No such file", INCLUDE_HINT),
    ("numeric_limits", "add `#include <limits>`"),
    ("\"__shfl", SYNC_HINT),
    ("'__shfl", SYNC_HINT),
    ("\"__ballot", SYNC_HINT),
    ("'__ballot", SYNC_HINT),
    ("file not found", INCLUDE_HINT),
    ("\"cudaM", HOST_HINT),
    ("'cudaM", HOST_HINT),
];
const INCLUDE_HINT: &str = "check its name; a lab takes your own headers from its folder and below, and `parlab cuda run` from beside the file and each folder of `-I`";
const SYNC_HINT: &str =
    "since Volta its name ends in `_sync`, and a mask comes first: `__shfl_down_sync(0xffffffff, x, 1)`";
const HOST_HINT: &str = "this file holds only kernels; allocating and copying is the host's job";

/// The error for a compilation that failed. A log that blames nothing in the source is the compiler's own
/// fault.
pub(super) fn failure(log: &str, files: &[&str]) -> DeviceError {
    let file_name = files.first().unwrap_or(&"the source");
    let errors = parse(log, files, Severity::Error);
    if !errors.is_empty() {
        return DeviceError::Build(BuildFailure { errors });
    }
    log.lines().find_map(assembler_error).map(DeviceError::Build).unwrap_or_else(|| {
        let last = log.lines().rfind(|line| !line.trim().is_empty()).map(shortened).unwrap_or_default();
        DeviceError::Machine(format!(
            "the compiler broke down on {file_name} ({last}); `parlab setup --refetch` fetches a tested one"
        ))
    })
}

/// The warnings about the user's own files, the main one of which comes first.
pub(super) fn warnings(log: &str, files: &[&str]) -> Vec<Diagnostic> {
    parse(log, files, Severity::Warning).into_iter().filter(|warning| warning.line.is_some()).collect()
}

fn assembler_error(line: &str) -> Option<BuildFailure> {
    // NVVM, the stage before the assembler, refuses such things as oversized parameters.
    let line = line.strip_prefix("ptxas").or_else(|| line.contains("): Error: ").then_some(line))?;
    let (_, message) = ["error", "Error", "fatal"].iter().find_map(|label| line.split_once(label))?;
    let message = message.trim_start_matches([' ', ':']);
    if let Some((kernel, sizes)) = message.split_once("' uses too much shared data (") {
        let mut numbers =
            sizes.split(' ').filter_map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        let kernel = super::ptx::plain_name(kernel.rsplit('\'').next()?);
        return Some(BuildFailure::too_much_shared(&kernel, numbers.next()?, numbers.next()?));
    }
    Some(BuildFailure::plain(format!("the assembler refused the kernel: {}", shortened(message))))
}

/// The first line of a message: `file(3): error: text` from NVRTC, `file:3:7: error: text` from clang.
struct Heading<'a> {
    file: &'a str,
    line: u32,
    column: Option<u32>,
    /// `None` for a note or a remark.
    severity: Option<Severity>,
    message: &'a str,
}

fn heading(text: &str) -> Option<Heading<'_>> {
    if text.starts_with(' ') {
        return None;
    }
    text.match_indices(": ").find_map(|(at, _)| {
        let (label, message) = text[at + 2..].split_once(": ")?;
        let severity = match label.split(" #").next()? {
            "error" | "catastrophic error" | "fatal error" => Some(Severity::Error),
            "warning" => Some(Severity::Warning),
            "note" | "remark" => None,
            _ => return None,
        };
        let (file, line, column) = place(&text[..at])?;
        Some(Heading { file, line, column, severity, message })
    })
}

fn place(text: &str) -> Option<(&str, u32, Option<u32>)> {
    if let Some(text) = text.strip_suffix(')') {
        let (file, line) = text.rsplit_once('(')?;
        return Some((file, line.parse().ok()?, None));
    }
    let (rest, column) = text.rsplit_once(':')?;
    let (file, line) = rest.rsplit_once(':')?;
    Some((file, line.parse().ok()?, column.parse().ok()))
}

fn parse(log: &str, files: &[&str], severity: Severity) -> Vec<Diagnostic> {
    let lines: Vec<_> = log.lines().collect();
    let starts_message = |line: &&str| heading(line).is_some_and(|heading| heading.severity.is_some());
    let is_summary = |line: &&str| line.is_empty() || line.contains(" generated when compiling for sm_");
    let messages = lines.iter().enumerate().filter_map(|(index, line)| {
        let heading = heading(line).filter(|heading| heading.severity == Some(severity))?;
        let body =
            lines[index + 1..].iter().copied().take_while(|line| !starts_message(line) && !is_summary(line));
        Some(diagnostic(&heading, severity, &body.collect::<Vec<_>>(), files))
    });
    messages.take(MAX_DIAGNOSTICS).collect()
}

fn diagnostic(heading: &Heading, severity: Severity, body: &[&str], files: &[&str]) -> Diagnostic {
    let file_name = files.first().copied().unwrap_or_default();
    let header = files.iter().skip(1).find(|&&name| name == heading.file).map(|&name| name.to_owned());
    let (line, column) = if heading.file == file_name || header.is_some() {
        // NVRTC gives no column, but it draws a caret under the line, indented by two.
        let caret =
            body.iter().find(|line| line.trim() == "^").and_then(|line| line.find('^')?.checked_sub(1));
        (Some(heading.line), heading.column.or(caret.map(|column| column as u32)))
    } else {
        (body.iter().find_map(|line| mentioned_line(line, file_name)), None)
    };
    let label = if severity == Severity::Error { "error" } else { "warning" };
    // NVRTC goes on to recommend one of its own flags, which the user cannot pass.
    let message =
        shortened(heading.message.split(", and host functions are not allowed").next().unwrap_or_default());
    let mut rendered = vec![format!("{}:{}: {label}: {message}", heading.file, heading.line)];
    rendered.extend(body.iter().take(MAX_RENDERED_LINES).map(|line| shortened(line)));
    rendered.extend(
        HINTS.iter().find(|(part, _)| message.contains(part)).map(|(_, hint)| format!("  hint: {hint}")),
    );
    Diagnostic { severity, header, line, column, message, rendered: rendered.join("\n") }
}

/// The user's line in a note on where a template was instantiated.
fn mentioned_line(text: &str, file_name: &str) -> Option<u32> {
    match heading(text) {
        Some(note) => (note.file == file_name).then_some(note.line),
        None => text.strip_suffix(file_name)?.strip_suffix(" of ")?.rsplit(' ').next()?.parse().ok(),
    }
}

/// One line, cut to length and with no control character that a terminal would obey.
fn shortened(line: &str) -> String {
    let printable = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
    line.trim_end().chars().take(MAX_LINE_CHARS).map(printable).collect()
}
