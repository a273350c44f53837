//! How a problem is laid out over ranks, and how their outputs are named.

use crate::formats::text::{counted, grouped};
use crate::{BadInput, Settings, Value, Values};

/// The setting, and the input, that says how many ranks take part.
pub const RANKS: &str = "ranks";
/// The setting, and the input, that says how often the function is called on the same input.
pub const REPEATS: &str = "repeats";
/// Each rank takes two processes and a few open files of the grader's.
pub const MAX_RANKS: usize = 32;
const DEFAULT_RANKS: usize = 2;
const MAX_REPEATS: usize = 1_000_000;

/// The name of a rank's array among the outputs.
pub fn on_rank(array: &str, rank: usize) -> String {
    if rank == 0 { array.to_owned() } else { format!("{array}@{rank}") }
}

/// Each rank's outputs, as those of the whole problem.
pub fn collect(ranks: Vec<Values>) -> Values {
    let named = ranks.into_iter().enumerate().flat_map(|(rank, values)| {
        values.into_named().map(move |(name, value)| (on_rank(&name, rank), value))
    });
    named.fold(Values::default(), |all, (name, value)| all.with(&name, value))
}

/// How a problem is run: the settings that every distributed lab takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RankLayout {
    /// How many ranks take part.
    pub ranks: usize,
    /// How often they call the function.
    pub repeats: usize,
}

impl RankLayout {
    /// The layout that a recipe asks for.
    pub fn read(recipe: &Settings) -> Result<Self, BadInput> {
        Ok(Self {
            ranks: recipe.count(RANKS, Some(DEFAULT_RANKS), 1..=MAX_RANKS)?,
            repeats: recipe.count(REPEATS, Some(1), 1..=MAX_REPEATS)?,
        })
    }

    /// The layout that is stored in `inputs`.
    pub fn of(inputs: &Values) -> Self {
        Self { ranks: inputs.count(RANKS).max(1), repeats: inputs.count(REPEATS).max(1) }
    }

    /// `inputs`, with this layout in them.
    pub fn store(self, inputs: Values) -> Values {
        inputs.with(RANKS, Value::Count(self.ranks)).with(REPEATS, Value::Count(self.repeats))
    }

    /// `on 3 ranks, 100 times`.
    pub fn describe(self) -> String {
        let times = if self.repeats > 1 {
            format!(", {} times", grouped(self.repeats as u64))
        } else {
            String::new()
        };
        format!("on {}{times}", counted(self.ranks, "rank", "ranks"))
    }
}
