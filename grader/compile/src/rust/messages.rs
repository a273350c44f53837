//! Turns rustc's diagnostics into messages about the student's own lines.

use parlab_base::{format, lines};
use parlab_lab::{Language, helpers};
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
    label: Option<String>,
    text: Vec<Line>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Line {
    text: String,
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
    /// Those that it may use.
    pub crates: Vec<String>,
}

impl Subject<'_> {
    /// The first place in the student's files on the way out of any macros.
    fn place(&self, span: &Span) -> Option<(String, u32)> {
        let own = lines::own_file(&span.file_name, self.files.iter().map(|&(name, _)| name));
        match own.filter(|_| !span.file_name.starts_with('/')) {
            Some(file) => Some((file.to_owned(), span.line_start)),
            None => self.place(&span.expansion.as_ref()?.span),
        }
    }

    /// The kit's rule that an error comes from, where rustc can only guess.
    fn rule(&self, diagnostic: &Diagnostic, span: &Span) -> Option<String> {
        let (message, code) = (&diagnostic.message, span.text.first().map_or("", |line| &line.text));
        let unknown =
            [message.as_str(), span.label.as_deref().unwrap_or_default()].into_iter().find_map(|text| {
                let starts = [
                    "unlinked crate `",
                    "can't find crate for `",
                    "undeclared crate or module `",
                    "no external crate `",
                ];
                Some(starts.iter().find_map(|start| text.split_once(start))?.1.split_once('`')?.0)
            });
        let is_of_rustc = message.contains("`rustc_private`");
        let is_unresolved =
            ["unresolved", "cannot find", "failed to resolve"].iter().any(|start| message.starts_with(start));
        if message.starts_with("file not found for module") || message.starts_with("couldn't read") {
            Some(helpers::rule(Language::Rust).to_owned())
        } else if is_unresolved && code.contains("crate::") {
            Some(format!(
                "the grader does not read lib.rs, so a path cannot begin with `crate::`; declare your modules in {}, and \
                 reach `Real` and one module from another through `super::`",
                self.files.first()?.0
            ))
        } else if message.starts_with("unresolved import `super::Real`") {
            Some("a module takes `Real` from the file that declares it, so that file needs `use super::Real;` too".to_owned())
        } else if is_of_rustc
            || unknown.is_some_and(|name| !self.crates.iter().any(|allowed| allowed == name))
        {
            let module = unknown
                .map(|name| format!(". For a file of your own, write `mod {name};`"))
                .unwrap_or_default();
            Some(format!(
                "{} is not a crate that this lab allows. Beside the standard library, a solution may use {}, whatever \
                 Cargo.toml says{module}",
                unknown.map_or("this".to_owned(), |name| format!("`{name}`")),
                format::listed(&self.crates)
            ))
        } else {
            None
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
                let rule = subject.rule(&diagnostic, primary);
                let mut rendered: String =
                    diagnostic.rendered.unwrap_or_default().chars().take(MAX_CHARACTERS).collect();
                if let Some(rule) = rule {
                    let is_kept = |line: &&str| !line.is_empty() && !line.trim_start().starts_with("= ");
                    rendered = rendered.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect();
                    rendered += &format!("  = note: {rule}\n");
                }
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
