//! The pipeline for one submission: build, judge, count, time and score each track.

use parlab_cuda::{Counters, Mode, Trace};

use crate::context::Context;
use crate::course::manifest::{Case, Clock, CounterPlan, TimingPlan};
use crate::course::{Assignment, Origin, STUB, Submission, Track};
use crate::error::Result;
use crate::judge::{self, Selection};
use crate::report::{CounterReport, LabReport, Measure, SOLUTION, Score, Timeline, TrackReport, Verdict};
use crate::run::device::cards;
use crate::run::{Call, Outcome, Runner};
use crate::timing::pipeline;
use crate::{score, terminal, timing, words};

/// How far to go.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// The cases alone.
    Check,
    /// And the simulator's counters, and a score with the points for speed withheld.
    Correctness,
    /// And the times.
    Speed,
}

pub fn lab(
    context: &Context,
    assignment: &Assignment,
    submission: &Submission,
    tracks: &[Track],
    selection: &Selection,
    depth: Depth,
) -> Result<LabReport> {
    let tracks: Vec<_> = tracks
        .iter()
        .map(|&one| track(context, assignment, submission, one, selection, depth))
        .collect::<Result<_>>()?;
    Ok(LabReport {
        lab: assignment.name.clone(),
        title: assignment.manifest.title.clone(),
        solution: submission.label().to_owned(),
        unit: assignment.lab.unit(),
        score: Score::sum(tracks.iter().map(|track| &track.score)),
        tracks,
        trajectory: None,
    })
}

pub fn track(
    context: &Context,
    assignment: &Assignment,
    submission: &Submission,
    track: Track,
    selection: &Selection,
    depth: Depth,
) -> Result<TrackReport> {
    let attempt = |submission: &Submission, depth| {
        on_a_sound_card(context, depth, || attempt(context, assignment, submission, track, selection, depth))
    };
    match context.confinement {
        Some(_) => crate::confine::blame::settle(assignment, submission, depth, attempt),
        None => attempt(submission, depth),
    }
}

/// Grades again whenever the card, and not the work, turns out to have failed.
fn on_a_sound_card(
    context: &Context,
    depth: Depth,
    attempt: impl Fn() -> Result<TrackReport>,
) -> Result<TrackReport> {
    let is_suspect = |report: &TrackReport| {
        report.verdict != Verdict::Passed || depth == Depth::Speed && report.timing.is_none()
    };
    let cards::Trusted { outcome: mut report, card, notes } = cards::on_a_sound_card(attempt, is_suspect)?;
    if report.simulated
        && notes.is_empty()
        && let Some(cards) = context.cards().filter(|cards| !cards.any_left())
    {
        report.notes.extend(cards.failures().into_iter().map(str::to_owned));
    }
    report.notes.extend(notes);
    Ok(TrackReport { card, ..report })
}

fn attempt(
    context: &Context,
    assignment: &Assignment,
    submission: &Submission,
    track: Track,
    selection: &Selection,
    depth: Depth,
) -> Result<TrackReport> {
    let (plan, mut report) = (assignment.plan(track)?, TrackReport::new(track));
    report.sources = submission.hashes(assignment, track);
    let is_stub = submission.same_code(&assignment.shipped(STUB)?, assignment, track);
    terminal::progress(&format!("{} {track}: building", assignment.name));
    // A student's untouched track needs no compiler. The lab's own stub is run, to prove that it builds and fails.
    if !(is_stub && matches!(submission.origin, Origin::Student(_))) {
        match Runner::prepare(context, assignment, submission, track)? {
            Ok(runner) => examine(context, runner, selection, depth, &mut report)?,
            Err(failure) => report.fail(*failure),
        }
    }
    assignment.answer_key().vouch()?;
    if is_stub && matches!(report.verdict, Verdict::Wrong | Verdict::NotStarted) {
        let files: Vec<_> = plan.files.get_ref().iter().map(|file| submission.path(file)).collect();
        let message = format!(
            "Nothing has changed in {} yet. Begin with {}.",
            files.join(" or "),
            submission.path("README.md")
        );
        report = TrackReport { message, sources: report.sources, ..TrackReport::new(track) };
    }
    if depth > Depth::Check {
        report.score = Some(score::score(&report, &plan.points));
    }
    Ok(report)
}

fn examine(
    context: &Context,
    mut runner: Runner,
    selection: &Selection,
    depth: Depth,
    report: &mut TrackReport,
) -> Result<()> {
    let plan = runner.assignment.plan(runner.track)?;
    if runner.track == Track::Gpu
        && let Some(trouble) = context.gpus().ok().and_then(|gpus| gpus.trouble.as_ref())
    {
        report.notes.push(format!("The simulator was used, because {}.", trouble.trim_end_matches('.')));
    }
    let observed = judge::check(&mut runner, selection, report)?;
    let key = runner.assignment.answer_key();
    key.refine(context, &observed, report)?;
    drop(observed);
    if report.verdict != Verdict::Passed || depth == Depth::Check {
        return Ok(());
    }
    if let Some(counters) = &plan.counters {
        count(context, &runner, counters, selection.seed, report)?;
    }
    match &plan.timing {
        Some(_) if depth == Depth::Speed && key.only_seed().is_some() => {
            report.notes.push(
                "This lab was handed out without its baseline, so only your course can time it.".to_owned(),
            );
            Ok(())
        }
        Some(timing) if depth == Depth::Speed && !runner.is_simulated() => {
            terminal::stage(&format!(
                "{} {}: every case passed; timing",
                runner.assignment.name, runner.track
            ));
            time(context, runner, timing, selection.seed, timing::Extent::Plots, report)
        }
        _ => Ok(()),
    }
}

/// What the simulator counts while a gpu solution runs `case`, in the lab's first precision.
pub fn profile(runner: &Runner, case: &Case, seed: u64) -> Result<Outcome<Trace>> {
    let assignment = runner.assignment;
    let mut counting = runner.with_device(|device| device.simulate(Mode::Profile));
    terminal::progress(&format!("{} {}: counting on the simulator", assignment.name, runner.track));
    let inputs = assignment.inputs(case, case.precision.or(assignment.precisions()[0]), seed, 0)?;
    Ok(counting
        .call(&[inputs], &Call::within(counting.case_limit()))
        .map(|run| run.trace.unwrap_or_default()))
}

fn count(
    context: &Context,
    runner: &Runner,
    plan: &CounterPlan,
    seed: u64,
    report: &mut TrackReport,
) -> Result<()> {
    let case = runner.assignment.case(plan.case.get_ref())?;
    let trace = match profile(runner, case, seed)? {
        Ok(trace) => trace,
        Err(failure) => {
            report
                .notes
                .push(format!("The counters could not be read: {}", words::sentence(&failure.message)));
            return Ok(());
        }
    };
    if runner.assignment.manifest.is_host_to_host() {
        let ran = report.cases.iter().find(|ran| ran.name == case.name());
        let input = ran.map(|ran| format!(": {}", ran.input)).unwrap_or_default();
        report.timeline = Some(Timeline::new(format!("Case {}{input}", case.name()), &trace));
    }
    report.counters = context.gpus().ok().map(|gpus| CounterReport {
        case: case.name().to_owned(),
        compiler: gpus.toolchain.to_string(),
        comparable: gpus.toolchain.is_nvrtc(),
        measures: [measures(&trace.counters(), plan), pipeline::measures(&trace, plan)].concat(),
        profiles: trace.profiles,
        kernel_source: runner.submission.kernel().unwrap_or_default().to_owned(),
    });
    Ok(())
}

fn measures(counters: &Counters, plan: &CounterPlan) -> Vec<Measure> {
    let measure = |name: &str, count: u64, out_of: u64, limit: Option<f64>| {
        Some(Measure { name: name.to_owned(), value: count as f64 / out_of.max(1) as f64, limit: limit? })
    };
    let sectors = counters.global_load_sectors + counters.global_store_sectors;
    let ideal = counters.global_load_ideal_sectors + counters.global_store_ideal_sectors;
    let all = [
        measure("sectors_over_ideal", sectors, ideal, plan.sectors_over_ideal),
        measure(
            "conflicts_per_request",
            counters.bank_conflicts(),
            counters.shared_load_requests + counters.shared_store_requests,
            plan.conflicts_per_request,
        ),
        measure("divergent_share", counters.divergent_branches, counters.branches, plan.divergent_share),
    ];
    all.into_iter().flatten().collect()
}

/// Times a solution that has passed its cases. It may yet fail on a timed input.
pub fn time(
    context: &Context,
    runner: Runner,
    plan: &TimingPlan,
    seed: u64,
    extent: timing::Extent,
    report: &mut TrackReport,
) -> Result<()> {
    let assignment = runner.assignment;
    match timing::measure(context, runner, plan, seed, extent)? {
        (mut runner, Ok(timing)) => {
            if extent == timing::Extent::Plots
                && plan.clock == Clock::HostToHost
                && runner.track == Track::Gpu
            {
                report.timeline =
                    pipeline::record(&mut runner, plan, &timing, seed).or(report.timeline.take());
            }
            report.advice.extend(timing::advice::from_timing(&timing));
            report.summary = timing.summary();
            report.timing = Some(timing);
        }
        (mut runner, Err(upset)) if upset.name == SOLUTION => {
            report.reproduce = Some(judge::command("grade", &runner, seed));
            upset.miss.explain(&mut runner, &[], report);
        }
        // One of the lab's own solutions failed, which is not the student's doing: speed is withheld.
        (runner, Err(upset)) => report.notes.push(format!(
            "Timing stopped, because {} failed. {}.",
            upset.name,
            upset.miss.describe(runner.assignment)
        )),
    }
    assignment.answer_key().vouch()
}
