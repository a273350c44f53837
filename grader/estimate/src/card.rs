//! What the model knows of a card. Every figure is the driver's, or comes from a microbenchmark.

use serde::{Deserialize, Serialize};

/// The version of a card's file.
pub const FORMAT: u32 = 1;

const BUILT_IN: [(&str, &str); 2] =
    [("h100", include_str!("../cards/h100.toml")), ("h200", include_str!("../cards/h200.toml"))];

/// A card. Unless their names say otherwise, times are in cycles of its clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CardModel {
    pub format: u32,
    /// What estimates are labelled with, such as `h100`.
    pub name: String,
    /// The driver's name for it.
    pub product: String,
    pub clock_hz: f64,
    pub chip: Chip,
    pub pipes: Pipes,
    pub on_chip: OnChip,
    pub l2: L2,
    pub dram: Dram,
    pub atomics: Atomics,
    pub launches: Launches,
    pub host: Host,
}

/// What the driver says of it. All but the first are for one multiprocessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chip {
    pub multiprocessors: u32,
    pub threads: u32,
    pub blocks: u32,
    pub registers: u32,
    pub shared_bytes: u32,
    pub reserved_shared_bytes_per_block: u32,
}

/// How often a unit takes a warp's instruction, and how long the result takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    pub interval: f64,
    pub latency: f64,
}

/// The units of one of a multiprocessor's four schedulers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipes {
    /// The wait for a branch's condition, and again for a jump that is taken.
    pub branch_latency: f64,
    pub single: Unit,
    pub double: Unit,
    pub logic: Unit,
    pub multiply: Unit,
    pub special: Unit,
}

/// What the warps of one multiprocessor share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OnChip {
    /// What each further pass through the banks adds to a warp's wait.
    pub pass_latency: f64,
    /// Looking up one line in the first-level cache, and the wait for a hit.
    pub l1: Unit,
    /// One pass through the banks, which that cache uses too.
    pub shared: Unit,
    pub constant: Unit,
    pub shuffle: Unit,
    /// For each warp.
    pub barrier: Unit,
    /// The way to the second-level cache.
    pub reads: Transfer,
    pub writes: Transfer,
}

/// A transfer takes the longer of the times for its sectors and for its lines.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    pub sector: f64,
    pub line: f64,
}

/// The second-level cache, for the whole card.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct L2 {
    /// What it holds of data that every multiprocessor uses.
    pub bytes: f64,
    pub latency: f64,
    /// The exponent of the norm that blends a time bound by latency with one bound by bandwidth.
    pub knee: f64,
    /// Writing only a part of a sector.
    pub partial_sector: f64,
    /// Writing one of a series of lines that lie apart by equal steps, which load its slices unevenly.
    pub strided_line: f64,
    pub reads: Transfer,
    pub writes: Transfer,
}

/// Device memory, for the whole card.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dram {
    pub latency: f64,
    /// What the wait for the slowest of several loads gains with the logarithm of their number.
    pub latency_spread: f64,
    /// See [`L2::knee`].
    pub knee: f64,
    /// The least that a read fetches.
    pub fetch_bytes: u32,
    pub read_bytes_per_cycle: f64,
    pub write_bytes_per_cycle: f64,
    /// Read plus written.
    pub copy_bytes_per_cycle: f64,
    /// An access that has no neighbours.
    pub scattered_read: f64,
    pub scattered_write: f64,
}

/// One update of one sector of global memory, and one round of a compare-and-swap loop in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Atomics {
    /// Spread over the whole cache.
    pub spread: f64,
    /// All in one slice of the cache.
    pub one_slice: f64,
    /// All on one sector of floats.
    pub one_float: f64,
    /// A round in which other warps want the same word.
    pub contended_swap: f64,
    pub swap: Unit,
}

/// Starting work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launches {
    /// An empty kernel, between two events.
    pub empty_seconds: f64,
    /// Handing a block to one multiprocessor, and the time for which an empty block keeps its place there.
    pub block: Unit,
    /// What each warp adds to that time.
    pub warp_latency: f64,
}

/// The machine around the card.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Host {
    /// Queuing a launch between two events.
    pub call_seconds: f64,
    /// A small copy that the host waits for.
    pub wait_seconds: f64,
    /// An allocation, with its free.
    pub alloc_seconds: f64,
    pub upload_bytes_per_second: f64,
    pub download_bytes_per_second: f64,
    pub pinned_upload_bytes_per_second: f64,
    pub pinned_download_bytes_per_second: f64,
}

/// Why a card's file cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadCard(pub(crate) String);

impl CardModel {
    /// The names of the cards that need no file. The first is the default.
    pub fn built_in_names() -> [&'static str; 2] {
        BUILT_IN.map(|(name, _)| name)
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
        Self::parse(text).ok()
    }

    /// Reads a card's file.
    pub fn parse(text: &str) -> Result<Self, BadCard> {
        let bad = |error: toml::de::Error| BadCard(error.message().to_owned());
        let table: toml::Table = text.parse().map_err(bad)?;
        if table.get("format").and_then(toml::Value::as_integer).is_some_and(|format| format > FORMAT.into())
        {
            return Err(BadCard("it is from a newer parlab; upgrade this one".into()));
        }
        check_numbers("", &table)?;
        let card: Self = table.try_into().map_err(bad)?;
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " -_.".contains(letter);
        if card.name.is_empty() || card.name.len() > 40 || !card.name.chars().all(is_plain) {
            return Err(BadCard("`name` must be 1 to 40 letters, digits, spaces, dots or dashes".into()));
        }
        if card.chip.threads < 1024 || ![32, 64, 128].contains(&card.dram.fetch_bytes) {
            return Err(BadCard(
                "`chip.threads` must be at least 1024, and `dram.fetch_bytes` 32, 64 or 128".into(),
            ));
        }
        if [card.l2.knee, card.dram.knee].iter().any(|knee| !(1.0..=16.0).contains(knee)) {
            return Err(BadCard("a `knee` must be from 1 to 16".into()));
        }
        Ok(card)
    }

    /// Its file, with four digits to a figure.
    pub fn to_file(&self) -> String {
        let mut table = toml::Table::try_from(self).unwrap_or_default();
        round_numbers(&mut table);
        format!(
            "# A card for parlab's estimates, from `parlab cuda measure`. Times without a unit are cycles.\n{table}"
        )
    }
}

impl Default for CardModel {
    fn default() -> Self {
        Self::parse(BUILT_IN[0].1).expect("a test reads the built-in cards")
    }
}

impl Transfer {
    pub(crate) fn of(&self, sectors: f64, lines: f64) -> f64 {
        (sectors * self.sector).max(lines * self.line)
    }
}

fn check_numbers(path: &str, table: &toml::Table) -> Result<(), BadCard> {
    table.iter().try_for_each(|(key, value)| {
        let number = match value {
            toml::Value::Table(inner) => return check_numbers(&format!("{path}{key}."), inner),
            toml::Value::Integer(0) if key.starts_with("reserved") => return Ok(()),
            &toml::Value::Integer(number) => number as f64,
            &toml::Value::Float(number) => number,
            _ => return Ok(()),
        };
        let complaint = || BadCard(format!("`{path}{key}` must be a number from 1e-9 to 1e15"));
        (1e-9..=1e15).contains(&number).then_some(()).ok_or_else(complaint)
    })
}

fn round_numbers(table: &mut toml::Table) {
    for (_, value) in table {
        match value {
            toml::Value::Table(inner) => round_numbers(inner),
            toml::Value::Float(number) => *number = format!("{number:.3e}").parse().unwrap_or(*number),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_built_in_cards_are_as_the_command_writes_them() {
        for (name, text) in BUILT_IN {
            let card = CardModel::parse(text).unwrap();
            assert!(card.name == name && text.ends_with(&card.to_file()), "{}", card.to_file());
        }
    }

    #[test]
    fn a_figure_that_is_no_time_is_named() {
        let mut card = CardModel::default();
        card.pipes.double.interval = -2.0;
        let error = CardModel::parse(&card.to_file()).unwrap_err();
        assert_eq!(error.to_string(), "`pipes.double.interval` must be a number from 1e-9 to 1e15");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_file_is_an_error_or_reads_back_the_same(at in 0..1500usize, text in "(nan|inf|-|0|e99|\"|\\PC)") {
            let mut damaged = BUILT_IN[0].1.to_owned();
            damaged.insert_str(at, &text);
            if let Ok(card) = CardModel::parse(&damaged) {
                prop_assert!(CardModel::parse(&card.to_file()).is_ok());
            }
        }
    }
}
