//! The doctor inside a job on each of Slurm's nodes, since what works in a shell may not work there.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;

use super::{Check, Demands, FORMAT, Health, Status, tools};
use crate::error::{Error, OrMachine, Result};
use crate::terminal::{self, PLAIN, Text};
use crate::words;

const JOBS_AT_ONCE: usize = 32;
const JOB_MINUTES: u64 = 10;
/// The states, as `sinfo` begins them, of a node that takes no job.
const OUT_OF_SERVICE: [&str; 6] = ["down", "drain", "fail", "inval", "maint", "unknown"];

/// Where the jobs go.
#[derive(Debug)]
pub struct Queue {
    pub partition: Option<String>,
    pub account: Option<String>,
    /// How long a job may wait for its node.
    pub wait: Duration,
}

#[derive(Debug, Serialize)]
pub struct Node {
    pub node: String,
    pub partition: String,
    /// Slurm's word for it.
    pub state: String,
    /// The cards that Slurm believes it has.
    pub gpus: u32,
    pub status: Status,
    /// Its warnings and faults, or why it was not reached.
    pub problems: Vec<Check>,
    pub report: Option<Health>,
    #[serde(skip)]
    reason: String,
}

#[derive(Debug, Serialize)]
pub struct Cluster {
    pub format: u32,
    pub healthy: bool,
    pub nodes: Vec<Node>,
}

/// The cards in a list of resources such as `gpu:a100:2(S:0,1),shard:8`.
fn count_gpus(resources: &str) -> u32 {
    let count =
        |one: &str| one.strip_prefix("gpu:")?.split('(').next()?.rsplit(':').next()?.parse::<u32>().ok();
    resources.split(',').filter_map(count).sum()
}

/// Each node once, under the default partition if it is in that.
fn list_nodes(queue: &Queue, time_limit: Duration) -> Result<Vec<Node>> {
    let partition = queue.partition.as_ref().map(|name| format!("--partition={name}"));
    let arguments: Vec<_> =
        ["--noheader", "--Node", "--format=%N|%P|%T|%G|%E"].into_iter().chain(partition.as_deref()).collect();
    let table = tools::ask("sinfo", &arguments, time_limit)
        .ok_or_else(|| {
            Error::machine("sinfo was not found; run this on a cluster's login node, or leave --slurm out")
        })?
        .map_err(|why| {
            Error::machine(format!(
                "Slurm does not answer ({}); see `scontrol ping`",
                tools::first_line(&why)
            ))
        })?;
    let mut nodes = BTreeMap::new();
    for row in table.lines() {
        let [name, partition, state, resources, reason] = row.splitn(5, '|').collect::<Vec<_>>()[..] else {
            continue;
        };
        if partition.ends_with('*') || !nodes.contains_key(name) {
            let node = Node {
                node: name.to_owned(),
                partition: partition.trim_end_matches('*').to_owned(),
                state: state.to_owned(),
                gpus: count_gpus(resources),
                status: Status::Ok,
                problems: Vec::new(),
                report: None,
                reason: reason.to_owned(),
            };
            nodes.insert(name, node);
        }
    }
    match &queue.partition {
        _ if !nodes.is_empty() => Ok(nodes.into_values().collect()),
        Some(name) => {
            Err(Error::usage(format!("Slurm has no node in a partition `{name}`; `sinfo` lists them")))
        }
        None => Err(Error::machine("Slurm has no nodes; see `sinfo`")),
    }
}

impl Node {
    fn visit(&self, program: &str, queue: &Queue, demands: &Demands) -> Result<Health, Check> {
        let problem = |status, diagnosis, text| Check::problem("job", status, diagnosis, text);
        if OUT_OF_SERVICE.iter().any(|state| self.state.starts_with(state)) {
            let text = format!(
                "Slurm has it as {} ({}); see `scontrol show node {}`",
                self.state, self.reason, self.node
            );
            return Err(problem(Status::Fault, "node-down", text));
        }
        let mut words = vec![
            "--job-name=parlab-doctor".to_owned(),
            "--nodes=1".to_owned(),
            "--ntasks=1".to_owned(),
            format!("--nodelist={}", self.node),
            format!("--partition={}", self.partition),
            format!("--time={JOB_MINUTES}"),
            format!("--immediate={}", queue.wait.as_secs()),
        ];
        words.extend(queue.account.iter().map(|account| format!("--account={account}")));
        words.extend((self.gpus > 0).then(|| format!("--gres=gpu:{}", self.gpus)));
        words.extend([program, "doctor", "--json"].map(str::to_owned));
        words.push(format!("--cards={}", self.gpus.max(demands.cards)));
        words.push(format!("--time-limit={}", demands.time_limit.as_secs()));
        words.extend(demands.required.iter().map(|name| format!("--require={name}")));
        let time_limit = queue.wait + Duration::from_secs(60 * (JOB_MINUTES + 1));
        let printed = tools::ask("srun", &words.iter().map(String::as_str).collect::<Vec<_>>(), time_limit)
            .map_or_else(
                || "srun was not found".to_owned(),
                |answer| answer.unwrap_or_else(|printed| printed),
            );
        // Slurm's own remarks are mixed in. The document's lines are its braces and those that are indented.
        let (document, remarks): (Vec<_>, Vec<_>) =
            printed.lines().partition(|line| line.starts_with(['{', '}', ' ']));
        let document = document.concat();
        if let Some(Ok(health)) = document.find('{').map(|start| serde_json::from_str(&document[start..])) {
            return Ok(health);
        }
        let was_busy =
            ["nodes are busy", "timed out", "Immediate execution impossible", "temporarily unavailable"];
        if was_busy.iter().any(|phrase| printed.contains(phrase)) {
            let text =
                format!("it was still busy after {:?}; try again later, or give a longer --wait", queue.wait);
            return Err(problem(Status::Warning, "node-busy", text));
        }
        let text = format!(
            "the job gave no report ({}); check --partition and --account, and that the node can run {program}",
            remarks
                .iter()
                .find(|line| !line.contains("job ") || line.contains("error"))
                .unwrap_or(&"it printed nothing")
        );
        Err(problem(Status::Fault, "job-failed", text))
    }

    fn row(&self) -> Vec<(anstyle::Style, String)> {
        let (style, status) = self.status.label();
        let of_report =
            |cell: &dyn Fn(&Health) -> String| (PLAIN, self.report.as_ref().map(cell).unwrap_or_default());
        let cards = |health: &Health| {
            let sound = health.cards.iter().filter(|card| card.sound == Some(true)).count();
            let name = health.cards.first().map(|card| format!(" ({})", card.info.name)).unwrap_or_default();
            format!("{sound} of {}{name}", health.cards.len().max(self.gpus as usize))
        };
        let problems: Vec<_> = self.problems.iter().filter_map(|check| check.diagnosis.as_deref()).collect();
        vec![
            (terminal::BOLD, self.node.clone()),
            (style, status.to_owned()),
            (PLAIN, self.state.clone()),
            of_report(&|health| health.processor.cores_online.to_string()),
            of_report(&|health| health.processor.simd.clone()),
            of_report(&cards),
            (PLAIN, problems.join(", ")),
        ]
    }
}

impl Cluster {
    pub fn examine(queue: &Queue, demands: &Demands) -> Result<Self> {
        let mut nodes = list_nodes(queue, demands.time_limit)?;
        let program = std::env::current_exe().or_machine("find this program")?;
        terminal::stage(&format!("Running a job on {}", words::counted(nodes.len(), "node", "nodes")));
        let examine = |node: &mut Node| {
            match node.visit(&program.to_string_lossy(), queue, demands) {
                Ok(health) => {
                    node.problems.extend(
                        health.checks.iter().filter(|check| check.status >= Status::Warning).cloned(),
                    );
                    node.report = Some(health);
                }
                Err(problem) => node.problems.push(problem),
            }
            node.status = node.problems.iter().map(|check| check.status).max().unwrap_or(Status::Ok);
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(JOBS_AT_ONCE.min(nodes.len())).build();
        pool.or_machine("start threads")?.install(|| nodes.par_iter_mut().with_max_len(1).for_each(examine));
        Ok(Self { format: FORMAT, healthy: nodes.iter().all(|node| node.status != Status::Fault), nodes })
    }

    pub fn render(&self) -> Text {
        let mut text = Text::default();
        let rows: Vec<_> = self.nodes.iter().map(Node::row).collect();
        text.table(&["node", "health", "state", "cores", "SIMD", "sound cards", "problems"], &rows);
        for node in self.nodes.iter().filter(|node| !node.problems.is_empty()) {
            text.blank().line(terminal::BOLD, &node.node);
            node.problems.iter().for_each(|check| check.write(&mut text));
        }
        text
    }
}
