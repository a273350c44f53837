//! `parlab package`, and the hidden command that a package runs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, format, hash, terminal};
use parlab_class::Course;
use parlab_class::autograder::package::{self, Parts};
use parlab_class::autograder::{self, Job, Platform};
use parlab_lab::manifest::Points;
use parlab_lab::{Lab, Track};

use crate::embedded::{CATALOG, KIT};

/// How a program for Linux on x86-64 begins, and where it names its processor.
const ELF: &[u8] = b"\x7fELF";
const X86_64: (usize, u8) = (18, 0x3e);
/// The C library of Ubuntu 22.04 is 2.35.
const NEWER_GLIBC: std::ops::Range<u32> = 36..60;

/// Write an autograder for Gradescope, Autolab or PrairieLearn; it grades correctness and counters, not time
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab package gradescope --lab nbody\n  parlab package prairielearn --lab ./matmul --course course.toml --image you/parlab"
)]
pub struct Package {
    #[arg(value_enum)]
    platform: Platform,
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
        let lab = CATALOG.open(self.named.as_ref().or(self.lab.as_ref()).map_or("", String::as_str))?;
        lab.refuse_students_copy()?;
        let course =
            self.course.as_ref().map(|path| Course::read(path, &lab)).transpose()?.unwrap_or_default();
        self.track.map(|track| lab.plan(track)).transpose()?;
        let mut tracks = self.track.map_or_else(|| course.tracks(&lab), |track| vec![track]);
        tracks.retain(|&track| track != Track::Mpi);
        if tracks.is_empty() {
            return Err(Error::usage(
                "an autograder grades the cpu and gpu tracks; grade mpi with `parlab class grade`",
            ));
        }
        let mut job = Job::new(self.platform, &lab.name, tracks, hash::random_seed()?);
        job.seconds = self.seconds.unwrap_or(job.seconds);
        job.memory_mb = self.memory_mb.unwrap_or(job.memory_mb);
        job.unconfined = self.unconfined;
        let parts = Parts {
            job: &job,
            lab: &lab,
            course: self.course.as_deref().map(|path| (path, &course)),
            binary: self.binary()?,
            rust: &rust_version(),
            image: &self.image,
        };
        let out = self.write(&lab.name, parts.entries()?)?;

        let (points, total) = points(&lab, &course, &job.tracks);
        if self.json {
            let points: std::collections::BTreeMap<_, _> = points.into_iter().collect();
            let package = out.to_string_lossy();
            let platform = self.platform;
            terminal::print_json(
                &serde_json::json!({ "format": 1, "platform": platform, "package": package, "points": points }),
            )?;
        } else {
            terminal::say(&self.next_steps(&out, &job, &points, total));
        }
        Ok(Exit::Passed)
    }

    fn binary(&self) -> Result<Vec<u8>> {
        let path = self
            .binary
            .clone()
            .map_or_else(|| std::env::current_exe().or_machine("find this program"), Ok)?;
        let bytes = files::read(&path, files::MAX_DATA_BYTES)?;
        if !bytes.starts_with(ELF) || bytes.get(X86_64.0) != Some(&X86_64.1) {
            let cause = "the platforms run Linux on x86-64, and this is no program for that; build parlab there, and pass it with --binary";
            return Err(Error::in_file(&path, cause));
        }
        // The versions that a program needs are named near its start.
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]);
        if let Some(needed) = NEWER_GLIBC.rev().find(|minor| start.contains(&format!("GLIBC_2.{minor}\0"))) {
            terminal::note(&format!(
                "This parlab names glibc 2.{needed}, and Ubuntu 22.04 has 2.35. If the image's set-up fails, choose a newer image or pass --binary."
            ));
        }
        Ok(bytes)
    }

    fn write(&self, lab: &str, entries: package::Entries) -> Result<PathBuf> {
        let out = self.out.clone().unwrap_or_else(|| match self.platform {
            Platform::Gradescope => format!("{lab}-gradescope.zip").into(),
            Platform::Autolab => format!("{lab}-autolab").into(),
            Platform::PrairieLearn => format!("{lab}-prairielearn").into(),
        });
        if self.platform == Platform::Gradescope {
            if !files::write_new(&out, package::zip(entries).or_machine("make the archive")?)? {
                return Err(Error::in_file(&out, "this exists already; name a new file"));
            }
        } else {
            files::write_new_folder(&out, |folder| {
                entries.iter().try_for_each(|(path, bytes)| {
                    files::write(&folder.join(path), bytes)?;
                    let mode = package::is_executable(path).then(|| fs::Permissions::from_mode(0o755));
                    mode.map_or(Ok(()), |mode| fs::set_permissions(folder.join(path), mode))
                        .or_machine("make a script executable")
                })
            })?;
        }
        // It holds the seed and the hidden cases. Some file systems have no modes.
        let _ =
            fs::set_permissions(&out, fs::Permissions::from_mode(if out.is_dir() { 0o700 } else { 0o600 }));
        Ok(out)
    }

    fn next_steps(&self, out: &Path, job: &Job, points: &[(Track, f64)], total: f64) -> String {
        let inside = |path: &str| format::shell_word(out.join(path));
        let image = format::shell_word(&self.image);
        let problems: Vec<_> = points
            .iter()
            .map(|(track, points)| format!("{track} ({} points)", format::points(*points)))
            .collect();
        let steps = match self.platform {
            Platform::Gradescope => format!(
                "  1. Make a programming assignment with {} autograder points.\n  2. Upload the zip as its autograder, on Ubuntu 22.04.",
                format::points(total)
            ),
            Platform::Autolab => format!(
                "  1. On the Tango host, once: docker build -t parlab {}\n  2. Add the problems {}.\n  3. Upload autograde-Makefile and autograde.tar, with the image parlab and a timeout of {} s.",
                inside("image"),
                format::listed(&problems),
                job.seconds + package::SPARE_SECONDS
            ),
            Platform::PrairieLearn => format!(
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

/// What each track can earn without speed, scaled to the course's highest mark, and their total.
fn points(lab: &Lab, course: &Course, tracks: &[Track]) -> (Vec<(Track, f64)>, f64) {
    let untimed = |&track: &Track| {
        let Points { correct, counters, .. } = course.points(lab, track);
        correct + counters
    };
    let sum: f64 = tracks.iter().map(untimed).sum();
    let (total, scale) = match course.out_of {
        Some(out_of) if sum > 0.0 => (out_of.0, out_of.0 / sum),
        _ => (sum, 1.0),
    };
    (tracks.iter().map(|track| (*track, untimed(track) * scale)).collect(), total)
}

/// The release of Rust that is here, so that what builds for the instructor builds there.
fn rust_version() -> String {
    let printed =
        Command::new("rustc").arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let is_release = |version: &&str| version.chars().all(|c| c.is_ascii_digit() || c == '.');
    printed.split_whitespace().nth(1).filter(is_release).unwrap_or("stable").to_owned()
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
