//! What to ask Slurm for: from the course file, from flags, and from what the cluster has.

use std::num::{NonZeroU32, NonZeroUsize};

use parlab_base::error::{Error, Result};
use parlab_base::terminal;
use parlab_lab::Track;
use serde::Deserialize;

use super::nodes::Node;
use super::partitions::{self, Barrier};
use super::request::Request;
use super::survey::{Cluster, sentence};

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
    pub nodes: Option<NonZeroU32>,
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
    fn request(&self, wants_gpu: bool, minutes: u32) -> Result<Request> {
        let cluster = Cluster::survey(&self.as_named(minutes))?;
        let (request, passed_over) = self.request_among(&cluster, wants_gpu, minutes, partitions::refusal)?;
        passed_over.iter().for_each(|why| terminal::note(why));
        Ok(request)
    }

    /// The same for a task of these `tracks`.
    pub fn request_for(&self, tracks: &[Track], wants_gpu: bool, minutes: u32) -> Result<Request> {
        let nodes = self.nodes.filter(|_| tracks.contains(&Track::Mpi)).map_or(1, u32::from);
        Ok(Request { nodes, ..self.request(wants_gpu, minutes)? })
    }

    /// A request for the partition that was named, or else for the best that is open. With it come sentences on
    /// what the user would not expect.
    fn request_among(
        &self,
        cluster: &Cluster,
        wants_gpu: bool,
        minutes: u32,
        refusal: impl Fn(&Request) -> Option<String>,
    ) -> Result<(Request, Vec<String>)> {
        let wants_gpu = wants_gpu && self.gpus != Some(0);
        let request =
            |partition: Option<String>| self.request_in(partition, &cluster.nodes, wants_gpu, minutes);
        let named = self.gpu_partition.clone().filter(|_| wants_gpu).or(self.partition.clone());
        let named = request(None).option("--partition", "-p").or(named);
        if named.is_some() || cluster.nodes.is_empty() {
            let doubts = named.as_deref().map(|names| cluster.check_named(names)).transpose()?;
            return Ok((request(named), doubts.unwrap_or_default()));
        }
        let candidates = cluster.candidates(wants_gpu);
        let request_for =
            |node: &Node| request((!node.is_in_default_partition).then(|| node.partition.clone()));
        let is_only_choice = candidates.iter().filter(|node| cluster.obstacle(node).is_none()).count() == 1;
        let mut passed_over = Vec::new();
        for node in &candidates {
            let refused =
                || refusal(&request_for(node)).map(|said| format!("does not take this job ({said})"));
            let Some(obstacle) = cluster.obstacle(node).or_else(|| (!is_only_choice).then(refused).flatten())
            else {
                // Other people's partitions are news only to one who goes without a card because of them.
                passed_over.retain(|&(is_default, _)| is_default || wants_gpu && node.gpus == 0);
                return Ok((request_for(node), passed_over.into_iter().map(|(_, why)| why).collect()));
            };
            passed_over.push((node.is_in_default_partition, sentence(&node.partition, &obstacle)));
        }
        // Slurm has the last word on accounts, and on a job that is itself at fault.
        let may_run = |node: &&&Node| {
            node.is_in_service() && cluster.barriers.get(&node.partition).is_none_or(Barrier::is_doubtful)
        };
        let best = candidates.iter().filter(may_run).min_by_key(|node| cluster.obstacle(node).is_some());
        let Some(node) = best else {
            let reasons: Vec<_> = passed_over.into_iter().map(|(_, why)| why).collect();
            return Err(Error::machine(format!(
                "Slurm has no partition that is up and open to you; try later, or name one with --partition. {}",
                reasons.join(" ")
            )));
        };
        Ok((request_for(node), cluster.check_named(&node.partition)?))
    }

    /// A request that fits the nodes of `partition`, or of the default one.
    fn request_in(&self, partition: Option<String>, all: &[Node], wants_gpu: bool, minutes: u32) -> Request {
        let is_offered = |node: &&Node| match &partition {
            Some(names) => names.split(',').any(|name| name == node.partition),
            None => node.is_in_default_partition,
        };
        let mut offered: Vec<_> = all.iter().filter(is_offered).collect();
        let is_named = self.partition.is_some() || self.gpu_partition.is_some();
        let has_gpu = offered.iter().any(|node| node.gpus > 0 && (is_named || node.is_in_service()));
        let gpus = if wants_gpu { self.gpus.unwrap_or(has_gpu.into()) } else { 0 };
        offered.retain(|node| gpus == 0 || node.gpus > 0);
        Request {
            nodes: 1,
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
        }
    }

    /// A request without a card, in which nothing is chosen to suit the cluster.
    pub(crate) fn as_named(&self, minutes: u32) -> Request {
        self.request_in(self.partition.clone(), &[], false, minutes)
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
        let cluster = Cluster { nodes: vec![cpu, gpu], ..Cluster::default() };
        let request =
            toml::from_str::<Settings>(settings).unwrap().request_among(&cluster, wants_gpu, 60, |_| None);
        request.map_or_else(|error| error.message, |(request, _)| request.flags()[3..].join(" "))
    }

    #[test]
    fn flags_override_the_course_file() {
        let course = "partition = 'cpu'\ngpu_partition = 'gpu'\naccount = 'a'\noptions = ['--qos=q']";
        let course: Settings = toml::from_str(course).unwrap();
        let settings = course.with_overrides(Some("debug".into()), None, &["--qos=r".into()]);
        assert_eq!(
            settings.request_among(&Cluster::default(), true, 60, |_| None).unwrap().0.flags()[5..],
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
