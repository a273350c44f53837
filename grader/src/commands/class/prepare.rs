//! `parlab class init` and `parlab class build`: what may come before grading.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{format, hash, terminal};
use parlab_class::bundle::{BundleCounts, ClassBundle};
use parlab_class::intake::Intake;
use parlab_class::{Course, course_file};
use parlab_lab::Track;

use crate::commands::build::PORTABLE_CPU;
use crate::commands::options;
use crate::embedded::{CATALOG, KIT};

/// Write a course file with the lab's rubric and a fresh secret seed
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  parlab class init --lab nbody")]
pub struct Init {
    /// The file to write
    #[arg(value_name = "FILE", default_value = course_file::FILE)]
    file: PathBuf,
    /// A built-in name, or the path of a lab's folder
    #[arg(long)]
    lab: String,
}

/// Build every submission into one file, to grade with --bundle on a machine without Rust
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  parlab class build submissions.zip --lab nbody -o class.bundle\n  parlab class grade submissions.zip --lab nbody --out results --bundle class.bundle    # elsewhere"
)]
pub struct Build {
    /// As for `class grade`
    #[arg(value_name = "ARCHIVE|FOLDER")]
    download: PathBuf,
    /// A built-in name, or the path of a lab's folder
    #[arg(long)]
    lab: String,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "class.bundle")]
    out: PathBuf,
    /// The course file, for its tracks and its choices of files
    #[arg(long, value_name = "FILE")]
    course: Option<PathBuf>,
    /// Only this track
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// The processor to build for, as rustc names it
    #[arg(long, value_name = "CPU", default_value = PORTABLE_CPU)]
    target_cpu: String,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Go on even if nothing on this machine keeps a submission from reading your files
    #[arg(long)]
    unconfined: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Init {
    pub fn run(self) -> Result<Exit> {
        if !course_file::write_new(&self.file, &CATALOG.open_named(&self.lab)?, hash::random_seed()?)? {
            return Err(Error::in_file(
                &self.file,
                "this file exists, and was left alone; choose another name",
            ));
        }
        let file = format::shell_word(&self.file);
        terminal::say(&format!(
            "Wrote {file}. Edit it, keep it from students, and grade with --course {file}"
        ));
        Ok(Exit::Passed)
    }
}

impl Build {
    pub fn run(self) -> Result<Exit> {
        let lab = CATALOG.open_named(&self.lab)?;
        self.track.map(|track| lab.plan(track)).transpose()?;
        let course = Course::read_or_default(self.course.as_deref(), &lab)?;
        let intake = Intake::open(&self.download, &self.out)?;
        options::refuse_to_replace_source(&self.out)?;
        let bundle = ClassBundle {
            lab: &lab,
            course: &course,
            course_path: self.course.as_deref(),
            track: self.track,
            target_cpu: &self.target_cpu,
            offline: self.offline,
            unconfined: self.unconfined,
        };
        let BundleCounts { students, build_failures } = bundle.write(KIT, intake, &self.out)?;
        terminal::clear_progress();
        if self.json {
            let bundle = self.out.to_string_lossy();
            let document = serde_json::json!({ "format": 1, "bundle": bundle, "target_cpu": self.target_cpu, "students": students, "build_failures": build_failures });
            terminal::print_json(&document)?;
        } else {
            let file = format::shell_word(&self.out);
            let students = format::counted(students, "student", "students");
            terminal::say(&format!(
                "Wrote {file}, for {}: the work of {students}; {build_failures} did not compile.",
                self.target_cpu
            ));
            terminal::say(&format!(
                "Copy it with the download and this parlab, and add --bundle {file} to `parlab class grade`."
            ));
        }
        Ok(Exit::Passed)
    }
}
