//! Which solution to run on the user's own data, and where.

use std::time::Duration;

use clap::Args;
use parlab_base::error::Result;
use parlab_base::{os, terminal};
use parlab_cuda::SimulatorMode;
use parlab_engine::{Context, Solution};
use parlab_lab::{Lab, REFERENCE, Submission, Track};
use parlab_runner::Call;
use parlab_runner::device::lease::Lease;

use crate::commands::options::{self, MachineOptions, SolutionOptions};

/// The user's own data takes as long as it takes.
const TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Debug, Args)]
pub struct Choice {
    /// A built-in name or the path of a lab's folder
    pub lab: String,
    #[command(flatten)]
    pub solution: SolutionOptions,
    /// The track to run [default: cpu, or gpu if --device names one]
    #[arg(long, value_enum)]
    pub track: Option<Track>,
    /// Threads for a cpu solution [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub machine: MachineOptions,
}

pub struct Chosen {
    pub lab: Lab,
    pub submission: Submission,
    pub track: Track,
}

impl Choice {
    pub fn choose(&self, context: &Context) -> Result<Chosen> {
        let lab = options::open_lab(context.builder.bundle(), &self.lab)?;
        let submission = if self.solution.is_given() {
            self.solution.submission(context.builder.bundle(), &lab)?
        } else {
            lab.shipped(REFERENCE)?
        };
        let usual =
            if self.machine.names_device() { Track::Gpu } else { lab.tracks().next().unwrap_or(Track::Cpu) };
        let track = self.track.unwrap_or(usual);
        options::tracks(&lab, &submission, Some(track))?;
        Ok(Chosen { lab, submission, track })
    }

    /// By default the cores are shared among `ranks` processes.
    pub fn call(&self, ranks: usize) -> Call {
        let cores = (os::cores() / ranks).max(1);
        Call { threads: self.threads.map_or(cores, usize::from), ..Call::within(TIME_LIMIT) }
    }
}

impl Chosen {
    /// On the simulator, it runs without the checks.
    pub fn runner(&self, context: &Context) -> Result<Solution<'_>> {
        terminal::progress(&format!("{} {}: building", self.lab.name, self.track));
        let runner = Solution::require(context, &self.lab, &self.submission, self.track, &Lease::default())?;
        Ok(if runner.is_simulated() {
            runner.with_device(|device| device.simulate(SimulatorMode::Plain))
        } else {
            runner
        })
    }
}
