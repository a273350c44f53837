//! The doctor inside a job on each of Slurm's nodes, since what works in a shell may not work there.

use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;
use parlab_base::terminal::{self, PLAIN, Text};
use rayon::prelude::*;
use serde::Serialize;

use super::{Check, Demands, FORMAT, Health, Status, tools};
use crate::slurm::{Request, Settings, nodes};

const JOBS_AT_ONCE: usize = 32;
const JOB_MINUTES: u32 = 10;
/// The states, as `sinfo` begins them, of a node that takes no job.
const OUT_OF_SERVICE: [&str; 6] = ["down", "drain", "fail", "inval", "maint", "unknown"];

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
}

#[derive(Debug, Serialize)]
pub struct Cluster {
    pub format: u32,
    pub healthy: bool,
    pub nodes: Vec<Node>,
}

/// Each node of the partitions asked for once, under the default partition if it is in that.
fn choose_nodes(request: &Request) -> Result<Vec<nodes::Node>> {
    let is_wanted = |node: &nodes::Node| {
        request.partition.as_ref().is_none_or(|names| names.split(',').any(|name| name == node.partition))
    };
    let mut chosen: Vec<_> = nodes::list()?.into_iter().filter(is_wanted).collect();
    chosen.sort_by_key(|node| (node.name.clone(), !node.is_in_default_partition));
    chosen.dedup_by(|later, first| later.name == first.name);
    if chosen.is_empty() { Err(Error::machine("Slurm has no nodes; see `sinfo`")) } else { Ok(chosen) }
}

/// How the doctor is sent to a node.
struct Errand<'a> {
    program: String,
    request: Request,
    /// How long a job may wait for its node.
    wait: Duration,
    demands: &'a Demands,
}

impl Errand<'_> {
    fn visit(&self, node: &nodes::Node) -> Result<Health, Check> {
        let Self { program, wait, demands, .. } = self;
        let problem = |status, diagnosis, text| Check::problem("job", status, diagnosis, text);
        if OUT_OF_SERVICE.iter().any(|state| node.state.starts_with(state)) {
            let text = format!(
                "Slurm has it as {} ({}); see `scontrol show node {}`",
                node.state, node.reason, node.name
            );
            return Err(problem(Status::Fault, "node-down", text));
        }
        let minutes = node.most_minutes.unwrap_or(JOB_MINUTES).min(JOB_MINUTES);
        let partition = Some(node.partition.clone());
        let mut words =
            Request { partition, gpus: node.gpus, cpus: 1, minutes, ..self.request.clone() }.flags();
        words.extend([format!("--nodelist={}", node.name), format!("--immediate={}", wait.as_secs())]);
        words.extend(["--job-name=doctor-parlab", program, "doctor", "--json"].map(str::to_owned));
        words.push(format!("--cards={}", node.gpus.max(demands.cards)));
        words.push(format!("--time-limit={}", demands.time_limit.as_secs()));
        words.extend(demands.required.iter().map(|name| format!("--require={name}")));
        let time_limit = *wait + Duration::from_secs(60 * u64::from(minutes + 1));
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
            let text = format!("it was still busy after {wait:?}; try again later, or give a longer --wait");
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
}

impl Node {
    fn new(node: nodes::Node, visit: Result<Health, Check>) -> Self {
        let (problems, report) = match visit {
            Ok(health) => (
                health.checks.iter().filter(|check| check.status >= Status::Warning).cloned().collect(),
                Some(health),
            ),
            Err(problem) => (vec![problem], None),
        };
        let status = problems.iter().map(|check| check.status).max().unwrap_or(Status::Ok);
        Self {
            node: node.name,
            partition: node.partition,
            state: node.state,
            gpus: node.gpus,
            status,
            problems,
            report,
        }
    }

    fn row(&self) -> Vec<(anstyle::Style, String)> {
        let (style, status) = self.status.label();
        let of_report = |sandbox: &dyn Fn(&Health) -> String| {
            (PLAIN, self.report.as_ref().map(sandbox).unwrap_or_default())
        };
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
    pub fn examine(settings: &Settings, wait: Duration, demands: &Demands) -> Result<Self> {
        let request = settings.request(false, JOB_MINUTES)?;
        let nodes = choose_nodes(&request)?;
        let program = std::env::current_exe().or_machine("find this program")?.to_string_lossy().into_owned();
        let errand = Errand { program, request, wait, demands };
        terminal::stage(&format!("Running a job on {}", format::counted(nodes.len(), "node", "nodes")));
        let examine = |node| {
            let visit = errand.visit(&node);
            Node::new(node, visit)
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(JOBS_AT_ONCE.min(nodes.len())).build();
        let nodes: Vec<_> = pool
            .or_machine("start threads")?
            .install(|| nodes.into_par_iter().with_max_len(1).map(examine).collect());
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
