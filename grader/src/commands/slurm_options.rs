//! The flags that send a command's work to a Slurm cluster.

use clap::Args;
use parlab_cluster::slurm::Settings;

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "On a cluster")]
pub struct SlurmOptions {
    /// Build here, and run on the cluster's nodes
    #[arg(long, conflicts_with_all = ["bundle", "hosts"])]
    pub slurm: bool,
    /// The partition to run in
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", requires = "slurm")]
    account: Option<String>,
    /// The nodes that a job of an mpi track spreads its ranks over [default: 1]
    #[arg(long, value_name = "N", requires = "slurm")]
    nodes: Option<std::num::NonZeroU32>,
    /// Any other option of sbatch or srun, such as --slurm-option=--qos=course
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    slurm_option: Vec<String>,
}

impl SlurmOptions {
    /// `settings`, with these flags in force.
    pub fn over(&self, mut settings: Settings) -> Settings {
        settings.nodes = self.nodes.or(settings.nodes);
        settings.with_overrides(self.partition.clone(), self.account.clone(), &self.slurm_option)
    }
}
