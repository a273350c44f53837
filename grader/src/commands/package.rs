//! `parlab package`, and the hidden command that a package runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{format, hash, terminal};
use parlab_class::Course;
use parlab_class::autograder::package::{self, PackageInputs};
use parlab_class::autograder::{self, AutograderConfig, AutograderPlatform};
use parlab_lab::Track;

use crate::embedded::{CATALOG, KIT};

/// Write an autograder for Gradescope, Autolab or PrairieLearn; it grades correctness and counters, not time
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab package gradescope --lab nbody\n  parlab package prairielearn --lab ./matmul --course course.toml --image you/parlab"
)]
pub struct Package {
    #[arg(value_enum)]
    platform: AutograderPlatform,
    /// A built-in name, or the path of a lab's folder
    #[arg(value_name = "LAB", required_unless_present = "lab", conflicts_with = "lab")]
    named: Option<String>,
    /// The same, as `class grade` takes it
    #[arg(long)]
    lab: Option<String>,
    /// The zip to write for Gradescope, or the folder for the others [default: LAB-PLATFORM]
    #[arg(short, long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// A course file, with the rubric, the hidden cases and the seed
    #[arg(long, value_name = "FILE")]
    course: Option<PathBuf>,
    /// Only this track
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// The time for a whole submission [default: 540 on Gradescope, otherwise 150]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=86_400))]
    seconds: Option<u32>,
    /// The most memory for a solution [default: 384 on Gradescope, otherwise 1024]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(16..))]
    memory_mb: Option<u32>,
    /// The Docker image that PrairieLearn will pull
    #[arg(long, value_name = "NAME", default_value = "your-account/parlab")]
    image: String,
    /// A parlab for the platform's Linux [default: this one]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Grade even where nothing keeps a submission from the secrets
    #[arg(long)]
    unconfined: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Package {
    pub fn run(self) -> Result<Exit> {
        let name = self.named.as_ref().or(self.lab.as_ref()).expect("clap requires one of the two");
        let lab = CATALOG.open_named(name)?;
        lab.refuse_students_copy()?;
        let course = Course::read_or_default(self.course.as_deref(), &lab)?;
        self.track.map(|track| lab.plan(track)).transpose()?;
        let tracks = course.tracks_to_grade(&lab, self.track);
        let mut config = AutograderConfig::new(self.platform, &lab.name, tracks, hash::random_seed()?)?;
        config.seconds = self.seconds.unwrap_or(config.seconds);
        config.memory_mb = self.memory_mb.unwrap_or(config.memory_mb);
        config.unconfined = self.unconfined;
        let out = self.out.clone().unwrap_or_else(|| self.platform.default_package_path(&lab.name));
        let inputs = PackageInputs {
            config: &config,
            lab: &lab,
            course: self.course.as_deref().map(|path| (path, &course)),
            binary: self.binary.as_deref(),
            image: &self.image,
        };
        inputs.write(&out)?;

        if course.due.is_some() && self.platform != AutograderPlatform::Gradescope {
            let platform = self.platform.name();
            terminal::note(&format!(
                "{platform} applies its own deadlines and penalties, so the autograder leaves the course file's out."
            ));
        }
        let (points, total) = package::available_points(&lab, &course, &config.tracks);
        if self.json {
            let points: BTreeMap<_, _> = points.into_iter().collect();
            let package = out.to_string_lossy();
            let platform = self.platform;
            terminal::print_json(
                &serde_json::json!({ "format": 1, "platform": platform, "package": package, "points": points }),
            )?;
        } else {
            terminal::say(&self.next_steps(&out, &config, &points, total));
        }
        Ok(Exit::Passed)
    }

    fn next_steps(
        &self,
        out: &Path,
        config: &AutograderConfig,
        points: &[(Track, f64)],
        total: f64,
    ) -> String {
        let inside = |path: &str| format::shell_word(out.join(path));
        let image = format::shell_word(&self.image);
        let problems: Vec<_> = points
            .iter()
            .map(|(track, points)| format!("{track} ({} points)", format::points(*points)))
            .collect();
        let steps = match self.platform {
            AutograderPlatform::Gradescope => format!(
                "  1. Make a programming assignment with {} autograder points.\n  2. Upload the zip as its autograder, on Ubuntu 22.04, with a timeout of {} minutes or more.",
                format::points(total),
                (config.seconds + autograder::SPARE_SECONDS).div_ceil(60)
            ),
            AutograderPlatform::Autolab => format!(
                "  1. On the Tango host, once: docker build -t parlab {}\n  2. Add the problems {}, and set the hand-in's file name to handin.zip.\n  3. Upload autograde-Makefile and autograde.tar, with the image parlab and a timeout of {} s.",
                inside("image"),
                format::listed(&problems),
                config.seconds + autograder::SPARE_SECONDS
            ),
            AutograderPlatform::PrairieLearn => format!(
                "  1. Once: docker build -t {image} {} && docker push {image}\n  2. Copy {} into your course's questions/ folder.",
                inside("image"),
                inside("question")
            ),
        };
        format!(
            "Wrote {}. Keep it from students: it holds the seed. Next:\n\n{steps}",
            format::shell_word(out)
        )
    }
}

#[derive(Debug, Args)]
pub struct Autograde {
    job: PathBuf,
    work: PathBuf,
    #[arg(long)]
    results: Option<PathBuf>,
    #[arg(long)]
    metadata: Option<PathBuf>,
}

impl Autograde {
    pub fn run(self) -> Result<Exit> {
        autograder::run(KIT, &self.job, &self.work, self.results.as_deref(), self.metadata.as_deref())
    }
}
