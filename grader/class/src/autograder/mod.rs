//! Autograders: a package that a course platform runs on one submission at a time. `docs/autograders.md` is the manual.

mod attempt;
pub mod package;
mod results;

use std::path::{Path, PathBuf};

use parlab_base::error::Result;
use parlab_base::{files, toml_file};
use parlab_lab::{Catalog, Track};
use serde::{Deserialize, Serialize};

use crate::course_file::{self, Course};
use crate::exam::Exam;

pub use attempt::run;

/// The hidden command that a package's script runs.
pub const COMMAND: &str = "__autograde";
const JOB_FILE: &str = "job.toml";
const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Gradescope,
    Autolab,
    #[value(name = "prairielearn")]
    PrairieLearn,
}

/// What a package grades. It lies in a folder with the course file and any lab of the instructor's own.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    format: u32,
    pub platform: Platform,
    pub lab: String,
    pub tracks: Vec<Track>,
    /// For a course file that has none.
    seed: u64,
    /// For the whole submission, a little under the platform's own limit.
    pub seconds: u32,
    /// The most that a solution may use, whatever `lab.toml` allows.
    pub memory_mb: u32,
    pub unconfined: bool,
}

impl Job {
    /// Within the platform's default limits.
    pub fn new(platform: Platform, lab: &str, tracks: Vec<Track>, seed: u64) -> Self {
        let (seconds, memory_mb) = match platform {
            Platform::Gradescope => (540, 384),
            Platform::Autolab | Platform::PrairieLearn => (150, 1024),
        };
        Self {
            format: FORMAT,
            platform,
            lab: lab.to_owned(),
            tracks,
            seed,
            seconds,
            memory_mb,
            unconfined: false,
        }
    }

    fn lab_path(&self) -> PathBuf {
        Path::new("labs").join(&self.lab)
    }

    fn open(catalog: Catalog, folder: &Path) -> Result<(Self, Exam)> {
        let path = folder.join(JOB_FILE);
        let job: Self = toml_file::parse(&path, &files::read_text(&path)?, FORMAT)?;
        let own_lab = folder.join(job.lab_path());
        let course = folder.join(course_file::FILE);
        let mut lab = if own_lab.is_dir() { catalog.open_path(&own_lab) } else { catalog.open(&job.lab) }?;
        let limits = &mut lab.manifest.limits;
        limits.memory_mb = limits.memory_mb.min(job.memory_mb);
        let course = if course.is_file() { Course::read(&course, &lab)? } else { Course::default() };
        let exam = Exam::new(lab, course, job.seed)?;
        Ok((job, exam))
    }
}
