//! The one record of a run. It feeds the terminal, JSON, HTML, plots and every export.

use parlab_base::format;
use parlab_base::layer::Layer;
use parlab_reference::WorkUnit;
use serde::{Deserialize, Serialize};

use crate::score::Score;
use crate::track::TrackReport;
use crate::trajectory::Trajectory;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    /// The version that made it.
    pub parlab: String,
    pub seed: u64,
    pub machine: Machine,
    /// The layers in force; none for the user's own code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confinement: Vec<Layer>,
    pub labs: Vec<LabReport>,
    pub score: Option<Score>,
}

impl Report {
    /// The version of `report.json`.
    pub const FORMAT: u32 = 1;

    pub fn new(machine: Machine, confinement: Vec<Layer>, seed: u64, labs: Vec<LabReport>) -> Self {
        let score = Score::sum(labs.iter().map(|lab| &lab.score));
        Self {
            format: Self::FORMAT,
            parlab: env!("CARGO_PKG_VERSION").to_owned(),
            seed,
            machine,
            confinement,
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

impl std::fmt::Display for Machine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{}, {}, {}",
            self.processor,
            format::counted(self.cores, "core", "cores"),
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
