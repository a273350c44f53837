//! Flags that several commands share, and what they select.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use parlab_base::error::{Error, Result};
use parlab_base::files;
use parlab_compile::Bundle;
use parlab_engine::Context;
use parlab_lab::{Lab, Origin, StudentFolder, Submission, Track, helpers, layout};
use parlab_reference::{BadInput, Imported, Precision, Setting, Settings};
use parlab_runner::device::spec::DeviceChoice;

use crate::embedded::{CATALOG, KIT};

/// Where and with what to run.
#[derive(Debug, Clone, Default, Args)]
pub struct MachineOptions {
    /// Where gpu tracks run
    #[arg(long, value_enum, default_value_t)]
    pub device: DeviceChoice,
    /// Take the programs from this file of `parlab build`, and need no Rust here
    #[arg(long, value_name = "FILE")]
    pub bundle: Option<PathBuf>,
    /// Spread an mpi track's ranks over the hosts that this file lists [default: those of the Slurm job, if this is in one]
    #[arg(long, value_name = "FILE")]
    pub hosts: Option<PathBuf>,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    pub offline: bool,
}

impl MachineOptions {
    pub fn context(&self) -> Result<Context> {
        let mut context = Context::open(KIT, self.bundle.as_deref(), self.offline, self.device)?;
        context.host_file.clone_from(&self.hosts);
        self.hosts.iter().try_for_each(|_| context.hosts().map(drop))?;
        Ok(context)
    }

    pub fn names_device(&self) -> bool {
        self.device != DeviceChoice::Auto
    }

    /// What gives another parlab the same `--device`.
    pub fn device_flag(&self) -> Option<String> {
        self.device.to_possible_value().map(|device| format!("--device={}", device.get_name()))
    }
}

/// Whose solution.
#[derive(Debug, Clone, Default, Args)]
pub struct SolutionOptions {
    /// A student's folder [default: the current one]
    #[arg(long, conflicts_with = "solution")]
    pub dir: Option<PathBuf>,
    /// One of the lab's own solutions, such as `reference`; `parlab list LAB` names them
    #[arg(long, value_name = "NAME")]
    pub solution: Option<String>,
}

/// A lab by its name or path; with a bundle, as the bundle holds it.
pub fn open_lab(bundle: Option<&Bundle>, lab: &str) -> Result<Lab> {
    bundle.map_or_else(|| CATALOG.open_named(lab), |bundle| bundle.lab(lab))
}

/// The labs that were named, each once, or else all of the bundle's or the kit's.
pub fn open_labs(bundle: Option<&Bundle>, named: &[String]) -> Result<Vec<Lab>> {
    let all = || bundle.map_or_else(|| CATALOG.names(), |bundle| bundle.labs().to_vec());
    let mut labs: Vec<Lab> = Vec::new();
    for name in if named.is_empty() { all() } else { named.to_vec() } {
        let lab = open_lab(bundle, &name)?;
        match labs.iter().find(|earlier| earlier.name == lab.name) {
            None => labs.push(lab),
            Some(earlier) if earlier.argument == lab.argument => {}
            Some(_) => {
                return Err(Error::usage(format!("two labs are called {}; rename one's folder", lab.name)));
            }
        }
    }
    Ok(labs)
}

impl SolutionOptions {
    pub fn is_given(&self) -> bool {
        self.dir.is_some() || self.solution.is_some()
    }

    pub fn submission(&self, bundle: Option<&Bundle>, lab: &Lab) -> Result<Submission> {
        match (&self.solution, bundle) {
            (Some(name), _) => lab.shipped(name),
            (None, Some(bundle)) if self.dir.is_none() => bundle.submission(lab),
            (None, _) => {
                let folder = StudentFolder::open(self.dir.as_deref())?;
                let submission = lab.student_submission(&folder.lab_folder(lab))?;
                if submission.files.is_empty()
                    && self.dir.is_none()
                    && !layout::is_student_root(&folder.root())
                {
                    return Err(no_work());
                }
                Ok(submission)
            }
        }
    }

    /// Each lab with its solution. With none named, the labs are those that have work in the student's folder.
    pub fn choose(&self, bundle: Option<&Bundle>, named: &[String]) -> Result<Vec<(Lab, Submission)>> {
        let mut named = named.to_vec();
        if named.is_empty() && self.solution.is_none() && (bundle.is_none() || self.dir.is_some()) {
            named = StudentFolder::open(self.dir.as_deref())?.labs(CATALOG);
            if named.is_empty() {
                return Err(no_work());
            }
        }
        if bundle.is_none() && self.dir.is_some() {
            let folder = StudentFolder::open(self.dir.as_deref())?;
            named = named.iter().map(|lab| folder.argument(lab)).collect();
        }
        let is_in_folder = self.solution.is_none() && (bundle.is_none() || self.dir.is_some());
        let has_first_rubric = is_in_folder && StudentFolder::open(self.dir.as_deref())?.has_first_rubric;
        let pair = |lab: Lab| {
            let submission = self.submission(bundle, &lab)?;
            Ok((if has_first_rubric { lab.with_first_rubric() } else { lab }, submission))
        };
        open_labs(bundle, &named)?.into_iter().map(pair).collect()
    }
}

fn no_work() -> Error {
    Error::usage(
        "no lab's folder is here; run `parlab init DIR` and work inside DIR, or pass --dir DIR, or try --solution reference",
    )
}

/// The track that was asked for, or else all of a student's tracks, or all that a shipped solution has.
pub fn tracks(lab: &Lab, submission: &Submission, asked: Option<Track>) -> Result<Vec<Track>> {
    let offers = |track: Track| matches!(submission.origin, Origin::Student(_)) || submission.has(lab, track);
    match asked {
        None => Ok(lab.tracks().filter(|&track| offers(track)).collect()),
        Some(track) if lab.plan(track).map(|_| offers(track))? => Ok(vec![track]),
        Some(track) => Err(Error::usage(format!(
            "{} has no {track} solution called {}; see `parlab list {0}`",
            lab.name,
            submission.label()
        ))),
    }
}

/// Flags must fit every lab that was `named`. With none named, they pick the labs that they fit, if there are any.
pub fn fitting<T>(named: &[String], mut labs: Vec<Result<T>>) -> Result<Vec<T>> {
    if named.is_empty() && labs.iter().any(Result::is_ok) {
        labs.retain(Result::is_ok);
    }
    labs.into_iter().collect()
}

/// An output's name may be a slip for a student's source file, which is never replaced.
pub fn refuse_to_replace_source(output: &Path) -> Result<()> {
    let is_source = output.extension().is_some_and(|extension| {
        extension == "toml" || helpers::EXTENSIONS.iter().any(|known| extension == *known)
    });
    if is_source && output.exists() {
        Err(Error::in_file(output, "this is a source file; choose another name for the output"))
    } else {
        Ok(())
    }
}

/// The options of a user's own file. A lab refuses those that mean nothing to it.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "For the lab")]
pub struct DataOptions {
    /// How many steps to take
    #[arg(long, value_name = "N")]
    pub steps: Option<u64>,
    /// nbody: the length of a step, in the file's units
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    dt: Option<f64>,
    /// nbody: the softening length eps [default: none]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    softening: Option<f64>,
    /// nbody: the gravitational constant in the file's units, such as 6.674e-11 for SI [default: 1]
    #[arg(long, value_name = "G", allow_hyphen_values = true)]
    gravity: Option<f64>,
    /// mpi tracks: how many ranks to start [default: 2]
    #[arg(long, value_name = "N")]
    ranks: Option<u32>,
    /// Any other of the lab's options, such as fdtd's source_x=40; repeat it for more
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    set: Vec<(String, Setting)>,
}

fn parse_setting(text: &str) -> Result<(String, Setting), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as period=40")?;
    let value = value.trim().parse().map_or_else(|_| Setting::Text(value.to_owned()), Setting::Number);
    Ok((name.trim().replace('-', "_"), value))
}

impl DataOptions {
    pub fn settings(&self) -> Settings {
        let named = [
            ("steps", self.steps.map(|steps| steps as f64)),
            ("dt", self.dt),
            ("softening", self.softening),
            ("gravity", self.gravity),
            ("ranks", self.ranks.map(f64::from)),
        ];
        named.into_iter().fold(Settings(self.set.iter().cloned().collect()), |settings, (name, value)| {
            value.into_iter().fold(settings, |settings, value| settings.with(name, value))
        })
    }

    /// Reads `file` as the lab's input. An error names the flag or the file.
    pub fn import(&self, lab: &Lab, file: &Path, precision: Precision) -> Result<Imported> {
        let bytes = files::read(file, files::MAX_DATA_BYTES)?;
        let imported = lab.problem.import(&bytes, &self.settings(), precision);
        imported.map_err(|error| self.explain(lab, file, error))
    }

    /// Refuses options that the lab does not take. It reads them before its file, so an empty one is enough.
    pub fn check(&self, lab: &Lab) -> Result<()> {
        match lab.problem.import(&[], &self.settings(), Precision::F64) {
            Err(error) if error.setting.is_some() => Err(self.explain(lab, Path::new(""), error)),
            _ => Ok(()),
        }
    }

    fn explain(&self, lab: &Lab, file: &Path, error: BadInput) -> Error {
        match &error.setting {
            Some(name) if self.set.iter().any(|(set, _)| set == name) => {
                Error::usage(format!("--set: {error}"))
            }
            Some(name) if error.message.starts_with("unknown") => {
                Error::usage(format!("--{name} means nothing to {}; leave it out", lab.name))
            }
            Some(name) => Error::usage(error.message.replace(&format!("`{name}`"), &format!("--{name}"))),
            None => Error::in_file(file, error),
        }
    }
}
