//! What `parlab diverge` found: where two solutions part, how far, and why.

use parlab_reference::Cause;
use serde::Serialize;

use crate::report::Machine;
use crate::trajectory::Trajectory;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DivergenceVerdict {
    Identical,
    Rounding,
    Bug,
}

#[derive(Debug, Serialize)]
pub struct Divergence {
    pub format: u32,
    pub lab: String,
    pub input: String,
    pub machine: Machine,
    pub verdict: DivergenceVerdict,
    /// For rounding, each cause that an experiment confirmed.
    pub causes: Vec<Cause>,
    pub sides: Vec<SideReport>,
    pub first_difference: Option<Difference>,
    pub experiments: Vec<Experiment>,
    pub trajectory: Option<Trajectory>,
}

#[derive(Debug, Serialize)]
pub struct SideReport {
    pub label: String,
    pub device: Option<String>,
    /// Why the judge refuses it, if it does.
    pub fault: Option<String>,
    /// What the lab's cases make of a side that is refused.
    pub causes: Vec<crate::track::Cause>,
}

/// The outputs at the first step after which they are not the same.
#[derive(Debug, Serialize)]
pub struct Difference {
    /// `None` in a lab without steps.
    pub step: Option<usize>,
    /// The first value that differs, and what each side has there.
    pub place: String,
    pub values: [String; 2],
    pub ulps: Vec<UlpClass>,
}

/// How many values lie between `from` and `to` units in the last place apart. The last class has no `to`.
#[derive(Debug, Serialize)]
pub struct UlpClass {
    pub from: u64,
    pub to: Option<u64>,
    pub count: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Experiment {
    /// The cause that it tests.
    pub tests: Cause,
    /// What was changed.
    pub change: String,
    /// Whether the two sides then agreed to the last bit.
    pub identical: bool,
    /// Whether it shows that this cause is at work.
    pub confirms: bool,
}
