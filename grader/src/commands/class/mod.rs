//! `parlab class`.

mod prepare;
mod session;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{format, terminal};
use parlab_class::cluster::{TaskFiles, Watch};
use parlab_class::examine::Job;
use parlab_class::intake::Intake;
use parlab_class::ledger::{self, Ledger, Student};
use parlab_class::store::Store;
use parlab_lab::Track;
use session::{Papers, RunOptions, Session};

use super::options;
use crate::embedded::KIT;

/// Grade a whole class, from a platform's download to its gradebook
#[derive(Debug, Subcommand)]
pub enum Class {
    Grade(Grade),
    Regrade(Regrade),
    Rescore(Rescore),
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
    #[arg(value_name = "ZIP|FOLDER")]
    download: PathBuf,
    /// A built-in name, or the path of a lab's folder
    #[arg(long)]
    lab: String,
    /// The results folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Only this track
    #[arg(long, value_enum)]
    track: Option<Track>,
    /// Time nothing, and leave the points for speed out
    #[arg(long)]
    correctness_only: bool,
    #[command(flatten)]
    papers: Papers,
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
    /// Where the lab is now, if its folder has moved
    #[arg(long)]
    lab: Option<String>,
    #[command(flatten)]
    papers: Papers,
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
    papers: Papers,
}

impl Class {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Grade(command) => command.run(),
            Self::Regrade(command) => command.run(),
            Self::Rescore(command) => command.run(),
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
        let mut intake = Intake::open(&self.download, &self.out, &lab)?;
        let store = Store::create(&self.out)?;
        let new = || Ledger { format: ledger::FORMAT, lab: lab.name.clone(), ..Ledger::default() };
        let ledger = store.ledger()?.unwrap_or_else(new);
        let mut session = Session::open(store, ledger, lab, &self.papers)?;
        session.confine(&mut context, &self.run, &self.papers, Some(&self.download))?;

        let Session { store, ledger, exam, .. } = &mut session;
        let students = intake.read(&exam.lab, &exam.course, store)?;
        terminal::note(&format!(
            "Read {}: {}.",
            intake.platform.words(),
            format::counted(students.len(), "student", "students")
        ));
        ledger.notices = std::mem::take(&mut intake.notices);
        drop(intake);
        let staying = ledger.admit(students);
        if staying > 0 {
            let count = format::counted(
                staying,
                "student of an earlier download is",
                "students of an earlier download are",
            );
            ledger.notices.push(format!("{count} not in the last one, and kept as before."));
        }
        ledger.exam = exam.key.clone();
        ledger.track = self.track;
        ledger.timed = !self.correctness_only;
        store.save_ledger(ledger)?;
        let jobs = Job::all(&session.ledger.students, &session.tracks());
        session.examine(&mut context, &self.run, &jobs, !self.correctness_only)?;
        let by_name = self.run.machine.names_device() || self.track.is_some();
        session.publish(&self.papers, by_name)
    }
}

impl Regrade {
    fn run(self) -> Result<Exit> {
        let mut context = self.run.machine.context()?;
        let (store, ledger) = Store::open(&self.folder)?;
        let lab =
            options::open_lab(context.builder.bundle(), self.lab.as_ref().unwrap_or(&ledger.lab_argument))?;
        let mut session = Session::open(store, ledger, lab, &self.papers)?;
        if session.ledger.exam != session.exam.key && !self.all {
            let cause = "the cases or the seed have changed since this class was graded, and everyone must have the same; pass --all";
            return Err(Error::in_file(&self.folder, cause));
        }
        let mut known = session.ledger.students.clone();
        session.lists.complete(&mut known);
        let chosen: Vec<_> = self.students.iter().map(|who| find(&known, who)).collect::<Result<_>>()?;
        let jobs =
            if self.all { Job::all(&known, &session.tracks()) } else { Job::all(chosen, &session.tracks()) };
        session.confine(&mut context, &self.run, &self.papers, None)?;
        session.ledger.exam.clone_from(&session.exam.key);
        session.store.save_ledger(&session.ledger)?;
        jobs.iter().try_for_each(|job| session.store.retire(&job.path(&session.exam)))?;
        session.examine(&mut context, &self.run, &jobs, session.ledger.timed)?;
        session.publish(&self.papers, self.run.machine.names_device())
    }
}

fn find<'a>(students: &'a [Student], who: &str) -> Result<&'a Student> {
    let is_called = |student: &&Student| {
        [&student.email, &student.name].iter().any(|known| known.to_lowercase() == who.to_lowercase())
    };
    let called: Vec<_> = students.iter().filter(is_called).collect();
    match (students.iter().find(|student| student.id == who), &called[..]) {
        (Some(student), _) | (None, &[student]) if student.work.is_empty() => Err(Error::usage(format!(
            "{} handed nothing in; for new work, run `parlab class grade` on a new download",
            student.label()
        ))),
        (Some(student), _) | (None, &[student]) => Ok(student),
        (None, []) => {
            let close = parlab_reference::closest(
                who,
                students.iter().flat_map(|student| [student.id.as_str(), &student.name]),
            );
            let advice =
                close.map_or("grades.csv lists them".to_owned(), |meant| format!("did you mean `{meant}`?"));
            Err(Error::usage(format!("no student is known as `{who}`; {advice}")))
        }
        (None, several) => {
            let ids: Vec<_> = several.iter().map(|student| &student.id).collect();
            Err(Error::usage(format!("{} are all called `{who}`; name one by its id", format::listed(&ids))))
        }
    }
}

impl Rescore {
    fn run(self) -> Result<Exit> {
        let (store, ledger) = Store::open(&self.folder)?;
        let lab = options::open_lab(None, self.lab.as_ref().unwrap_or(&ledger.lab_argument))?;
        let mut session = Session::open(store, ledger, lab, &self.papers)?;
        session.store.save_ledger(&session.ledger)?;
        if session.ledger.exam != session.exam.key {
            let notice = "The cases or the seed have changed, and these marks are from the old ones. `parlab class regrade --all` runs the new ones.";
            session.ledger.notices.push(notice.to_owned());
        }
        session.publish(&self.papers, false)
    }
}

/// It takes no lock, since the run that it ends may hold that.
fn cancel(folder: &Path) -> Result<Exit> {
    let store = Store::beside_its_owner(folder);
    store.class()?;
    let tasks = format::counted(Watch::new(&store)?.cancel()?, "task", "tasks");
    terminal::say(&format!(
        "Cancelled {tasks}. What was graded is kept, and `parlab class grade` carries on."
    ));
    Ok(Exit::Passed)
}
