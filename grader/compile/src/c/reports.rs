//! Reads a sanitizer's report, and puts its stacks on the solution's lines.

use std::path::Path;

use parlab_base::lines::{LineTable, SourceLine};
use parlab_cuda::FindingKind;
use parlab_lab::c::{Interface, Slot};
use parlab_report::Diagnosis;

use crate::cache::PROGRAM;
use crate::unit::Unit;

/// One stack of a report.
pub struct Stack<'a> {
    /// The line above it, such as `Previous write of size 4 at 0x7f0 by main thread:`.
    pub heading: &'a str,
    /// Its innermost line in the solution's own files, by that file's name.
    pub place: Option<SourceLine>,
}

pub struct Report<'a> {
    /// From its first line on.
    pub text: &'a str,
    pub stacks: Vec<Stack<'a>>,
    pub unit: &'a Unit<'a>,
}

/// What a report comes to.
pub struct Reading<'a> {
    pub kind: FindingKind,
    pub diagnosis: Diagnosis,
    pub variable: Option<String>,
    pub message: String,
    pub place: Option<&'a SourceLine>,
    pub other: Option<&'a SourceLine>,
}

pub fn stacks<'a>(text: &'a str, unit: &Unit, program: &Path) -> Vec<Stack<'a>> {
    let table = LineTable::open(program);
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let own_line = |frame: &str| {
        // A program may run under its name in the cache, or in a bundle.
        let (module, offset) = frame.split_once("+0x")?;
        let offset = offset
            .split(')')
            .next()
            .filter(|_| [PROGRAM, &name].iter().any(|name| module.ends_with(name)))?;
        let lines = table.as_ref()?.at(u64::from_str_radix(offset, 16).ok()?);
        lines
            .into_iter()
            .find_map(|line| Some(SourceLine { path: unit.own_file(&line.path)?.to_owned(), ..line }))
    };
    let mut stacks: Vec<Stack> = Vec::new();
    let mut previous = "";
    for line in text.lines().map(str::trim) {
        if line.starts_with("#0 ") {
            stacks.push(Stack { heading: previous, place: None });
        }
        if let Some(stack) = stacks.last_mut().filter(|stack| line.starts_with('#') && stack.place.is_none())
        {
            stack.place = own_line(line);
        }
        previous = line;
    }
    stacks
}

impl Report<'_> {
    /// The text between `before` and `after`.
    pub fn between(&self, before: &str, after: &str) -> Option<&str> {
        Some(self.text.split_once(before)?.1.split_once(after)?.0)
    }

    /// The parameter whose array starts at `address`, which is in hexadecimal. `main.c` lists them.
    pub fn parameter_at(&self, address: &str) -> Option<String> {
        let number = |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
        let mut listed =
            self.text.lines().filter_map(|line| line.strip_prefix("parlab array ")?.split_once(" at "));
        let index = listed.find(|(_, start)| number(start) == number(address))?.0.parse().ok()?;
        let parameters = Interface::new(&self.unit.signature, self.unit.distributed).parameters;
        parameters
            .into_iter()
            .find(|parameter| parameter.slot == Slot::Array(index))
            .map(|parameter| parameter.name)
    }

    /// The text of the file that `place` is in, without its comments.
    pub fn code(&self, place: &SourceLine) -> String {
        let file = self.unit.files.iter().find(|(name, _)| *name == place.path);
        super::source::without_comments(file.map_or("", |(_, text)| text))
    }
}
