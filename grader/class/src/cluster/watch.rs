//! The jobs of one results folder: waiting for them, and cancelling them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parlab_base::error::{Error, Result};
use parlab_base::{files, format, hash, terminal};
use parlab_cluster::slurm::{Queue, QueuedJob};

use crate::store::Store;

/// The controller is asked seldom once a run has lasted, since all of a cluster's users share it.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// A controller that is restarted answers again well within this time.
const SILENCE: Duration = Duration::from_secs(300);
const CANCELLED: &str = "cancelled";

pub struct Watch {
    pub queue: Queue,
    /// For tasks, bundles and logs.
    pub folder: PathBuf,
}

impl Watch {
    /// The jobs' name follows from the folder, so a run that dies just after `sbatch` loses track of nothing,
    /// and a copy of the folder has no claim on them.
    pub fn new(store: &Store) -> Result<Self> {
        let root = store.root.canonicalize().map_err(|error| Error::in_file(&store.root, error))?;
        let key = hash::key(&[&root.to_string_lossy(), &store.seed(0)?.to_string()]);
        Ok(Self {
            queue: Queue { name: format!("parlab-{}", &key[..12]) },
            folder: Store::beside_its_owner(&root).tasks(),
        })
    }

    /// Cancels the folder's jobs, and tells a run that watches them not to replace them. Returns how many.
    pub fn cancel(&self) -> Result<usize> {
        files::write(&self.folder.join(CANCELLED), "")?;
        self.queue.cancel(|_| true)
    }

    pub fn forget_cancelling(&self) {
        let _ = fs::remove_file(self.folder.join(CANCELLED));
    }

    pub fn stop_if_cancelled(&self) -> Result<()> {
        if !self.folder.join(CANCELLED).exists() {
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
        let mut said = String::new();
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
                    if state != said {
                        terminal::stage(&state);
                        said = state;
                    }
                }
                Err(error) if answered.elapsed() > SILENCE => {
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

    /// Removes all of the ended tasks but their logs.
    pub fn tidy(&self) {
        let is_spent = |path: &PathBuf| !is_log(path) && !path.ends_with(CANCELLED);
        self.files().filter(is_spent).for_each(|path| drop(fs::remove_file(path)));
    }

    /// The end of the newest log, for a message.
    pub fn last_words(&self) -> String {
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
