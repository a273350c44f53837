//! Reads the file in which the job's Java driver says how it ended. Each line is a kind, a tab and a value.

use std::collections::BTreeMap;

use parlab_base::error::{Error, Exit};
use parlab_engine::stream::sink::Skips;

use super::task::TASKS_ON;

#[derive(Debug, Default)]
pub struct Summary {
    pub items: u64,
    pub skipped: u64,
    /// In the lab's unit.
    pub work: u64,
    /// How many map tasks ran on each device.
    pub tasks: BTreeMap<String, u64>,
    /// As the reducer totalled it.
    pub histogram: Vec<u64>,
    pub skips: Skips,
}

fn values<'a>(text: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(kind)?.strip_prefix('\t'))
}

impl Summary {
    pub(super) fn parse(text: &str) -> Self {
        let pairs = |kind| values(text, kind).filter_map(|value| value.split_once('\t'));
        let numbers = |kind| pairs(kind).filter_map(|(name, count)| Some((name, count.parse::<u64>().ok()?)));
        let counter =
            |wanted| numbers("counter").find(|&(name, _)| name == wanted).map_or(0, |(_, count)| count);
        let on_device = |(name, count): (&str, u64)| Some((name.strip_prefix(TASKS_ON)?.to_owned(), count));
        let mut skips = Skips::default();
        pairs("skipped").for_each(|(name, reason)| skips.add(name.as_bytes(), reason));
        Self {
            items: counter("items"),
            skipped: counter("skipped"),
            work: counter("work"),
            tasks: numbers("counter").filter_map(on_device).collect(),
            histogram: numbers("bin").map(|(_, count)| count).collect(),
            skips,
        }
    }
}

/// A failed task's own message and exit code if there are any, or else Hadoop's.
pub(super) fn failure(summary: &str, log: &str) -> Error {
    let mut of_task = values(summary, "failure");
    if let Some(code) = of_task.next() {
        let message =
            of_task.map(|line| line.strip_prefix("error: ").unwrap_or(line)).collect::<Vec<_>>().join("\n");
        let input_errors =
            ["EOFException", "corrupt", "SequenceFile", "ChecksumException", "ClassCastException"];
        return match code {
            "-1" if input_errors.iter().any(|word| message.contains(word)) => Error::usage(format!(
                "Hadoop cannot read the input ({message}); `parlab run` says what is wrong with it, and keeps what is whole"
            )),
            "1" => Error { exit: Exit::FellShort, message: format!("a map task failed: {message}") },
            "2" => Error::usage(format!("a map task failed: {message}")),
            _ => Error::machine(format!("a map task failed: {message}")),
        };
    }
    if let Some(refusal) = values(summary, "refusal").next() {
        let is_usage = ["already exists", "does not exist"].iter().any(|words| refusal.contains(words));
        return Error {
            exit: if is_usage { Exit::Usage } else { Exit::Machine },
            message: format!("Hadoop says: {refusal}"),
        };
    }
    let state = values(summary, "state").filter(|state| *state != "NA");
    let message: Vec<_> =
        state.chain(log.lines().filter(|line| !line.starts_with("SLF4J")).take(12)).collect();
    Error::machine(format!("the job failed; see Hadoop's logs\n{}", message.join("\n")).trim_end().to_owned())
}
