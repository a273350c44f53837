//! A class on a cluster. Each round builds here what still lacks a result, submits it as job arrays, and waits.
//!
//! The results folder is the only state, so an interrupted run is taken up by waiting for its jobs and going on.

mod monitor;
mod task;

use std::collections::BTreeSet;
use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format::{counted, shell_word};
use parlab_base::{files, terminal};
use parlab_cluster::slurm::{Request, Settings};
use parlab_compile::pack;
use parlab_engine::Context;
use parlab_lab::Track;
use parlab_report::Verdict;
use parlab_runner::device::spec::DeviceChoice;
use task::Task;

use crate::assignment::Assignment;
use crate::grading::{self, GradingJob};
use crate::store::ClassStore;
use crate::stored_result::StoredResult;

pub(crate) use monitor::JobMonitor;
pub use task::TaskFiles;
pub(crate) use task::{FORMAT, TaskSettings};

/// A task lasts minutes with this many, so that starting it costs little and losing it does too.
const PER_TASK: usize = 20;
/// Slurm refuses an index past 1,000 unless it is told otherwise.
const ARRAY_SIZE: usize = 500;
const TASK_MINUTES: u32 = 60;
/// Rounds in a row that may bring no result.
const MAX_STALLED_ROUNDS: u32 = 3;

/// The work of one track, and the nodes that it goes to.
struct TrackBatch {
    track: Track,
    request: Request,
    /// The lowest level among the nodes that have been heard from.
    cpu: Option<String>,
    /// The jobs that still lack a result.
    pending: Vec<GradingJob>,
    /// The tasks of this round.
    sent: Vec<(TaskFiles, Vec<GradingJob>)>,
    /// Nodes that were at fault.
    excluded_nodes: BTreeSet<String>,
}

/// What went wrong on a node.
#[derive(Debug, thiserror::Error)]
#[error("On {node}: {cause}")]
struct NodeFault {
    node: String,
    cause: String,
}

pub(crate) struct Dispatcher<'a> {
    pub context: &'a mut Context,
    pub assignment: &'a Assignment,
    pub store: &'a ClassStore,
    pub settings: Settings,
    pub task_settings: TaskSettings,
    pub monitor: JobMonitor,
}

impl Dispatcher<'_> {
    pub fn run(&mut self, jobs: &[GradingJob]) -> Result<()> {
        files::create_folder(&self.monitor.folder)?;
        self.monitor.clear_cancellation();
        let earlier = self.monitor.queue.list()?.len();
        if earlier > 0 {
            terminal::note(&format!("Taking up {} of an earlier run.", counted(earlier, "task", "tasks")));
            self.monitor.wait()?;
        }
        self.monitor.remove_task_files();
        let mut batches: Vec<_> = jobs
            .chunk_by(|a, b| a.track == b.track)
            .map(|jobs| self.plan_batch(jobs))
            .collect::<Result<_>>()?;
        batches.retain(|batch| !batch.pending.is_empty());
        if !batches.is_empty() {
            let folder = shell_word(&self.store.root);
            terminal::note(&format!(
                "The jobs go on if you interrupt this, and the same command takes them up. To end them: parlab class cancel {folder}"
            ));
        }
        let mut stalled_rounds = 0;
        let mut last_fault = None;
        for round in 1.. {
            if batches.is_empty() || stalled_rounds == MAX_STALLED_ROUNDS {
                break;
            }
            // Smaller tasks get past a time limit, and past one piece of work that brings its task down.
            let per_task =
                (self.settings.per_task.map_or(PER_TASK, usize::from) / 5usize.pow(stalled_rounds)).max(1);
            let refusals: Vec<_> =
                batches.iter_mut().filter_map(|batch| self.send(batch, round, per_task).err()).collect();
            if let Some(refusal) = refusals.into_iter().next() {
                // A limit on a user's jobs refuses only some, and the rest go in the next round.
                if batches.iter().all(|batch| batch.sent.is_empty()) {
                    return Err(refusal);
                }
                terminal::note(&refusal.message);
            }
            self.monitor.wait()?;
            let count_pending = |batches: &[TrackBatch]| {
                batches
                    .iter()
                    .map(|batch| batch.pending.len() + usize::from(batch.cpu.is_none()))
                    .sum::<usize>()
            };
            let before = count_pending(&batches);
            for batch in &mut batches {
                last_fault = self.collect(batch)?.or(last_fault);
            }
            stalled_rounds = if count_pending(&batches) < before { 0 } else { stalled_rounds + 1 };
            batches.retain(|batch| !batch.pending.is_empty());
            self.monitor.remove_task_files();
        }
        if !batches.is_empty() {
            let shared =
                "The nodes must see this parlab, the course file and the results folder at the same paths.";
            let cause = last_fault.map_or_else(
                || format!("{} {shared}", self.monitor.describe_last_log()),
                |fault| fault.to_string(),
            );
            terminal::note(&format!("{MAX_STALLED_ROUNDS} rounds of jobs brought no result. {cause}"));
        }
        Ok(())
    }

    fn plan_batch(&mut self, jobs: &[GradingJob]) -> Result<TrackBatch> {
        let track = jobs[0].track;
        let wants_gpu = track == Track::Gpu && self.task_settings.device != DeviceChoice::Sim;
        let request = self.settings.request_for(&[track], wants_gpu, TASK_MINUTES)?;
        let mut pending = Vec::new();
        for job in jobs {
            let result = self.store.result(&job.path(self.assignment))?;
            pending.extend(
                grading::next_step(self.assignment, result.as_ref(), self.task_settings.timed, || {
                    request.gpus > 0
                })
                .map(|_| job.clone()),
            );
        }
        if track == Track::Gpu && !pending.is_empty() {
            // This fetches the CUDA compiler into the cache, which nodes often share and seldom can fill.
            self.context.device = DeviceChoice::Sim;
            let _ = self.context.gpus();
        }
        Ok(TrackBatch {
            track,
            request,
            cpu: self.settings.target_cpu.clone(),
            pending,
            sent: Vec::new(),
            excluded_nodes: BTreeSet::new(),
        })
    }

    /// Builds and submits a batch's pending work, or first one task that asks for the nodes' processor.
    fn send(&mut self, batch: &mut TrackBatch, round: usize, per_task: usize) -> Result<()> {
        let Some(cpu) = batch.cpu.clone() else {
            terminal::note(&format!("Asking a node of the {} track for its processor.", batch.track));
            return self.submit(batch, &format!("{}-{round}", batch.track), &[Vec::new()]);
        };
        self.context.builder.aim_at(&cpu);
        let tasks: Vec<_> = batch.pending.chunks(per_task).map(<[GradingJob]>::to_vec).collect();
        let work = counted(batch.pending.len(), "submission", "submissions");
        let count = counted(tasks.len(), "task", "tasks");
        terminal::note(&format!("Sending {work} of the {} track as {count}, built for {cpu}.", batch.track));
        for (array, tasks) in
            tasks.chunks(self.settings.array_size.map_or(ARRAY_SIZE, usize::from)).enumerate()
        {
            self.submit(batch, &format!("{}-{round}-{array}", batch.track), tasks)?;
        }
        Ok(())
    }

    /// Submits one array, whose files' names start with `name`.
    fn submit(&self, batch: &mut TrackBatch, name: &str, tasks: &[Vec<GradingJob>]) -> Result<()> {
        let mut written = Vec::new();
        for (index, jobs) in tasks.iter().enumerate() {
            self.monitor.stop_if_cancelled()?;
            let task = TaskFiles(self.monitor.folder.join(format!("{name}-{index}")));
            if !jobs.is_empty() {
                terminal::stage(&format!("Building task {} of {}.", index + 1, tasks.len()));
                let work = jobs.iter().map(|job| Ok((self.store.work(&job.work)?, job.track)));
                pack::write_many(
                    self.context.builder.compilers()?,
                    &self.assignment.lab,
                    &[batch.track],
                    work,
                    &task.bundle(),
                )?;
            }
            task.write(&Task { settings: self.task_settings.clone(), jobs: jobs.clone() })?;
            written.push((task, jobs.clone()));
        }
        let parlab = shell_word(std::env::current_exe().or_machine("find this program")?);
        let script = format!(
            "exec {parlab} class __task {}-\"$SLURM_ARRAY_TASK_ID\"",
            shell_word(self.monitor.folder.join(name))
        );
        let submit = |request: &Request| {
            self.monitor.queue.submit_array(
                request,
                tasks.len(),
                self.settings.most_running.map(usize::from),
                &self.monitor.folder,
                &script,
            )
        };
        let request = if batch.cpu.is_some() { batch.request.clone() } else { batch.request.for_probe() };
        let mut elsewhere = request.clone();
        elsewhere.options.insert(
            0,
            format!("--exclude={}", Vec::from_iter(batch.excluded_nodes.iter().cloned()).join(",")),
        );
        // Slurm refuses the first if no other node would do.
        if batch.excluded_nodes.is_empty() || submit(&elsewhere).is_err() {
            submit(&request).map_err(|error| {
                Error::machine(format!(
                    "{error}\nIt was asked for {}; change [slurm] in the course file.",
                    request.flags().join(" ")
                ))
            })?;
        }
        batch.sent.extend(written);
        Ok(())
    }

    /// Takes the finished jobs out of the batch. Returns what went wrong on a node, if anything did.
    fn collect(&self, batch: &mut TrackBatch) -> Result<Option<NodeFault>> {
        let mut finished = BTreeSet::new();
        let mut last_fault = None;
        let mut lost = 0;
        let excluded_nodes = batch.excluded_nodes.clone();
        for (task, jobs) in std::mem::take(&mut batch.sent) {
            let exit = task.exit();
            let mut fault = exit.as_ref().and_then(|exit| exit.error.clone());
            let tried_all = exit.is_some() && fault.is_none();
            // A node that is excluded and still got the task is the only one there is.
            let expects_card = batch.request.gpus > 0
                && exit.as_ref().is_none_or(|exit| !excluded_nodes.contains(&exit.node));
            for job in jobs {
                let result = self.store.result(&job.path(self.assignment))?;
                match result.as_ref().map(StoredResult::deciding_report) {
                    Some(report) if report.verdict == Verdict::MachineFault => {
                        fault = fault.or(Some(report.message.clone()))
                    }
                    Some(report) if expects_card && report.simulated && report.verdict == Verdict::Passed => {
                        fault = fault.or(Some("no card worked, so the simulator was used.".to_owned()));
                    }
                    // A task that came to its end has itself retried whatever it could not time.
                    Some(_)
                        if tried_all
                            || grading::next_step(
                                self.assignment,
                                result.as_ref(),
                                self.task_settings.timed,
                                || false,
                            )
                            .is_none() =>
                    {
                        finished.insert(job);
                    }
                    _ => {}
                }
            }
            let Some(exit) = exit else {
                lost += 1;
                continue;
            };
            if self.settings.target_cpu.is_none() && batch.cpu.as_ref().is_none_or(|known| exit.cpu < *known)
            {
                batch.cpu = Some(exit.cpu);
            } else if fault.is_some() {
                batch.excluded_nodes.insert(exit.node.clone());
            }
            last_fault = fault.map(|cause| NodeFault { node: exit.node, cause }).or(last_fault);
        }
        if lost > 0 {
            terminal::note(&format!(
                "{} cancelled, pre-empted or lost.",
                counted(lost, "task was", "tasks were")
            ));
        }
        if let Some(fault) = &last_fault {
            terminal::note(&fault.to_string());
        }
        batch.pending.retain(|job| !finished.contains(job));
        Ok(last_fault)
    }
}

/// Cancels the jobs of a results folder, and returns how many. It takes no lock, since the run that it ends may hold
/// that.
pub fn cancel(folder: &Path) -> Result<usize> {
    let store = ClassStore::without_lock(folder);
    store.existing_index()?;
    JobMonitor::new(&store)?.cancel()
}
