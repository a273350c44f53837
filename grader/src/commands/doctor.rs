//! `parlab doctor`.

use std::time::Duration;

use clap::builder::Resettable;
use clap::{Args, value_parser};
use parlab_base::error::{Exit, Result};
use parlab_base::terminal::{self, Text};
use parlab_cluster::doctor::{ClusterReport, MachineReport, OPTIONAL_CHECKS, Requirements};
use parlab_cluster::slurm::Settings;
use serde::Serialize;

use super::options::MachineOptions;
use super::slurm_options::SlurmOptions;

/// Say what this machine has, test its cards, and name the fix for each fault
#[derive(Debug, Args)]
#[command(after_help = "It changes nothing, and exits with 3 if it finds a fault.\n\n\
    Examples:\n  parlab doctor\n  parlab doctor --cards 2 --require mpi --json\n  parlab doctor --slurm --partition teaching")]
#[command(mut_arg("slurm", |flag| flag.conflicts_with(Resettable::Reset).help("Examine each node from inside a job")))]
pub struct Doctor {
    /// Count fewer working cards than this as a fault
    #[arg(long, value_name = "N", default_value_t = 0)]
    cards: u32,
    /// Count it as a fault if any of these checks is not ok
    #[arg(long, value_name = "CHECK,...", value_delimiter = ',', value_parser = OPTIONAL_CHECKS)]
    require: Vec<String>,
    /// How long the driver, a card or a tool may take to answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = value_parser!(u32).range(1..))]
    time_limit: u32,
    /// Also start ranks on the hosts that this file lists [default: those of the Slurm job, if this is in one]
    #[arg(long, value_name = "FILE", conflicts_with = "slurm")]
    hosts: Option<std::path::PathBuf>,
    /// Take the program for that from this file of `parlab build`, and need no Rust here
    #[arg(long, value_name = "FILE", conflicts_with = "slurm")]
    bundle: Option<std::path::PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    cluster: SlurmOptions,
    /// How long a job may wait for its node
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u16).range(1..), requires = "slurm")]
    wait: u16,
}

impl Doctor {
    pub fn run(self) -> Result<Exit> {
        let time_limit = Duration::from_secs(self.time_limit.into());
        let requirements = Requirements { checks: self.require.clone(), cards: self.cards, time_limit };
        let healthy = if self.cluster.slurm {
            let wait = Duration::from_secs(self.wait.into());
            let report =
                ClusterReport::collect(&self.cluster.over(Settings::default()), wait, &requirements)?;
            self.print(&report, report.render())?;
            report.healthy
        } else {
            let context = MachineOptions {
                hosts: self.hosts.clone(),
                bundle: self.bundle.clone(),
                offline: true,
                ..MachineOptions::default()
            }
            .context()?;
            let report = MachineReport::collect(&requirements).with_ranks(&context)?;
            self.print(&report, report.render())?;
            report.healthy
        };
        Ok(if healthy { Exit::Passed } else { Exit::Machine })
    }

    fn print(&self, report: &impl Serialize, text: Text) -> Result<()> {
        terminal::clear_progress();
        if self.json {
            return terminal::print_json(report);
        }
        text.print();
        Ok(())
    }
}
