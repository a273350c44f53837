//! The nodes and partitions of the cluster, as one user finds them.

use std::collections::BTreeSet;

use parlab_base::error::{Error, Result};
use parlab_base::format;

use super::nodes::{self, Node};
use super::partitions::{self, Barrier, Barriers};
use super::request::Request;

pub fn sentence(partition: &str, obstacle: &dyn std::fmt::Display) -> String {
    format!("The partition `{partition}` {obstacle}.")
}

#[derive(Debug, Default)]
pub struct Cluster {
    pub nodes: Vec<Node>,
    pub barriers: Barriers,
}

impl Cluster {
    /// For jobs with `request`'s account and options.
    pub fn survey(request: &Request) -> Result<Self> {
        Ok(Self { nodes: nodes::list()?, barriers: partitions::barriers(request)? })
    }

    /// The best node of each partition, in the order in which partitions are tried. The default one comes first,
    /// but a job that wants a card tries all that have one before any that has none.
    pub fn candidates(&self, wants_gpu: bool) -> Vec<&Node> {
        let mut nodes: Vec<_> = self.nodes.iter().collect();
        nodes.sort_by_key(|node| {
            (
                wants_gpu && node.gpus == 0,
                !node.is_in_default_partition,
                !wants_gpu && node.gpus > 0,
                !node.is_in_service(),
            )
        });
        let mut seen = BTreeSet::new();
        let working: BTreeSet<_> =
            nodes.iter().filter(|node| node.is_in_service()).map(|node| &node.partition).collect();
        nodes.retain(|node| {
            let stands_for_its_partition = node.is_in_service() || !working.contains(&node.partition);
            stands_for_its_partition && seen.insert(&node.partition)
        });
        nodes
    }

    pub fn obstacle(&self, candidate: &Node) -> Option<String> {
        let barrier = self.barriers.get(&candidate.partition).map(Barrier::to_string);
        barrier.or((!candidate.is_in_service()).then(|| "has no node in service".to_owned()))
    }

    /// Refuses a list of partitions with a name that Slurm does not know.
    pub fn check_known(&self, names: &str) -> Result<()> {
        let known =
            Vec::from_iter(BTreeSet::from_iter(self.nodes.iter().map(|node| node.partition.as_str())));
        match names.split(',').find(|name| !known.is_empty() && !known.contains(name)) {
            Some(unknown) => Err(Error::usage(format!(
                "Slurm has no partition `{unknown}`; {}",
                format::suggestion(unknown, &known)
            ))),
            None => Ok(()),
        }
    }

    /// Also refuses one in which a job is sure to wait for ever, and returns any reason to fear that it will.
    pub fn check_named(&self, names: &str) -> Result<Vec<String>> {
        self.check_known(names)?;
        // A hidden partition serves those who know its name.
        let barrier =
            |name| Some((name, self.barriers.get(name).filter(|&barrier| *barrier != Barrier::Hidden)?));
        let Some(barriers) = names.split(',').map(barrier).collect::<Option<Vec<_>>>() else {
            return Ok(Vec::new());
        };
        let reasons: Vec<_> = barriers.iter().map(|(name, barrier)| sentence(name, barrier)).collect();
        let reasons = reasons.join(" ");
        if barriers.iter().any(|(_, barrier)| barrier.is_doubtful()) {
            Ok(vec![format!(
                "{reasons} If the job never starts, pass --account or --slurm-option=--qos=NAME."
            )])
        } else {
            Err(Error::machine(format!(
                "no job would start; try later, or name another with --partition. {reasons}"
            )))
        }
    }
}
