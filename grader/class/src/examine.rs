//! Runs whatever still lacks a result: checks side by side, doubtful ones again alone, then times one at a time.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use parlab_base::error::{Error, Result};
use parlab_base::{files, format, terminal};
use parlab_engine::Context;
use parlab_lab::Track;
use parlab_lab::manifest::Points;
use parlab_report::{TrackReport, Verdict, scoring};
use parlab_runner::device::lease::{Lease, OnHealthyCard, on_a_healthy_card};
use serde::{Deserialize, Serialize};

use crate::exam::Exam;
use crate::ledger::Student;
use crate::record::Record;
use crate::store::{self, Store};

/// How often one run tries a piece of work that the machine failed, or timed unreliably.
const ATTEMPTS: usize = 3;

/// One piece of work on one track. Students who handed in the same files share it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Job {
    pub track: Track,
    pub work: String,
}

impl Job {
    pub fn all<'a>(students: impl IntoIterator<Item = &'a Student>, tracks: &[Track]) -> Vec<Self> {
        let of = |student: &'a Student| {
            tracks
                .iter()
                .filter_map(move |&track| Some(Self { track, work: student.stored(track)?.to_owned() }))
        };
        students.into_iter().flat_map(of).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The file of its result.
    pub fn path(&self, exam: &Exam) -> String {
        store::record_path(&exam.key, &self.work, self.track)
    }
}

/// What a job still lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Check,
    CheckAlone,
    Time,
}

/// What `record` lacks. Work that passed on the simulator is checked again once there is a card.
pub fn need(exam: &Exam, record: Option<&Record>, timed: bool, has_card: impl Fn() -> bool) -> Option<Need> {
    let Some(record) = record.filter(|record| record.deciding().verdict.is_judged()) else {
        return Some(Need::Check);
    };
    let report = &record.report;
    if record.is_in_doubt() {
        return Some(Need::CheckAlone);
    }
    if record.deciding().verdict != Verdict::Passed {
        return None;
    }
    if report.simulated {
        return has_card().then_some(Need::Check);
    }
    let is_timed = timed && exam.lab.plan(report.track).is_ok_and(|plan| plan.timing.is_some());
    let is_unreliable = || scoring::score(report, &Points { speed: 1.0, ..Points::default() }).withheld > 0.0;
    let lacks_times =
        report.timing.as_ref().is_none_or(|timing| timing.cores >= timing.fewest_cores() && is_unreliable());
    (is_timed && lacks_times).then_some(Need::Time)
}

pub struct Examiner<'a> {
    pub context: &'a Context,
    pub exam: &'a Exam,
    pub store: &'a Store,
    pub timed: bool,
    /// How many are checked side by side.
    pub threads: usize,
}

impl Examiner<'_> {
    /// Each result is stored as it is made. An error, such as a full disk, leaves the rest for the next run.
    pub fn run(&self, jobs: &[Job]) -> Result<()> {
        let mut open = Vec::new();
        for of_track in jobs.chunk_by(|a, b| a.track == b.track) {
            let lacking = self.lacking(of_track, &[Need::Check, Need::CheckAlone, Need::Time])?;
            match lacking.first().map(|job| self.control(job.track)).transpose()?.flatten() {
                None => open.extend(lacking),
                Some(unfit) => self.excuse(&lacking, &unfit)?,
            }
        }
        let first = self.lacking(&open, &[Need::Check])?;
        // Even on one thread a first time-out stays in doubt: a scheduler or Ctrl-Z may have paused the run.
        each("Checked", &first, self.threads.min(first.len()), |job| self.check(job, false))?;
        loop {
            self.complete(&open)?;
            let touched =
                self.select(&open, |record| record.is_some_and(|record| self.may_be_spoilt(record)))?;
            if touched.is_empty() {
                return Ok(());
            }
            each("Checked again, after a card failed,", &touched, 1, |job| self.check(job, true))?;
        }
    }

    /// Whether its failure or its times come from a card that has failed since. A right answer stands.
    fn may_be_spoilt(&self, record: &Record) -> bool {
        let (report, Some(cards)) = (record.deciding(), self.context.cards()) else { return false };
        report.card.as_ref().is_some_and(|uuid| cards.has_failed(uuid))
            && (report.verdict != Verdict::Passed || report.timing.is_some() && cards.any_left())
    }

    /// Settles the doubtful checks, and then times what has passed.
    fn complete(&self, open: &[Job]) -> Result<()> {
        for _ in 1..ATTEMPTS {
            let again = self.select(open, |record| record.is_some_and(Record::is_in_doubt))?;
            each("Checked again, alone,", &again, 1, |job| self.check(job, true))?;
        }
        for attempt in 0..ATTEMPTS {
            let verb = if attempt == 0 { "Timed" } else { "Timed again" };
            each(verb, &self.lacking(open, &[Need::Time])?, 1, |job| self.time(job))?;
        }
        Ok(())
    }

    fn select(&self, jobs: &[Job], wanted: impl Fn(Option<&Record>) -> bool) -> Result<Vec<Job>> {
        let pick =
            |job: &Job| Ok(wanted(self.store.record(&job.path(self.exam))?.as_ref()).then(|| job.clone()));
        jobs.iter().filter_map(|job| pick(job).transpose()).collect()
    }

    fn lacking(&self, jobs: &[Job], needs: &[Need]) -> Result<Vec<Job>> {
        let has_card = || self.context.gpus().is_ok_and(|gpus| gpus.card.is_some());
        self.select(jobs, |record| {
            need(self.exam, record, self.timed, has_card).is_some_and(|need| needs.contains(&need))
        })
    }

    /// Runs the lab's plainest solution first, so that nobody fails for a machine or a hidden case that it cannot
    /// pass either. Returns the verdict for everyone, if the machine is unfit for the track.
    fn control(&self, track: Track) -> Result<Option<TrackReport>> {
        let Some(rung) = self.exam.lab.ladder(track)?.into_iter().next() else { return Ok(None) };
        let mut record = self.exam.check(self.context, &rung, track)?;
        if record.deciding().verdict != Verdict::Passed {
            record = self.exam.check(self.context, &rung, track)?;
        }
        if record.may_be_a_full_disk() {
            files::check_room_to_build(&self.context.cache)?;
        }
        let TrackReport { verdict, message, .. } = record.deciding();
        let failed =
            format!("The lab's own solution {} does not pass on the {track} track. {message}", rung.label());
        let unfit = |verdict, message: &str| {
            Ok(Some(TrackReport { verdict, message: message.to_owned(), ..TrackReport::new(track) }))
        };
        match *verdict {
            Verdict::Passed => Ok(None),
            verdict if !verdict.is_judged() => unfit(verdict, message),
            _ if record.hidden.is_some() => {
                Err(Error::usage(format!("{failed} Change that hidden case in the course file.")))
            }
            _ => unfit(Verdict::MachineFault, &failed),
        }
    }

    /// Gives `unfit` to those that have no verdict of their own.
    fn excuse(&self, jobs: &[Job], unfit: &TrackReport) -> Result<()> {
        terminal::note(&format!("The {} track cannot be graded here. {}", unfit.track, unfit.message));
        let record = self.exam.record(self.context, unfit.clone());
        let unjudged = self.select(jobs, |known| {
            known.is_none_or(|known| !known.deciding().verdict.is_judged() || known.is_in_doubt())
        })?;
        unjudged.iter().try_for_each(|job| self.store.save_record(&job.path(self.exam), &record))
    }

    /// Whatever stops one piece of work is the machine's fault, and stops no other.
    fn check(&self, job: &Job, alone: bool) -> Result<()> {
        let checked = self
            .store
            .work(&job.work)
            .and_then(|submission| self.exam.check(self.context, &submission, job.track));
        let record = checked.unwrap_or_else(|error| {
            let verdict = Verdict::MachineFault;
            let message = format::sentence(&error.message);
            self.exam.record(self.context, TrackReport { verdict, message, ..TrackReport::new(job.track) })
        });
        if record.may_be_a_full_disk() {
            // A result is far smaller than a program, so a disk may take the one and not the other.
            files::check_room_to_build(&self.context.cache)?;
        }
        self.store.save_record(&job.path(self.exam), &Record { checked_alone: alone, ..record })
    }

    /// Work that cannot be timed keeps its verdict, and its points for speed are withheld.
    fn time(&self, job: &Job) -> Result<()> {
        let path = job.path(self.exam);
        let Some(checked) = self.store.record(&path)? else { return Ok(()) };
        let once =
            |lease: &Lease| self.exam.time(self.context, &self.store.work(&job.work)?, &checked, lease);
        let attempt = |lease: &Lease| match once(lease)? {
            Ok(record) if record.may_be_load() => once(lease),
            timed => Ok(timed),
        };
        let is_suspect = |timed: &Result<Record>| {
            !timed.as_ref().is_ok_and(|record| record.report.verdict == Verdict::Passed)
        };
        let timed =
            on_a_healthy_card(attempt, is_suspect).map(|OnHealthyCard { mut outcome, card, notes }| {
                if let Ok(record) = &mut outcome {
                    record.report.card = card;
                    record.report.notes.extend(notes);
                }
                outcome
            });
        match timed.unwrap_or_else(|error| Err(Error::machine(format::sentence(&error.message)))) {
            Ok(record) => self.store.save_record(&path, &record),
            Err(why) => {
                terminal::note(&format!("{} could not be timed. {why}", store::work_path(&job.work)));
                Ok(())
            }
        }
    }
}

/// Does `work` for each job on `threads` threads, until one fails, and logs each tenth of the way.
fn each(verb: &str, jobs: &[Job], threads: usize, work: impl Fn(&Job) -> Result<()> + Sync) -> Result<()> {
    let next = AtomicUsize::new(0);
    let done = AtomicUsize::new(0);
    let stop = AtomicBool::new(false);
    let started = Instant::now();
    let worker = || -> Result<()> {
        while let Some(job) =
            jobs.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !stop.load(Ordering::Relaxed))
        {
            work(job).inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
            let count = done.fetch_add(1, Ordering::Relaxed) + 1;
            let so_far =
                format!("{verb} {count} of {} in {:.0} s", jobs.len(), started.elapsed().as_secs_f64());
            terminal::progress_prefix(&format!("{so_far}; "));
            if count == jobs.len() {
                terminal::note(&format!("{so_far}."));
            } else if count % jobs.len().div_ceil(10).max(10) == 0 {
                terminal::stage(&format!("{so_far}."));
            }
        }
        Ok(())
    };
    let outcome = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers
            .into_iter()
            .try_for_each(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    terminal::progress_prefix("");
    outcome
}
