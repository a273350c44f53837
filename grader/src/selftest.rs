//! Proves a lab from both sides: every honest solution passes, and every mistake fails as it says it will.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;

use crate::build::in_parallel;
use crate::context::Context;
use crate::course::{Assignment, BASELINE, STATEMENT, STUB, Submission, Track};
use crate::custom::proposal::{self, Proposal};
use crate::error::Result;
use crate::grade::{self, Depth};
use crate::judge::{self, Selection};
use crate::report::{CaseReport, TrackReport, Verdict};
use crate::run::Runner;
use crate::terminal;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Stub,
    Rung,
    Variant,
    Mistake,
}

/// How far a solution's worst value lay from the truth.
#[derive(Debug, Clone, Serialize)]
pub struct Extreme {
    pub solution: String,
    pub case: String,
    pub seed: u64,
    /// `None` where the answer must be exact.
    pub times_over_limit: Option<f64>,
    pub error: f64,
}

impl Extreme {
    pub fn size(&self) -> f64 {
        self.times_over_limit.unwrap_or(self.error)
    }

    /// The worst finite error in `cases`. NaNs are left out, since no tolerance could let one through.
    fn worst<'a>(solution: &str, seed: u64, cases: impl Iterator<Item = &'a CaseReport>) -> Option<Self> {
        let extreme = |case: &CaseReport| {
            let worst = case.judgement.as_ref()?.worst.as_ref()?;
            Some(Self {
                solution: solution.to_owned(),
                case: case.label(),
                seed,
                times_over_limit: worst.times_over_limit,
                error: worst.error?,
            })
        };
        largest(cases.filter_map(extreme))
    }

    /// A mistake counts in the precision that hides it best, among those in which it fails at all.
    fn of(solution: &str, role: Role, seed: u64, cases: &[CaseReport]) -> Option<Self> {
        let failed = || cases.iter().filter(|case| case.verdict != Verdict::Passed);
        if role != Role::Mistake || failed().next().is_none() {
            return Self::worst(solution, seed, cases.iter());
        }
        let beside = |one: &CaseReport| {
            Self::worst(solution, seed, failed().filter(|case| case.precision == one.precision))
        };
        smallest(failed().filter_map(beside))
    }
}

fn largest(extremes: impl Iterator<Item = Extreme>) -> Option<Extreme> {
    extremes.max_by(|a, b| a.size().total_cmp(&b.size()))
}

fn smallest(extremes: impl Iterator<Item = Extreme>) -> Option<Extreme> {
    extremes.min_by(|a, b| a.size().total_cmp(&b.size()))
}

/// One track of one solution.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub solution: String,
    pub track: Track,
    pub role: Role,
    pub verdict: Verdict,
    pub diagnosis: Option<String>,
    /// What was not as it should be; for a skip or a machine's fault, the reason.
    pub problem: Option<String>,
    /// An honest solution's worst error on any seed; a mistake's on the seed and precision kindest to it.
    pub extreme: Option<Extreme>,
}

#[derive(Debug, Serialize)]
pub struct Proof {
    pub lab: String,
    pub seeds: u64,
    pub solutions: Vec<Entry>,
    /// `None` if every honest answer was exact.
    pub worst_honest: Option<Extreme>,
    pub mildest_mistake: Option<Extreme>,
    /// The mildest mistake's error over the worst honest one.
    pub margin: Option<f64>,
    /// For a lab of one's own, the tolerance that these figures suggest.
    pub proposal: Option<Proposal>,
}

/// Tries seeds 1 to `seeds`. Diagnoses are checked on the first.
pub fn prove(context: &Context, assignment: &Assignment, only: Option<Track>, seeds: u64) -> Result<Proof> {
    let groups = [
        (Role::Stub, vec![assignment.shipped(STUB)?]),
        (Role::Rung, [vec![assignment.shipped(BASELINE)?], assignment.group("solution")?].concat()),
        (Role::Variant, assignment.group("variants")?),
        (Role::Mistake, assignment.group("mistakes")?),
    ];
    let mut jobs = Vec::new();
    for (role, solution) in
        groups.iter().flat_map(|(role, solutions)| solutions.iter().map(move |solution| (*role, solution)))
    {
        let is_wanted = |&track: &Track| {
            only.is_none_or(|only| only == track) && (role == Role::Stub || solution.has(assignment, track))
        };
        jobs.extend(assignment.tracks().filter(is_wanted).map(|track| (role, solution, track)));
    }
    let tried = AtomicUsize::new(0);
    let solutions = in_parallel(&jobs, |&(role, solution, track)| {
        let entry = examine(context, assignment, solution, track, role, seeds);
        let so_far =
            format!("{} of {} solutions tried", tried.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        terminal::progress_prefix(&format!("{so_far}; "));
        // Many seeds take minutes, which a log should show too.
        if seeds > 1 {
            terminal::stage(&format!("{}: {so_far}", assignment.name));
        }
        entry
    });
    terminal::progress_prefix("");
    let solutions: Vec<Entry> = solutions.into_iter().collect::<Result<_>>()?;
    let extremes = |roles: &'static [Role]| {
        solutions.iter().filter(|entry| roles.contains(&entry.role)).filter_map(|entry| entry.extreme.clone())
    };
    let worst_honest = largest(extremes(&[Role::Rung, Role::Variant]));
    // Where some values must be exact and others have a limit, only the latter can be set beside an honest error.
    let has_limit = worst_honest.as_ref().is_some_and(|honest| honest.times_over_limit.is_some());
    let mildest_mistake =
        smallest(extremes(&[Role::Mistake]).filter(|one| !has_limit || one.times_over_limit.is_some()));
    let margin = mildest_mistake
        .as_ref()
        .zip(worst_honest.as_ref())
        .map(|(mistake, honest)| mistake.size() / honest.size());
    let lab = assignment.name.clone();
    let mut proof = Proof { lab, seeds, solutions, worst_honest, mildest_mistake, margin, proposal: None };
    assignment.answer_key().vouch()?;
    proof.proposal = assignment
        .manifest
        .problem
        .as_ref()
        .map(|_| proposal::propose(&assignment.manifest.tolerance, &proof));
    Ok(proof)
}

fn examine(
    context: &Context,
    assignment: &Assignment,
    solution: &Submission,
    track: Track,
    role: Role,
    seeds: u64,
) -> Result<Entry> {
    let name = solution.label();
    let report = grade::track(
        context,
        assignment,
        solution,
        track,
        &Selection { seed: 1, ..Selection::default() },
        Depth::Check,
    )?;
    let mut problem = problem(assignment, solution, role, &report);
    // A mistake that the simulator catches in the act owes nothing to the tolerance.
    let is_numeric = role != Role::Mistake
        || (matches!(report.verdict, Verdict::Wrong | Verdict::Passed) && report.findings.is_empty());
    let mut extremes = Vec::from_iter(Extreme::of(name, role, 1, &report.cases));
    if problem.is_none() && role != Role::Stub && seeds > 1 {
        let mut runner = Runner::require(context, assignment, solution, track)?;
        if report.simulated {
            runner = runner.with_device(|device| device.simulate(parlab_cuda::Mode::Check));
        }
        problem = try_more_seeds(&mut runner, role, seeds, &report, &mut extremes)?;
    }
    let extreme = if role == Role::Mistake {
        smallest(extremes.into_iter()).filter(|_| is_numeric)
    } else {
        largest(extremes.into_iter())
    };
    Ok(Entry {
        solution: name.to_owned(),
        track,
        role,
        verdict: report.verdict,
        diagnosis: report.diagnosis,
        problem,
        extreme,
    })
}

/// Runs the generated cases on the seeds after the first, whose report is `first`. Returns what was amiss.
fn try_more_seeds(
    runner: &mut Runner,
    role: Role,
    seeds: u64,
    first: &TrackReport,
    extremes: &mut Vec<Extreme>,
) -> Result<Option<String>> {
    let is_file = |ran: &CaseReport| runner.assignment.case(&ran.name).is_ok_and(|case| case.file.is_some());
    // No seed changes a file, so a mistake that fails on one fails on every seed.
    let always_fails = first.cases.iter().any(|ran| ran.verdict != Verdict::Passed && is_file(ran));
    for seed in 2..=seeds {
        // What a mistake keeps from call to call must not carry over from seed to seed.
        if role == Role::Mistake && runner.track != Track::Gpu {
            runner.stop();
        }
        let selection = Selection { seed, generated_only: true, ..Selection::default() };
        let (cases, failure) = judge::try_cases(runner, &selection)?;
        if always_fails && failure.is_none() {
            continue;
        }
        extremes.extend(Extreme::of(runner.submission.label(), role, seed, &cases));
        match (role, failure) {
            (Role::Mistake, None) => return Ok(Some(format!("It passes with seed {seed}."))),
            (Role::Mistake, Some(_)) | (_, None) => {}
            (_, Some(failure)) => return Ok(Some(format!("It fails with seed {seed}. {failure}."))),
        }
    }
    Ok(None)
}

fn problem(
    assignment: &Assignment,
    solution: &Submission,
    role: Role,
    report: &TrackReport,
) -> Option<String> {
    let found = format!(
        "{}{}",
        report.verdict.words(),
        report.diagnosis.as_ref().map(|name| format!(" ({name})")).unwrap_or_default()
    );
    let instead = |wanted: &str| {
        Some(format!("It should be {wanted}, but it is {found}. {}", report.message).trim_end().to_owned())
    };
    match (role, report.verdict) {
        (_, Verdict::Skipped | Verdict::MachineFault) => Some(report.message.clone()),
        (Role::Stub, Verdict::NotStarted) | (Role::Rung | Role::Variant, Verdict::Passed) => None,
        (Role::Stub, _) => instead("not started"),
        (Role::Rung | Role::Variant, _) => instead("passed"),
        (Role::Mistake, _) => match solution.stated_diagnosis(assignment, report.track) {
            None => {
                Some(format!("It states no diagnosis; add a comment `// {STATEMENT} NAME`. It is {found}."))
            }
            Some(stated) if report.diagnosis.as_deref() != Some(stated) => {
                instead(&format!("diagnosed as {stated}"))
            }
            Some(stated) if report.causes.is_empty() => {
                Some(format!("lab.toml has no [diagnosis.{stated}] to show a student."))
            }
            Some(_) => None,
        },
    }
}
