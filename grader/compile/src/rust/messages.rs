//! Turns rustc's diagnostics into messages about the student's own lines.

use parlab_report::CompilerMessage;
use serde::Deserialize;

/// Later errors mostly follow from the first few.
const MAX_MESSAGES: usize = 5;
const MAX_CHARACTERS: usize = 4000;

#[derive(Deserialize)]
struct Diagnostic {
    level: String,
    message: String,
    rendered: Option<String>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    is_primary: bool,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

/// The solution, as far as messages need to know it.
pub struct Subject<'a> {
    /// The Rust files by name; the one with the function comes first.
    pub files: &'a [(&'a str, &'a str)],
    pub function: &'a str,
    pub declaration: &'a str,
}

impl Subject<'_> {
    /// The first place in the student's files on the way out of any macros.
    fn place(&self, span: &Span) -> Option<(String, u32)> {
        match self.files.iter().any(|(name, _)| *name == span.file_name) {
            true => Some((span.file_name.clone(), span.line_start)),
            false => self.place(&span.expansion.as_ref()?.span),
        }
    }

    /// An error in the generated caller can only mean that the function is missing or has changed.
    fn signature_error(&self) -> CompilerMessage {
        let (file, text) = self.files.first().copied().unwrap_or_default();
        let line = text
            .lines()
            .position(|line| line.contains(&format!("fn {}", self.function)))
            .map(|index| index as u32 + 1);
        let message = format!("the grader cannot call `{}`", self.function);
        let place = line.map_or(file.to_owned(), |line| format!("{file}:{line}"));
        let rendered = format!(
            "error: {message}\n --> {place}\n  = help: keep its first line as in the stub: {}\n",
            self.declaration
        );
        CompilerMessage { file: file.to_owned(), line, message, rendered }
    }
}

/// The messages of `level` in rustc's JSON, each once, though the file is compiled for each precision.
pub fn read(log: &str, level: &str, subject: &Subject) -> Vec<CompilerMessage> {
    let mut messages: Vec<CompilerMessage> = Vec::new();
    let diagnostics = log.lines().filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok());
    for diagnostic in diagnostics.filter(|diagnostic| diagnostic.level == level) {
        let Some(primary) = diagnostic.spans.iter().find(|span| span.is_primary) else { continue };
        let message = match subject.place(primary) {
            Some((file, line)) => {
                let rendered = diagnostic.rendered.unwrap_or_default().chars().take(MAX_CHARACTERS).collect();
                CompilerMessage { file, line: Some(line), message: diagnostic.message, rendered }
            }
            None if level == "error" => subject.signature_error(),
            None => continue,
        };
        if !messages.iter().any(|earlier| (&earlier.file, earlier.line) == (&message.file, message.line)) {
            messages.push(message);
        }
    }
    messages.truncate(MAX_MESSAGES);
    messages
}

/// The text of errors that have no place in any file, such as the linker's.
pub fn placeless(log: &str) -> String {
    let text = |line: &str| {
        serde_json::from_str::<Diagnostic>(line)
            .map_or_else(|_| format!("{line}\n"), |diagnostic| diagnostic.rendered.unwrap_or_default())
    };
    log.lines().map(text).collect::<String>().chars().take(MAX_CHARACTERS).collect()
}
