//! The flags and the output that `class grade`, `class regrade` and `class rescore` share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::terminal;
use parlab_class::marks::Marks;
use parlab_class::session::{InstructorFiles, RunSettings};
use parlab_class::{Course, publish};

use crate::commands::options::MachineOptions;
use crate::commands::slurm_options::SlurmOptions;

/// The instructor's own files. The results folder remembers each.
#[derive(Debug, Args)]
pub struct FileOptions {
    /// The rubric, deadline, hidden cases and seed [default: course.toml in the results folder, made if need be]
    #[arg(long, value_name = "FILE")]
    course: Option<PathBuf>,
    /// A CSV file of everyone enrolled, which shows who is missing
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Moodle's offline grading worksheet, to be filled in as moodle.csv
    #[arg(long, value_name = "FILE")]
    worksheet: Option<PathBuf>,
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
        InstructorFiles {
            course: self.course.clone(),
            roster: self.roster.clone(),
            worksheet: self.worksheet.clone(),
        }
    }

    /// Work that the machine skipped counts against it only if its track or device was asked for `by_name`.
    pub fn print(&self, marks: &Marks, folder: &Path, by_name: bool) -> Result<Exit> {
        terminal::clear_progress();
        if self.json {
            terminal::print_json(marks)?;
        } else {
            publish::summary(marks, folder).print();
        }
        Ok(if marks.has_ungraded_work(by_name) { Exit::Machine } else { Exit::Passed })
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
