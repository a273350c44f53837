//! Gives a track its verdict: from the lab's cases, and then from harsher trials of a solution that passed them.

use parlab_base::error::Result;
use parlab_base::format;
use parlab_cuda::{Finding, SimulatorMode};
use parlab_lab::Track;
use parlab_reference::Observation;
use parlab_report::{Advice, CaseReport, CompilerMessage, Diagnosis, Verdict};

use super::cautions::Cautions;
use super::conclusion::Conclusion;
use super::controls::{Controls, Standing};
use super::explain::explain;
use super::pass::Pass;
use super::sanitizers::{self, Sanitized};
use super::{on_host, ranks, stress};
use crate::cases::Selection;
use crate::solution::Solution;

/// What the cases showed, beside the verdict.
#[derive(Debug, Clone, Default)]
pub struct Checked {
    pub device: Option<String>,
    pub simulated: bool,
    pub cases: Vec<CaseReport>,
    /// Beside a card, the cases that also passed on the simulator.
    pub simulator_cases: Vec<CaseReport>,
    pub warnings: Vec<CompilerMessage>,
    pub cautions: Vec<Finding>,
    pub advice: Vec<Advice>,
    pub notes: Vec<String>,
}

/// A verdict, the cases, and what the solution gave in those of them that may explain a failure.
type Judged = (Conclusion, Checked, Vec<Observation>);

/// Judges one built solution.
pub fn check<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    selection: &Selection,
) -> Result<Judged> {
    let mut simulator_cases = Vec::new();
    let mut notes = Vec::new();
    let mut cautions = Cautions::default();
    if solution.device_name().is_some() && !solution.is_simulated() {
        // The simulator goes first: it finds what the card hides, and keeps a wild kernel off the card.
        let mut simulated = solution.with_device(|device| device.simulate(SimulatorMode::Check));
        let pass = on_simulator(&mut simulated, controls, selection, selection.check_all)?;
        match pass.first_failure.as_ref().and_then(|(failed, _)| failed.failure()) {
            Some(failure)
                if !failure.findings.is_empty()
                    || failure.verdict == Verdict::BuildFailed
                    || failure.diagnosis == Some(Diagnosis::NoKernel) =>
            {
                return conclude(pass, &mut simulated, controls, selection);
            }
            Some(failure) if !failure.verdict.is_judged() => {
                notes.push(format!(
                    "The simulator's checks were left out: {}",
                    format::sentence(&failure.message)
                ));
            }
            _ => {}
        }
        cautions = pass.cautions;
        simulator_cases = pass.cases.into_iter().filter(|case| case.verdict == Verdict::Passed).collect();
    }
    let (conclusion, checked, observed) = if solution.is_simulated() {
        conclude(on_simulator(solution, controls, selection, true)?, solution, controls, selection)?
    } else {
        let mut pass = Pass { cautions, ..Pass::run(solution, controls, selection, true)? };
        let Sanitized { found, has_looked_for_races } =
            sanitizers::check(solution, controls, selection, &mut pass)?;
        if let Some((failed, round)) = found {
            pass.fail(failed, round, solution.junk());
            let (conclusion, checked, observed) = conclude(pass, solution, controls, selection)?;
            // A build with checks has been asked already.
            (Conclusion { trial: None, ..conclusion }, checked, observed)
        } else if solution.track == Track::Cpu && pass.first_failure.is_none() {
            under_stress(pass, solution, controls, selection, !has_looked_for_races)?
        } else {
            conclude(pass, solution, controls, selection)?
        }
    };
    let notes = [notes, checked.notes].concat();
    Ok((conclusion, Checked { simulator_cases, notes, ..checked }, observed))
}

/// Runs the cases on the solution's own device, and explains nothing. Returns them, and the first failure in words.
pub fn try_cases(
    solution: &mut Solution,
    selection: &Selection,
) -> Result<(Vec<CaseReport>, Option<String>)> {
    let pass = Pass::run(solution, &mut Controls::default(), selection, true)?;
    Ok((pass.cases, pass.first_failure.map(|(failed, _)| failed.describe(solution.lab))))
}

/// The cases, and if they pass, the experiments that show whether the device did the work.
fn on_simulator<'a>(
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    selection: &Selection,
    with_large: bool,
) -> Result<Pass<'a>> {
    let mut pass = Pass::run(solution, controls, selection, with_large)?;
    if pass.first_failure.is_none()
        && let Some((failed, round)) = on_host::by_experiment(solution, selection)?
    {
        pass.fail(failed, round, solution.junk());
    }
    Ok(pass)
}

/// Concludes a cpu solution that has passed its cases. Its threads are interrupted only if it `may_race` unseen.
fn under_stress<'a>(
    mut pass: Pass<'a>,
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    selection: &Selection,
    may_race: bool,
) -> Result<Judged> {
    let mut rounds = selection.rounds(solution.lab)?;
    // A case that the lab's own solutions fail too can show nothing more.
    let is_in_doubt =
        |case: &CaseReport| !case.judgement.as_ref().is_some_and(|judgement| judgement.passed());
    rounds.retain(|round| !pass.cases.iter().any(|case| case.name == round.case.name() && is_in_doubt(case)));
    if let Some((failed, round)) = stress::in_other_pools(solution, &rounds, selection.seed)?
        && matches!(controls.standing(solution, &failed)?, Standing::Convicted)
    {
        pass.fail(failed, round, solution.junk());
    }
    if pass.first_failure.is_some() || !may_race || !Controls::may_race(solution) {
        return conclude(pass, solution, controls, selection);
    }
    let mut found = stress::with_interruptions(solution, &rounds, selection.seed)?;
    // An optimiser may merge a load and a store into one instruction, which no interruption can split.
    let mut unoptimised = if found.is_none() { controls.unoptimised(solution) } else { None };
    if let Some(unoptimised) = &mut unoptimised {
        found = stress::with_interruptions(unoptimised, &rounds, selection.seed)?;
    }
    let Some((failed, round)) = found else { return conclude(pass, solution, controls, selection) };
    let raced = unoptimised.as_mut().unwrap_or(solution);
    pass.fail(failed, round, raced.junk());
    let (conclusion, checked, observed) = conclude(pass, raced, controls, selection)?;
    // That build is right on one thread, so there is nothing to ask of another.
    Ok((Conclusion { trial: None, ..conclusion }, checked, observed))
}

fn conclude<'a>(
    pass: Pass<'a>,
    solution: &mut Solution<'a>,
    controls: &mut Controls<'a>,
    selection: &Selection,
) -> Result<Judged> {
    let lab = solution.lab;
    let checked = Checked {
        device: solution.device_name().map(str::to_owned),
        simulated: solution.is_simulated(),
        cases: pass.cases,
        warnings: [&solution.build_warnings, solution.executor.warnings()].concat(),
        cautions: pass.cautions.raised.clone(),
        advice: pass.advice,
        notes: pass.notes.into_iter().chain(pass.left_out.note()).collect(),
        ..Checked::default()
    };
    let conclusion = match pass.first_failure {
        None if pass.is_undecided => Conclusion::new(
            Verdict::Skipped,
            "It fails only where the lab's own solution fails too, so it cannot be judged until the lab is mended.",
        ),
        None if checked.cases.iter().all(|case| case.verdict == Verdict::Skipped) => {
            Conclusion::new(Verdict::Skipped, "The case is too large for the simulator; run it on a card.")
        }
        None => Conclusion::passed(),
        Some((failed, round)) => {
            let command = solution.command("check", selection.seed);
            let examined = ranks::examine(solution, &failed, &pass.observed);
            let explained = explain(
                solution,
                controls,
                failed,
                &pass.observed,
                &checked.cases,
                command.clone() + &round.flags(),
            )?;
            let mut conclusion = pass.cautions.suspect(lab, examined.amend(lab, explained));
            // Leftover state needs the earlier cases, and a race may have shown in this one only by luck.
            let needs_others = |diagnosis: &Diagnosis| match diagnosis {
                Diagnosis::StateBetweenCalls | Diagnosis::VariesBetweenRuns => true,
                Diagnosis::Leak => solution.submission.language(solution.track).holds_kernels(),
                _ => false,
            };
            if conclusion.causes.iter().any(|cause| needs_others(&cause.diagnosis)) {
                conclusion.reproduce = Some(command + &selection.flags());
            }
            conclusion
        }
    };
    Ok((conclusion, checked, pass.observed))
}
