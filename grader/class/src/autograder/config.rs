//! `job.toml`, which tells an autograder what to grade and within which limits.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::{files, toml_file};
use parlab_lab::{Catalog, Track};
use serde::{Deserialize, Serialize};

use crate::assignment::Assignment;
use crate::course_file::{self, Course};

pub(super) const CONFIG_FILE: &str = "job.toml";
const FORMAT: u32 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum AutograderPlatform {
    Gradescope,
    Autolab,
    #[value(name = "prairielearn")]
    PrairieLearn,
}

impl AutograderPlatform {
    pub fn default_package_path(self, lab: &str) -> PathBuf {
        match self {
            Self::Gradescope => format!("{lab}-gradescope.zip").into(),
            Self::Autolab => format!("{lab}-autolab").into(),
            Self::PrairieLearn => format!("{lab}-prairielearn").into(),
        }
    }
}

/// What a package grades. It lies in a folder with the course file and any lab of the instructor's own.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AutograderConfig {
    format: u32,
    pub platform: AutograderPlatform,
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

impl AutograderConfig {
    /// Within the platform's default limits, and for those of `tracks` that an autograder can run.
    pub fn new(platform: AutograderPlatform, lab: &str, mut tracks: Vec<Track>, seed: u64) -> Result<Self> {
        tracks.retain(|&track| track != Track::Mpi);
        if tracks.is_empty() {
            return Err(Error::usage(
                "an autograder grades the cpu and gpu tracks; grade mpi with `parlab class grade`",
            ));
        }
        let (seconds, memory_mb) = match platform {
            AutograderPlatform::Gradescope => (540, 384),
            AutograderPlatform::Autolab | AutograderPlatform::PrairieLearn => (150, 1024),
        };
        Ok(Self {
            format: FORMAT,
            platform,
            lab: lab.to_owned(),
            tracks,
            seed,
            seconds,
            memory_mb,
            unconfined: false,
        })
    }

    pub(super) fn lab_path(&self) -> PathBuf {
        Path::new("labs").join(&self.lab)
    }

    pub(super) fn open(catalog: Catalog, folder: &Path) -> Result<(Self, Assignment)> {
        let path = folder.join(CONFIG_FILE);
        let config: Self = toml_file::parse(&path, &files::read_text(&path)?, FORMAT)?;
        let own_lab = folder.join(config.lab_path());
        let course = folder.join(course_file::FILE);
        let mut lab = if own_lab.is_dir() { catalog.open_path(&own_lab) } else { catalog.open(&config.lab) }?;
        let limits = &mut lab.manifest.limits;
        limits.memory_mb = limits.memory_mb.min(config.memory_mb);
        let course = if course.is_file() { Course::read(&course, &lab)? } else { Course::default() };
        let assignment = Assignment::new(lab, course, config.seed)?;
        Ok((config, assignment))
    }
}
