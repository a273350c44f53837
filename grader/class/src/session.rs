//! Grading, regrading and rescoring: the steps that the `class` commands take on one results folder.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::{format, hash, layer, os, terminal};
use parlab_cluster::slurm;
use parlab_engine::Context;
use parlab_lab::{Lab, Track};

use crate::assignment::{Assignment, lab_folder};
use crate::cluster::{self, Dispatcher, JobMonitor, TaskSettings};
use crate::course_file::{self, Course};
use crate::grading::{BatchGrader, GradingJob};
use crate::index::ClassIndex;
use crate::intake::Intake;
use crate::lists::StudentLists;
use crate::marks::Marks;
use crate::store::ClassStore;
use crate::{publish, student};

/// The files that the instructor named this time. The results folder remembers each.
#[derive(Debug, Clone)]
pub struct InstructorFiles {
    pub course: Option<PathBuf>,
    pub roster: Option<PathBuf>,
    pub worksheet: Option<PathBuf>,
}

/// How and where submissions are run.
#[derive(Debug)]
pub struct RunSettings {
    /// The file that the programs come from, if they are not built here.
    pub bundle: Option<PathBuf>,
    /// How many are checked side by side; without it, one for each core.
    pub threads: Option<usize>,
    /// Go on even if nothing keeps a submission from the instructor's files.
    pub unconfined: bool,
    /// `None` to run on this machine.
    pub slurm: Option<slurm::Settings>,
}

/// Whose work is graded again.
#[derive(Debug, Clone, Copy)]
pub enum RegradeScope<'a> {
    Everyone,
    /// By id, email or name.
    Students(&'a [String]),
}

/// A results folder that is open, with the instructor's files read.
pub struct ClassSession {
    store: ClassStore,
    index: ClassIndex,
    assignment: Assignment,
    lists: StudentLists,
    files: InstructorFiles,
}

/// A path that means the same in any working folder.
fn absolute(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl ClassSession {
    /// Opens the results folder, making it if need be.
    pub fn create(folder: &Path, lab: Lab, files: InstructorFiles) -> Result<Self> {
        let store = ClassStore::create(folder)?;
        let index = store.index()?.unwrap_or_else(|| ClassIndex::new(&lab.name));
        Self::new(store, index, lab, files)
    }

    /// Opens a folder that has been graded into. `open_lab` is given the name or path of the lab that was used then.
    pub fn open(
        folder: &Path,
        open_lab: impl FnOnce(&str) -> Result<Lab>,
        files: InstructorFiles,
    ) -> Result<Self> {
        let (store, index) = ClassStore::open(folder)?;
        let lab = open_lab(&index.lab_argument)?;
        Self::new(store, index, lab, files)
    }

    /// Reads all of the instructor's files, so that a fault in one shows before anything runs.
    fn new(store: ClassStore, mut index: ClassIndex, lab: Lab, files: InstructorFiles) -> Result<Self> {
        if index.lab != lab.name {
            let cause =
                format!("this folder holds the results of {}; choose another for {}", index.lab, lab.name);
            return Err(Error::in_file(&store.root, cause));
        }
        // A bundle's copy of a lab is gone when the command ends.
        let lasting = lab_folder(&lab)
            .filter(|folder| **folder == *lab.argument)
            .and_then(|folder| folder.canonicalize().ok());
        index.lab_argument =
            lasting.map_or_else(|| lab.name.clone(), |folder| folder.to_string_lossy().into_owned());
        let seed = store.seed(hash::random_seed()?)?;
        let own = store.root.join(course_file::FILE);
        if let Some(named) = &files.course {
            index.course = Some(absolute(named)).filter(|path| *path != absolute(&own));
        }
        if index.course.is_none() && !own.exists() {
            course_file::write_new(&own, &lab, seed)?;
        }
        let course = Course::read(files.course.as_ref().or(index.course.as_ref()).unwrap_or(&own), &lab)?;
        let lists = StudentLists::load(&store, files.roster.as_deref(), files.worksheet.as_deref(), &course)?;
        Ok(Self { assignment: Assignment::of_results(lab, course, &store)?, store, index, lists, files })
    }

    pub fn course(&self) -> &Course {
        &self.assignment.course
    }

    /// Adds a download to the class, and runs whatever lacks a result: on `track` alone, if one is given.
    pub fn grade(
        mut self,
        context: &mut Context,
        run: &RunSettings,
        intake: Intake,
        track: Option<Track>,
        timed: bool,
    ) -> Result<Marks> {
        let secrets = self.confine(context, run, Some(&intake.path))?;
        self.add_download(intake)?;
        self.index.assignment_key.clone_from(&self.assignment.key);
        self.index.track = track;
        self.index.timed = timed;
        self.store.save_index(&self.index)?;
        let jobs = GradingJob::all(&self.index.students, &self.tracks());
        self.run_jobs(context, run, &jobs, secrets)?;
        self.publish()
    }

    /// Runs stored work again, and keeps its earlier results aside.
    pub fn regrade(mut self, context: &mut Context, run: &RunSettings, scope: RegradeScope) -> Result<Marks> {
        let mut known = self.index.students.clone();
        self.lists.fill_in_students(&mut known);
        let chosen: Vec<_> = match scope {
            RegradeScope::Everyone => known.iter().collect(),
            RegradeScope::Students(_) if self.assignment_has_changed() => {
                let cause = "the cases or the seed have changed since this class was graded, and everyone must have the same; pass --all";
                return Err(Error::in_file(&self.store.root, cause));
            }
            RegradeScope::Students(names) => {
                names.iter().map(|who| student::find(&known, who)).collect::<Result<_>>()?
            }
        };
        let jobs = GradingJob::all(chosen, &self.tracks());
        let secrets = self.confine(context, run, None)?;
        self.index.assignment_key.clone_from(&self.assignment.key);
        self.store.save_index(&self.index)?;
        jobs.iter().try_for_each(|job| self.store.archive_result(&job.path(&self.assignment)))?;
        self.run_jobs(context, run, &jobs, secrets)?;
        self.publish()
    }

    /// Works out the marks and writes every file again, without running anything.
    pub fn rescore(mut self) -> Result<Marks> {
        self.store.save_index(&self.index)?;
        if self.assignment_has_changed() {
            let notice = "The cases or the seed have changed, and these marks are from the old ones. `parlab class regrade --all` runs the new ones.";
            self.index.notices.push(notice.to_owned());
        }
        self.publish()
    }

    fn assignment_has_changed(&self) -> bool {
        self.index.assignment_key != self.assignment.key
    }

    fn tracks(&self) -> Vec<Track> {
        self.course().tracks_to_grade(&self.assignment.lab, self.index.track)
    }

    fn course_path(&self) -> PathBuf {
        self.index.course.clone().unwrap_or_else(|| self.store.root.join(course_file::FILE))
    }

    fn add_download(&mut self, mut intake: Intake) -> Result<()> {
        let students = intake.read(&self.assignment.lab, self.course(), &self.store)?;
        let count = format::counted(students.len(), "student", "students");
        terminal::note(&format!("Read {}: {count}.", intake.platform.description()));
        self.index.notices = intake.notices;
        let staying = self.index.merge_students(students);
        if staying > 0 {
            let count = format::counted(
                staying,
                "student of an earlier download is",
                "students of an earlier download are",
            );
            self.index.notices.push(format!("{count} not in the last one, and kept as before."));
        }
        Ok(())
    }

    /// Turns confinement on, and says what it consists of. Returns the paths that no submission may read.
    fn confine(
        &self,
        context: &mut Context,
        run: &RunSettings,
        download: Option<&Path>,
    ) -> Result<Vec<PathBuf>> {
        let course = self.course_path();
        let hidden =
            self.course().hidden_files().into_iter().map(|file| absolute(&course.with_file_name(file)));
        let named = [&self.files.roster, &self.files.worksheet, &run.bundle].map(Option::as_deref);
        let others =
            [Some(course.as_path()), Some(&self.store.root), download, lab_folder(&self.assignment.lab)];
        let secrets: Vec<_> = named.into_iter().chain(others).flatten().map(absolute).chain(hidden).collect();
        context.confine(&secrets.iter().map(PathBuf::as_path).collect::<Vec<_>>(), run.unconfined)?;
        terminal::note(&layer::describe(&context.layers()));
        Ok(secrets)
    }

    fn run_jobs(
        &self,
        context: &mut Context,
        run: &RunSettings,
        jobs: &[GradingJob],
        secrets: Vec<PathBuf>,
    ) -> Result<()> {
        let Self { assignment, store, .. } = self;
        let timed = self.index.timed;
        let Some(settings) = run.slurm.clone() else {
            let threads = run.threads.unwrap_or_else(os::cores);
            return BatchGrader { context, assignment, store, timed, threads }.run(jobs);
        };
        let task_settings = TaskSettings {
            format: cluster::FORMAT,
            root: absolute(&store.root),
            course: absolute(&self.course_path()),
            lab: assignment.lab.name.clone(),
            assignment_key: assignment.key.clone(),
            secrets,
            unconfined: run.unconfined,
            timed,
            device: context.device,
            offline: context.offline,
            threads: run.threads,
        };
        let monitor = JobMonitor::new(store)?;
        Dispatcher { context, assignment, store, settings, task_settings, monitor }.run(jobs)
    }

    fn publish(self) -> Result<Marks> {
        publish::publish(&self.store, self.index, &self.assignment, &self.lists)
    }
}
