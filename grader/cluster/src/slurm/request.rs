//! The resources that a job asks Slurm for.

use std::num::NonZeroU32;

/// One task's share of each of its nodes.
#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub partition: Option<String>,
    pub account: Option<String>,
    /// Only the mpi track has a use for more than one.
    pub nodes: u32,
    pub gpus: u32,
    pub cpus: u32,
    pub memory_mb: Option<NonZeroU32>,
    pub minutes: u32,
    pub exclusive: bool,
    /// They come last, and so win.
    pub options: Vec<String>,
}

impl Request {
    /// The smallest request that lands on the same kind of node, so that it waits little.
    pub fn for_probe(&self) -> Self {
        Self { nodes: 1, cpus: 1, minutes: self.minutes.min(2), exclusive: false, ..self.clone() }
    }

    /// The last value that `options` give to a flag, in any of Slurm's spellings.
    pub(super) fn option(&self, long: &str, short: &str) -> Option<String> {
        let value = |(at, option): (usize, &String)| match option == long || option == short {
            true => self.options.get(at + 1).cloned(),
            false => {
                option.strip_prefix(&format!("{long}=")).or(option.strip_prefix(short)).map(str::to_owned)
            }
        };
        self.options.iter().enumerate().rev().find_map(value)
    }

    /// For `sbatch` and `srun` alike.
    pub fn flags(&self) -> Vec<String> {
        let fixed = [
            format!("--nodes={}", self.nodes),
            format!("--ntasks={}", self.nodes),
            "--export=ALL".to_owned(),
        ];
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
