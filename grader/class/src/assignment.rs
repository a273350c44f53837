//! A lab as one course sets it: with its hidden cases, its seed and its rubric.

use std::path::Path;
use std::time::SystemTime;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, format, hash};
use parlab_engine::estimate;
use parlab_engine::grade::{self, Depth};
use parlab_engine::judge::Conclusion;
use parlab_engine::sharing::{self, SharingOutcome};
use parlab_engine::timing::TimingOutcome;
use parlab_engine::{Context, Selection, Solution};
use parlab_lab::manifest::{Case, Points};
use parlab_lab::{BASELINE, Folder, Lab, Submission, Track, manifest};
use parlab_report::{CaseCredit, LabReport, TrackReport, Verdict};
use parlab_runner::device::lease::Lease;

use crate::course_file::Course;
use crate::store::ClassStore;
use crate::stored_result::{self, StoredResult};
use crate::{estimates, plausibility, rubric};

/// The file, among a results folder's private ones, that says that the folder was made with today's rubric.
const RUBRIC_FILE: &str = "rubric";

pub struct Assignment {
    /// With the course's points in place of its own.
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
    for (name, plan) in tracks.filter_map(|(name, plan)| Some((name, plan.as_table_mut()?))) {
        // A result says what its sharing of the work was measured on, and against which par it was timed.
        plan.retain(|key, _| key != "points" && key != "parallel" && !key.ends_with("hints"));
        let first_par =
            lab.tracks().find(|track| track.name() == name).and_then(|track| lab.first_par(track));
        if let Some((timing, par)) = plan.get_mut("timing").and_then(toml::Value::as_table_mut).zip(first_par)
        {
            timing.insert("par".to_owned(), par.into());
        }
    }
    let files = lab.data_files().into_iter().chain(lab.part_files());
    let data: String = files
        .map(|file| lab.catalog.case_file(&lab.folder, &file).map(hash::sha256))
        .collect::<Result<_>>()?;
    // In a lab of one's own, the baseline decides what is right.
    let oracle = lab.manifest.problem.as_ref().map(|_| lab.shipped(BASELINE)).transpose()?;
    let data =
        oracle.iter().flat_map(|oracle| oracle.files.values()).fold(data, |data, source| data + source);
    Ok(hash::key(&[&lab.name, &serde_json::to_string(&table).or_machine("write JSON")?, &data]))
}

impl Assignment {
    /// `seed` serves if the course has none.
    pub fn new(lab: Lab, course: Course, seed: u64) -> Result<Self> {
        Self::with_rubric(lab, course, seed, |lab, course, track| course.points.apply(lab, track))
    }

    /// The same for what was made with release 0.1.0, and so starts from the lab's first rubric.
    pub fn with_first_rubric(lab: Lab, course: Course, seed: u64) -> Result<Self> {
        Self::with_rubric(lab, course, seed, |lab, course, track| {
            course.points.change(track, lab.first_points(track))
        })
    }

    fn with_rubric(
        mut lab: Lab,
        course: Course,
        seed: u64,
        points: fn(&Lab, &Course, Track) -> Points,
    ) -> Result<Self> {
        // Students read commands that name the lab, and do not have the instructor's path to it.
        lab.argument.clone_from(&lab.name);
        let seed = course.seed.unwrap_or(seed);
        let key = hash::key(&[&lab_key(&lab)?, &course.hidden_key(lab.catalog)?, &seed.to_string()]);
        for track in Vec::from_iter(lab.tracks()) {
            let estimated_card =
                course.estimated_card.as_ref().filter(|_| track == Track::Gpu).map(estimate::card_key);
            lab.set_points(track, Points { estimated_card, ..points(&lab, &course, track) });
        }
        let mut hidden = course.hidden_lab(&lab);
        // The lab's own cases have shown what is required.
        hidden
            .iter_mut()
            .flat_map(|lab| lab.manifest.tracks.values_mut())
            .for_each(|plan| plan.require.clear());
        let cases: Vec<_> =
            hidden.iter().chain([&lab]).flat_map(|lab| &lab.manifest.cases).map(Case::name).collect();
        for (track, plan) in &lab.manifest.tracks {
            if let Some(fault) = plan.points.fault(&cases) {
                return Err(Error::usage(format!("in the course file's [points.{track}], {fault}")));
            }
        }
        Ok(Self { hidden, lab, course, seed, key })
    }

    /// The assignment of a results folder.
    pub fn of_results(lab: Lab, course: Course, store: &ClassStore) -> Result<Self> {
        let seed = store.seed(hash::random_seed()?)?;
        let marker = store.private(RUBRIC_FILE);
        if !marker.exists() {
            if store.private("results").is_dir() {
                return Self::with_first_rubric(lab, course, seed);
            }
            files::write_durably(&marker, "2\n")?;
        }
        Self::new(lab, course, seed)
    }

    /// The rubric of `track`.
    pub fn points(&self, track: Track) -> Points {
        self.lab.points(track)
    }

    /// The rubric of `track` in an autograder.
    pub fn hosted_points(&self, track: Track) -> Points {
        rubric::without_speed(self.points(track))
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

    fn own_cases(&self) -> Selection {
        Selection { seed: self.seed_for("the lab's cases"), ..Selection::default() }
    }

    fn hidden_cases(&self) -> Selection {
        Selection { seed: self.seed_for("hidden cases"), ..Selection::default() }
    }

    /// Runs the lab's cases and all that needs no clock, and then the hidden cases if those passed.
    pub fn check(&self, context: &Context, submission: &Submission, track: Track) -> Result<StoredResult> {
        let mut report =
            grade::track(context, &self.lab, submission, track, &self.own_cases(), Depth::Correctness)?;
        // The rubric may change, so points are never stored.
        report.score = None;
        let runs_here = |lab: &&Lab| lab.manifest.cases.iter().any(|case| !case.large || !report.simulated);
        let hidden = self.hidden.as_ref().filter(|_| report.verdict == Verdict::Passed).filter(runs_here);
        let hidden = hidden
            .map(|lab| grade::track(context, lab, submission, track, &self.hidden_cases(), Depth::Check));
        let own_credit = report.credit.take();
        let result = StoredResult { hidden: hidden.transpose()?, ..self.stored_result(context, report) };
        self.with_credit(context, submission, result, own_credit)
    }

    /// Whether the rubric asks for partial credit that `result` does not have.
    fn lacks_credit(&self, result: &StoredResult) -> bool {
        let report = result.deciding_report();
        self.points(report.track).credits_failing_work()
            && report.may_be_a_near_miss()
            && report.credit.is_none()
    }

    /// Whether it asks for the sharing of the work, and `result` does not have that as the lab now measures it.
    fn lacks_sharing(&self, result: &StoredResult) -> bool {
        let TrackReport { track, verdict, sharing, .. } = result.deciding_report();
        self.points(*track).parallel > 0.0
            && *verdict == Verdict::Passed
            && sharing.as_ref().is_none_or(|sharing| sharing.key != sharing::key(&self.lab, *track))
    }

    /// Whether [`Assignment::complete`] has something to add.
    pub fn is_incomplete(&self, result: &StoredResult) -> bool {
        self.lacks_credit(result) || self.lacks_sharing(result) || estimates::is_lacking(&self.lab, result)
    }

    /// Measures what the rubric asks for and `result` lacks. Its times are kept.
    pub fn complete(
        &self,
        context: &Context,
        submission: &Submission,
        mut result: StoredResult,
    ) -> Result<StoredResult> {
        if !self.lacks_sharing(&result) {
            let result = self.with_estimate(context, submission, result)?;
            return self.with_credit(context, submission, result, None);
        }
        let (track, build) = (result.report.track, result.report.build.unwrap_or_default());
        let solution = Solution::prepare_as(context, &self.lab, submission, track, &Lease::default(), build)?
            .map_err(|failure| Error::machine(failure.message))?;
        match sharing::measure(context, &solution, self.own_cases().seed)? {
            SharingOutcome::Measured(sharing) => result.report.sharing = Some(sharing),
            SharingOutcome::Failed(_) => return self.check(context, submission, track),
            SharingOutcome::Abandoned(why) => return Err(Error::machine(why)),
        }
        self.with_estimate(context, submission, result)
    }

    /// Adds an estimate of its time, if the course gives points for one.
    pub fn with_estimate(
        &self,
        context: &Context,
        submission: &Submission,
        result: StoredResult,
    ) -> Result<StoredResult> {
        let card = self.course.estimated_card.as_ref();
        estimates::add(context, &self.lab, card, submission, result, self.seed_for("estimates"))
    }

    /// `result` with partial credit for the lab's cases and the hidden ones, if it lacks that. `own` may hold the former.
    fn with_credit(
        &self,
        context: &Context,
        submission: &Submission,
        mut result: StoredResult,
        own: Option<Vec<CaseCredit>>,
    ) -> Result<StoredResult> {
        if !self.lacks_credit(&result) {
            return Ok(result);
        }
        let mut credit = match own {
            None => grade::credit(context, &self.lab, submission, &result.report, &self.own_cases())?,
            known => known,
        };
        if let Some(lab) = self.hidden.as_ref().filter(|_| credit.as_ref().is_some_and(|own| !own.is_empty()))
        {
            let unrun = TrackReport { cases: Vec::new(), ..result.report.clone() };
            let hidden = grade::credit(
                context,
                lab,
                submission,
                result.hidden.as_ref().unwrap_or(&unrun),
                &self.hidden_cases(),
            )?;
            credit = credit.zip(hidden).map(|(own, hidden)| {
                own.into_iter()
                    .chain(hidden.into_iter().map(|case| CaseCredit { hidden: true, ..case }))
                    .collect()
            });
        }
        result.deciding_report_mut().credit = credit;
        Ok(result)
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
        let (outcome, build) = grade::time_for_score(
            context,
            solution,
            build,
            &self.own_cases(),
            plan,
            self.seed_for("timed inputs"),
        )?;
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
