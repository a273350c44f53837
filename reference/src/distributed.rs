//! What a lab adds if its function runs on several ranks.

use std::borrow::Cow;

use crate::Values;

/// What a lab on the mpi track says, beside what every lab does.
pub trait Distributed: Sync {
    /// The arguments of one rank.
    fn share<'a>(&self, inputs: &'a Values, rank: usize) -> Cow<'a, Values>;

    /// The type that a parameter has in the student's function, where it is not the signature's plain one.
    fn view(&self, parameter: &str) -> Option<ParameterView>;

    /// Whether a rank is meant to use threads, so that speed is also plotted against them.
    fn uses_threads(&self) -> bool;

    /// What the baseline is, if it is no sequential program.
    fn baseline_name(&self) -> Option<&'static str>;

    /// The fewest cores on which a better solution is also a faster one.
    fn fewest_cores(&self) -> usize;

    /// The diagnosis and the words for a call whose messages break the lab's rules, whatever its answer.
    fn violation(&self, inputs: &Values, traffic: &[Traffic]) -> Option<(&'static str, String)>;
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
}
