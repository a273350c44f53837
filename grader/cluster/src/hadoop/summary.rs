//! What a job that has succeeded has done.

use std::collections::BTreeMap;

use parlab_engine::stream::sink::Skips;

use super::failure::{self, FailedAttempt};
use super::lines::values;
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
    /// Those whose tasks then succeeded at another attempt.
    pub failed_attempts: Vec<FailedAttempt>,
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
            failed_attempts: failure::attempts(text),
        }
    }
}
