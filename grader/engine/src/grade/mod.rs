//! The pipeline for one submission: build, judge, count, time and score each track.

mod blame;
mod counters;
mod credit;
mod memory_cap;
mod retiming;
mod second_build;
mod stages;
mod techniques;

use counters::Counted;
use parlab_base::error::{Error, Result};
use parlab_base::{os, parallel, terminal};
use parlab_lab::manifest::TrackPlan;
use parlab_lab::{Lab, Origin, Submission, Track};
use parlab_reference::Observation;
use parlab_report::{Build, Diagnosis, LabReport, Score, TrackReport, Verdict, scoring};
use parlab_runner::device::lease::{self, Lease, OnHealthyCard};
use second_build::Attempt;
use stages::Stages;

use crate::cases::Selection;
use crate::context::Context;
use crate::judge::{self, Checked, Conclusion, Controls};
use crate::sharing;
use crate::solution::Solution;
use crate::timing::{self, Extent, Rivals};

pub use counters::profile;
pub use credit::credit;
pub use retiming::time_for_score;
pub use stages::with_new_times;

/// How far to go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The cases alone.
    Check,
    /// And the sharing of the work, the simulator's counters, and a score with the points for speed withheld.
    Correctness,
    /// And the times.
    Speed,
}

pub fn lab(
    context: &Context,
    lab: &Lab,
    submission: &Submission,
    tracks: &[Track],
    selection: &Selection,
    depth: Depth,
) -> Result<LabReport> {
    let tracks: Vec<_> = tracks
        .iter()
        .map(|&one| track(context, lab, submission, one, selection, depth))
        .collect::<Result<_>>()?;
    Ok(LabReport {
        lab: lab.name.clone(),
        title: lab.manifest.title.clone(),
        solution: submission.label().to_owned(),
        unit: lab.problem.unit(),
        score: Score::sum(tracks.iter().map(|track| &track.score)),
        tracks,
        trajectory: None,
    })
}

/// A gpu track waits for a card of its own, so the caller must hold none.
pub fn track(
    context: &Context,
    lab: &Lab,
    submission: &Submission,
    track: Track,
    selection: &Selection,
    depth: Depth,
) -> Result<TrackReport> {
    let lab = &lab.speaking(submission.language(track));
    let grading = Grading { context, lab, track, plan: lab.plan(track)?, selection };
    let attempt = || {
        let control = || {
            let own = lab.control_for(submission, track)?;
            own.map(|own| Ok(grading.on_a_healthy_card(&own, Depth::Check)?.verdict())).transpose()
        };
        memory_cap::excuse(grading.on_a_healthy_card(submission, depth)?, os::memory_cap(), control)
    };
    let stages = if context.confinement.is_none() {
        attempt()?
    } else if lab.is_handed_out() {
        let why = "is a student's copy, which they can change; name your own folder of the lab by its path";
        return Err(Error::usage(format!("this {} {why}", lab.name)));
    } else {
        let control = || {
            // The tools of another language would prove nothing.
            let is_alike = |rung: &Submission| rung.language(track) == submission.language(track);
            let own = lab
                .rungs(track)?
                .into_iter()
                .rfind(is_alike)
                .map_or_else(|| lab.stub_like(submission), Ok)?;
            Ok(grading.on_a_healthy_card(&own, Depth::Check)?.verdict())
        };
        blame::attribute_faults(attempt, control)?
    };
    let mut report = stages.into_report(track, submission.language(track), submission.hashes(lab, track));
    if report.diagnosis != Some(Diagnosis::RequirementNotMet) {
        report.notes.extend(techniques::stated(&grading.plan.require));
    }
    if depth > Depth::Check {
        let points = &grading.plan.points;
        if points.credits_failing_work() && report.may_be_a_near_miss() {
            report.credit = credit(context, lab, submission, &report, selection)?;
        }
        report.score = Some(scoring::score(&report, points));
    }
    Ok(report)
}

/// What every attempt at one track shares.
struct Grading<'a> {
    context: &'a Context,
    lab: &'a Lab,
    track: Track,
    plan: &'a TrackPlan,
    selection: &'a Selection,
}

impl<'a> Grading<'a> {
    /// Grades again whenever the card, and not the work, turns out to have failed.
    fn on_a_healthy_card(&self, submission: &Submission, depth: Depth) -> Result<Stages> {
        let is_suspect = |stages: &Stages| {
            stages.verdict() != Verdict::Passed || depth == Depth::Speed && stages.timing.is_none()
        };
        let OnHealthyCard { outcome, card, mut notes } =
            lease::on_a_healthy_card(|lease| self.attempt(submission, depth, lease), is_suspect)?;
        if outcome.checked.simulated
            && notes.is_empty()
            && let Some(cards) = self.context.cards().filter(|cards| !cards.any_left())
        {
            notes = cards.failures();
        }
        Ok(Stages { card, notes: [outcome.notes, notes].concat(), ..outcome })
    }

    fn attempt(&self, submission: &Submission, depth: Depth, lease: &Lease) -> Result<Stages> {
        let Self { context, lab, track, .. } = *self;
        let is_stub = lab.is_stub(submission, track)?;
        terminal::progress(&format!("{} {track}: building", lab.name));
        // A student's untouched track needs no compiler. The lab's own stub is run, to prove that it builds and fails.
        if is_stub && matches!(submission.origin, Origin::Student(_)) {
            return Ok(self.not_started(submission));
        }
        let stages = match Solution::prepare(context, lab, submission, track, lease)? {
            Ok(solution) => {
                let (conclusion, stages, build) =
                    second_build::settle(context, solution, Build::Usual, |solution, _| {
                        let (mut stages, observed) = self.run(solution, depth)?;
                        let conclusion = std::mem::replace(&mut stages.conclusion, Conclusion::passed());
                        Ok(Attempt::new(conclusion, observed, stages))
                    })?;
                Stages { conclusion, build, ..stages }
            }
            Err(failure) => Stages::stopped(Conclusion::from(*failure)),
        };
        let is_untouched = is_stub && matches!(stages.verdict(), Verdict::Wrong | Verdict::NotStarted);
        Ok(if is_untouched { self.not_started(submission) } else { stages })
    }

    fn not_started(&self, submission: &Submission) -> Stages {
        let files: Vec<_> =
            submission.sources(self.lab, self.track).map(|(file, _)| submission.path(file)).collect();
        let message = format!(
            "Nothing has changed in {} yet. Begin with {}.",
            files.join(" or "),
            submission.path("README.md")
        );
        Stages::stopped(Conclusion::new(Verdict::NotStarted, message))
    }

    fn run(&self, mut solution: Solution<'a>, depth: Depth) -> Result<(Stages, Vec<Observation>)> {
        let seed = self.selection.seed;
        let gpus = (self.track == Track::Gpu).then(|| self.context.gpus().ok()).flatten();
        let (conclusion, checked, mut observed) =
            judge::check(&mut solution, &mut Controls::new(self.context), self.selection)?;
        observed.retain(|seen| seen.passed);
        let trouble = gpus.and_then(|gpus| gpus.trouble.as_ref());
        let trouble = trouble
            .map(|trouble| format!("The simulator was used, because {}.", trouble.trim_end_matches('.')));
        let checked = Checked { notes: trouble.into_iter().chain(checked.notes).collect(), ..checked };
        let is_whole = conclusion.verdict == Verdict::Passed && self.selection.case.is_none();
        let unmet = if is_whole { techniques::unmet(self.context, &solution, seed)? } else { None };
        let conclusion = unmet.unwrap_or(conclusion);
        if conclusion.verdict != Verdict::Passed || depth == Depth::Check {
            return Ok((Stages { checked, ..Stages::stopped(conclusion) }, observed));
        }

        let count_and_share = || -> Result<Stages> {
            let counted = match self.plan.counters.as_ref().zip(gpus) {
                Some((plan, gpus)) => {
                    counters::count(self.context, &solution, &gpus.toolchain, plan, &checked.cases, seed)?
                }
                None => Counted::default(),
            };
            let stages = Stages { checked, counted, ..Stages::stopped(conclusion) };
            let sharing =
                (self.plan.points.parallel > 0.0).then(|| sharing::measure(self.context, &solution, seed));
            Ok(sharing.transpose()?.into_iter().fold(stages, Stages::shared))
        };
        // The simulator's counts do not depend on the machine's load, so the card is made ready meanwhile.
        let is_for_card = gpus.is_some() && !solution.is_simulated() && solution.oracle.knows_any_input();
        let on_card = self.plan.timing.as_ref().filter(|_| depth == Depth::Speed && is_for_card);
        let rivals = |plan| Rivals::build(self.context, &solution, plan, Extent::Plots);
        let (stages, started) =
            parallel::beside(count_and_share, || on_card.map(|plan| rivals(plan)?.started(self.lab)));
        let stages = stages?;
        let is_timed = depth == Depth::Speed && stages.verdict() == Verdict::Passed;
        let stages = match self.plan.timing.as_ref().filter(|_| is_timed) {
            Some(plan) if solution.is_simulated() => {
                let flops_per_work = crate::bench::Plan::of(self.lab)?.flops_per_work;
                stages.estimated(crate::estimate::for_student(self.context, &solution, plan, flops_per_work))
            }
            Some(_) if !solution.oracle.knows_any_input() => {
                let note = format!(
                    "This handout has no baseline that runs on this machine ({}), so only your course can time it.",
                    os::platform()
                );
                Stages { notes: [stages.notes, vec![note]].concat(), ..stages }
            }
            Some(plan) => {
                terminal::stage(&format!("{} {}: every case passed; timing", self.lab.name, self.track));
                let rivals = started.unwrap_or_else(|| rivals(plan))?;
                stages.timed(timing::time(self.context, solution, rivals, plan, seed)?)
            }
            None => stages,
        };
        Ok((stages, observed))
    }
}
