//! `parlab class`.

mod decide;
mod prepare;
mod session;
mod term;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use parlab_base::error::{Exit, Result};
use parlab_base::{format, terminal};
use parlab_class::cluster::{self, TaskFiles};
use parlab_class::intake::Intake;
use parlab_class::session::{ClassSession, InstructorFiles, RegradeScope};
use parlab_lab::Track;
use session::{FileOptions, RunOptions};

use super::options;
use crate::embedded::KIT;

/// Grade a whole class, from a platform's download to its gradebook
#[derive(Debug, Subcommand)]
pub enum Class {
    Grade(Grade),
    Regrade(Regrade),
    Rescore(Rescore),
    Set(decide::Set),
    Share(decide::Share),
    Term(term::Term),
    Init(prepare::Init),
    Build(prepare::Build),
    /// Cancel the Slurm jobs of one results folder, and no others
    #[command(after_help = "Example:\n  parlab class cancel results")]
    Cancel {
        /// The results folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    #[command(name = "__task", hide = true)]
    Task {
        stem: PathBuf,
    },
}

/// Grade every submission; after any interruption, the same command carries on
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab class grade submissions.zip --lab nbody --out results\n  parlab class grade hand-ins/ --lab sobel --out results --roster roster.csv --track cpu --correctness-only"
)]
pub struct Grade {
    /// A download from Canvas, Moodle, Blackboard or Gradescope, or a folder with a folder for each student
    #[arg(value_name = "ARCHIVE|FOLDER")]
    download: PathBuf,
    /// A built-in name, or the path of a lab's folder
    #[arg(long)]
    lab: String,
    /// The results folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only this track; the marks of others that were graded before stay
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// Time nothing, and leave the points for speed out
    #[arg(long)]
    correctness_only: bool,
    #[command(flatten)]
    files: FileOptions,
    #[command(flatten)]
    run: RunOptions,
}

/// Run some students' stored work again; their earlier results are kept aside
#[derive(Debug, Args)]
#[command(after_help = "Example:\n  parlab class regrade results 12345")]
pub struct Regrade {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Ids, emails or names, as in grades.csv
    #[arg(value_name = "STUDENT", required_unless_present = "all")]
    students: Vec<String>,
    /// Everyone
    #[arg(long, conflicts_with = "students")]
    all: bool,
    /// Where the lab is now, if its folder has moved; with --all, a lab to take its place
    #[arg(long)]
    lab: Option<String>,
    #[command(flatten)]
    files: FileOptions,
    #[command(flatten)]
    run: RunOptions,
}

/// Work out the marks and write every file again, without running anything
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab class rescore results             # after editing results/course.toml\n  parlab class rescore results --worksheet Grades.csv"
)]
pub struct Rescore {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Where the lab is now, if its folder has moved
    #[arg(long)]
    lab: Option<String>,
    #[command(flatten)]
    files: FileOptions,
}

impl Class {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Grade(command) => command.run(),
            Self::Regrade(command) => command.run(),
            Self::Rescore(command) => command.run(),
            Self::Set(command) => command.run(),
            Self::Share(command) => command.run(),
            Self::Term(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Build(command) => command.run(),
            Self::Cancel { folder } => cancel(&folder),
            Self::Task { stem } => TaskFiles(stem).run(KIT).map(|()| Exit::Passed),
        }
    }
}

impl Grade {
    fn run(self) -> Result<Exit> {
        let mut context = self.run.machine.context()?;
        let lab = options::open_lab(context.builder.bundle(), &self.lab)?;
        self.track.map(|track| lab.plan(track)).transpose()?;
        let intake = Intake::open(&self.download, &self.out)?;
        let session = ClassSession::create(&self.out, lab, self.files.instructor_files())?;
        let settings = self.run.settings(session.course());
        let marks = session.grade(&mut context, &settings, intake, self.track, !self.correctness_only)?;
        self.files.print(&marks, &self.out)
    }
}

impl Regrade {
    fn run(self) -> Result<Exit> {
        let mut context = self.run.machine.context()?;
        let open_lab =
            |stored: &str| session::open_lab(context.builder.bundle(), self.lab.as_deref(), stored);
        let files =
            InstructorFiles { replaces_lab: self.all && self.lab.is_some(), ..self.files.instructor_files() };
        let session = ClassSession::open(&self.folder, open_lab, files)?;
        let settings = self.run.settings(session.course());
        let scope = if self.all { RegradeScope::Everyone } else { RegradeScope::Students(&self.students) };
        let marks = session.regrade(&mut context, &settings, scope)?;
        self.files.print(&marks, &self.folder)
    }
}

impl Rescore {
    fn run(self) -> Result<Exit> {
        let open_lab = |stored: &str| session::open_lab(None, self.lab.as_deref(), stored);
        let marks = ClassSession::open(&self.folder, open_lab, self.files.instructor_files())?.rescore()?;
        self.files.print(&marks, &self.folder)
    }
}

fn cancel(folder: &Path) -> Result<Exit> {
    let tasks = format::counted(cluster::cancel(folder)?, "task", "tasks");
    terminal::say(&format!(
        "Cancelled {tasks}. What was graded is kept, and `parlab class grade` carries on."
    ));
    Ok(Exit::Passed)
}
