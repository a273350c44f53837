//! A class on a cluster. Each round builds here what still lacks a result, submits it as job arrays, and waits.
//!
//! The results folder is the only state, so an interrupted run is taken up by waiting for its jobs and going on.

mod task;
mod watch;

use std::collections::BTreeSet;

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

use crate::exam::Exam;
use crate::examine::{self, Job};
use crate::store::Store;

pub use task::{FORMAT, Orders, TaskFiles};
pub use watch::Watch;

/// A task lasts minutes with this many, so that starting it costs little and losing it does too.
const PER_TASK: usize = 20;
/// Slurm refuses an index past 1,000 unless it is told otherwise.
const ARRAY_SIZE: usize = 500;
const MINUTES: u32 = 60;
/// Rounds in a row that may settle nothing.
const FRUITLESS_ROUNDS: u32 = 3;

/// The work of one track, and the nodes that it goes to.
struct Lane {
    track: Track,
    request: Request,
    /// The lowest level among the nodes that have been heard from.
    cpu: Option<String>,
    open: Vec<Job>,
    /// The tasks of this round.
    sent: Vec<(TaskFiles, Vec<Job>)>,
    /// Nodes that were at fault.
    shunned: BTreeSet<String>,
}

pub struct Dispatcher<'a> {
    pub context: &'a mut Context,
    pub exam: &'a Exam,
    pub store: &'a Store,
    pub settings: Settings,
    pub orders: Orders,
    pub watch: Watch,
}

impl Dispatcher<'_> {
    pub fn run(&mut self, jobs: &[Job]) -> Result<()> {
        files::create_folder(&self.watch.folder)?;
        self.watch.forget_cancelling();
        let earlier = self.watch.queue.list()?.len();
        if earlier > 0 {
            terminal::note(&format!("Taking up {} of an earlier run.", counted(earlier, "task", "tasks")));
            self.watch.wait()?;
        }
        self.watch.tidy();
        let mut lanes: Vec<_> =
            jobs.chunk_by(|a, b| a.track == b.track).map(|jobs| self.lane(jobs)).collect::<Result<_>>()?;
        lanes.retain(|lane| !lane.open.is_empty());
        if !lanes.is_empty() {
            let folder = shell_word(&self.store.root);
            terminal::note(&format!(
                "The jobs go on if you interrupt this, and the same command takes them up. To end them: parlab class cancel {folder}"
            ));
        }
        let mut fruitless = 0;
        let mut trouble = None;
        for round in 1.. {
            if lanes.is_empty() || fruitless == FRUITLESS_ROUNDS {
                break;
            }
            // Smaller tasks get past a time limit, and past one piece of work that brings its task down.
            let per_task =
                (self.settings.per_task.map_or(PER_TASK, usize::from) / 5usize.pow(fruitless)).max(1);
            let refusals: Vec<_> =
                lanes.iter_mut().filter_map(|lane| self.send(lane, round, per_task).err()).collect();
            if let Some(refusal) = refusals.into_iter().next() {
                // A limit on a user's jobs refuses only some, and the rest go in the next round.
                if lanes.iter().all(|lane| lane.sent.is_empty()) {
                    return Err(refusal);
                }
                terminal::note(&refusal.message);
            }
            self.watch.wait()?;
            let lacking = |lanes: &[Lane]| {
                lanes.iter().map(|lane| lane.open.len() + usize::from(lane.cpu.is_none())).sum::<usize>()
            };
            let before = lacking(&lanes);
            for lane in &mut lanes {
                trouble = self.collect(lane)?.or(trouble);
            }
            fruitless = if lacking(&lanes) < before { 0 } else { fruitless + 1 };
            lanes.retain(|lane| !lane.open.is_empty());
            self.watch.tidy();
        }
        if !lanes.is_empty() {
            let shared =
                "The nodes must see this parlab, the course file and the results folder at the same paths.";
            let cause = trouble.unwrap_or_else(|| format!("{} {shared}", self.watch.last_words()));
            terminal::note(&format!("{FRUITLESS_ROUNDS} rounds of jobs brought no result. {cause}"));
        }
        Ok(())
    }

    fn lane(&mut self, jobs: &[Job]) -> Result<Lane> {
        let track = jobs[0].track;
        let wants_gpu = track == Track::Gpu && self.orders.device != DeviceChoice::Sim;
        let request = self.settings.request(wants_gpu, MINUTES)?;
        let mut open = Vec::new();
        for job in jobs {
            let record = self.store.record(&job.path(self.exam))?;
            open.extend(
                examine::need(self.exam, record.as_ref(), self.orders.timed, || request.gpus > 0)
                    .map(|_| job.clone()),
            );
        }
        if track == Track::Gpu && !open.is_empty() {
            // This fetches the CUDA compiler into the cache, which nodes often share and seldom can fill.
            self.context.device = DeviceChoice::Sim;
            let _ = self.context.gpus();
        }
        Ok(Lane {
            track,
            request,
            cpu: self.settings.target_cpu.clone(),
            open,
            sent: Vec::new(),
            shunned: BTreeSet::new(),
        })
    }

    /// Builds and submits a lane's open work, or first one task that asks for the nodes' processor.
    fn send(&mut self, lane: &mut Lane, round: usize, per_task: usize) -> Result<()> {
        let Some(cpu) = lane.cpu.clone() else {
            terminal::note(&format!("Asking a node of the {} track for its processor.", lane.track));
            return self.submit(lane, &format!("{}-{round}", lane.track), &[Vec::new()]);
        };
        self.context.builder.aim_at(&cpu);
        let tasks: Vec<_> = lane.open.chunks(per_task).map(<[Job]>::to_vec).collect();
        let work = counted(lane.open.len(), "submission", "submissions");
        let count = counted(tasks.len(), "task", "tasks");
        terminal::note(&format!("Sending {work} of the {} track as {count}, built for {cpu}.", lane.track));
        for (array, tasks) in
            tasks.chunks(self.settings.array_size.map_or(ARRAY_SIZE, usize::from)).enumerate()
        {
            self.submit(lane, &format!("{}-{round}-{array}", lane.track), tasks)?;
        }
        Ok(())
    }

    /// Submits one array, whose files' names start with `name`.
    fn submit(&self, lane: &mut Lane, name: &str, tasks: &[Vec<Job>]) -> Result<()> {
        let mut written = Vec::new();
        for (index, jobs) in tasks.iter().enumerate() {
            self.watch.stop_if_cancelled()?;
            let task = TaskFiles(self.watch.folder.join(format!("{name}-{index}")));
            if !jobs.is_empty() {
                terminal::stage(&format!("Building task {} of {}.", index + 1, tasks.len()));
                let work = jobs.iter().map(|job| Ok((self.store.work(&job.work)?, job.track)));
                pack::write_many(
                    self.context.builder.rustc()?,
                    &self.exam.lab,
                    &[lane.track],
                    work,
                    &task.bundle(),
                )?;
            }
            task.write(&Task { orders: self.orders.clone(), jobs: jobs.clone() })?;
            written.push((task, jobs.clone()));
        }
        let parlab = shell_word(std::env::current_exe().or_machine("find this program")?);
        let script = format!(
            "exec {parlab} class __task {}-\"$SLURM_ARRAY_TASK_ID\"",
            shell_word(self.watch.folder.join(name))
        );
        let submit = |request: &Request| {
            self.watch.queue.submit_array(
                request,
                tasks.len(),
                self.settings.most_running.map(usize::from),
                &self.watch.folder,
                &script,
            )
        };
        let request = if lane.cpu.is_some() { lane.request.clone() } else { lane.request.for_probe() };
        let mut elsewhere = request.clone();
        elsewhere
            .options
            .insert(0, format!("--exclude={}", Vec::from_iter(lane.shunned.iter().cloned()).join(",")));
        // Slurm refuses the first if no other node would do.
        if lane.shunned.is_empty() || submit(&elsewhere).is_err() {
            submit(&request).map_err(|error| {
                Error::machine(format!(
                    "{error}\nIt was asked for {}; change [slurm] in the course file.",
                    request.flags().join(" ")
                ))
            })?;
        }
        lane.sent.extend(written);
        Ok(())
    }

    /// Takes what is settled off the lane. Returns what went wrong on a node, if anything did.
    fn collect(&self, lane: &mut Lane) -> Result<Option<String>> {
        let mut settled = BTreeSet::new();
        let mut trouble = None;
        let mut lost = 0;
        let shunned = lane.shunned.clone();
        for (task, jobs) in std::mem::take(&mut lane.sent) {
            let ending = task.ending();
            let mut fault = ending.as_ref().and_then(|ending| ending.error.clone());
            let tried_all = ending.is_some() && fault.is_none();
            // A node that is shunned and still got the task is the only one there is.
            let expects_card =
                lane.request.gpus > 0 && ending.as_ref().is_none_or(|ending| !shunned.contains(&ending.node));
            for job in jobs {
                let record = self.store.record(&job.path(self.exam))?;
                match record.as_ref().map(super::Record::deciding) {
                    Some(report) if report.verdict == Verdict::MachineFault => {
                        fault = fault.or(Some(report.message.clone()))
                    }
                    Some(report) if expects_card && report.simulated && report.verdict == Verdict::Passed => {
                        fault = fault.or(Some("no card worked, so the simulator was used.".to_owned()));
                    }
                    // A task that came to its end has itself retried whatever it could not time.
                    Some(_)
                        if tried_all
                            || examine::need(self.exam, record.as_ref(), self.orders.timed, || false)
                                .is_none() =>
                    {
                        settled.insert(job);
                    }
                    _ => {}
                }
            }
            let Some(ending) = ending else {
                lost += 1;
                continue;
            };
            if self.settings.target_cpu.is_none() && lane.cpu.as_ref().is_none_or(|known| ending.cpu < *known)
            {
                lane.cpu = Some(ending.cpu);
            } else if fault.is_some() {
                lane.shunned.insert(ending.node.clone());
            }
            trouble = fault.map(|fault| format!("On {}: {fault}", ending.node)).or(trouble);
        }
        if lost > 0 {
            terminal::note(&format!(
                "{} cancelled, pre-empted or lost.",
                counted(lost, "task was", "tasks were")
            ));
        }
        trouble.iter().for_each(|trouble| terminal::note(trouble));
        lane.open.retain(|job| !settled.contains(job));
        Ok(trouble)
    }
}
