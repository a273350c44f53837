//! The doctor inside a job on each of Slurm's nodes, since what works in a shell may not work there.

use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;
use parlab_base::terminal::{self, PLAIN, Text};
use rayon::prelude::*;
use serde::Serialize;

use super::check::{Check, Status};
use super::diagnosis::Diagnosis;
use super::machine::{FORMAT, MachineReport};
use super::process::output_of;
use super::requirements::Requirements;
use crate::slurm::nodes::Node;
use crate::slurm::survey::Cluster;
use crate::slurm::{Request, Settings};

const JOBS_AT_ONCE: usize = 32;
const JOB_MINUTES: u32 = 10;

#[derive(Debug, Serialize)]
struct NodeReport {
    #[serde(rename = "node")]
    name: String,
    partition: String,
    /// Slurm's word for it.
    state: String,
    /// The cards that Slurm believes it has.
    gpus: u32,
    status: Status,
    /// Its warnings and faults, or why it was not reached.
    problems: Vec<Check>,
    report: Option<MachineReport>,
}

#[derive(Debug, Serialize)]
pub struct ClusterReport {
    format: u32,
    pub healthy: bool,
    nodes: Vec<NodeReport>,
}

/// Each node of the partitions asked for once, under one that is open if it is in any, and by choice the default.
fn choose_nodes(cluster: &Cluster, request: &Request) -> Result<Vec<Node>> {
    request.partition.as_deref().map(|names| cluster.check_known(names)).transpose()?;
    let is_wanted = |node: &Node| {
        request.partition.as_ref().is_none_or(|names| names.split(',').any(|name| name == node.partition))
    };
    let mut chosen: Vec<_> = cluster.nodes.iter().filter(|node| is_wanted(node)).cloned().collect();
    chosen.sort_by_key(|node| {
        (node.name.clone(), cluster.barriers.contains_key(&node.partition), !node.is_in_default_partition)
    });
    chosen.dedup_by(|later, first| later.name == first.name);
    if chosen.is_empty() { Err(Error::machine("Slurm has no nodes; see `sinfo`")) } else { Ok(chosen) }
}

/// The job that runs `parlab doctor` on a node.
struct DoctorJob<'a> {
    program: String,
    cluster: &'a Cluster,
    request: Request,
    /// How long a job may wait for its node.
    wait: Duration,
    requirements: &'a Requirements,
}

impl DoctorJob<'_> {
    /// The node's own report, or the problem that kept it from giving one.
    fn run_on(&self, node: &Node) -> Result<MachineReport, Check> {
        let Self { program, wait, requirements, .. } = self;
        let problem = |status, diagnosis, text| Check::problem("job", status, diagnosis, text);
        if !node.is_in_service() {
            let text = format!(
                "Slurm has it as {} ({}); see `scontrol show node {}`",
                node.state, node.reason, node.name
            );
            return Err(problem(Status::Fault, Diagnosis::NodeDown, text));
        }
        // A partition that the user has named gets its job, and Slurm's own answer.
        let barrier = self.cluster.barriers.get(&node.partition).filter(|_| self.request.partition.is_none());
        if let Some(barrier) = barrier {
            let text = format!(
                "no job was sent, because its partition `{}` {barrier}; --partition sends one all the same",
                node.partition
            );
            return Err(problem(Status::Warning, Diagnosis::PartitionClosed, text));
        }
        let minutes = node.max_minutes.unwrap_or(JOB_MINUTES).min(JOB_MINUTES);
        let partition = Some(node.partition.clone());
        let mut arguments =
            Request { partition, gpus: node.gpus, cpus: 1, minutes, ..self.request.clone() }.flags();
        arguments.extend([format!("--nodelist={}", node.name), format!("--immediate={}", wait.as_secs())]);
        arguments.extend(["--job-name=doctor-parlab", program, "doctor", "--json"].map(str::to_owned));
        arguments.push(format!("--cards={}", node.gpus.max(requirements.cards)));
        arguments.push(format!("--time-limit={}", requirements.time_limit.as_secs()));
        arguments.extend(requirements.checks.iter().map(|name| format!("--require={name}")));
        let time_limit = *wait + Duration::from_secs(60 * u64::from(minutes + 1));
        let printed =
            output_of("srun", &arguments.iter().map(String::as_str).collect::<Vec<_>>(), time_limit)
                .unwrap_or_else(|error| error.to_string());
        // Slurm's own remarks are mixed in. The document's lines are its braces and those that are indented.
        let (document, remarks): (Vec<_>, Vec<_>) =
            printed.lines().partition(|line| line.starts_with(['{', '}', ' ']));
        let document = document.concat();
        if let Some(Ok(report)) = document.find('{').map(|start| serde_json::from_str(&document[start..])) {
            return Ok(report);
        }
        let busy_phrases =
            ["nodes are busy", "timed out", "Immediate execution impossible", "temporarily unavailable"];
        if busy_phrases.iter().any(|phrase| printed.contains(phrase)) {
            let text = format!("it was still busy after {wait:?}; try again later, or give a longer --wait");
            return Err(problem(Status::Warning, Diagnosis::NodeBusy, text));
        }
        let text = format!(
            "the job gave no report ({}); check --partition and --account, and that the node can run {program}",
            remarks
                .iter()
                .find(|line| !line.contains("job ") || line.contains("error"))
                .unwrap_or(&"it printed nothing")
        );
        Err(problem(Status::Fault, Diagnosis::JobFailed, text))
    }
}

impl NodeReport {
    fn new(node: Node, outcome: Result<MachineReport, Check>) -> Self {
        let (problems, report) = match outcome {
            Ok(report) => (
                report.checks.iter().filter(|check| check.status >= Status::Warning).cloned().collect(),
                Some(report),
            ),
            Err(problem) => (vec![problem], None),
        };
        let status = problems.iter().map(|check| check.status).max().unwrap_or(Status::Ok);
        Self {
            name: node.name,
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
        let of_report = |cell: &dyn Fn(&MachineReport) -> String| {
            (PLAIN, self.report.as_ref().map(cell).unwrap_or_default())
        };
        let cards = |report: &MachineReport| {
            let passed = report.cards.iter().filter(|card| card.passed == Some(true)).count();
            let name = report.cards.first().map(|card| format!(" ({})", card.info.name)).unwrap_or_default();
            format!("{passed} of {}{name}", report.cards.len().max(self.gpus as usize))
        };
        let problems: Vec<_> =
            self.problems.iter().filter_map(|check| Some(check.diagnosis?.to_string())).collect();
        vec![
            (terminal::BOLD, self.name.clone()),
            (style, status.to_owned()),
            (PLAIN, self.state.clone()),
            of_report(&|report| report.processor.cores_online.to_string()),
            of_report(&|report| report.processor.simd.clone()),
            of_report(&cards),
            (PLAIN, problems.join(", ")),
        ]
    }
}

impl ClusterReport {
    pub fn collect(settings: &Settings, wait: Duration, requirements: &Requirements) -> Result<Self> {
        let request = settings.as_named(JOB_MINUTES);
        let cluster = Cluster::survey(&request)?;
        let nodes = choose_nodes(&cluster, &request)?;
        let program = std::env::current_exe().or_machine("find this program")?.to_string_lossy().into_owned();
        let job = DoctorJob { program, cluster: &cluster, request, wait, requirements };
        terminal::stage(&format!("Running a job on {}", format::counted(nodes.len(), "node", "nodes")));
        let report_on = |node| {
            let outcome = job.run_on(&node);
            NodeReport::new(node, outcome)
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(JOBS_AT_ONCE.min(nodes.len())).build();
        let nodes: Vec<_> = pool
            .or_machine("start threads")?
            .install(|| nodes.into_par_iter().with_max_len(1).map(report_on).collect());
        Ok(Self { format: FORMAT, healthy: nodes.iter().all(|node| node.status != Status::Fault), nodes })
    }

    pub fn render(&self) -> Text {
        let mut text = Text::default();
        let rows: Vec<_> = self.nodes.iter().map(NodeReport::row).collect();
        text.table(&["node", "health", "state", "cores", "SIMD", "sound cards", "problems"], &rows);
        for node in self.nodes.iter().filter(|node| !node.problems.is_empty()) {
            text.blank().line(terminal::BOLD, &node.name);
            node.problems.iter().for_each(|check| check.write(&mut text));
        }
        text
    }
}
