//! `lab.toml`. `docs/lab-toml.md` describes every key.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use parlab_base::toml_file::TomlError;
use parlab_reference::{BadInput, Precision, Setting, Settings, Tolerance};
use serde::Deserialize;
use toml::Spanned;

use crate::crates::Crates;
use crate::custom::spec::ProblemSpec;
use crate::folder::Folder;
pub use crate::points::{CaseGroup, Points, SpeedScale};
use crate::technique::Technique;
use crate::track::Track;

pub const FILE: &str = "lab.toml";
pub(crate) const FORMAT: u32 = 1;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "format")]
    _format: u32,
    /// Which built-in problem it sets, or `custom`.
    pub kind: Spanned<String>,
    pub title: String,
    /// The function of a lab whose kind is `custom`.
    pub problem: Option<ProblemSpec>,
    #[serde(default)]
    pub tolerance: Tolerance,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub flags: Flags,
    #[serde(default)]
    pub crates: Crates,
    pub tracks: BTreeMap<Track, TrackPlan>,
    #[serde(rename = "case")]
    pub cases: Vec<Case>,
    /// The case of the trajectory plot, and the default of `parlab diverge`.
    pub diverge_case: Option<Spanned<String>>,
    /// The rung from which a solution takes the files that it does not change, instead of the stub.
    pub base_rung: Option<String>,
    #[serde(default, rename = "diagnosis")]
    pub diagnoses: BTreeMap<String, Explanation>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    case_seconds: f64,
    simulator_seconds: f64,
    build_seconds: f64,
    generator_seconds: f64,
    checker_seconds: f64,
    pub memory_mb: u32,
    pub output_kb: u32,
    /// How often one call may use `Gpu::new()`.
    pub contexts: Option<u32>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            case_seconds: 10.0,
            simulator_seconds: 60.0,
            build_seconds: 120.0,
            generator_seconds: 60.0,
            checker_seconds: 60.0,
            memory_mb: 2048,
            output_kb: 1024,
            contexts: None,
        }
    }
}

impl Limits {
    pub fn case(&self, simulated: bool) -> Duration {
        Duration::from_secs_f64(if simulated { self.simulator_seconds } else { self.case_seconds })
    }

    pub fn generator(&self) -> Duration {
        Duration::from_secs_f64(self.generator_seconds)
    }

    pub fn checker(&self) -> Duration {
        Duration::from_secs_f64(self.checker_seconds)
    }

    pub fn build(&self) -> Duration {
        Duration::from_secs_f64(self.build_seconds)
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrackPlan {
    /// All that is taken from a submission.
    pub files: Spanned<Vec<String>>,
    pub points: Points,
    #[serde(default)]
    pub require: Vec<Technique>,
    #[serde(default)]
    pub parallel: ParallelPlan,
    pub timing: Option<TimingPlan>,
    pub counters: Option<CounterPlan>,
    /// For a student who has not begun, gentlest first.
    #[serde(default)]
    pub hints: Vec<String>,
    /// For one whose solution is right.
    #[serde(default)]
    pub speed_hints: Vec<String>,
    /// In place of those, for a student who writes C or C++.
    pub(crate) c_hints: Option<Vec<String>>,
    pub(crate) c_speed_hints: Option<Vec<String>>,
}

impl TrackPlan {
    /// Those of every input that is measured.
    pub fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        let timed = self
            .timing
            .iter()
            .flat_map(|timing| timing.sizes.iter().chain(&timing.also_scored).chain([&timing.scored]));
        self.parallel.input.iter().chain(timed)
    }
}

/// How the sharing of the work is measured.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ParallelPlan {
    pub input: Option<Recipe>,
    /// The parallelism that earns full points.
    pub full: Option<f64>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimingPlan {
    /// The rung whose speed earns full points.
    pub par: Spanned<String>,
    /// The input at which speed is judged, in the lab's first precision.
    pub scored: Recipe,
    /// Further such inputs. All share the points for speed equally.
    #[serde(default)]
    pub also_scored: Vec<Recipe>,
    /// The other inputs of the throughput plot.
    #[serde(default)]
    pub sizes: Vec<Recipe>,
    /// One of those is left out for a solution that would take longer than this on it.
    pub sample_seconds: f64,
    #[serde(default)]
    pub clock: Clock,
}

/// What a card's speed is judged by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    #[default]
    Kernels,
    /// The whole call: set-up, copies and kernels.
    HostToHost,
}

/// The most that the simulator's counters may show on `case`, for the counter points.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CounterPlan {
    pub case: Spanned<String>,
    pub sectors_over_ideal: Option<f64>,
    pub conflicts_per_request: Option<f64>,
    pub divergent_share: Option<f64>,
    pub set_ups: Option<f64>,
    pub blocking_share: Option<f64>,
    pub serial_share: Option<f64>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub(crate) name: Spanned<String>,
    /// A recipe for the lab's generator; with `file`, the options for reading it.
    #[serde(default)]
    pub input: Recipe,
    pub file: Option<Spanned<String>>,
    /// The only precision in which it runs.
    pub precision: Option<Precision>,
    /// How often it runs, each time on a fresh input and another number of threads.
    #[serde(default = "once")]
    pub rounds: usize,
    /// A large case is left out after another has failed, and the simulator checks only a sample of its launches.
    #[serde(default)]
    pub large: bool,
    /// Where `file` lies, if not in the lab's folder.
    #[serde(skip)]
    pub folder: Option<Folder>,
}

fn once() -> usize {
    1
}

impl Case {
    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    /// Its `file`, and those that its recipe names.
    pub fn files(&self) -> Vec<String> {
        let own = self.file.iter().map(|file| file.get_ref().clone());
        own.chain(crate::custom::distribution::files_named(&self.input.settings())).collect()
    }
}

/// Settings that remember their lines.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Recipe(BTreeMap<Spanned<String>, Setting>);

impl Recipe {
    pub fn settings(&self) -> Settings {
        Settings(self.0.iter().map(|(name, setting)| (name.get_ref().clone(), setting.clone())).collect())
    }

    pub(crate) fn blame(&self, error: BadInput, otherwise: Range<usize>) -> TomlError {
        let named = self.0.keys().find(|name| Some(name.get_ref()) == error.setting.as_ref());
        TomlError::new(named.or(self.0.keys().next()).map_or(otherwise, Spanned::span), error.message)
    }
}

/// What a student is told of a named mistake.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Explanation {
    pub cause: String,
    /// Gentlest first. `check` shows the first, and `parlab hint` the rest.
    #[serde(default)]
    pub hints: Vec<String>,
    /// In place of those, for a student who writes C or C++.
    pub(crate) c_cause: Option<String>,
    pub(crate) c_hints: Option<Vec<String>>,
}

/// What the compilers are given after the kit's own flags.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Flags {
    pub c: Vec<String>,
    pub cpp: Vec<String>,
    /// For nvcc.
    pub cuda: Vec<String>,
}

impl Manifest {
    /// Whether the gpu track is timed with its copies.
    pub fn is_host_to_host(&self) -> bool {
        let timing = self.tracks.get(&Track::Gpu).and_then(|plan| plan.timing.as_ref());
        timing.is_some_and(|timing| timing.clock == Clock::HostToHost)
    }
}
