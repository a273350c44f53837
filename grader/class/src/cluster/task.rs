//! One task of a job array: a few pieces of work, graded on a node straight into the results folder.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::{files, layer, os, terminal};
use parlab_cluster::slurm;
use parlab_compile::{Builder, Bundle};
use parlab_engine::{Context, Kit};
use parlab_runner::device::spec::DeviceChoice;
use serde::{Deserialize, Serialize};

use crate::assignment::Assignment;
use crate::course_file::Course;
use crate::grading::{BatchGrader, GradingJob};
use crate::store::{self, ClassStore};

pub const FORMAT: u32 = 1;

/// What all tasks of a run are told. Every path is absolute.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskSettings {
    pub format: u32,
    pub root: PathBuf,
    pub course: PathBuf,
    pub lab: String,
    #[serde(rename = "exam")]
    pub assignment_key: String,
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
    pub settings: TaskSettings,
    pub jobs: Vec<GradingJob>,
}

/// What a task leaves behind, unless it is lost.
#[derive(Debug, Serialize, Deserialize)]
pub struct TaskExit {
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

    pub fn exit(&self) -> Option<TaskExit> {
        serde_json::from_slice(&std::fs::read(self.0.with_extension("ended")).ok()?).ok()
    }

    /// Does the task. This runs on the node.
    pub fn run(&self, kit: Kit) -> Result<()> {
        let path = self.0.with_extension("task");
        let task = serde_json::from_slice(&files::read(&path, files::MAX_DATA_BYTES)?).ok();
        let task: Task = task
            .filter(|task: &Task| task.settings.format == FORMAT)
            .ok_or_else(|| Error::in_file(&path, "another version of parlab wrote this"))?;
        let outcome = if task.jobs.is_empty() { Ok(()) } else { task.grade(kit, &self.bundle()) };
        let exit = TaskExit {
            node: std::env::var("SLURMD_NODENAME").unwrap_or_default(),
            cpu: slurm::node_cpu().to_owned(),
            error: outcome.as_ref().err().map(|error| error.message.clone()),
        };
        store::write_json(&self.0.with_extension("ended"), &exit)?;
        outcome
    }
}

impl Task {
    fn grade(&self, kit: Kit, bundle: &Path) -> Result<()> {
        let settings = &self.settings;
        let cache = os::cache_folder();
        let store = ClassStore::without_lock(&settings.root);
        let bundle = Bundle::open(bundle, &cache, kit.catalog, kit.embedded)?;
        let lab = bundle.lab(&settings.lab)?;
        let course = Course::read(&settings.course, &lab)?;
        let assignment = Assignment::of_results(lab, course, &store)?;
        if assignment.key != settings.assignment_key {
            return Err(Error::in_file(
                &settings.course,
                "its cases or seed changed while jobs were queued; run the command again",
            ));
        }
        let mut context =
            Context::new(kit, cache, settings.offline, Builder::Bundle(bundle.into()), settings.device);
        context.confine(
            &settings.secrets.iter().map(PathBuf::as_path).collect::<Vec<_>>(),
            settings.unconfined,
        )?;
        terminal::note(&layer::describe(&context.layers()));
        // A cluster that does not bind jobs to their cores lets us see the whole node.
        let allotted = std::env::var("SLURM_CPUS_ON_NODE").ok().and_then(|count| count.parse().ok());
        let threads = settings.threads.unwrap_or(os::cores().min(allotted.unwrap_or(usize::MAX)).max(1));
        BatchGrader {
            context: &context,
            assignment: &assignment,
            store: &store,
            timed: settings.timed,
            threads,
        }
        .run(&self.jobs)
    }
}
