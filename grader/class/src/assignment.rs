//! A lab as one course sets it: with its hidden cases, its seed and its rubric.

use std::path::Path;
use std::time::SystemTime;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{format, hash};
use parlab_engine::grade::{self, Depth};
use parlab_engine::judge::Conclusion;
use parlab_engine::timing::TimingOutcome;
use parlab_engine::{Context, Selection, Solution};
use parlab_lab::manifest::Points;
use parlab_lab::{BASELINE, Folder, Lab, Submission, Track, manifest};
use parlab_report::{LabReport, TrackReport, Verdict};
use parlab_runner::device::lease::Lease;

use crate::course_file::Course;
use crate::plausibility;
use crate::store::ClassStore;
use crate::stored_result::{self, StoredResult};

pub struct Assignment {
    pub lab: Lab,
    /// The same lab with the hidden cases in place of its own.
    pub hidden: Option<Lab>,
    pub course: Course,
    /// The course's secret seed. Only seeds that are derived from it reach a run or a student.
    pub seed: u64,
    /// Changes with whatever can change a result, and not with points or wording.
    pub key: String,
}

/// The part of an assignment's key that comes from the lab.
fn lab_key(lab: &Lab) -> Result<String> {
    let text = lab.folder.text(manifest::FILE)?.unwrap_or_default();
    let mut table: toml::Table = toml::from_str(&text).or_machine("read lab.toml again")?;
    table.retain(|key, _| !["title", "diagnosis"].contains(&key));
    let tracks = table
        .get_mut("tracks")
        .and_then(toml::Value::as_table_mut)
        .into_iter()
        .flat_map(|tracks| tracks.iter_mut());
    for plan in tracks.filter_map(|(_, plan)| plan.as_table_mut()) {
        plan.retain(|key, _| key != "points" && !key.ends_with("hints"));
    }
    let data = lab.manifest.cases.iter().filter_map(|case| case.file.as_ref());
    let data: String = data
        .map(|file| lab.catalog.case_file(&lab.folder, file.get_ref()).map(hash::sha256))
        .collect::<Result<_>>()?;
    // In a lab of one's own, the baseline decides what is right.
    let oracle = lab.manifest.problem.as_ref().map(|_| lab.shipped(BASELINE)).transpose()?;
    let data =
        oracle.iter().flat_map(|oracle| oracle.files.values()).fold(data, |data, source| data + source);
    Ok(hash::key(&[&lab.name, &serde_json::to_string(&table).or_machine("write JSON")?, &data]))
}

impl Assignment {
    /// `seed` serves if the course has none.
    pub fn new(mut lab: Lab, course: Course, seed: u64) -> Result<Self> {
        // Students read commands that name the lab, and do not have the instructor's path to it.
        lab.argument.clone_from(&lab.name);
        let seed = course.seed.unwrap_or(seed);
        let key = hash::key(&[&lab_key(&lab)?, &course.hidden_key(lab.catalog)?, &seed.to_string()]);
        Ok(Self { hidden: course.hidden_lab(&lab), lab, course, seed, key })
    }

    /// The assignment of a results folder.
    pub fn of_results(lab: Lab, course: Course, store: &ClassStore) -> Result<Self> {
        Self::new(lab, course, store.seed(hash::random_seed()?)?)
    }

    /// The rubric of `track`.
    pub fn points(&self, track: Track) -> Points {
        self.course.points.apply(&self.lab, track)
    }

    /// The rubric of `track` in an autograder.
    pub fn hosted_points(&self, track: Track) -> Points {
        self.course.points.hosted(&self.lab, track)
    }

    /// One student's tracks, as a part of a report.
    pub fn lab_report(&self, tracks: Vec<TrackReport>) -> LabReport {
        LabReport {
            lab: self.lab.name.clone(),
            title: self.lab.manifest.title.clone(),
            solution: "yours".to_owned(),
            unit: self.lab.problem.unit(),
            tracks,
            score: None,
            trajectory: None,
        }
    }

    /// Feedback gives away the seed of the lab's own cases, so each purpose has its own. JSON readers keep 53 bits.
    fn seed_for(&self, purpose: &str) -> u64 {
        hash::derive_seed(self.seed, purpose) >> 11
    }

    /// Runs the lab's cases and counters, and then the hidden cases if those passed.
    pub fn check(&self, context: &Context, submission: &Submission, track: Track) -> Result<StoredResult> {
        let run = |lab: &Lab, purpose: &str, depth: Depth| {
            let selection = Selection { seed: self.seed_for(purpose), ..Selection::default() };
            grade::track(context, lab, submission, track, &selection, depth)
        };
        let mut report = run(&self.lab, "the lab's cases", Depth::Correctness)?;
        // The rubric may change, so points are never stored.
        report.score = None;
        let runs_here = |lab: &&Lab| lab.manifest.cases.iter().any(|case| !case.large || !report.simulated);
        let hidden = self.hidden.as_ref().filter(|_| report.verdict == Verdict::Passed).filter(runs_here);
        let hidden = hidden.map(|lab| run(lab, "hidden cases", Depth::Check)).transpose()?;
        Ok(StoredResult { hidden, ..self.stored_result(context, report) })
    }

    /// `report`, with where, when and with what it was made.
    pub fn stored_result(&self, context: &Context, report: TrackReport) -> StoredResult {
        let kernels =
            report.device.as_ref().and_then(|_| context.gpus().ok()).map(|gpus| gpus.toolchain.to_string());
        StoredResult {
            format: stored_result::FORMAT,
            parlab: env!("CARGO_PKG_VERSION").to_owned(),
            compilers: context.builder.compiler().into_iter().chain(kernels).collect(),
            lab: self.lab.name.clone(),
            seed: self.seed,
            machine: context.machine(),
            confinement: context.layers(),
            graded_at: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            checked_alone: false,
            peak_work_rate: None,
            report,
            hidden: None,
        }
    }

    /// Times work that has passed, beside par and the reference. The inner error is why this machine could not.
    pub fn time(
        &self,
        context: &Context,
        submission: &Submission,
        checked: &StoredResult,
        lease: &Lease,
    ) -> Result<Result<StoredResult>> {
        let track = checked.report.track;
        let cannot = |why: &str| Ok(Err(Error::machine(why)));
        let Some(plan) = &self.lab.plan(track)?.timing else { return Ok(Ok(checked.clone())) };
        let build = checked.report.build.max(checked.hidden.as_ref().and_then(|hidden| hidden.build));
        let build = build.unwrap_or_default();
        let solution = match Solution::prepare_as(context, &self.lab, submission, track, lease, build)? {
            Ok(solution) if solution.is_simulated() => return cannot("There is no card here."),
            Ok(solution) => solution,
            Err(failure) => return cannot(&format::sentence(&failure.message)),
        };
        let card = solution.device_name().and_then(|_| context.gpus().ok()?.card.as_ref());
        let cases = Selection { seed: self.seed_for("the lab's cases"), ..Selection::default() };
        let (outcome, build) =
            grade::time_for_score(context, solution, build, &cases, plan, self.seed_for("timed inputs"))?;
        let outcome = match outcome {
            TimingOutcome::Abandoned(why) => return cannot(&why),
            TimingOutcome::Failed(conclusion) if !conclusion.verdict.is_judged() => {
                return cannot(&conclusion.message);
            }
            TimingOutcome::Failed(conclusion) => {
                // Without its seed, which stays secret.
                let reproduce = Some(format!("parlab grade {} --track {track}", self.lab.name));
                TimingOutcome::Failed(Box::new(Conclusion { reproduce, ..*conclusion }))
            }
            measured => measured,
        };
        Ok(Ok(StoredResult {
            machine: context.machine(),
            peak_work_rate: Some(plausibility::peak_work_rate(card)),
            checked_alone: true,
            report: grade::with_new_times(checked.report.clone(), outcome, build),
            ..checked.clone()
        }))
    }
}

/// The folder of a lab that is not built in.
pub fn lab_folder(lab: &Lab) -> Option<&Path> {
    match &lab.folder {
        Folder::Disk(folder) => Some(folder),
        Folder::Embedded(_) => None,
    }
}
