//! The flags and the output that `class grade`, `class regrade` and `class rescore` share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::terminal;
use parlab_class::marks::Marks;
use parlab_class::session::{InstructorFiles, ListFiles, RunSettings};
use parlab_class::{Course, publish};
use parlab_compile::Bundle;
use parlab_lab::Lab;

use crate::commands::options::{self, MachineOptions};
use crate::commands::slurm_options::SlurmOptions;
use crate::embedded::CATALOG;

/// The instructor's own files. The results folder remembers each.
#[derive(Debug, Args)]
pub struct FileOptions {
    /// The rubric, deadline, hidden cases and seed [default: course.toml in the results folder, made if need be]
    #[arg(long, value_name = "FILE")]
    course: Option<PathBuf>,
    /// A CSV file of everyone enrolled, which shows who is missing and who works together
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Moodle's offline grading worksheet, to be filled in as moodle.csv
    #[arg(long, value_name = "FILE")]
    worksheet: Option<PathBuf>,
    /// A CSV file of the times at which students handed in, for exact lateness
    #[arg(long, value_name = "FILE")]
    times: Option<PathBuf>,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Debug, Args)]
pub struct RunOptions {
    #[command(flatten)]
    pub machine: MachineOptions,
    /// How many submissions to check side by side [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Go on even if nothing on this machine keeps a submission from reading and changing your files
    #[arg(long)]
    unconfined: bool,
    #[command(flatten)]
    cluster: SlurmOptions,
}

impl FileOptions {
    pub fn instructor_files(&self) -> InstructorFiles {
        let lists = ListFiles {
            roster: self.roster.clone(),
            worksheet: self.worksheet.clone(),
            times: self.times.clone(),
        };
        InstructorFiles { course: self.course.clone(), lists, replaces_lab: false }
    }

    pub fn print(&self, marks: &Marks, folder: &Path) -> Result<Exit> {
        print(marks, folder, self.json)
    }
}

pub fn print(marks: &Marks, folder: &Path, json: bool) -> Result<Exit> {
    terminal::clear_progress();
    if json {
        terminal::print_json(marks)?;
    } else {
        publish::summary(marks, folder).print();
    }
    Ok(marks.exit())
}

/// The lab that was `named`, or else the one that a results folder has `stored`, whatever lies in this folder.
pub fn open_lab(bundle: Option<&Bundle>, named: Option<&str>, stored: &str) -> Result<Lab> {
    match named.or(bundle.map(|_| stored)) {
        Some(lab) => options::open_lab(bundle, lab),
        None => CATALOG.open(stored).map_err(|error| Error {
            message: format!(
                "{error}; if the class's lab has moved, name it to `parlab class rescore --lab`"
            ),
            ..error
        }),
    }
}

impl RunOptions {
    pub fn settings(&self, course: &Course) -> RunSettings {
        RunSettings {
            bundle: self.machine.bundle.clone(),
            threads: self.jobs.map(usize::from),
            unconfined: self.unconfined,
            slurm: self.cluster.slurm.then(|| self.cluster.over(course.slurm.clone())),
        }
    }
}
