//! What became of one track of one solution.

use std::collections::BTreeMap;

use parlab_cuda::{Coverage, Finding, KernelProfile};
use parlab_lab::{KERNEL_FILE, Language, Submission, Track};
use parlab_reference::figure::Figure;
use parlab_reference::{Judgement, Precision};
use serde::{Deserialize, Serialize};

use crate::build::Build;
use crate::credit::CaseCredit;
use crate::diagnosis::Diagnosis;
use crate::score::Score;
use crate::sharing::Sharing;
use crate::timeline::Timeline;
use crate::timing::{SpeedSummary, Timing};
use crate::verdict::Verdict;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrackReport {
    pub track: Track,
    #[serde(default)]
    pub language: Language,
    pub verdict: Verdict,
    /// The likeliest cause by name; `unknown` for a wrong answer that fits none.
    pub diagnosis: Option<Diagnosis>,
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
    /// The build that was judged, if the usual one was miscompiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Build>,
    /// The SHA-256 of each file, as text with plain line ends.
    pub sources: BTreeMap<String, String>,
    pub errors: Vec<CompilerMessage>,
    pub warnings: Vec<CompilerMessage>,
    pub findings: Vec<Finding>,
    /// What CUDA leaves undefined but today's cards accept. It fails nothing.
    #[serde(default)]
    pub cautions: Vec<Finding>,
    pub cases: Vec<CaseReport>,
    /// Beside a card, the cases that also passed on the simulator.
    pub simulator_cases: Vec<CaseReport>,
    #[serde(rename = "exhibits")]
    pub figures: Vec<Figure>,
    pub notes: Vec<String>,
    pub advice: Vec<Advice>,
    pub counters: Option<CounterReport>,
    /// Of work that passed, if the rubric has points for it.
    #[serde(default, rename = "parallel")]
    pub sharing: Option<Sharing>,
    /// Of work that failed, if the rubric gives such work any points.
    #[serde(default)]
    pub credit: Option<Vec<CaseCredit>>,
    #[serde(rename = "speed")]
    pub summary: Option<SpeedSummary>,
    pub timing: Option<Timing>,
    /// What a card would take, where there was none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<crate::estimate::LadderEstimate>,
    /// In a lab that is timed from host to host.
    #[serde(default)]
    pub timeline: Option<Timeline>,
    pub score: Option<Score>,
}

impl TrackReport {
    /// A track that is not started.
    pub fn new(track: Track) -> Self {
        Self {
            estimate: None,
            track,
            language: Language::default(),
            verdict: Verdict::NotStarted,
            diagnosis: None,
            message: String::new(),
            causes: Vec::new(),
            reproduce: None,
            device: None,
            card: None,
            simulated: false,
            build: None,
            sources: BTreeMap::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
            findings: Vec::new(),
            cautions: Vec::new(),
            cases: Vec::new(),
            simulator_cases: Vec::new(),
            figures: Vec::new(),
            notes: Vec::new(),
            advice: Vec::new(),
            counters: None,
            sharing: None,
            credit: None,
            summary: None,
            timing: None,
            timeline: None,
            score: None,
        }
    }

    /// Whether it ran and failed in a way that leaves room for partial credit.
    pub fn may_be_a_near_miss(&self) -> bool {
        use Diagnosis::{BrokeHarness, BrokeTheTools, NoKernel, RequirementNotMet};
        let is_partly_written = self.verdict == Verdict::NotStarted && self.tally().passed > 0;
        (is_partly_written
            || matches!(
                self.verdict,
                Verdict::Wrong | Verdict::Crashed | Verdict::TimedOut | Verdict::OverLimit
            ))
            && !self.cases.is_empty()
            && !matches!(self.diagnosis, Some(NoKernel | RequirementNotMet | BrokeHarness | BrokeTheTools))
    }

    pub fn tally(&self) -> Tally {
        let count = |has: fn(Verdict) -> bool| self.cases.iter().filter(|case| has(case.verdict)).count();
        let passed = count(|verdict| verdict == Verdict::Passed);
        let failed = count(Verdict::is_judged) - passed;
        // Only partial credit, which runs every case, tells how many the check left out after a failure.
        let all = self.credit.iter().flatten().filter(|case| !case.hidden).count().max(self.cases.len());
        Tally { passed, failed, not_run: all - passed - failed }
    }
}

/// What came of a track's cases, with each round counted.
#[derive(Debug, Clone, Copy)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub not_run: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cause {
    pub diagnosis: Diagnosis,
    pub cause: String,
    pub hint: Option<String>,
}

/// Why a right solution is slow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advice {
    pub id: AdviceId,
    pub text: String,
}

/// The kinds of advice, as JSON names them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AdviceId {
    ContextInLoop,
    CopiesInLoop,
    AllocationInLoop,
    PinningInLoop,
    SmallCopies,
    BlockingCopies,
    NoOverlap,
    SlowKernels,
    OneCoreBusy,
    PoorScaling,
    SlowInnerLoop,
    TooManyMessages,
    OneRankSendsTooMuch,
}

impl Advice {
    pub fn new(id: AdviceId, text: impl Into<String>) -> Self {
        Self { id, text: text.into() }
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
    /// On the simulator, how many of its blocks had every check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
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
    #[serde(default = "usual_kernel_file")]
    pub kernel_file: String,
    pub kernel_source: String,
}

fn usual_kernel_file() -> String {
    KERNEL_FILE.to_owned()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Measure {
    pub name: String,
    pub value: f64,
    pub limit: f64,
}

/// The most memory that a rank had held after a tenth of a case's repeats, and after all of them.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct PeakMemory {
    pub early_bytes: u64,
    pub last_bytes: u64,
}

impl PeakMemory {
    pub fn growth(&self) -> u64 {
        self.last_bytes.saturating_sub(self.early_bytes)
    }
}

/// A finding with its line.
pub fn describe_finding(finding: &Finding) -> String {
    let file = if finding.file.is_empty() { KERNEL_FILE } else { &finding.file };
    finding.line.map(|line| format!("{file}:{line}: ")).unwrap_or_default() + &finding.message
}
