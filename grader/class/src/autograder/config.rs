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
/// What a platform's own limit should add to the autograder's.
pub const SPARE_SECONDS: u32 = 30;
/// PrairieLearn's containers have 2 GiB, which the grader and the simulator share with a solution.
const PRAIRIELEARN_MEMORY_MB: u32 = 1536;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum AutograderPlatform {
    Gradescope,
    Autolab,
    #[value(name = "prairielearn")]
    PrairieLearn,
}

impl AutograderPlatform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gradescope => "Gradescope",
            Self::Autolab => "Autolab",
            Self::PrairieLearn => "PrairieLearn",
        }
    }

    /// The longest time-out that the platform can be given.
    fn most_seconds(self) -> u32 {
        match self {
            Self::Gradescope => 2400,
            Self::Autolab => 900,
            Self::PrairieLearn => 600,
        }
    }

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

    /// Refuses limits that the platform would not keep to.
    pub(super) fn check_limits(&self) -> Result<()> {
        let (name, most) = (self.platform.name(), self.platform.most_seconds());
        if self.seconds + SPARE_SECONDS > most {
            return Err(Error::usage(format!(
                "{name} ends every job after {most} s at the latest, and {SPARE_SECONDS} of them are kept in hand; give --seconds {} or less",
                most - SPARE_SECONDS
            )));
        }
        if self.platform == AutograderPlatform::PrairieLearn && self.memory_mb > PRAIRIELEARN_MEMORY_MB {
            return Err(Error::usage(format!(
                "{name} gives a job 2048 MB, which the grader needs a part of; give --memory-mb {PRAIRIELEARN_MEMORY_MB} or less"
            )));
        }
        Ok(())
    }

    pub(super) fn lab_path(&self) -> PathBuf {
        Path::new("labs").join(&self.lab)
    }

    /// The job in `folder`, and whether it leaves a solution less memory than the lab does.
    pub(super) fn open(catalog: Catalog, folder: &Path) -> Result<(Self, Assignment, bool)> {
        let path = folder.join(CONFIG_FILE);
        let mut config: Self = toml_file::parse(&path, &files::read_text(&path)?, FORMAT)?;
        config.seconds = config.seconds.min(config.platform.most_seconds() - SPARE_SECONDS);
        let own_lab = folder.join(config.lab_path());
        let course = folder.join(course_file::FILE);
        let mut lab = if own_lab.is_dir() { catalog.open_path(&own_lab) } else { catalog.open(&config.lab) }?;
        let limits = &mut lab.manifest.limits;
        let memory_is_cut = config.memory_mb < limits.memory_mb;
        limits.memory_mb = limits.memory_mb.min(config.memory_mb);
        let course = if course.is_file() { Course::read(&course, &lab)? } else { Course::default() };
        let assignment = Assignment::new(lab, course, config.seed)?;
        Ok((config, assignment, memory_is_cut))
    }
}
