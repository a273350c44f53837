//! Proves a lab from both sides: every honest solution passes, and every mistake fails as it says it will.

mod audit;
mod constants;
mod margins;
mod own_oracle;
mod proposal;

use std::sync::atomic::{AtomicUsize, Ordering};

use audit::Audit;
use margins::{largest, smallest};
pub(crate) use own_oracle::unwritten;
use parlab_base::error::Result;
use parlab_base::parallel::in_parallel;
use parlab_base::terminal;
use parlab_lab::layout::STATEMENT;
use parlab_lab::{BASELINE, Lab, Language, Origin, STUB, Submission, Track};
use parlab_report::selftest::{SelfTest, SolutionKind, SolutionResult, WorstError};
use parlab_report::{CaseReport, Diagnosis, TrackReport, Verdict};
use parlab_runner::device::lease::Lease;

use crate::cases::Selection;
use crate::context::Context;
use crate::grade::{self, Depth};
use crate::judge;
use crate::solution::Solution;

/// Tries seeds 1 to `seeds`. Diagnoses are checked on the first.
pub fn run(
    context: &Context,
    lab: &Lab,
    only: Option<Track>,
    languages: &[Language],
    seeds: u64,
) -> Result<SelfTest> {
    let baseline_language = lab.language_at(BASELINE, lab.baseline_track()).unwrap_or_default();
    let custom = lab.problem.custom().filter(|_| languages.contains(&baseline_language));
    let audit = custom.map(|custom| Audit::run(context, lab, custom, only, seeds)).transpose()?;
    let (faults, untried) =
        audit.as_ref().map(|audit| (audit.faults.clone(), audit.untried.clone())).unwrap_or_default();
    let mut stubs = vec![lab.shipped(STUB)?];
    // An author who has written no C needs no compiler for it.
    let has_c =
        lab.group("solution")?.iter().any(|rung| lab.tracks().any(|track| rung.language(track).is_like_c()));
    let is_asked = has_c || !languages.contains(&Language::Rust);
    for &language in languages.iter().filter(|language| language.is_like_c() && is_asked) {
        stubs.push(Submission {
            origin: Origin::Shipped(format!("{STUB} in {}", language.words())),
            ..lab.stub(language)?
        });
    }
    let groups = [
        (SolutionKind::Stub, stubs),
        (SolutionKind::Rung, [vec![lab.shipped(BASELINE)?], lab.group("solution")?].concat()),
        (SolutionKind::Variant, lab.group("variants")?),
        (SolutionKind::Mistake, lab.group("mistakes")?),
    ];
    let mut jobs = Vec::new();
    for (role, solution) in
        groups.iter().flat_map(|(role, solutions)| solutions.iter().map(move |solution| (*role, solution)))
    {
        let is_wanted = |&track: &Track| {
            let language = solution.language(track);
            let is_repeated = |(other_role, other, of): &(_, &Submission, _)| {
                (*other_role, *of) == (SolutionKind::Stub, track)
                    && role == SolutionKind::Stub
                    && other.language(track) == language
            };
            only.is_none_or(|only| only == track)
                && (role == SolutionKind::Stub || solution.has(lab, track))
                && languages.iter().any(|chosen| chosen.on(track) == language)
                && !jobs.iter().any(is_repeated)
        };
        let tracks: Vec<_> = lab.tracks().filter(is_wanted).collect();
        jobs.extend(tracks.into_iter().map(|track| (role, solution, track)));
    }
    let tried = AtomicUsize::new(0);
    let solutions = in_parallel(&jobs, |&(role, solution, track)| {
        let entry = try_solution(context, lab, solution, track, role, seeds);
        let so_far =
            format!("{} of {} solutions tried", tried.fetch_add(1, Ordering::Relaxed) + 1, jobs.len());
        terminal::progress_prefix(&format!("{so_far}; "));
        // Many seeds take minutes, which a log should show too.
        if seeds > 1 {
            terminal::stage(&format!("{}: {so_far}", lab.name));
        }
        entry
    });
    terminal::progress_prefix("");
    // A checker that fails on some answers ends those solutions' runs, and is among the faults already.
    let solutions = solutions
        .into_iter()
        .filter(|entry| entry.is_ok() || audit.as_ref().is_none_or(|audit| !audit.has_fragile_checker));
    let solutions: Vec<SolutionResult> = solutions.collect::<Result<_>>()?;
    let extremes = |roles: &'static [SolutionKind]| {
        solutions.iter().filter(|entry| roles.contains(&entry.role)).filter_map(|entry| entry.extreme.clone())
    };
    let worst_honest = largest(extremes(&[SolutionKind::Rung, SolutionKind::Variant]));
    // Where some values must be exact and others have a limit, only the latter can be set beside an honest error.
    let has_limit = worst_honest.as_ref().is_some_and(|honest| honest.times_over_limit.is_some());
    let mildest_mistake = smallest(
        extremes(&[SolutionKind::Mistake]).filter(|one| !has_limit || one.times_over_limit.is_some()),
    );
    let margin = mildest_mistake
        .as_ref()
        .zip(worst_honest.as_ref())
        .map(|(mistake, honest)| mistake.size() / honest.size());
    let mut result = SelfTest {
        lab: lab.name.clone(),
        seeds,
        solutions,
        worst_honest,
        mildest_mistake,
        margin,
        proposal: None,
        faults,
        untried,
    };

    result.proposal =
        audit.filter(Audit::compares_values).map(|audit| proposal::propose(&audit.constants, &result));
    Ok(result)
}

fn try_solution(
    context: &Context,
    lab: &Lab,
    solution: &Submission,
    track: Track,
    role: SolutionKind,
    seeds: u64,
) -> Result<SolutionResult> {
    let name = solution.label();
    let report = grade::track(
        context,
        lab,
        solution,
        track,
        &Selection { seed: 1, ..Selection::default() },
        Depth::Check,
    )?;
    let mut problem = problem(&lab.speaking(report.language), solution, role, &report);
    // A mistake may need the very check that this machine cannot make.
    let left_out = report
        .notes
        .iter()
        .find(|note| note.starts_with(judge::LEFT_OUT))
        .filter(|_| role == SolutionKind::Mistake && problem.is_some());
    let verdict = if left_out.is_some() { Verdict::Skipped } else { report.verdict };
    problem = left_out.cloned().or(problem);
    // A mistake that the simulator catches in the act owes nothing to the tolerance.
    let is_numeric = role != SolutionKind::Mistake
        || (matches!(report.verdict, Verdict::Wrong | Verdict::Passed) && report.findings.is_empty());
    let mut extremes = Vec::from_iter(margins::of_solution(name, role, 1, &report.cases));
    if problem.is_none() && role != SolutionKind::Stub && seeds > 1 {
        let mut solution = Solution::require(context, lab, solution, track, &Lease::default())?;
        if report.simulated {
            solution = solution.with_device(|device| device.simulate(parlab_cuda::SimulatorMode::Check));
        }
        problem = try_more_seeds(&mut solution, role, seeds, &report, &mut extremes)?;
    }
    let extreme = if role == SolutionKind::Mistake {
        smallest(extremes.into_iter()).filter(|_| is_numeric)
    } else {
        largest(extremes.into_iter())
    };
    Ok(SolutionResult {
        solution: name.to_owned(),
        track,
        role,
        verdict,
        diagnosis: report.diagnosis,
        problem,
        extreme,
    })
}

/// Runs the generated cases on the seeds after the first, whose report is `first`. Returns what was amiss.
fn try_more_seeds(
    solution: &mut Solution,
    role: SolutionKind,
    seeds: u64,
    first: &TrackReport,
    extremes: &mut Vec<WorstError>,
) -> Result<Option<String>> {
    let is_file = |ran: &CaseReport| solution.lab.case(&ran.name).is_ok_and(|case| case.file.is_some());
    // No seed changes a file, so a mistake that fails on one fails on every seed.
    let always_fails = first.cases.iter().any(|ran| ran.verdict != Verdict::Passed && is_file(ran));
    for seed in 2..=seeds {
        // What a mistake keeps from call to call must not carry over from seed to seed.
        if role == SolutionKind::Mistake && solution.track != Track::Gpu {
            solution.stop();
        }
        let selection = Selection { seed, generated_only: true, ..Selection::default() };
        let (cases, failure) = judge::try_cases(solution, &selection)?;
        if always_fails && failure.is_none() {
            continue;
        }
        // A race may stay hidden until it is provoked, as it is when work is graded.
        if role == SolutionKind::Mistake && failure.is_none() {
            let (conclusion, ..) = judge::check(solution, &mut judge::Controls::default(), &selection)?;
            if conclusion.verdict == first.verdict {
                continue;
            }
        }
        extremes.extend(margins::of_solution(solution.submission.label(), role, seed, &cases));
        match (role, failure) {
            (SolutionKind::Mistake, None) => return Ok(Some(format!("It passes with seed {seed}."))),
            (SolutionKind::Mistake, Some(_)) | (_, None) => {}
            (_, Some(failure)) => return Ok(Some(format!("It fails with seed {seed}. {failure}."))),
        }
    }
    Ok(None)
}

/// An experiment may find a cause that goes before the one that a mistake states.
fn is_diagnosed(report: &TrackReport, stated: &str) -> bool {
    let causes = report.causes.iter().map(|cause| &cause.diagnosis);
    report.diagnosis.iter().chain(causes).map(Diagnosis::name).any(|name| name == stated)
}

fn problem(lab: &Lab, solution: &Submission, role: SolutionKind, report: &TrackReport) -> Option<String> {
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
        (SolutionKind::Stub, Verdict::NotStarted)
        | (SolutionKind::Rung | SolutionKind::Variant, Verdict::Passed) => None,
        (SolutionKind::Stub, _) => instead("not started"),
        (SolutionKind::Rung | SolutionKind::Variant, _) => instead("passed"),
        (SolutionKind::Mistake, _) => match solution.stated_diagnosis(lab, report.track) {
            None => {
                Some(format!("It states no diagnosis; add a comment `// {STATEMENT} NAME`. It is {found}."))
            }
            Some(stated) if !is_diagnosed(report, stated) => instead(&format!("diagnosed as {stated}")),
            Some(stated) if !report.causes.iter().any(|cause| cause.diagnosis.name() == stated) => {
                Some(format!("lab.toml has no [diagnosis.{stated}] to show a student."))
            }
            Some(_) => None,
        },
    }
}
