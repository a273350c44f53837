//! Turns what GCC, clang and nvcc say into messages about the student's own lines.

use parlab_lab::c::Interface;
use parlab_lab::helpers;
use parlab_report::CompilerMessage;

use super::glue::CALLER;
use super::source;
use crate::unit::Unit;

/// Later errors mostly follow from the first few.
const MAX_MESSAGES: usize = 5;
/// Of one message. A template's notes can run to hundreds.
const MAX_LINES: usize = 14;
const MAX_CHARACTERS: usize = 4000;

/// The file, the line and the rest of `a.c:3:5: rest`, or of nvcc's `a.cu(3): rest`.
fn place(text: &str) -> Option<(&str, u32, &str)> {
    let (head, rest) = text.split_once(": ")?;
    let (file, line) = match head.strip_suffix(')') {
        Some(head) => head.rsplit_once('(')?,
        None => head
            .split_once(':')
            .map(|(file, numbers)| (file, numbers.split(':').next().unwrap_or(numbers)))?,
    };
    Some((file.trim_start_matches("./"), line.parse().ok()?, rest.trim_start()))
}

/// One error or warning, with the source and the notes that follow it.
struct Diagnostic<'a> {
    file: &'a str,
    line: u32,
    is_error: bool,
    message: &'a str,
    lines: Vec<&'a str>,
    /// The lines before it that say how its template or header was reached.
    context: Vec<&'a str>,
}

fn diagnostics(log: &str) -> Vec<Diagnostic<'_>> {
    let mut all: Vec<Diagnostic> = Vec::new();
    let mut context = Vec::new();
    for text in log.lines() {
        let placed = place(text);
        let level = placed
            .and_then(|(_, _, rest)| rest.split_once(": "))
            .filter(|(level, _)| level.split(' ').take(2).any(|word| word == "error" || word == "warning"));
        match (placed, level, all.last_mut()) {
            (Some((file, line, _)), Some((level, message)), _) => {
                let context = std::mem::take(&mut context);
                all.push(Diagnostic {
                    file,
                    line,
                    is_error: level.contains("error"),
                    message,
                    lines: vec![text],
                    context,
                });
            }
            (_, _, Some(last)) if context.is_empty() && belongs_to_previous(text, placed) => {
                last.lines.push(text)
            }
            _ => context.push(text),
        }
    }
    all
}

fn belongs_to_previous(text: &str, placed: Option<(&str, u32, &str)>) -> bool {
    text.starts_with(' ') && !text.trim_start().starts_with("from ")
        || placed.is_some_and(|(.., rest)| rest.starts_with("note: "))
}

fn of_level(log: &str, unit: &Unit, wants_errors: bool) -> Vec<CompilerMessage> {
    let own = |file: &str| unit.own_file(file).filter(|_| !file.starts_with('/'));
    let mut messages: Vec<CompilerMessage> = Vec::new();
    for diagnostic in diagnostics(log).into_iter().filter(|diagnostic| diagnostic.is_error == wants_errors) {
        // An error inside a library's template or macro is put on the line that has used it.
        let mut around = diagnostic.lines.iter().chain(&diagnostic.context).filter_map(|text| place(text));
        let Some((file, line)) = around
            .find_map(|(file, line, _)| Some((own(file)?, line)))
            .filter(|_| wants_errors || own(diagnostic.file).is_some())
        else {
            continue;
        };
        if diagnostic.file.starts_with(CALLER)
            || messages.iter().any(|earlier| earlier.file == file && earlier.line == Some(line))
        {
            continue;
        }
        let mut rendered = match (Some(file), line) == (own(diagnostic.file), diagnostic.line) {
            true => String::new(),
            false => format!("{file}:{line}: this line leads to an error elsewhere:\n"),
        };
        rendered.extend(
            diagnostic.lines.iter().take(MAX_LINES).flat_map(|text| [text.trim_start_matches("./"), "\n"]),
        );
        if ["No such file", "file not found", "open source file"]
            .iter()
            .any(|words| diagnostic.message.contains(words))
        {
            rendered += &format!("  note: {}\n", helpers::rule(unit.language));
        }
        let rendered = rendered.chars().take(MAX_CHARACTERS).collect();
        let message = diagnostic
            .message
            .split(" [-W")
            .next()
            .unwrap_or_default()
            .chars()
            .take(MAX_CHARACTERS)
            .collect();
        messages.push(CompilerMessage { file: file.to_owned(), line: Some(line), message, rendered });
    }
    messages.truncate(MAX_MESSAGES);
    messages
}

pub fn warnings(log: &str, unit: &Unit) -> Vec<CompilerMessage> {
    of_level(log, unit, false)
}

/// An error at the end of the input has no line of the solution's, and is put on its last.
pub fn errors(log: &str, unit: &Unit) -> Vec<CompilerMessage> {
    let errors = of_level(log, unit, true);
    let is_unclosed = |found: &Diagnostic| {
        ["end of input", "expected '}'", "expected a \"}\""].iter().any(|words| found.message.contains(words))
    };
    let Some((file, text)) =
        unit.files.first().filter(|_| errors.is_empty() && diagnostics(log).iter().any(is_unclosed))
    else {
        return errors;
    };
    let (line, message) =
        (text.lines().count() as u32, "the file ends inside a block; a `}` is missing".to_owned());
    vec![CompilerMessage {
        file: (*file).to_owned(),
        line: Some(line),
        rendered: format!("{file}:{line}: error: {message}\n"),
        message,
    }]
}

pub fn blames_caller(log: &str) -> bool {
    diagnostics(log).iter().any(|diagnostic| diagnostic.is_error && diagnostic.file.starts_with(CALLER))
}

/// For a solution that compiles by itself, and not with its caller.
pub fn of_declaration(unit: &Unit) -> CompilerMessage {
    let interface = Interface::new(&unit.signature, unit.distributed);
    let (file, text) = unit.files.first().copied().unwrap_or_default();
    let code = source::without_comments(text);
    let line = code
        .lines()
        .position(|line| source::mentions(line, &interface.function))
        .map(|index| index as u32 + 1);
    let message = format!("the grader cannot call `{}`", interface.function);
    let place = line.map_or(file.to_owned(), |line| format!("{file}:{line}"));
    let rendered = format!(
        "{place}: error: {message}; keep its first line as in the stub:\n{}\n",
        interface.declaration()
    );
    CompilerMessage { file: file.to_owned(), line, message, rendered }
}

pub fn of_whole_file(unit: &Unit, message: &str, detail: &str) -> CompilerMessage {
    let file = unit.language.main_file(unit.track);
    CompilerMessage {
        file,
        line: None,
        message: message.to_owned(),
        rendered: format!("error: {message}\n{detail}"),
    }
}

/// What the assembler or the linker has said, without the names of temporary files.
pub fn placeless(log: &str) -> String {
    let of_line =
        |line: &str| line.find("undefined reference").map_or(line, |at| &line[at..]).to_owned() + "\n";
    let telling = log.lines().filter(|line| !line.contains(": in function") && !line.contains("exit"));
    let said: String = telling.map(of_line).collect::<String>().chars().take(MAX_CHARACTERS).collect();
    let rule = "note: another source file is built only if it lies beside a header of its name that you include, as util.c does beside util.h\n";
    if said.contains("undefined reference") { said + rule } else { said }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_way_of_naming_a_line_is_read() {
        assert_eq!(place("./cpu.c:3:5: error: a: b"), Some(("cpu.c", 3, "error: a: b")));
        assert_eq!(place("cpu.cpp:12:   required from here"), Some(("cpu.cpp", 12, "required from here")));
        assert_eq!(place("gpu.cu(7): warning #177-D: unused"), Some(("gpu.cu", 7, "warning #177-D: unused")));
        assert_eq!(place("cpu.c: In function 'sobel':"), None);
    }
}
