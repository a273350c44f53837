//! The steps that the `class` commands share, on one results folder.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{hash, layer, os, terminal};
use parlab_class::cluster::{self, Dispatcher, Orders, Watch};
use parlab_class::examine::{Examiner, Job};
use parlab_class::ledger::Ledger;
use parlab_class::lists::Lists;
use parlab_class::marks::TrackRow;
use parlab_class::store::Store;
use parlab_class::{Course, Exam, course_file, publish};
use parlab_engine::Context;
use parlab_lab::{Folder, Lab, Track};
use parlab_report::Verdict;

use crate::commands::options::MachineOptions;
use crate::commands::slurm_options::SlurmOptions;

/// The instructor's own files. The results folder remembers each.
#[derive(Debug, Args)]
pub struct Papers {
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

pub struct Session {
    pub store: Store,
    pub ledger: Ledger,
    pub exam: Exam,
    pub lists: Lists,
    /// What no submission may read.
    secrets: Vec<PathBuf>,
}

/// The folder of a lab that is not built in.
pub fn lab_folder(lab: &Lab) -> Option<&Path> {
    match &lab.folder {
        Folder::Disk(folder) => Some(folder),
        Folder::Embedded(_) => None,
    }
}

/// A path that means the same in any working folder.
fn whole(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Session {
    /// Reads all of the instructor's files, so that a fault in one shows before anything runs.
    pub fn open(store: Store, mut ledger: Ledger, lab: Lab, papers: &Papers) -> Result<Self> {
        if ledger.lab != lab.name {
            let cause =
                format!("this folder holds the results of {}; choose another for {}", ledger.lab, lab.name);
            return Err(Error::in_file(&store.root, cause));
        }
        // A bundle's copy of a lab is gone when the command ends.
        let lasting = lab_folder(&lab)
            .filter(|folder| **folder == *lab.argument)
            .and_then(|folder| folder.canonicalize().ok());
        ledger.lab_argument =
            lasting.map_or_else(|| lab.name.clone(), |folder| folder.to_string_lossy().into_owned());
        let seed = store.seed(hash::random_seed()?)?;
        let own = store.root.join(course_file::FILE);
        if let Some(named) = &papers.course {
            ledger.course = Some(whole(named)).filter(|path| *path != whole(&own));
        }
        if ledger.course.is_none() && !own.exists() {
            course_file::write_new(&own, &lab, seed)?;
        }
        let course = Course::read(papers.course.as_ref().or(ledger.course.as_ref()).unwrap_or(&own), &lab)?;
        let lists = Lists::load(&store, papers.roster.as_deref(), papers.worksheet.as_deref(), &course)?;
        Ok(Self { exam: Exam::new(lab, course, seed)?, store, ledger, lists, secrets: Vec::new() })
    }

    pub fn tracks(&self) -> Vec<Track> {
        self.ledger.track.map_or_else(|| self.exam.tracks(), |track| vec![track])
    }

    fn course_path(&self) -> PathBuf {
        self.ledger.course.clone().unwrap_or_else(|| self.store.root.join(course_file::FILE))
    }

    /// Turns confinement on, and says what it consists of.
    pub fn confine(
        &mut self,
        context: &mut Context,
        run: &RunOptions,
        papers: &Papers,
        download: Option<&Path>,
    ) -> Result<()> {
        let course = self.course_path();
        let hidden = self.exam.course.hidden_files().into_iter().map(|file| course.with_file_name(file));
        let named = [&papers.roster, &papers.worksheet, &run.machine.bundle].map(Option::as_deref);
        let others = [Some(course.as_path()), Some(&self.store.root), download, lab_folder(&self.exam.lab)];
        self.secrets = named
            .into_iter()
            .chain(others)
            .flatten()
            .map(whole)
            .chain(hidden.map(|file| whole(&file)))
            .collect();
        context.confine(&self.secrets.iter().map(PathBuf::as_path).collect::<Vec<_>>(), run.unconfined)?;
        terminal::note(&layer::describe(&context.layers()));
        Ok(())
    }

    pub fn examine(&self, context: &mut Context, run: &RunOptions, jobs: &[Job], timed: bool) -> Result<()> {
        let exam = &self.exam;
        let store = &self.store;
        let threads = run.jobs.map(usize::from);
        if !run.cluster.slurm {
            return Examiner { context, exam, store, timed, threads: threads.unwrap_or_else(os::cores) }
                .run(jobs);
        }
        let orders = Orders {
            format: cluster::FORMAT,
            root: whole(&store.root),
            course: whole(&self.course_path()),
            lab: exam.lab.name.clone(),
            exam: exam.key.clone(),
            secrets: self.secrets.clone(),
            unconfined: run.unconfined,
            timed,
            device: run.machine.device,
            offline: run.machine.offline,
            threads,
        };
        let settings = run.cluster.over(exam.course.slurm.clone());
        Dispatcher { context, exam, store, settings, orders, watch: Watch::new(store)? }.run(jobs)
    }

    /// Work that the machine skipped counts against it only if its track or device was asked for `by_name`.
    pub fn publish(self, papers: &Papers, by_name: bool) -> Result<Exit> {
        let marks = publish::publish(&self.store, self.ledger, &self.exam, &self.lists)?;
        terminal::clear_progress();
        if papers.json {
            terminal::print_json(&marks)?;
        } else {
            publish::summary(&marks, &self.store.root).print();
        }
        let lacks_result = |row: &TrackRow| {
            row.verdict == Verdict::MachineFault
                || (by_name && row.verdict == Verdict::Skipped && row.work.is_some())
        };
        Ok(if marks.students.iter().flat_map(|row| &row.tracks).any(lacks_result) {
            Exit::Machine
        } else {
            Exit::Passed
        })
    }
}
