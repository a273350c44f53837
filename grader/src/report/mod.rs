//! The one record of a run. It feeds the terminal, JSON, HTML, plots and every export.
//!
//! `docs/json.md` describes it. Fields may be added, with a default; none may be renamed or removed.

pub mod chart;
pub mod html;
mod lanes;
mod mpi;
mod plots;
pub mod terminal;
mod timeline;
mod timing;
mod write;

use std::collections::BTreeMap;

pub use mpi::{MpiTiming, PeakMemory, Sent};
use parlab_cuda::{Finding, KernelProfile};
use parlab_reference::figure::Exhibit;
use parlab_reference::{Judgement, Precision, WorkUnit};
use serde::{Deserialize, Serialize};
pub use timeline::Timeline;
pub use timing::{GpuSetUp, Measurement, SOLUTION, Sample, SpeedSummary, Timing};
pub use write::{csv_cell, write};

use crate::context::Context;
use crate::course::{Submission, Track};
use crate::diverge::Trajectory;
use crate::error::Exit;
use crate::run::Failure;
use crate::score::hundredths;
use crate::{os, words};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// The version that made it.
    pub parlab: String,
    pub seed: u64,
    pub machine: Machine,
    /// The layers in force; none for the user's own code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confinement: Vec<crate::confine::Layer>,
    pub labs: Vec<LabReport>,
    pub score: Option<Score>,
}

impl Report {
    pub fn new(context: &Context, seed: u64, labs: Vec<LabReport>) -> Self {
        let score = Score::sum(labs.iter().map(|lab| &lab.score));
        Self {
            format: FORMAT,
            parlab: env!("CARGO_PKG_VERSION").to_owned(),
            seed,
            machine: Machine::here(context),
            confinement: context.layers(),
            labs,
            score,
        }
    }

    pub fn tracks(&self) -> impl Iterator<Item = (&LabReport, &TrackReport)> {
        self.labs.iter().flat_map(|lab| lab.tracks.iter().map(move |track| (lab, track)))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Machine {
    pub processor: String,
    pub cores: usize,
    pub simd: String,
    pub system: String,
    pub gpu: Option<String>,
}

impl Machine {
    pub fn here(context: &Context) -> Self {
        let processor = os::processor_name().unwrap_or_else(|| std::env::consts::ARCH.to_owned());
        Self {
            processor,
            cores: os::cores(),
            simd: os::simd().to_owned(),
            system: std::env::consts::OS.to_owned(),
            gpu: context.card_name(),
        }
    }
}

impl std::fmt::Display for Machine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{}, {}, {}",
            self.processor,
            words::counted(self.cores, "core", "cores"),
            self.simd
        )?;
        self.gpu.iter().try_for_each(|gpu| write!(formatter, "; {gpu}"))
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LabReport {
    pub lab: String,
    pub title: String,
    /// `yours`, or the name of one of the lab's own solutions.
    pub solution: String,
    pub unit: WorkUnit,
    pub tracks: Vec<TrackReport>,
    /// In a lab with time steps, how each track's error grows.
    pub trajectory: Option<Trajectory>,
    pub score: Option<Score>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Wrong,
    NotStarted,
    BuildFailed,
    Crashed,
    TimedOut,
    OverLimit,
    Missing,
    Skipped,
    MachineFault,
}

impl Verdict {
    /// Whether it says something of the work. A skip or a machine's fault is never a pass and never a zero.
    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Skipped | Self::MachineFault)
    }

    /// A skip counts against the machine only if its track or device was asked for by name.
    pub fn exit(self, asked_by_name: bool) -> Exit {
        match self {
            Self::Passed => Exit::Passed,
            Self::Skipped if !asked_by_name => Exit::Passed,
            Self::Skipped | Self::MachineFault => Exit::Machine,
            _ => Exit::FellShort,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Wrong => "wrong",
            Self::NotStarted => "not started",
            Self::BuildFailed => "build failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::OverLimit => "over limit",
            Self::Missing => "missing",
            Self::Skipped => "skipped",
            Self::MachineFault => "machine fault",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrackReport {
    pub track: Track,
    pub verdict: Verdict,
    /// The likeliest cause by name; `unknown` for a wrong answer that fits none.
    pub diagnosis: Option<String>,
    /// What happened, in a sentence or two; empty for a pass.
    pub message: String,
    /// Every diagnosis that applies, in words.
    pub causes: Vec<Cause>,
    /// A command that shows the failure again.
    pub reproduce: Option<String>,
    pub device: Option<String>,
    /// The UUID of the card that it ran on.
    #[serde(default)]
    pub card: Option<String>,
    pub simulated: bool,
    /// The SHA-256 of each file, as text with plain line ends.
    pub sources: BTreeMap<String, String>,
    pub errors: Vec<CompilerMessage>,
    pub warnings: Vec<CompilerMessage>,
    pub findings: Vec<Finding>,
    pub cases: Vec<CaseReport>,
    /// Beside a card, the cases that also passed on the simulator.
    pub simulator_cases: Vec<CaseReport>,
    pub exhibits: Vec<Exhibit>,
    pub notes: Vec<String>,
    pub advice: Vec<Advice>,
    pub counters: Option<CounterReport>,
    #[serde(rename = "speed")]
    pub summary: Option<SpeedSummary>,
    pub timing: Option<Timing>,
    /// In a lab that is timed from host to host.
    #[serde(default)]
    pub timeline: Option<Timeline>,
    pub score: Option<Score>,
}

impl TrackReport {
    /// A track that is not started.
    pub fn new(track: Track) -> Self {
        Self {
            track,
            verdict: Verdict::NotStarted,
            diagnosis: None,
            message: String::new(),
            causes: Vec::new(),
            reproduce: None,
            device: None,
            card: None,
            simulated: false,
            sources: BTreeMap::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
            findings: Vec::new(),
            cases: Vec::new(),
            simulator_cases: Vec::new(),
            exhibits: Vec::new(),
            notes: Vec::new(),
            advice: Vec::new(),
            counters: None,
            summary: None,
            timing: None,
            timeline: None,
            score: None,
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        (self.verdict, self.message, self.diagnosis) =
            (failure.verdict, words::sentence(&failure.message), failure.diagnosis);
        (self.errors, self.findings) = (failure.errors, failure.findings);
    }

    /// The cases that passed, and those that ran.
    pub fn tally(&self) -> (usize, usize) {
        (self.cases.iter().filter(|case| case.verdict == Verdict::Passed).count(), self.cases.len())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cause {
    pub diagnosis: String,
    pub cause: String,
    pub hint: Option<String>,
}

/// Why a right solution is slow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advice {
    pub id: String,
    pub text: String,
}

impl Advice {
    pub fn new(id: &str, text: impl Into<String>) -> Self {
        Self { id: id.to_owned(), text: text.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CompilerMessage {
    pub file: String,
    pub line: Option<u32>,
    pub message: String,
    /// As the compiler shows it, with the source.
    pub rendered: String,
}

impl CompilerMessage {
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.file.clone(), |line| format!("{}:{line}", self.file))
    }

    /// With the file named by the path that the student would open.
    pub fn in_submission(&self, submission: &Submission) -> Self {
        let file = submission.path(&self.file);
        Self { rendered: self.rendered.replacen(&self.file, &file, 1), file, ..self.clone() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CaseReport {
    pub name: String,
    pub precision: Option<Precision>,
    /// The input in a few words.
    pub input: String,
    pub verdict: Verdict,
    pub judgement: Option<Judgement>,
    /// In a case that ranks repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<PeakMemory>,
    /// What the solution printed during this case.
    pub printed: String,
}

impl CaseReport {
    /// Its name, with its precision if it has one.
    pub fn label(&self) -> String {
        self.precision.map_or_else(|| self.name.clone(), |precision| format!("{} ({precision})", self.name))
    }
}

/// What the simulator counted. These are never times.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CounterReport {
    pub case: String,
    pub compiler: String,
    /// Whether the compiler is the one that the lab's limits were set for.
    pub comparable: bool,
    pub measures: Vec<Measure>,
    pub profiles: Vec<KernelProfile>,
    pub kernel_source: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Measure {
    pub name: String,
    pub value: f64,
    pub limit: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Score {
    pub earned: f64,
    /// All the points that the rubric offers, those withheld included.
    pub possible: f64,
    /// Points that could not be judged here. They are neither earned nor lost.
    pub withheld: f64,
    /// A track's own; empty in a sum.
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    /// `None` if withheld.
    pub earned: Option<f64>,
    pub possible: f64,
    pub reason: String,
}

impl Score {
    pub fn of(parts: Vec<Part>) -> Self {
        let sum =
            |of: fn(&Part) -> f64| hundredths(parts.iter().map(of).fold(0.0, |sum, points| sum + points));
        let withheld = sum(|part| if part.earned.is_none() { part.possible } else { 0.0 });
        Self {
            earned: sum(|part| part.earned.unwrap_or(0.0)),
            possible: sum(|part| part.possible),
            withheld,
            parts,
        }
    }

    /// The total of those that are there; `None` if none is.
    pub fn sum<'a>(scores: impl Iterator<Item = &'a Option<Self>>) -> Option<Self> {
        let add = |a: Self, b: Self| Self {
            earned: hundredths(a.earned + b.earned),
            possible: a.possible + b.possible,
            withheld: a.withheld + b.withheld,
            ..a
        };
        scores.flatten().map(|score| Self { parts: Vec::new(), ..*score }).reduce(add)
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (earned, judged, withheld) = (
            words::points(self.earned),
            words::points(self.possible - self.withheld),
            words::points(self.withheld),
        );
        match self.withheld {
            0.0 => write!(formatter, "{earned} of {judged}"),
            all if all == self.possible => write!(formatter, "{withheld} withheld"),
            _ => write!(formatter, "{earned} of {judged}, {withheld} withheld"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_score_just_short_of_full_points_is_not_shown_as_full() {
        let score = Score { earned: 149.75, possible: 200.0, withheld: 50.0, parts: Vec::new() };
        assert_eq!(score.to_string(), "149.75 of 150, 50 withheld");
    }
}
