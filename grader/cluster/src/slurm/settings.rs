//! What to ask Slurm for: from the course file, from flags, and from what the cluster has.

use std::num::{NonZeroU32, NonZeroUsize};

use parlab_base::error::{Error, Result};
use parlab_base::format;
use serde::Deserialize;

use super::nodes::{self, Node};
use super::request::Request;

/// Enough to show a parallel speedup, and few enough to share a node.
const DEFAULT_CPUS: u32 = 4;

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

impl Settings {
    /// These settings under the user's flags. A `partition` serves GPU jobs too, and `options` are added last.
    pub fn with_overrides(
        mut self,
        partition: Option<String>,
        account: Option<String>,
        options: &[String],
    ) -> Self {
        if partition.is_some() {
            self.partition = partition;
            self.gpu_partition = None;
        }
        self.account = account.or(self.account);
        self.options.extend_from_slice(options);
        self
    }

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
                .map_or_else(|| offered.iter().map(|node| node.cpus).fold(DEFAULT_CPUS, u32::min), u32::from),
            minutes: self.minutes.map_or_else(
                || offered.iter().filter_map(|node| node.max_minutes).fold(minutes, u32::min),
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
            max_minutes: Some(20),
            ..Node::default()
        };
        let request = toml::from_str::<Settings>(settings).unwrap().request_among(&[cpu, gpu], wants_gpu, 60);
        request.map_or_else(|error| error.message, |request| request.flags()[3..].join(" "))
    }

    #[test]
    fn flags_override_the_course_file() {
        let course = "partition = 'cpu'\ngpu_partition = 'gpu'\naccount = 'a'\noptions = ['--qos=q']";
        let course: Settings = toml::from_str(course).unwrap();
        let settings = course.with_overrides(Some("debug".into()), None, &["--qos=r".into()]);
        assert_eq!(
            settings.request_among(&[], true, 60).unwrap().flags()[5..],
            ["--partition=debug", "--account=a", "--qos=q", "--qos=r"]
        );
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
