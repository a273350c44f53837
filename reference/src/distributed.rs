//! What a lab adds if its function runs on several ranks.

use std::borrow::Cow;

use crate::{Observation, Values};

/// What a lab on the mpi track says, beside what every lab does.
pub trait Distributed: Sync {
    /// The arguments of one rank.
    fn share<'a>(&self, inputs: &'a Values, rank: usize) -> Cow<'a, Values>;

    /// The outputs of the whole problem, from those of each rank.
    fn gather(&self, inputs: &Values, ranks: Vec<Values>) -> Values;

    /// The type that a parameter has in the student's function, where it is not the signature's plain one.
    fn view(&self, parameter: &str) -> Option<ParameterView>;

    /// Whether a rank is meant to use threads, so that speed is also plotted against them.
    fn uses_threads(&self) -> bool;

    /// What the baseline is, if it is no sequential program.
    fn baseline_name(&self) -> Option<&'static str>;

    /// The fewest cores on which a better solution is also a faster one.
    fn fewest_cores(&self) -> usize;

    /// Where the work is to move data and not to compute: the fewest bytes that all ranks together must send.
    fn bytes_to_send(&self, _inputs: &Values) -> Option<u64> {
        None
    }

    /// The diagnosis and the words for a call whose messages break the lab's rules, even if its answer is right.
    fn violation(
        &self,
        inputs: &Values,
        outputs: &Values,
        traffic: &[Traffic],
    ) -> Option<(&'static str, String)>;

    /// Inputs for a call that follows at once, on the same ranks. A message of either call would spoil the other.
    fn followers(&self, inputs: &Values) -> Vec<Values>;

    /// The mistakes of a solution that `failed` an input, likeliest first. That input is among `observed`, unless the
    /// solution gave no answer to it.
    fn examine(&self, failed: &Values, observed: &[Observation], probe: &mut Probe) -> Vec<Fact>;
}

/// Calls a solution. The error says why it gave no answer.
pub type Probe<'a> = dyn FnMut(&Values) -> Result<Probed, Fact> + 'a;

/// What a solution made of a probing input.
#[derive(Debug)]
pub struct Probed {
    /// Those of every rank.
    pub outputs: Values,
    /// Whether the judge accepts them.
    pub passed: bool,
    /// By rank.
    pub traffic: Vec<Traffic>,
}

/// A mistake, and what shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fact {
    /// Its name, in `lab.toml` or among the kit's own.
    pub diagnosis: String,
    /// What was seen, as a sentence without its capital and its stop.
    pub evidence: Option<String>,
    /// Whether it can make an answer vary from run to run, as two ranks that write to one place do.
    pub explains_variation: bool,
}

impl Fact {
    /// A mistake that the wrong values show by themselves.
    pub fn named(diagnosis: &str) -> Self {
        Self { diagnosis: diagnosis.to_owned(), evidence: None, explains_variation: false }
    }

    /// A mistake that took an experiment or the log of calls.
    pub fn shown(diagnosis: &str, evidence: String) -> Self {
        Self { diagnosis: diagnosis.to_owned(), evidence: Some(evidence), explains_variation: false }
    }
}

/// Another type for a parameter, over the same bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParameterView {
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
    /// Those of the first scatters and gathers with counts of their own, if this rank was their root.
    pub partitions: Vec<Partition>,
}

/// How a scatter or a gather divides the root's buffer, in elements of its datatype.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Partition {
    /// Such as `MPI_Gatherv`.
    pub call: String,
    /// By rank.
    pub counts: Vec<i64>,
    /// The displacements, by rank.
    pub starts: Vec<i64>,
}
