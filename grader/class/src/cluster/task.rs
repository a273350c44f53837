//! One task of a job array: a few pieces of work, graded on a node straight into the results folder.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::{files, layer, os, terminal};
use parlab_cluster::slurm;
use parlab_compile::{Builder, Bundle};
use parlab_engine::{Context, Kit};
use parlab_runner::device::spec::DeviceChoice;
use serde::{Deserialize, Serialize};

use crate::course_file::Course;
use crate::exam::Exam;
use crate::examine::{Examiner, Job};
use crate::store::{self, Store};

pub const FORMAT: u32 = 1;

/// What all tasks of a run are told. Every path is whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Orders {
    pub format: u32,
    pub root: PathBuf,
    pub course: PathBuf,
    pub lab: String,
    pub exam: String,
    pub secrets: Vec<PathBuf>,
    pub unconfined: bool,
    pub timed: bool,
    pub device: DeviceChoice,
    pub offline: bool,
    pub threads: Option<usize>,
}

/// A task without jobs only tells of its node.
#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    #[serde(flatten)]
    pub orders: Orders,
    pub jobs: Vec<Job>,
}

/// What a task leaves behind, unless it is lost.
#[derive(Debug, Serialize, Deserialize)]
pub struct Ending {
    pub node: String,
    pub cpu: String,
    /// What stopped it early.
    pub error: Option<String>,
}

/// The files of a task, which differ in their extensions.
pub struct TaskFiles(pub PathBuf);

impl TaskFiles {
    pub fn bundle(&self) -> PathBuf {
        self.0.with_extension("bundle")
    }

    pub fn write(&self, task: &Task) -> Result<()> {
        store::write_json(&self.0.with_extension("task"), task)
    }

    pub fn ending(&self) -> Option<Ending> {
        serde_json::from_slice(&std::fs::read(self.0.with_extension("ended")).ok()?).ok()
    }

    /// Does the task. This runs on the node.
    pub fn run(&self, kit: Kit) -> Result<()> {
        let path = self.0.with_extension("task");
        let task = serde_json::from_slice(&files::read(&path, files::MAX_DATA_BYTES)?).ok();
        let task: Task = task
            .filter(|task: &Task| task.orders.format == FORMAT)
            .ok_or_else(|| Error::in_file(&path, "another version of parlab wrote this"))?;
        let outcome = if task.jobs.is_empty() { Ok(()) } else { task.grade(kit, &self.bundle()) };
        let ending = Ending {
            node: std::env::var("SLURMD_NODENAME").unwrap_or_default(),
            cpu: slurm::node_cpu().to_owned(),
            error: outcome.as_ref().err().map(|error| error.message.clone()),
        };
        store::write_json(&self.0.with_extension("ended"), &ending)?;
        outcome
    }
}

impl Task {
    fn grade(&self, kit: Kit, bundle: &Path) -> Result<()> {
        let orders = &self.orders;
        let cache = os::cache_folder();
        let store = Store::beside_its_owner(&orders.root);
        let bundle = Bundle::open(bundle, &cache, kit.catalog, kit.embedded)?;
        let lab = bundle.lab(&orders.lab)?;
        let course = Course::read(&orders.course, &lab)?;
        let exam = Exam::new(lab, course, store.seed(0)?)?;
        if exam.key != orders.exam {
            return Err(Error::in_file(
                &orders.course,
                "its cases or seed changed while jobs were queued; run the command again",
            ));
        }
        let mut context = Context::new(kit, cache, orders.offline, Builder::Bundle(bundle), orders.device);
        context
            .confine(&orders.secrets.iter().map(PathBuf::as_path).collect::<Vec<_>>(), orders.unconfined)?;
        terminal::note(&layer::describe(&context.layers()));
        // A cluster that does not bind jobs to their cores lets us see the whole node.
        let allotted = std::env::var("SLURM_CPUS_ON_NODE").ok().and_then(|count| count.parse().ok());
        let threads = orders.threads.unwrap_or(os::cores().min(allotted.unwrap_or(usize::MAX)).max(1));
        Examiner { context: &context, exam: &exam, store: &store, timed: orders.timed, threads }
            .run(&self.jobs)
    }
}
