//! Runs whatever still lacks a result: checks side by side, doubtful ones again alone, then times one at a time.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use parlab_base::error::{Error, Result};
use parlab_base::{files, format, terminal};
use parlab_engine::Context;
use parlab_lab::manifest::Points;
use parlab_lab::{Submission, Track};
use parlab_report::{Timing, TrackReport, Verdict, scoring};
use parlab_runner::device::lease::{Lease, OnHealthyCard, on_a_healthy_card};
use serde::{Deserialize, Serialize};

use crate::assignment::Assignment;
use crate::attempt::Attempt;
use crate::store::{self, ClassStore};
use crate::stored_result::StoredResult;

/// How often one run tries a piece of work that the machine failed, or timed unreliably.
const ATTEMPTS: usize = 3;

/// One piece of work on one track. Students who handed in the same files share it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GradingJob {
    pub track: Track,
    pub work: String,
}

impl GradingJob {
    pub fn all<'a>(attempts: impl IntoIterator<Item = &'a Attempt>, tracks: &[Track]) -> Vec<Self> {
        let of = |attempt: &'a Attempt| {
            tracks
                .iter()
                .filter_map(move |&track| Some(Self { track, work: attempt.stored(track)?.to_owned() }))
        };
        attempts.into_iter().flat_map(of).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The file of its result.
    pub fn path(&self, assignment: &Assignment) -> String {
        store::result_path(&assignment.key, &self.work, self.track)
    }
}

/// What must still be run for a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NextStep {
    Check,
    CheckAlone,
    /// Add what the rubric asks for, and the result lacks.
    Complete,
    Time,
}

/// What must still be run for `result`. Work that passed on the simulator is checked again once there is a card.
pub fn next_step(
    assignment: &Assignment,
    result: Option<&StoredResult>,
    timed: bool,
    has_card: impl Fn() -> bool,
) -> Option<NextStep> {
    let Some(result) = result.filter(|result| result.deciding_report().verdict.is_judged()) else {
        return Some(NextStep::Check);
    };
    let report = &result.report;
    if result.needs_recheck() {
        return Some(NextStep::CheckAlone);
    }
    let has_passed = result.deciding_report().verdict == Verdict::Passed;
    if has_passed && report.simulated && has_card() {
        return Some(NextStep::Check);
    }
    if assignment.is_incomplete(result) {
        return Some(NextStep::Complete);
    }
    (timed && lacks_times(assignment, result)).then_some(NextStep::Time)
}

/// Whether work that can be timed has no times, unreliable ones, or none beside the rungs that the rubric names now.
fn lacks_times(assignment: &Assignment, result: &StoredResult) -> bool {
    let report = &result.report;
    let Some(plan) = assignment.lab.plan(report.track).ok().and_then(|plan| plan.timing.as_ref()) else {
        return false;
    };
    let speed_scale = assignment.points(report.track).speed_scale;
    let is_unreliable =
        || scoring::score(report, &Points { speed: 1.0, speed_scale, ..Points::default() }).withheld > 0.0;
    let has_other_par = |timing: &Timing| {
        assignment.lab.shipped(plan.par.get_ref()).is_ok_and(|par| par.label() != timing.par)
    };
    let is_outdated =
        |timing: &Timing| timing.cores >= timing.fewest_cores() && (is_unreliable() || has_other_par(timing));
    result.deciding_report().verdict == Verdict::Passed
        && !report.simulated
        && assignment.points(report.track).estimated_card.is_none()
        && report.timing.as_ref().is_none_or(is_outdated)
}

pub struct BatchGrader<'a> {
    pub context: &'a Context,
    pub assignment: &'a Assignment,
    pub store: &'a ClassStore,
    pub timed: bool,
    /// How many are checked side by side.
    pub threads: usize,
}

impl BatchGrader<'_> {
    /// Each result is stored as it is made. An error, such as a full disk, leaves the rest for the next run.
    pub fn run(&self, jobs: &[GradingJob]) -> Result<()> {
        let mut pending = Vec::new();
        for of_track in jobs.chunk_by(|a, b| a.track == b.track) {
            let lacking = self.lacking(
                of_track,
                &[NextStep::Check, NextStep::CheckAlone, NextStep::Complete, NextStep::Time],
            )?;
            for (control, jobs) in self.by_control(lacking)? {
                let track = jobs[0].track;
                match control.map(|rung| self.run_control_solution(&rung, track)).transpose()?.flatten() {
                    None => pending.extend(jobs),
                    Some(unfit) => self.record_unfit_machine(&jobs, &unfit)?,
                }
            }
        }
        pending.sort();
        let first = self.lacking(&pending, &[NextStep::Check])?;
        // Even on one thread a first time-out stays in doubt: a scheduler or Ctrl-Z may have paused the run.
        for_each_job("Checked", &first, self.threads.min(first.len()), |job| self.check(job, false))?;
        loop {
            self.recheck_and_time(&pending)?;
            let affected =
                self.select(&pending, |result| result.is_some_and(|result| self.ran_on_failed_card(result)))?;
            if affected.is_empty() {
                return Ok(());
            }
            for_each_job("Checked again, after a card failed,", &affected, 1, |job| self.check(job, true))?;
        }
    }

    /// Whether its failure or its times come from a card that has failed since. A right answer stands.
    fn ran_on_failed_card(&self, result: &StoredResult) -> bool {
        let Some(cards) = self.context.cards() else { return false };
        let report = result.deciding_report();
        report.card.as_ref().is_some_and(|uuid| cards.has_failed(uuid))
            && (report.verdict != Verdict::Passed || report.timing.is_some() && cards.any_left())
    }

    /// Repeats the doubtful checks alone, measures what is lacking, and then times what has passed.
    fn recheck_and_time(&self, pending: &[GradingJob]) -> Result<()> {
        for _ in 1..ATTEMPTS {
            let again = self.select(pending, |result| result.is_some_and(StoredResult::needs_recheck))?;
            for_each_job("Checked again, alone,", &again, 1, |job| self.check(job, true))?;
        }
        for attempt in 0..ATTEMPTS {
            let incomplete = self.lacking(pending, &[NextStep::Complete])?;
            let threads = if attempt == 0 { self.threads.min(incomplete.len()) } else { 1 };
            for_each_job("Measured", &incomplete, threads, |job| self.complete(job))?;
            // Work whose sharing cannot be measured is timed all the same.
            let untimed = self.select(pending, |result| {
                self.timed && result.is_some_and(|result| lacks_times(self.assignment, result))
            })?;
            for_each_job(if attempt == 0 { "Timed" } else { "Timed again" }, &untimed, 1, |job| {
                self.time(job)
            })?;
        }
        Ok(())
    }

    /// What cannot be measured stays withheld.
    fn complete(&self, job: &GradingJob) -> Result<()> {
        let path = job.path(self.assignment);
        let Some(result) = self.store.result(&path)? else { return Ok(()) };
        match self
            .store
            .work(&job.work)
            .and_then(|work| self.assignment.complete(self.context, &work, result))
        {
            Ok(result) => self.store.save_result(&path, &result),
            Err(why) => {
                terminal::note(&format!(
                    "{}: {}",
                    store::work_path(&job.work),
                    format::sentence(&why.message)
                ));
                Ok(())
            }
        }
    }

    fn select(
        &self,
        jobs: &[GradingJob],
        wanted: impl Fn(Option<&StoredResult>) -> bool,
    ) -> Result<Vec<GradingJob>> {
        let pick = |job: &GradingJob| {
            Ok(wanted(self.store.result(&job.path(self.assignment))?.as_ref()).then(|| job.clone()))
        };
        jobs.iter().filter_map(|job| pick(job).transpose()).collect()
    }

    fn lacking(&self, jobs: &[GradingJob], steps: &[NextStep]) -> Result<Vec<GradingJob>> {
        let has_card = || self.context.gpus().is_ok_and(|gpus| gpus.card.is_some());
        self.select(jobs, |result| {
            next_step(self.assignment, result, self.timed, has_card).is_some_and(|step| steps.contains(&step))
        })
    }

    /// Groups `jobs` by the rung that shows whether this machine can grade their language.
    fn by_control(&self, jobs: Vec<GradingJob>) -> Result<Vec<(Option<Submission>, Vec<GradingJob>)>> {
        let mut groups = BTreeMap::new();
        for job in jobs {
            // Work that cannot be read gets its own message when it is checked.
            let work = self.store.work(&job.work).ok();
            let group = match groups.entry(work.as_ref().map(|work| work.language(job.track).is_like_c())) {
                Entry::Occupied(group) => group.into_mut(),
                Entry::Vacant(place) => {
                    let control = work.map(|work| self.assignment.lab.control_for(&work, job.track));
                    place.insert((control.transpose()?.flatten(), Vec::new()))
                }
            };
            group.1.push(job);
        }
        Ok(groups.into_values().collect())
    }

    /// Runs the lab's plainest solution first, so that nobody fails for a machine or a hidden case that it cannot
    /// pass either. Returns the verdict for everyone, if the machine is unfit for the track.
    fn run_control_solution(&self, rung: &Submission, track: Track) -> Result<Option<TrackReport>> {
        let mut result = self.assignment.check(self.context, rung, track)?;
        if result.deciding_report().verdict != Verdict::Passed {
            result = self.assignment.check(self.context, rung, track)?;
        }
        if result.may_be_due_to_full_disk() {
            files::check_room_to_build(&self.context.cache)?;
        }
        let TrackReport { verdict, message, .. } = result.deciding_report();
        let failed =
            format!("The lab's own solution {} does not pass on the {track} track. {message}", rung.label());
        let unfit = |verdict, message: &str| {
            Ok(Some(TrackReport { verdict, message: message.to_owned(), ..TrackReport::new(track) }))
        };
        match *verdict {
            Verdict::Passed => Ok(None),
            verdict if !verdict.is_judged() => unfit(verdict, message),
            _ if result.hidden.is_some() => {
                Err(Error::usage(format!("{failed} Change that hidden case in the course file.")))
            }
            _ => unfit(Verdict::MachineFault, &failed),
        }
    }

    /// Gives `unfit` to those that have no verdict of their own.
    fn record_unfit_machine(&self, jobs: &[GradingJob], unfit: &TrackReport) -> Result<()> {
        terminal::note(&format!("The {} track cannot be graded here. {}", unfit.track, unfit.message));
        let result = self.assignment.stored_result(self.context, unfit.clone());
        let unjudged = self.select(jobs, |known| {
            known.is_none_or(|known| !known.deciding_report().verdict.is_judged() || known.needs_recheck())
        })?;
        unjudged.iter().try_for_each(|job| self.store.save_result(&job.path(self.assignment), &result))
    }

    /// Whatever stops one piece of work is the machine's fault, and stops no other.
    fn check(&self, job: &GradingJob, alone: bool) -> Result<()> {
        let checked = self
            .store
            .work(&job.work)
            .and_then(|submission| self.assignment.check(self.context, &submission, job.track));
        let result = checked.unwrap_or_else(|error| {
            let verdict = Verdict::MachineFault;
            let message = format::sentence(&error.message);
            self.assignment
                .stored_result(self.context, TrackReport { verdict, message, ..TrackReport::new(job.track) })
        });
        if result.may_be_due_to_full_disk() {
            // A result is far smaller than a program, so a disk may take the one and not the other.
            files::check_room_to_build(&self.context.cache)?;
        }
        self.store.save_result(&job.path(self.assignment), &StoredResult { checked_alone: alone, ..result })
    }

    /// Work that cannot be timed keeps its verdict, and its points for speed are withheld.
    fn time(&self, job: &GradingJob) -> Result<()> {
        let path = job.path(self.assignment);
        let Some(checked) = self.store.result(&path)? else { return Ok(()) };
        let once =
            |lease: &Lease| self.assignment.time(self.context, &self.store.work(&job.work)?, &checked, lease);
        let attempt = |lease: &Lease| match once(lease)? {
            Ok(result) if result.may_be_due_to_load() => once(lease),
            timed => Ok(timed),
        };
        let is_suspect = |timed: &Result<StoredResult>| {
            !timed.as_ref().is_ok_and(|result| result.report.verdict == Verdict::Passed)
        };
        let timed =
            on_a_healthy_card(attempt, is_suspect).map(|OnHealthyCard { mut outcome, card, notes }| {
                if let Ok(result) = &mut outcome {
                    result.report.card = card;
                    result.report.notes.extend(notes);
                }
                outcome
            });
        match timed.unwrap_or_else(|error| Err(Error::machine(format::sentence(&error.message)))) {
            Ok(result) => self.store.save_result(&path, &result),
            Err(why) => {
                terminal::note(&format!("{} could not be timed. {why}", store::work_path(&job.work)));
                Ok(())
            }
        }
    }
}

/// Does `work` for each job on `threads` threads, until one fails, and logs each tenth of the way.
fn for_each_job(
    verb: &str,
    jobs: &[GradingJob],
    threads: usize,
    work: impl Fn(&GradingJob) -> Result<()> + Sync,
) -> Result<()> {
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
            } else if count.is_multiple_of(jobs.len().div_ceil(10).max(10)) {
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
