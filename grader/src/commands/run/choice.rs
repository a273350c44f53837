//! Which solution to run on the user's own data, and where.

use std::time::Duration;

use clap::Args;
use parlab_cuda::Mode;

use crate::commands::options::{self, MachineOptions, SolutionOptions};
use crate::context::Context;
use crate::course::{Assignment, REFERENCE, Submission, Track};
use crate::error::Result;
use crate::run::{Call, Runner};
use crate::{os, terminal};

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
    /// Threads for rayon [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub machine: MachineOptions,
}

pub struct Chosen {
    pub assignment: Assignment,
    pub submission: Submission,
    pub track: Track,
}

impl Choice {
    pub fn choose(&self, context: &Context) -> Result<Chosen> {
        let assignment = options::open_lab(context.builder.bundle(), &self.lab)?;
        let submission = if self.solution.is_given() {
            self.solution.submission(context.builder.bundle(), &assignment)?
        } else {
            assignment.shipped(REFERENCE)?
        };
        let usual = if self.machine.names_device() { Track::Gpu } else { assignment.baseline_track() };
        let track = self.track.unwrap_or(usual);
        options::tracks(&assignment, &submission, Some(track))?;
        Ok(Chosen { assignment, submission, track })
    }

    /// By default the cores are shared among `ranks` processes.
    pub fn call(&self, ranks: usize) -> Call {
        let cores = (os::cores() / ranks).max(1);
        Call { threads: self.threads.map_or(cores, usize::from), ..Call::within(TIME_LIMIT) }
    }
}

impl Chosen {
    /// On the simulator, it runs without the checks.
    pub fn runner(&self, context: &Context) -> Result<Runner<'_>> {
        terminal::progress(&format!("{} {}: building", self.assignment.name, self.track));
        let runner = Runner::require(context, &self.assignment, &self.submission, self.track)?;
        Ok(if runner.is_simulated() {
            runner.with_device(|device| device.simulate(Mode::Plain))
        } else {
            runner
        })
    }
}
