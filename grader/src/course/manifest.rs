//! `lab.toml`. `docs/lab-toml.md` describes every key.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use parlab_reference::{BadInput, Lab, Precision, Setting, Settings, Tolerance};
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Folder, KERNEL_FILE, Track};
use crate::custom::{self, Custom, Problem};
use crate::words;

pub const FILE: &str = "lab.toml";
const FORMAT: u32 = 1;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "format")]
    _format: u32,
    /// Which implementation of [`Lab`] knows the answers.
    pub kind: Spanned<String>,
    pub title: String,
    /// The function of a lab whose kind is `custom`.
    pub problem: Option<Problem>,
    #[serde(default)]
    pub tolerance: Tolerance,
    #[serde(default)]
    pub limits: Limits,
    pub tracks: BTreeMap<Track, TrackPlan>,
    #[serde(rename = "case")]
    pub cases: Vec<Case>,
    /// The case of the trajectory plot, and the default of `parlab diverge`.
    pub diverge_case: Option<Spanned<String>>,
    /// The rung from which a solution takes the files that it does not change, instead of the stub.
    pub base_rung: Option<String>,
    #[serde(default, rename = "diagnosis")]
    pub diagnoses: BTreeMap<String, Diagnosis>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    case_seconds: f64,
    simulator_seconds: f64,
    build_seconds: f64,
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
    pub timing: Option<TimingPlan>,
    pub counters: Option<CounterPlan>,
    /// For a student who has not begun, gentlest first.
    #[serde(default)]
    pub hints: Vec<String>,
    /// For one whose solution is right.
    #[serde(default)]
    pub speed_hints: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Points {
    pub correct: f64,
    pub speed: f64,
    pub counters: f64,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimingPlan {
    /// The rung whose speed earns full points.
    pub par: Spanned<String>,
    /// The input at which speed is judged, in the lab's first precision.
    pub scored: Recipe,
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
    name: Spanned<String>,
    /// A recipe for the lab's generator; with `file`, the options for reading it.
    #[serde(default)]
    pub input: Recipe,
    pub file: Option<Spanned<String>>,
    /// The only precision in which it runs.
    pub precision: Option<Precision>,
    /// How often it runs, each time on a fresh input and another number of threads.
    #[serde(default = "once")]
    pub rounds: usize,
    /// A large case is left out on the simulator, and after a smaller one has failed.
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
}

/// Settings that remember their lines.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Recipe(BTreeMap<Spanned<String>, Setting>);

impl Recipe {
    pub fn settings(&self) -> Settings {
        Settings(self.0.iter().map(|(name, setting)| (name.get_ref().clone(), setting.clone())).collect())
    }

    fn blame(&self, error: BadInput, otherwise: Range<usize>) -> Fault {
        let named = self.0.keys().find(|name| Some(name.get_ref()) == error.setting.as_ref());
        (named.or(self.0.keys().next()).map_or(otherwise, Spanned::span), error.message)
    }
}

/// What a student is told of a named mistake.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diagnosis {
    pub cause: String,
    /// Gentlest first. `check` shows the first, and `parlab hint` the rest.
    #[serde(default)]
    pub hints: Vec<String>,
}

/// Where in the text, and what is wrong there.
pub type Fault = (Range<usize>, String);

/// Whether `name` is safe as a file name and as a word of a command.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// The same, with extensions.
pub fn is_plain_file_name(name: &str) -> bool {
    name.split('.').all(is_plain_name)
}

fn fault_of(error: toml::de::Error) -> Fault {
    (error.span().unwrap_or_default(), error.message().to_owned())
}

/// Parses a TOML file whose `format` key may be at most `newest`. An error starts with its line.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str, newest: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<Spanned<u32>>,
    }
    let explain = |error| locate(text, fault_of(error));
    match toml::from_str::<Versioned>(text).map_err(explain)?.format {
        Some(format) if !(1..=newest).contains(format.get_ref()) => Err(locate(
            text,
            (
                format.span(),
                format!("this parlab reads formats 1 to {newest}; for a later one, update parlab"),
            ),
        )),
        _ => toml::from_str(text).map_err(explain),
    }
}

/// A fault with its line's number and text.
pub fn locate(text: &str, (span, message): Fault) -> String {
    let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
    let source: String = text.lines().nth(line).unwrap_or_default().trim().chars().take(120).collect();
    format!("line {}: {message}\n  | {source}", line + 1)
}

/// No tolerance, limit or number of points may be negative, infinite or NaN.
fn check_numbers(text: &str) -> Result<(), Fault> {
    fn check(key: &str, value: &Spanned<DeValue>) -> Result<(), Fault> {
        let number = match value.get_ref() {
            // A recipe, which is the lab's to check.
            _ if key == "scored" => None,
            DeValue::Table(table) => {
                return table.iter().try_for_each(|(key, value)| check(key.get_ref(), value));
            }
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(number) => {
                i64::from_str_radix(number.as_str(), number.radix()).ok().map(|whole| whole as f64)
            }
            _ => None,
        };
        if number.is_none_or(|number| (0.0..=1e9).contains(&number)) {
            return Ok(());
        }
        Err((value.span(), format!("`{key}` must be a number from 0 to 1e9")))
    }
    let lab = DeTable::parse(text).map_err(fault_of)?.into_inner();
    let mut tables = ["tolerance", "limits", "tracks"].into_iter();
    tables.try_for_each(|key| lab.get(key).map_or(Ok(()), |table| check(key, table)))
}

impl Manifest {
    pub fn parse(text: &str, folder: &Folder) -> Result<(Self, Box<dyn Lab>), String> {
        let manifest: Self = parse_toml(text, FORMAT)?;
        let lab = manifest.lab(folder).map_err(|fault| locate(text, fault))?;
        let checks = || {
            check_numbers(text)?;
            if manifest.tracks.is_empty() || manifest.cases.iter().all(|case| case.large) {
                return Err((0..0, "a lab needs a track, and a [[case]] that is not large".to_owned()));
            }
            manifest.check_cases(&*lab, folder)?;
            manifest.tracks.iter().try_for_each(|(&track, plan)| manifest.check_track(track, plan, &*lab))
        };
        checks().map_err(|fault| locate(text, fault))?;
        Ok((manifest, lab))
    }

    fn lab(&self, folder: &Folder) -> Result<Box<dyn Lab>, Fault> {
        let (kind, kinds) = (self.kind.get_ref(), [&parlab_reference::KINDS[..], &[custom::KIND]].concat());
        let why = match (parlab_reference::lab(kind), &self.problem) {
            (Some(lab), None) => return Ok(lab),
            (None, Some(problem)) if kind == custom::KIND => {
                return Ok(Box::new(Custom::new(problem, folder)?));
            }
            _ if kinds.contains(&kind.as_str()) => {
                "a [problem] table goes with the kind `custom`, and with no other".to_owned()
            }
            _ => format!("unknown kind `{kind}`; {}", words::suggestion(kind, &kinds)),
        };
        Err((self.kind.span(), why))
    }

    /// Whether the gpu track is timed with its copies.
    pub fn is_host_to_host(&self) -> bool {
        let timing = self.tracks.get(&Track::Gpu).and_then(|plan| plan.timing.as_ref());
        timing.is_some_and(|timing| timing.clock == Clock::HostToHost)
    }

    /// Refuses a case that the lab cannot run. Its file, if it has one, is looked for in `folder`.
    pub fn check_cases(&self, lab: &dyn Lab, folder: &Folder) -> Result<(), Fault> {
        for (number, case) in self.cases.iter().enumerate() {
            let refuse = |why: &str| Err((case.name.span(), why.to_owned()));
            if !is_plain_name(case.name())
                || self.cases[..number].iter().any(|earlier| earlier.name() == case.name())
            {
                return refuse("each case needs a name of its own, of letters, digits, `-` and `_`");
            }
            if !(1..=1000).contains(&case.rounds) {
                return refuse("`rounds` must be from 1 to 1000");
            }
            if case.precision.is_some() && !lab.signature().has_real() {
                return refuse("this lab has no real numbers, so a case cannot have a `precision`");
            }
            if case.precision.is_some_and(|precision| !lab.signature().precisions.contains(&precision)) {
                return refuse("this `precision` is not among the `precisions` of [problem]");
            }
            let Some(file) = &case.file else {
                lab.validate(&case.input.settings())
                    .map_err(|error| case.input.blame(error, case.name.span()))?;
                continue;
            };
            let inside = std::path::Path::new(file.get_ref())
                .components()
                .all(|part| matches!(part, std::path::Component::Normal(_)));
            if !inside || !folder.has_data(file.get_ref()) {
                return Err((
                    file.span(),
                    "that is neither in this file's folder nor a dataset of the kit".to_owned(),
                ));
            }
            // A lab reads its options before its file, so an empty file is enough to try them.
            if let Err(error @ BadInput { setting: Some(_), .. }) =
                lab.import(&[], &case.input.settings(), Precision::F64)
            {
                return Err(case.input.blame(error, case.name.span()));
            }
        }
        self.diverge_case.iter().try_for_each(|case| self.check_case_exists(case))
    }

    fn check_case_exists(&self, name: &Spanned<String>) -> Result<(), Fault> {
        let names: Vec<_> = self.cases.iter().map(Case::name).collect();
        if names.contains(&name.get_ref().as_str()) {
            return Ok(());
        }
        Err((name.span(), format!("there is no such case; {}", words::suggestion(name.get_ref(), &names))))
    }

    fn check_track(&self, track: Track, plan: &TrackPlan, lab: &dyn Lab) -> Result<(), Fault> {
        let refuse = |why: String| Err((plan.files.span(), why));
        if (track == Track::Mpi) != lab.distributed().is_some() {
            return refuse(format!(
                "a lab of the kind `{}` cannot have the track {track}",
                self.kind.get_ref()
            ));
        }
        let needed = match track {
            Track::Cpu | Track::Mpi => vec![track.rust_file()],
            Track::Gpu => vec![track.rust_file(), KERNEL_FILE.to_owned()],
        };
        let files = plan.files.get_ref();
        if !needed.iter().all(|file| files.contains(file))
            || !files.iter().all(|file| is_plain_file_name(file))
        {
            return refuse(format!(
                "`files` must list plain file names, {} among them",
                words::listed(&needed)
            ));
        }
        if plan.points.speed > 0.0 && plan.timing.is_none() {
            return refuse(format!("points for speed need a [tracks.{track}.timing] table"));
        }
        if (plan.points.counters > 0.0 && plan.counters.is_none())
            || (plan.counters.is_some() && track != Track::Gpu)
        {
            return refuse(
                "points for counters need a [tracks.gpu.counters] table, and no other track has one"
                    .to_owned(),
            );
        }
        for timing in plan.timing.iter() {
            for recipe in timing.sizes.iter().chain([&timing.scored]) {
                lab.validate(&recipe.settings()).map_err(|error| recipe.blame(error, timing.par.span()))?;
            }
        }
        plan.counters.iter().try_for_each(|counters| self.check_case_exists(&counters.case))
    }
}
