//! A solution's place on a ladder by estimated times.

use parlab_cuda::Estimate;
use parlab_reference::Precision;
use serde::{Deserialize, Serialize};

use crate::timing::{FULL_SHARE, GpuSetUp, Measurement, SOLUTION, Sample, Timing};

/// A track's estimate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LadderEstimate {
    #[serde(flatten)]
    pub own: Estimate,
    #[serde(flatten)]
    pub input: EstimatedInput,
    /// Whether speed is that of the whole call, and not of the kernels.
    pub host_to_host: bool,
    /// Lowest first.
    pub rungs: Vec<RungEstimate>,
    /// The rung that earns full points, and the one that the solution is, if it is one.
    pub par: String,
    pub same_as: Option<String>,
    /// The card's: bytes read plus written in a copy, and flops in `f32` and in `f64`, each for a second.
    pub ceilings: [f64; 3],
    pub flops_per_work: Option<f64>,
    /// The sequential baseline on this machine, scaled from a smaller input.
    pub baseline_seconds: Option<f64>,
    /// Present if a course gives points for it.
    pub audit: Option<Audit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct EstimatedInput {
    pub input: String,
    pub precision: Option<Precision>,
    pub work: f64,
    /// Each array read once and each output written once.
    pub least_bytes: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RungEstimate {
    pub name: String,
    pub seconds: f64,
    pub total_seconds: f64,
    /// What its kernels move to and from device memory.
    pub memory_bytes: f64,
}

/// An estimate runs only a sample, so before it earns points, the work that it stands for is looked into.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Audit {
    /// Changes with the card's figures.
    pub card_key: String,
    /// Why it cannot be trusted.
    pub doubt: Option<String>,
}

impl RungEstimate {
    pub fn new(name: &str, estimate: &Estimate) -> Self {
        let Estimate { seconds, total_seconds, .. } = *estimate;
        Self {
            name: name.to_owned(),
            seconds,
            total_seconds,
            memory_bytes: estimate.sum(|kernel| kernel.memory_bytes),
        }
    }
}

impl LadderEstimate {
    /// The time that speed is judged by.
    pub fn judged(&self, rung: &RungEstimate) -> f64 {
        if self.host_to_host { rung.total_seconds } else { rung.seconds }
    }

    pub fn solution(&self) -> RungEstimate {
        RungEstimate::new(SOLUTION, &self.own)
    }

    /// The position of the highest rung whose speed it matches.
    pub fn rung_reached(&self) -> Option<usize> {
        let own = self.judged(&self.solution());
        let itself = self.rungs.iter().position(|rung| Some(&rung.name) == self.same_as.as_ref());
        itself.or_else(|| self.rungs.iter().rposition(|rung| self.judged(rung) >= FULL_SHARE * own))
    }

    /// The same times as a card would have given them, for scoring by the same rule.
    pub(crate) fn as_timing(&self) -> Timing {
        let measurement = |rung: &RungEstimate| Measurement {
            solution: rung.name.clone(),
            host_to_host: self.host_to_host,
            samples: vec![Sample {
                seconds: rung.total_seconds,
                kernel_seconds: Some(rung.seconds),
                ..Sample::default()
            }],
            ..Measurement::default()
        };
        Timing {
            par: self.par.clone(),
            plain: self.rungs.first().map(|rung| rung.name.clone()),
            set_up: Some(GpuSetUp { start_seconds: 0.0, compile_seconds: 0.0, pin_seconds: 0.0 }),
            measurements: self.rungs.iter().chain([&self.solution()]).map(measurement).collect(),
            ..Timing::default()
        }
    }
}
