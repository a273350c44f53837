//! Labs whose function runs on several ranks at once. Nothing here needs MPI.
//!
//! Such a lab's inputs describe the whole problem, and [`Distributed::share`] says what each rank is handed.
//! Its outputs hold every rank's arrays, under the names that [`on_rank`] gives.

pub mod broadcast;
pub mod sobel;

use std::borrow::Cow;

use crate::formats::text::{counted, grouped};
use crate::{BadInput, Settings, Value, Values};

/// The setting, and the input, that says how many ranks take part.
pub const RANKS: &str = "ranks";
/// The setting, and the input, that says how often the function is called on the same input.
const REPEATS: &str = "repeats";
/// Each rank takes two processes and a few open files of the grader's.
const MAX_RANKS: usize = 32;
const DEFAULT_RANKS: usize = 2;
const MAX_REPEATS: usize = 1_000_000;

/// What a lab on the mpi track says, beside what every lab does.
pub trait Distributed: Sync {
    /// The arguments of one rank.
    fn share<'a>(&self, inputs: &'a Values, rank: usize) -> Cow<'a, Values>;

    /// The type that a parameter has in the student's function, where it is not the signature's plain one.
    fn view(&self, parameter: &str) -> Option<View>;

    /// Whether a rank is meant to use threads, so that speed is also plotted against them.
    fn uses_threads(&self) -> bool;

    /// What the baseline is, if it is no sequential program.
    fn baseline_name(&self) -> Option<&'static str>;

    /// The fewest cores on which a better solution is also a faster one.
    fn fewest_cores(&self) -> usize;

    /// The diagnosis and the words for a call whose messages break the lab's rules, whatever its answer.
    fn objection(&self, inputs: &Values, traffic: &[Traffic]) -> Option<(&'static str, String)>;
}

/// Another type for a parameter, over the same bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// A whole number, as `mpi::Rank`.
    Rank,
    /// An array of eight bytes, as `&mut usize`.
    Number,
    /// An array of pairs of reals, as `Complex<Real>`.
    Complex,
}

/// What one rank asked of MPI in one call.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Its sends, and the collective calls to which it gave data.
    pub messages: u64,
    /// The bytes in those.
    pub sent_bytes: u64,
    /// The first collective call that moves data, such as `MPI_Bcast`.
    pub collective: Option<String>,
}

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
pub struct Layout {
    /// How many ranks take part.
    pub ranks: usize,
    /// How often they call the function.
    pub repeats: usize,
}

impl Layout {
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

    fn store(self, inputs: Values) -> Values {
        inputs.with(RANKS, Value::Count(self.ranks)).with(REPEATS, Value::Count(self.repeats))
    }

    /// `on 3 ranks, 100 times`.
    fn describe(self) -> String {
        let times = if self.repeats > 1 {
            format!(", {} times", grouped(self.repeats as u64))
        } else {
            String::new()
        };
        format!("on {}{times}", counted(self.ranks, "rank", "ranks"))
    }
}
