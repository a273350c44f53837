//! Examines a machine and says what is wrong with it. It only advises: nothing is fetched, reset or changed.

pub mod cluster;
mod gpus;
mod machine;
mod tools;

use std::time::Duration;

use anstyle::Style;
use parlab_base::error::Exit;
use parlab_base::terminal::{self, Text};
use parlab_base::{format, os};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
/// The checks that `--require` can name.
pub const OPTIONAL: [&str; 7] = ["timing", "rust", "cuda-compiler", "confinement", "mpi", "slurm", "java"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ok,
    /// It is not here, and the kit can do without it.
    Absent,
    Warning,
    Fault,
}

impl Status {
    fn label(self) -> (Style, &'static str) {
        match self {
            Self::Ok => (terminal::GOOD, "ok"),
            Self::Absent => (terminal::DIM, "absent"),
            Self::Warning => (terminal::WARN, "warning"),
            Self::Fault => (terminal::BAD, "FAULT"),
        }
    }
}

/// One thing that was looked at.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    /// The problem by name.
    pub diagnosis: Option<String>,
    /// What was found, and the fix for a problem.
    pub text: String,
}

impl Check {
    fn ok(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status: Status::Ok, diagnosis: None, text: text.into() }
    }

    fn problem(name: &str, status: Status, diagnosis: &str, text: impl std::fmt::Display) -> Self {
        Self { name: name.to_owned(), status, diagnosis: Some(diagnosis.to_owned()), text: text.to_string() }
    }

    fn write(&self, text: &mut Text) {
        let (style, label) = self.status.label();
        text.push(style, &format!("{label:9}")).push(terminal::BOLD, &format!("{:15}", self.name));
        let options = textwrap::Options::new(76)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        text.line(terminal::PLAIN, &textwrap::wrap(&self.text, options).join(&format!("\n{:24}", "")));
    }
}

/// What the machine must have to count as healthy.
#[derive(Debug, Clone)]
pub struct Demands {
    pub required: Vec<String>,
    pub cards: u32,
    /// For each question to the driver, a card or a tool.
    pub time_limit: Duration,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Health {
    pub format: u32,
    pub parlab: String,
    pub host: String,
    /// Whether no check found a fault.
    pub healthy: bool,
    pub checks: Vec<Check>,
    pub processor: machine::Processor,
    pub cards: Vec<gpus::CardFacts>,
}

impl Health {
    pub fn examine(demands: &Demands) -> Self {
        terminal::progress("examining the processor");
        let processor = machine::Processor::measure();
        let mut checks = processor.checks();
        terminal::progress("examining the tools");
        checks.extend(tools::checks(demands.time_limit));
        let (confined, confinement) = machine::confinement();
        checks.push(confined);
        let cards = gpus::examine(demands, confinement.as_ref(), &mut checks);
        for check in checks.iter_mut().filter(|check| check.status != Status::Ok) {
            if demands.required.contains(&check.name) {
                check.status = Status::Fault;
            }
        }
        let healthy = checks.iter().all(|check| check.status != Status::Fault);
        let parlab = env!("CARGO_PKG_VERSION").to_owned();
        Self { format: FORMAT, parlab, host: os::host_name(), healthy, checks, processor, cards }
    }

    pub fn render(&self) -> Text {
        let mut text = Text::default();
        self.checks.iter().for_each(|check| check.write(&mut text));
        let faults = self.checks.iter().filter(|check| check.status == Status::Fault).count();
        let (style, verdict) = match faults {
            0 => (terminal::GOOD, "is healthy".to_owned()),
            _ => (terminal::BAD, format!("has {}", format::counted(faults, "fault", "faults"))),
        };
        text.blank().line(style, &format!("{} {verdict}.", self.host));
        text
    }
}

pub fn exit(healthy: bool) -> Exit {
    if healthy { Exit::Passed } else { Exit::Machine }
}

fn gibibytes(bytes: u64) -> String {
    format!("{} GiB", format::trimmed(bytes as f64 / f64::from(1 << 30)))
}
