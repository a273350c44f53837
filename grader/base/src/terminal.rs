//! Writing to the terminal. Colour follows `NO_COLOR` and pipes, and a closed pipe is not an error.

use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::error::{Error, OrMachine, Result};
use crate::format::printable;
use crate::leftovers;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const PLAIN: Style = Style::new();
/// Prose is wrapped to this many columns.
const WIDTH: usize = 100;

/// Text for the terminal. Whatever is added to it is made printable first.
#[derive(Debug, Default)]
pub struct Text(String);

impl Text {
    pub fn push(&mut self, style: Style, text: &str) -> &mut Self {
        self.0 += &format!("{style}{}{style:#}", printable(text));
        self
    }

    pub fn line(&mut self, style: Style, text: &str) -> &mut Self {
        self.push(style, text).push(PLAIN, "\n")
    }

    pub fn blank(&mut self) -> &mut Self {
        self.push(PLAIN, "\n")
    }

    /// An indented paragraph after a label, wrapped.
    pub fn paragraph(&mut self, label: &str, text: &str) -> &mut Self {
        let label = if label.is_empty() { String::new() } else { format!("{label}: ") };
        let options = textwrap::Options::new(WIDTH - 2)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (number, line) in textwrap::wrap(&format!("{label}{text}"), options).iter().enumerate() {
            let (head, rest) = line
                .strip_prefix(&label)
                .filter(|_| number == 0)
                .map_or(("", &**line), |rest| (&label, rest));
            self.push(PLAIN, "  ").push(BOLD, head).line(PLAIN, rest);
        }
        self
    }

    /// Lines as they are, each after `margin`.
    pub fn quote(&mut self, margin: &str, text: &str) -> &mut Self {
        for line in text.trim_end().lines() {
            self.push(DIM, if line.is_empty() { margin.trim_end() } else { margin }).line(PLAIN, line);
        }
        self
    }

    /// Aligned columns under their headings. A column without any text is left out.
    pub fn table(&mut self, headings: &[&str], rows: &[Vec<(Style, String)>]) -> &mut Self {
        let width = |column: usize| {
            rows.iter().filter_map(|row| row.get(column)).map(|(_, cell)| cell.chars().count()).max()
        };
        let used = (0..headings.len())
            .filter_map(|column| Some((column, width(column).filter(|&width| width > 0)?)));
        let columns: Vec<_> =
            used.map(|(column, width)| (column, width.max(headings[column].len()))).collect();
        let headings: Vec<_> = headings.iter().map(|heading| (DIM, (*heading).to_owned())).collect();
        for row in std::iter::once(&headings).chain(rows) {
            let mut gap = 0;
            for &(column, width) in &columns {
                let (style, cell) = row.get(column).map_or((PLAIN, ""), |(style, cell)| (*style, cell));
                if !cell.is_empty() {
                    self.push(PLAIN, &" ".repeat(std::mem::take(&mut gap))).push(style, cell);
                }
                gap += width - cell.chars().count() + 2;
            }
            self.blank();
        }
        self
    }

    /// Without colours, for a file.
    pub fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
    }

    pub fn print(&self) {
        spinner().suspend(|| write_output(anstream::stdout(), self.0.as_bytes()));
    }

    pub fn print_to_stderr(&self) {
        leftovers::stop_if_ending();
        spinner().suspend(|| drop(anstream::stderr().write_all(self.0.as_bytes())));
    }
}

static OUTPUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

fn write_output(mut stdout: impl Write, bytes: &[u8]) {
    leftovers::stop_if_ending();
    note_output(stdout.write_all(bytes).and_then(|()| stdout.flush()));
}

/// Keeps the outcome of a write to stdout for [`check_output`].
pub fn note_output(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        let _ = OUTPUT_FAILURE.set(error);
    }
}

/// Fails if anything that was meant for stdout has been lost.
pub fn check_output() -> Result<()> {
    OUTPUT_FAILURE.get().map_or(Ok(()), |error| {
        Err(Error::machine(format!("cannot write to standard output: {error}; send it somewhere else")))
    })
}

/// Bytes on stdout, as they are.
pub fn print_bytes(bytes: &[u8]) {
    write_output(io::stdout(), bytes);
}

/// One line on stdout.
pub fn say(line: &str) {
    Text::default().line(PLAIN, line).print();
}

/// One line on stderr, which stays there.
pub fn note(line: &str) {
    Text::default().line(DIM, line).print_to_stderr();
}

pub fn print_error(message: &str) {
    clear_progress();
    Text::default().push(BAD, "error: ").line(PLAIN, message).print_to_stderr();
}

/// One JSON document on stdout.
pub fn print_json(document: &impl Serialize) -> Result<()> {
    clear_progress();
    let json = serde_json::to_string_pretty(document).or_machine("write JSON")?;
    print_bytes((json + "\n").as_bytes());
    check_output()
}

fn spinner() -> &'static ProgressBar {
    static SPINNER: LazyLock<ProgressBar> = LazyLock::new(|| {
        let style = ProgressStyle::with_template("{spinner} {prefix}{wide_msg}");
        ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
    });
    &SPINNER
}

/// What is happening now. On a terminal it replaces the last such line; in a pipe it is dropped.
pub fn progress(doing: &str) {
    if std::io::stderr().is_terminal() {
        if spinner().is_finished() {
            spinner().reset();
        }
        spinner().enable_steady_tick(Duration::from_millis(120));
        spinner().set_message(printable(doing));
    }
}

/// What stands before every line of [`progress`], such as a count over many pieces of work.
pub fn progress_prefix(prefix: &str) {
    spinner().set_prefix(printable(prefix));
}

/// A step long enough to deserve a line in a log too.
pub fn stage(doing: &str) {
    if std::io::stderr().is_terminal() { progress(doing) } else { note(doing) }
}

pub fn clear_progress() {
    spinner().finish_and_clear();
}
