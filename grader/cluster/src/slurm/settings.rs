//! What to ask Slurm for: from the course file, from flags, and from what the cluster has.

use std::num::{NonZeroU32, NonZeroUsize};

use clap::Args;
use parlab_base::error::{Error, Result};
use parlab_base::format;
use serde::Deserialize;

use super::nodes::{self, Node};

/// Enough to show a parallel speedup, and few enough to share a node.
const CPUS: u32 = 4;

/// `[slurm]` in a course file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    partition: Option<String>,
    gpu_partition: Option<String>,
    account: Option<String>,
    gpus: Option<u32>,
    cpus: Option<NonZeroU32>,
    memory_mb: Option<NonZeroU32>,
    minutes: Option<NonZeroU32>,
    exclusive: bool,
    options: Vec<String>,
    pub target_cpu: Option<String>,
    pub per_task: Option<NonZeroUsize>,
    pub array_size: Option<NonZeroUsize>,
    pub most_running: Option<NonZeroUsize>,
}

#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "On a cluster")]
pub struct SlurmOptions {
    /// Build here, and run on the cluster's nodes
    #[arg(long, conflicts_with = "bundle")]
    pub slurm: bool,
    /// The partition to run in
    #[arg(long, value_name = "NAME", requires = "slurm")]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", requires = "slurm")]
    account: Option<String>,
    /// Any other option of sbatch or srun, such as --slurm-option=--qos=course
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    slurm_option: Vec<String>,
}

impl SlurmOptions {
    /// `settings`, with these flags in force.
    pub fn over(&self, mut settings: Settings) -> Settings {
        if self.partition.is_some() {
            settings.partition = self.partition.clone();
            settings.gpu_partition = None;
        }
        settings.account = self.account.clone().or(settings.account);
        settings.options.extend_from_slice(&self.slurm_option);
        settings
    }
}

/// One task's share of one node.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub partition: Option<String>,
    pub account: Option<String>,
    pub gpus: u32,
    pub cpus: u32,
    pub memory_mb: Option<NonZeroU32>,
    pub minutes: u32,
    pub exclusive: bool,
    /// They come last, and so win.
    pub options: Vec<String>,
}

impl Settings {
    /// What a task asks for. `minutes` serves if no limit is set, and the partition allows it.
    pub fn request(&self, wants_gpu: bool, minutes: u32) -> Result<Request> {
        self.request_among(&nodes::list()?, wants_gpu, minutes)
    }

    fn request_among(&self, all: &[Node], wants_gpu: bool, minutes: u32) -> Result<Request> {
        let wants_gpu = wants_gpu && self.gpus != Some(0);
        let mut partition = self.gpu_partition.clone().filter(|_| wants_gpu).or(self.partition.clone());
        if partition.is_none()
            && wants_gpu
            && !all.iter().any(|node| node.is_in_default_partition && node.gpus > 0)
        {
            partition = all.iter().find(|node| node.gpus > 0).map(|node| node.partition.clone());
        }
        let mut known: Vec<_> = all.iter().map(|node| node.partition.as_str()).collect();
        known.sort_unstable();
        known.dedup();
        let named: Vec<_> = partition.iter().flat_map(|names| names.split(',')).collect();
        if let Some(unknown) = named.iter().find(|name| !known.is_empty() && !known.contains(name)) {
            return Err(Error::usage(format!(
                "Slurm has no partition `{unknown}`; {}",
                format::suggestion(unknown, &known)
            )));
        }
        let is_offered = |node: &&Node| {
            if named.is_empty() {
                node.is_in_default_partition
            } else {
                named.contains(&node.partition.as_str())
            }
        };
        let mut offered: Vec<_> = all.iter().filter(is_offered).collect();
        let has_gpu = offered.iter().any(|node| node.gpus > 0);
        let gpus = if wants_gpu { self.gpus.unwrap_or(has_gpu.into()) } else { 0 };
        offered.retain(|node| gpus == 0 || node.gpus > 0);
        Ok(Request {
            gpus,
            cpus: self
                .cpus
                .map_or_else(|| offered.iter().map(|node| node.cpus).fold(CPUS, u32::min), u32::from),
            minutes: self.minutes.map_or_else(
                || offered.iter().filter_map(|node| node.most_minutes).fold(minutes, u32::min),
                u32::from,
            ),
            partition,
            account: self.account.clone(),
            memory_mb: self.memory_mb,
            exclusive: self.exclusive,
            options: self.options.clone(),
        })
    }
}

impl Request {
    /// The least that lands on the same kind of node, so that it waits little.
    pub fn for_a_look(&self) -> Self {
        Self { cpus: 1, minutes: self.minutes.min(2), exclusive: false, ..self.clone() }
    }

    /// For `sbatch` and `srun` alike.
    pub fn flags(&self) -> Vec<String> {
        let fixed = ["--nodes=1", "--ntasks=1", "--export=ALL"].map(str::to_owned);
        let chosen = [
            Some(format!("--cpus-per-task={}", self.cpus)),
            Some(format!("--time={}", self.minutes)),
            self.partition.as_ref().map(|name| format!("--partition={name}")),
            self.account.as_ref().map(|name| format!("--account={name}")),
            self.memory_mb.map(|megabytes| format!("--mem={megabytes}M")),
            (self.gpus > 0).then(|| format!("--gres=gpu:{}", self.gpus)),
            self.exclusive.then(|| "--exclusive".to_owned()),
        ];
        fixed.into_iter().chain(chosen.into_iter().flatten()).chain(self.options.iter().cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(settings: &str, wants_gpu: bool) -> String {
        let cpu = Node { partition: "cpu".into(), is_in_default_partition: true, cpus: 2, ..Node::default() };
        let gpu = Node {
            partition: "gpu".into(),
            is_in_default_partition: false,
            cpus: 64,
            gpus: 2,
            most_minutes: Some(20),
            ..Node::default()
        };
        let request = toml::from_str::<Settings>(settings).unwrap().request_among(&[cpu, gpu], wants_gpu, 60);
        request.map_or_else(|error| error.message, |request| request.flags()[3..].join(" "))
    }

    #[test]
    fn defaults_fit_the_cluster_and_settings_win() {
        assert_eq!(flags("", false), "--cpus-per-task=2 --time=60");
        assert_eq!(flags("", true), "--cpus-per-task=4 --time=20 --partition=gpu --gres=gpu:1");
        assert_eq!(flags("gpus = 0", true), "--cpus-per-task=2 --time=60");
        assert_eq!(flags("partition = 'cpu'", true), "--cpus-per-task=2 --time=60 --partition=cpu");
        assert_eq!(
            flags(
                "partition = 'cpu'\ngpu_partition = 'gpu'\naccount = 'a'\ngpus = 2\nexclusive = true\noptions = ['--qos=q']",
                true
            ),
            "--cpus-per-task=4 --time=20 --partition=gpu --account=a --gres=gpu:2 --exclusive --qos=q"
        );
        assert_eq!(flags("partition = 'gpus'", true), "Slurm has no partition `gpus`; did you mean `gpu`?");
    }
}
