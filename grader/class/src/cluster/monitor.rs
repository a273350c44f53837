//! The jobs of one results folder: waiting for them, and cancelling them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parlab_base::error::{Error, Result};
use parlab_base::{files, format, hash, terminal};
use parlab_cluster::slurm::{Queue, QueuedJob};

use crate::store::ClassStore;

/// The controller is asked seldom once a run has lasted, since all of a cluster's users share it.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A controller that is restarted answers again well within this time.
const CONTROLLER_TIMEOUT: Duration = Duration::from_secs(300);
const CANCELLED_FILE: &str = "cancelled";

pub struct JobMonitor {
    pub queue: Queue,
    /// For tasks, bundles and logs.
    pub folder: PathBuf,
}

impl JobMonitor {
    /// The jobs' name follows from the folder, so a run that dies just after `sbatch` loses track of nothing,
    /// and a copy of the folder has no claim on them.
    pub fn new(store: &ClassStore) -> Result<Self> {
        let root = store.root.canonicalize().map_err(|error| Error::in_file(&store.root, error))?;
        let key = hash::key(&[&root.to_string_lossy(), &store.seed(0)?.to_string()]);
        Ok(Self {
            queue: Queue { name: format!("parlab-{}", &key[..12]) },
            folder: ClassStore::without_lock(&root).tasks(),
        })
    }

    /// Cancels the folder's jobs, and tells a run that watches them not to replace them. Returns how many.
    pub fn cancel(&self) -> Result<usize> {
        files::write(&self.folder.join(CANCELLED_FILE), "")?;
        self.queue.cancel(|_| true)
    }

    pub fn clear_cancellation(&self) {
        let _ = fs::remove_file(self.folder.join(CANCELLED_FILE));
    }

    pub fn stop_if_cancelled(&self) -> Result<()> {
        if !self.folder.join(CANCELLED_FILE).exists() {
            return Ok(());
        }
        self.queue.cancel(|_| true)?;
        Err(Error::machine(
            "`parlab class cancel` ended this run; what was graded is kept, and the same command carries on",
        ))
    }

    /// Returns once none of the folder's jobs is in the queue.
    pub fn wait(&self) -> Result<()> {
        let started = Instant::now();
        let mut answered = Instant::now();
        let mut last_state = None;
        let is_stuck = |job: &QueuedJob| job.reason.contains("launch failed");
        loop {
            self.stop_if_cancelled()?;
            match self.queue.list() {
                Ok(jobs) if jobs.is_empty() => return self.stop_if_cancelled(),
                Ok(jobs) => {
                    answered = Instant::now();
                    // Slurm holds these for ever.
                    if jobs.iter().any(is_stuck) {
                        self.queue.cancel(is_stuck)?;
                    }
                    let running = jobs.iter().filter(|job| job.is_running).count();
                    let reason = jobs
                        .iter()
                        .find(|job| !job.is_running && job.reason != "None")
                        .map(|job| format!(" ({})", job.reason));
                    let state = format!(
                        "Slurm: {running} running, {} waiting{}.",
                        jobs.len() - running,
                        reason.unwrap_or_default()
                    );
                    if last_state.as_ref() != Some(&state) {
                        terminal::stage(&state);
                        last_state = Some(state);
                    }
                }
                Err(error) if answered.elapsed() > CONTROLLER_TIMEOUT => {
                    return Err(Error::machine(format!(
                        "{error}\nThe jobs may still be running; the same command takes them up again."
                    )));
                }
                Err(_) => terminal::progress("Slurm does not answer; trying again"),
            }
            std::thread::sleep((started.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// Removes the files of the tasks that have ended, and keeps their logs.
    pub fn remove_task_files(&self) {
        let is_task_file = |path: &PathBuf| !is_log(path) && !path.ends_with(CANCELLED_FILE);
        self.files().filter(is_task_file).for_each(|path| drop(fs::remove_file(path)));
    }

    /// The end of the newest log, for a message.
    pub fn describe_last_log(&self) -> String {
        let newest = self
            .files()
            .filter(|path| is_log(path))
            .max_by_key(|path| path.metadata().and_then(|about| about.modified()).ok());
        let Some(log) = newest else { return "No task left a log.".to_owned() };
        let text = files::read_text(&log).unwrap_or_default();
        format!(
            "The last log, {}, ends: {}",
            format::shell_word(&log),
            text.lines().last().unwrap_or("(it is empty)")
        )
    }
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "log")
}
