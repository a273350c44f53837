//! What `parlab selftest` found in one lab.

use parlab_lab::Track;
use serde::Serialize;

use crate::diagnosis::Diagnosis;
use crate::verdict::Verdict;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SolutionKind {
    Stub,
    Rung,
    Variant,
    Mistake,
}

/// How far a solution's worst value lay from the truth.
#[derive(Debug, Clone, Serialize)]
pub struct WorstError {
    pub solution: String,
    pub case: String,
    pub seed: u64,
    /// `None` where the answer must be exact.
    pub times_over_limit: Option<f64>,
    pub error: f64,
    /// The share of its case's values that were over their limit.
    #[serde(skip)]
    pub wrong_share: f64,
    /// Whether the limit is on how many values may differ.
    #[serde(skip)]
    pub is_of_count: bool,
}

impl WorstError {
    pub fn size(&self) -> f64 {
        self.times_over_limit.unwrap_or(self.error)
    }
}

/// One track of one solution.
#[derive(Debug, Serialize)]
pub struct SolutionResult {
    pub solution: String,
    pub track: Track,
    pub role: SolutionKind,
    pub verdict: Verdict,
    pub diagnosis: Option<Diagnosis>,
    /// What was not as it should be; for a skip or a machine's fault, the reason.
    pub problem: Option<String>,
    /// An honest solution's worst error on any seed; a mistake's on the seed and precision kindest to it.
    pub extreme: Option<WorstError>,
}

#[derive(Debug, Serialize)]
pub struct SelfTest {
    pub lab: String,
    pub seeds: u64,
    pub solutions: Vec<SolutionResult>,
    /// `None` if every honest answer was exact.
    pub worst_honest: Option<WorstError>,
    pub mildest_mistake: Option<WorstError>,
    /// The mildest mistake's error over the worst honest one.
    pub margin: Option<f64>,
    /// For a lab of one's own, the tolerance that these figures suggest.
    pub proposal: Option<Proposal>,
    /// What is wrong with the lab itself, each with its remedy.
    pub faults: Vec<String>,
    /// The timed inputs on which the baseline is too slow to be tried.
    pub untried: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Proposal {
    /// Whether any tolerance safely tells the honest solutions from the mistakes.
    pub separates: bool,
    /// What to write under `[tolerance]`.
    pub tolerance: Option<String>,
    pub message: String,
}
