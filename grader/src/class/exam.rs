//! A lab as one course sets it: with its hidden cases, its seed and its rubric.

use std::time::SystemTime;

use super::record::{self, Record};
use super::{Course, ceiling};
use crate::context::Context;
use crate::course::{Assignment, BASELINE, Submission, Track, manifest};
use crate::error::{OrMachine, Result};
use crate::grade::{self, Depth};
use crate::judge::Selection;
use crate::report::{LabReport, Machine, TrackReport, Verdict};
use crate::run::Runner;
use crate::timing::Extent;
use crate::{files, words};

pub struct Exam {
    pub assignment: Assignment,
    /// The same lab with the hidden cases in place of its own.
    pub hidden: Option<Assignment>,
    pub course: Course,
    /// The secret. Only seeds that are derived from it reach a run or a student.
    pub seed: u64,
    /// Changes with whatever can change a result, and not with points or wording.
    pub key: String,
}

/// The part of an exam's key that comes from the lab.
fn lab_key(assignment: &Assignment) -> Result<String> {
    let text = assignment.folder.text(manifest::FILE)?.unwrap_or_default();
    let mut lab: toml::Table = toml::from_str(&text).or_machine("read lab.toml again")?;
    lab.retain(|key, _| !["title", "diagnosis"].contains(&key));
    let tracks = lab
        .get_mut("tracks")
        .and_then(toml::Value::as_table_mut)
        .into_iter()
        .flat_map(|tracks| tracks.iter_mut());
    for plan in tracks.filter_map(|(_, plan)| plan.as_table_mut()) {
        plan.retain(|key, _| key != "points" && !key.ends_with("hints"));
    }
    let data = assignment.manifest.cases.iter().filter_map(|case| case.file.as_ref());
    let data: String =
        data.map(|file| assignment.folder.data(file.get_ref()).map(files::sha256)).collect::<Result<_>>()?;
    // In a lab of one's own, the baseline decides what is right.
    let oracle = assignment.manifest.problem.as_ref().map(|_| assignment.shipped(BASELINE)).transpose()?;
    let data =
        oracle.iter().flat_map(|oracle| oracle.files.values()).fold(data, |data, source| data + source);
    Ok(files::key(&[&assignment.name, &serde_json::to_string(&lab).or_machine("write JSON")?, &data]))
}

impl Exam {
    /// `seed` serves if the course has none.
    pub fn new(mut assignment: Assignment, course: Course, seed: u64) -> Result<Self> {
        // Students read commands that name the lab, and do not have the instructor's path to it.
        assignment.argument.clone_from(&assignment.name);
        let seed = course.seed.unwrap_or(seed);
        let key = files::key(&[&lab_key(&assignment)?, &course.hidden_key()?, &seed.to_string()]);
        Ok(Self { hidden: course.hidden_lab(&assignment)?, assignment, course, seed, key })
    }

    /// The tracks that students were set.
    pub fn tracks(&self) -> Vec<Track> {
        self.course.tracks(&self.assignment)
    }

    /// One student's tracks, as a part of a report.
    pub fn lab_report(&self, tracks: Vec<TrackReport>) -> LabReport {
        LabReport {
            lab: self.assignment.name.clone(),
            title: self.assignment.manifest.title.clone(),
            solution: "yours".to_owned(),
            unit: self.assignment.lab.unit(),
            tracks,
            score: None,
            trajectory: None,
        }
    }

    /// Feedback gives away the seed of the lab's own cases, so each purpose has its own. JSON readers keep 53 bits.
    fn seed_for(&self, purpose: &str) -> u64 {
        files::derive_seed(self.seed, purpose) >> 11
    }

    /// Runs the lab's cases and counters, and then the hidden cases if those passed.
    pub fn check(&self, context: &Context, submission: &Submission, track: Track) -> Result<Record> {
        let run = |lab: &Assignment, purpose: &str, depth: Depth| {
            let selection = Selection { seed: self.seed_for(purpose), ..Selection::default() };
            grade::track(context, lab, submission, track, &selection, depth)
        };
        let mut report = run(&self.assignment, "the lab's cases", Depth::Correctness)?;
        // The rubric may change, so points are never stored.
        report.score = None;
        let runs_here =
            |lab: &&Assignment| lab.manifest.cases.iter().any(|case| !case.large || !report.simulated);
        let hidden = self.hidden.as_ref().filter(|_| report.verdict == Verdict::Passed).filter(runs_here);
        let hidden = hidden.map(|lab| run(lab, "hidden cases", Depth::Check)).transpose()?;
        Ok(Record { hidden, ..self.record(context, report) })
    }

    /// `report`, with where, when and with what it was made.
    pub fn record(&self, context: &Context, report: TrackReport) -> Record {
        let kernels =
            report.device.as_ref().and_then(|_| context.gpus().ok()).map(|gpus| gpus.toolchain.to_string());
        Record {
            format: record::FORMAT,
            parlab: env!("CARGO_PKG_VERSION").to_owned(),
            compilers: context.builder.compiler().into_iter().chain(kernels).collect(),
            lab: self.assignment.name.clone(),
            seed: self.seed,
            machine: Machine::here(context),
            confinement: context.layers(),
            graded_at: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            checked_alone: false,
            ceiling: None,
            report,
            hidden: None,
        }
    }

    /// Times work that has passed, beside par and the reference. The inner error is why this machine could not.
    pub fn time(
        &self,
        context: &Context,
        submission: &Submission,
        checked: &Record,
    ) -> Result<Result<Record, String>> {
        let (mut record, track) = (checked.clone(), checked.report.track);
        let Some(plan) = &self.assignment.plan(track)?.timing else { return Ok(Ok(record)) };
        let runner = match Runner::prepare(context, &self.assignment, submission, track)? {
            Ok(runner) if runner.is_simulated() => return Ok(Err("There is no card here.".to_owned())),
            Ok(runner) => runner,
            Err(failure) => return Ok(Err(words::sentence(&failure.message))),
        };
        let card = runner.device_name().and_then(|_| context.gpus().ok()?.card.as_ref());
        let report = &mut record.report;
        let earlier = report
            .timing
            .take()
            .map(|timing| crate::timing::advice::from_timing(&timing))
            .unwrap_or_default();
        report.advice.retain(|advice| !earlier.iter().any(|old| old.id == advice.id));
        report.summary = None;
        grade::time(context, runner, plan, self.seed_for("timed inputs"), Extent::Score, report)?;
        match report.verdict {
            Verdict::Passed if report.timing.is_none() => {
                return Ok(Err(report.notes.pop().unwrap_or_default()));
            }
            verdict if !verdict.is_judged() => return Ok(Err(report.message.clone())),
            Verdict::Passed => {}
            // Without its seed, which stays secret.
            _ => report.reproduce = Some(format!("parlab grade {} --track {track}", self.assignment.name)),
        }
        Ok(Ok(Record {
            machine: Machine::here(context),
            ceiling: Some(ceiling::here(card)),
            checked_alone: true,
            ..record
        }))
    }
}
