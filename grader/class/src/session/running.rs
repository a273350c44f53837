//! Grading and regrading: the steps that run submissions.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, Result};
use parlab_base::{files, format, layer, os, terminal};
use parlab_cluster::slurm;
use parlab_engine::Context;
use parlab_lab::Track;

use super::folder::ClassSession;
use crate::assignment::lab_folder;
use crate::cluster::{self, Dispatcher, JobMonitor, TaskSettings};
use crate::course_file;
use crate::grading::{BatchGrader, GradingJob};
use crate::intake::{self, Intake, KnownStudents};
use crate::marks::Marks;
use crate::student::Directory;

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

impl ClassSession {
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
        let known = KnownStudents::new(&self.enrolment().students);
        let contents = intake.read(&self.assignment.lab, self.course(), &self.store, &known)?;
        let count = format::counted(intake::count_students(&contents.attempts), "student", "students");
        terminal::note(&format!("Read {}: {count}.", contents.platform.description()));
        self.index.add_download(contents, track);
        self.index.assignment_key.clone_from(&self.assignment.key);
        self.index.last_track = track;
        let asked: Vec<_> =
            self.assignment.lab.tracks().filter(|own| track.is_none_or(|only| only == *own)).collect();
        self.index.tracks.extend(&asked);
        for &track in &asked {
            self.set_timed(track, timed)?;
        }
        self.store.save_index(&self.index)?;
        let tracks: Vec<_> = self.tracks().into_iter().filter(|track| asked.contains(track)).collect();
        self.run_jobs(context, run, &GradingJob::all(&self.index.attempts, &tracks), timed, &secrets)?;
        self.rescore()
    }

    /// A run that times nothing takes no times away.
    fn set_timed(&mut self, track: Track, timed: bool) -> Result<()> {
        let mut has_times = false;
        for job in GradingJob::all(&self.index.attempts, &[track])
            .iter()
            .filter(|_| !timed && self.index.timed.contains(&track))
        {
            has_times = has_times
                || self
                    .store
                    .result(&job.path(&self.assignment))?
                    .is_some_and(|result| result.report.timing.is_some());
        }
        if has_times {
            self.index.notices.push(format!(
                "The {track} track has been timed, so its speed still counts. To leave that out, set `points.{track}.speed` to 0 in the course file."
            ));
        } else if timed {
            self.index.timed.insert(track);
        } else {
            self.index.timed.remove(&track);
        }
        Ok(())
    }

    /// Runs stored work again, and keeps its earlier results aside.
    pub fn regrade(mut self, context: &mut Context, run: &RunSettings, scope: RegradeScope) -> Result<Marks> {
        let students = self.enrolment().students;
        let (directory, everyone) = (Directory::new(&students), students.iter().collect::<Vec<_>>());
        let find = |who: &String| match everyone[directory.find(&everyone, who)?] {
            student if student.attempts.is_empty() => Err(Error::usage(format!(
                "{} handed nothing in; for new work, run `parlab class grade` on a new download",
                student.label()
            ))),
            student => Ok(student),
        };
        let chosen = match scope {
            RegradeScope::Everyone => everyone.clone(),
            RegradeScope::Students(_) if self.assignment_has_changed() => {
                let cause = "the cases or the seed have changed since this class was graded, and everyone must have the same; pass --all";
                return Err(Error::in_file(&self.store.root, cause));
            }
            RegradeScope::Students(names) => names.iter().map(find).collect::<Result<_>>()?,
        };
        let jobs = GradingJob::all(chosen.iter().flat_map(|student| &student.attempts), &self.tracks());
        let secrets = self.confine(context, run, None)?;
        self.index.assignment_key.clone_from(&self.assignment.key);
        self.store.save_index(&self.index)?;
        jobs.iter().try_for_each(|job| self.store.archive_result(&job.path(&self.assignment)))?;
        for timed in [false, true] {
            let alike: Vec<_> =
                jobs.iter().filter(|job| self.index.timed.contains(&job.track) == timed).cloned().collect();
            if !alike.is_empty() {
                self.run_jobs(context, run, &alike, timed, &secrets)?;
            }
        }
        self.rescore()
    }

    fn course_path(&self) -> PathBuf {
        self.index.course.clone().unwrap_or_else(|| self.store.root.join(course_file::FILE))
    }

    /// Turns confinement on, and says what it consists of. Returns the paths that no submission may read.
    fn confine(
        &self,
        context: &mut Context,
        run: &RunSettings,
        download: Option<&Path>,
    ) -> Result<Vec<PathBuf>> {
        let course = self.course_path();
        let of_parts = self.course().parts.iter().map(|part| part.file.clone());
        let beside = self
            .course()
            .hidden_files()
            .into_iter()
            .chain(of_parts)
            .map(|file| self.course().beside(&file))
            .filter(|file| file.exists());
        let others = [
            run.bundle.as_deref(),
            Some(course.as_path()),
            Some(&self.store.root),
            download,
            lab_folder(&self.assignment.lab),
        ];
        let named = self.files.lists.named().chain(others.into_iter().flatten()).map(Path::to_owned);
        let secrets: Vec<_> = named.chain(beside).map(|path| files::resolve(&path)).collect();
        context.confine(&secrets.iter().map(PathBuf::as_path).collect::<Vec<_>>(), run.unconfined)?;
        terminal::note(&layer::describe(&context.layers()));
        Ok(secrets)
    }

    fn run_jobs(
        &self,
        context: &mut Context,
        run: &RunSettings,
        jobs: &[GradingJob],
        timed: bool,
        secrets: &[PathBuf],
    ) -> Result<()> {
        let Self { assignment, store, .. } = self;
        let Some(settings) = run.slurm.clone() else {
            let threads = run.threads.unwrap_or_else(os::cores);
            return BatchGrader { context, assignment, store, timed, threads }.run(jobs);
        };
        let task_settings = TaskSettings {
            format: cluster::FORMAT,
            root: files::resolve(&store.root),
            course: files::resolve(&self.course_path()),
            lab: assignment.lab.name.clone(),
            assignment_key: assignment.key.clone(),
            secrets: secrets.to_vec(),
            unconfined: run.unconfined,
            timed,
            device: context.device,
            offline: context.offline,
            threads: run.threads,
        };
        let monitor = JobMonitor::new(store)?;
        Dispatcher { context, assignment, store, settings, task_settings, monitor }.run(jobs)
    }
}
