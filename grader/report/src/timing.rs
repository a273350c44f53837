//! Raw times, and what is read from them.

use parlab_base::stats;
use parlab_lab::BASELINE;
use parlab_reference::Precision;
use serde::{Deserialize, Serialize};

use crate::cluster::ClusterTiming;

/// What the measurements of the solution being graded are filed under.
pub const SOLUTION: &str = "solution";

/// One call, or the mean over a batch of calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// By the grader's clock.
    pub seconds: f64,
    /// The processor time of the solution's threads.
    pub cpu_seconds: Option<f64>,
    /// By the card's own events, as are the copies.
    pub kernel_seconds: Option<f64>,
    pub copy_in_seconds: Option<f64>,
    pub copy_out_seconds: Option<f64>,
    /// The slowest rank's time, by its own clock.
    #[serde(default)]
    pub rank_seconds: Option<f64>,
}

/// One solution on one input.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    /// `solution`, `baseline`, or a rung's name.
    pub solution: String,
    pub precision: Option<Precision>,
    pub input: String,
    pub size: f64,
    pub work: f64,
    /// On an mpi track, those of each rank.
    pub threads: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ranks: Option<usize>,
    pub calls_per_sample: usize,
    /// Whether the samples were scaled from a smaller input, and not measured.
    pub estimate: bool,
    /// Whether a card is judged by the whole call, copies and all.
    #[serde(default)]
    pub host_to_host: bool,
    pub samples: Vec<Sample>,
}

impl Measurement {
    pub fn median(&self, of: fn(&Sample) -> Option<f64>) -> Option<f64> {
        let values: Vec<f64> = self.samples.iter().filter_map(of).collect();
        (!values.is_empty()).then(|| stats::median(&values))
    }

    /// The median time of a whole call.
    pub fn seconds(&self) -> f64 {
        self.median(|sample| Some(sample.seconds)).unwrap_or(f64::NAN)
    }

    /// The time that speed is judged by: on a card the kernels', unless the lab is timed from host to host.
    pub fn judged_time(&self, sample: &Sample) -> f64 {
        sample.kernel_seconds.filter(|&seconds| seconds > 0.0 && !self.host_to_host).unwrap_or(sample.seconds)
    }

    pub fn judged_times(&self) -> Vec<f64> {
        self.samples.iter().map(|sample| self.judged_time(sample)).collect()
    }

    pub fn judged_seconds(&self) -> f64 {
        stats::median(&self.judged_times())
    }

    /// How many cores were at work, on average.
    pub fn busy_cores(&self) -> Option<f64> {
        self.median(|sample| Some(sample.cpu_seconds? / sample.seconds))
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GpuSetUp {
    /// Loading the driver and the compiler, and creating a context.
    pub start_seconds: f64,
    pub compile_seconds: f64,
    /// Locking the pages of pinned memory, which only a first call pays for.
    #[serde(default)]
    pub pin_seconds: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Timing {
    pub cores: usize,
    /// The input at which speed is judged.
    pub scored_input: String,
    /// Further such inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_scored: Vec<String>,
    /// The input at which fewer threads were timed too, if that is not the scored one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub threads_input: Option<String>,
    pub scored_precision: Option<Precision>,
    /// The rung that earns full points.
    pub par: String,
    /// The first rung, if the points for speed start from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plain: Option<String>,
    /// The ladder, lowest first.
    pub rungs: Vec<String>,
    /// The rung that the solution is, if it is one.
    pub same_as: Option<String>,
    /// Present on a card.
    pub set_up: Option<GpuSetUp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mpi: Option<MpiTiming>,
    pub measurements: Vec<Measurement>,
}

/// The solution's speed at the scored input.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SpeedSummary {
    /// The median: of the kernels on a card, and otherwise of the whole call.
    pub seconds: f64,
    pub spread: f64,
    pub work_per_second: f64,
    /// Against the sequential baseline.
    pub speedup: f64,
    /// Whether either side of the speedup was scaled from a smaller input.
    pub speedup_is_estimate: bool,
    /// The highest rung whose speed it matches.
    pub rung: Option<String>,
}

impl Timing {
    /// Whether speed is that of a card's kernels alone.
    pub fn is_of_kernels(&self) -> bool {
        self.set_up.is_some() && !self.measurements.iter().any(|measurement| measurement.host_to_host)
    }

    /// All the measurements of a solution, by a rung's name or as [`SOLUTION`].
    pub fn of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Measurement> {
        let name = if Some(name) == self.same_as.as_deref() { SOLUTION } else { name };
        self.measurements.iter().filter(move |measurement| measurement.solution == name)
    }

    fn at_scored_input<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Measurement> {
        self.of(name).filter(|measurement| {
            measurement.input == self.scored_input && measurement.precision == self.scored_precision
        })
    }

    /// At the scored input, on every core.
    pub fn scored<'a>(&'a self, name: &'a str) -> Option<&'a Measurement> {
        let threads = self.mpi.as_ref().map_or(self.cores, |mpi| mpi.threads);
        self.at_scored_input(name).find(|measurement| measurement.threads == threads)
    }

    /// The same measurements once for each input at which speed is judged, with that one as the scored input.
    pub fn for_each_scored_input(&self) -> impl Iterator<Item = Self> {
        let inputs = [&self.scored_input].into_iter().chain(&self.also_scored);
        inputs.map(|input| Self { scored_input: input.clone(), ..self.clone() })
    }

    /// The same measurements, with the input at which fewer threads were timed as the scored input.
    #[must_use]
    pub fn on_threads_input(&self) -> Self {
        Self {
            scored_input: self.threads_input.as_ref().unwrap_or(&self.scored_input).clone(),
            ..self.clone()
        }
    }

    /// The rungs whose times the points follow from.
    pub fn standards(&self) -> Vec<&str> {
        [&self.par].into_iter().chain(&self.plain).map(String::as_str).collect()
    }

    /// What a rung's speed earns, for a chart's label.
    pub fn label(&self, rung: &str) -> String {
        match rung {
            _ if rung == self.par => format!("{rung} (full points)"),
            _ if Some(rung) == self.plain.as_deref() => format!("{rung} (the start)"),
            _ => rung.to_owned(),
        }
    }

    /// The fewest cores on which speed can be judged, away from a card.
    pub fn fewest_cores(&self) -> usize {
        self.mpi.as_ref().map_or(2, |mpi| mpi.fewest_cores)
    }

    /// What speedups are against.
    pub fn baseline_name(&self) -> &str {
        self.mpi.as_ref().and_then(|mpi| mpi.baseline.as_deref()).unwrap_or("the sequential baseline")
    }

    /// Threads and seconds at the scored input, from one thread up; empty unless one thread was timed.
    pub fn scaling(&self, name: &str) -> Vec<(f64, f64)> {
        let mut points: Vec<_> = self
            .at_scored_input(name)
            .map(|measurement| (measurement.threads as f64, measurement.seconds()))
            .collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        if points.first().is_some_and(|&(threads, _)| threads == 1.0) { points } else { Vec::new() }
    }

    pub fn summary(&self) -> Option<SpeedSummary> {
        let own = self.scored(SOLUTION)?;
        let baseline = self.scored(BASELINE)?;
        let seconds = own.judged_seconds();
        let is_matched = |rung: &&String| {
            self.scored(rung).is_some_and(|rung| rung.judged_seconds() >= FULL_SHARE * seconds)
        };
        Some(SpeedSummary {
            seconds,
            spread: stats::spread(&own.judged_times()),
            work_per_second: own.work / seconds,
            speedup: baseline.seconds() / seconds,
            speedup_is_estimate: own.estimate || baseline.estimate,
            rung: self.same_as.clone().or_else(|| self.rungs.iter().rfind(is_matched).cloned()),
        })
    }
}

/// This share of par's speed earns full points, so that an equal solution never loses any to noise.
pub const FULL_SHARE: f64 = 0.9;

/// How an mpi track was timed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MpiTiming {
    pub library: String,
    /// At the scored input: the ranks, and the threads of each.
    pub ranks: usize,
    pub threads: usize,
    pub uses_threads: bool,
    /// What speedups are against, if not a sequential program.
    pub baseline: Option<String>,
    /// With fewer, points for speed are withheld.
    pub fewest_cores: usize,
    pub sent: Vec<Sent>,
    /// Present if the ranks were spread over several hosts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<ClusterTiming>,
}

/// What a solution sends in one call on the scored input.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sent {
    pub solution: String,
    /// Of all ranks together.
    pub messages: u64,
    /// Of the rank that sends most.
    pub most_bytes: u64,
}
