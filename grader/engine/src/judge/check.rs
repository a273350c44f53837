//! Runs a lab's cases, smallest first, and gives a track its verdict.

use parlab_base::error::Result;
use parlab_base::format::{self, grouped};
use parlab_base::{hash, terminal};
use parlab_cuda::{OperationKind, SimulatorMode, Trace};
use parlab_lab::{Lab, Track};
use parlab_reference::{Judgement, Observation, Values};
use parlab_report::{Advice, CaseReport, CompilerMessage, Diagnosis, Verdict};
use parlab_runner::Failure;

use super::conclusion::Conclusion;
use super::explain::explain;
use crate::advice;
use crate::cases::{Round, Selection};
use crate::solution::Solution;
use crate::trial::{FailedTrial, Trial};

/// A problem with no more outputs and no more bytes of input than these may fairly be done on the host.
const HOST_VALUES: usize = 100;

const HOST_BYTES: usize = 4096;

/// What the cases showed, beside the verdict.
#[derive(Debug, Clone, Default)]
pub struct Checked {
    pub device: Option<String>,
    pub simulated: bool,
    pub cases: Vec<CaseReport>,
    /// Beside a card, the cases that also passed on the simulator.
    pub simulator_cases: Vec<CaseReport>,
    pub warnings: Vec<CompilerMessage>,
    pub advice: Vec<Advice>,
    pub notes: Vec<String>,
}

/// Judges one built solution. It also returns what the solution gave in the cases that may explain a failure.
pub fn check(
    solution: &mut Solution,
    selection: &Selection,
) -> Result<(Conclusion, Checked, Vec<Observation>)> {
    let mut simulator_cases = Vec::new();
    let mut notes = Vec::new();
    if solution.device_name().is_some() && !solution.is_simulated() {
        // The simulator goes first: it finds what the card hides, and keeps a wild kernel off the card.
        let mut simulated = solution.with_device(|device| device.simulate(SimulatorMode::Check));
        let pass = Pass::run(&mut simulated, selection)?;
        match pass.first_failure.as_ref().and_then(|(failed, _)| failed.failure()) {
            Some(failure) if !failure.findings.is_empty() || failure.verdict == Verdict::BuildFailed => {
                return pass.conclude(&mut simulated, selection.seed);
            }
            Some(failure) if !failure.verdict.is_judged() => {
                notes.push(format!(
                    "The simulator's checks were left out: {}",
                    format::sentence(&failure.message)
                ));
            }
            _ => {}
        }
        simulator_cases = pass.cases.into_iter().filter(|case| case.verdict == Verdict::Passed).collect();
    }
    let (conclusion, checked, observed) =
        Pass::run(solution, selection)?.conclude(solution, selection.seed)?;
    Ok((conclusion, Checked { simulator_cases, notes, ..checked }, observed))
}

/// Runs the cases on the solution's own device, and explains nothing. Returns them, and the first failure in words.
pub fn try_cases(
    solution: &mut Solution,
    selection: &Selection,
) -> Result<(Vec<CaseReport>, Option<String>)> {
    let pass = Pass::run(solution, selection)?;
    Ok((pass.cases, pass.first_failure.map(|(failed, _)| failed.describe(solution.lab))))
}

/// What one device made of the cases.
#[derive(Default)]
struct Pass<'a> {
    cases: Vec<CaseReport>,
    observed: Vec<Observation>,
    /// It decides the verdict.
    first_failure: Option<(FailedTrial, Round<'a>)>,
    advice: Vec<Advice>,
}

/// What came of one round.
struct Tried {
    case: CaseReport,
    failed: Option<FailedTrial>,
    observed: Option<Observation>,
    advice: Vec<Advice>,
    /// Whether more can be learned from further rounds.
    go_on: bool,
}

impl<'a> Pass<'a> {
    fn run(solution: &mut Solution<'a>, selection: &Selection) -> Result<Self> {
        let mut pass = Self::default();
        for round in selection.rounds(solution.lab)? {
            // After a failure, the small cases still run: together they tell one mistake from another.
            if round.case.large && (solution.is_simulated() || pass.first_failure.is_some()) {
                continue;
            }
            let tried = try_round(solution, round, selection.seed)?;
            pass.cases.push(tried.case);
            pass.observed.extend(tried.observed);
            pass.first_failure = pass.first_failure.or(tried.failed.map(|failed| (failed, round)));
            for advice in tried.advice {
                if !pass.advice.iter().any(|known| known.id == advice.id) {
                    pass.advice.push(advice);
                }
            }
            if !tried.go_on {
                break;
            }
        }
        Ok(pass)
    }

    fn conclude(self, solution: &mut Solution, seed: u64) -> Result<(Conclusion, Checked, Vec<Observation>)> {
        let checked = Checked {
            device: solution.device_name().map(str::to_owned),
            simulated: solution.is_simulated(),
            cases: self.cases,
            warnings: [&solution.build_warnings, solution.executor.warnings()].concat(),
            advice: self.advice,
            ..Checked::default()
        };
        let conclusion = match self.first_failure {
            None if checked.cases.is_empty() => Conclusion::new(
                Verdict::Skipped,
                "The case is too large for the simulator; run it on a card.",
            ),
            None => Conclusion::passed(),
            Some((failed, round)) => {
                let reproduce = solution.command("check", seed) + &round.flags();
                let examined = super::ranks::examine(solution, &failed, &self.observed);
                examined.amend(solution.lab, explain(solution, failed, &self.observed, reproduce)?)
            }
        };
        Ok((conclusion, checked, self.observed))
    }
}

fn try_round(solution: &mut Solution, round: Round, seed: u64) -> Result<Tried> {
    let lab = solution.lab;
    let name = round.case.name();
    terminal::progress(&format!("{} {}: case {name}", lab.name, solution.track));
    let trial = Trial {
        name: format!("case {name}"),
        inputs: round.inputs(lab, seed)?,
        call: round.call(solution.case_limit()),
        seed: hash::derive_seed(seed, &format!("judge {name}/{}", round.number)),
    };
    let blank = CaseReport {
        name: name.to_owned(),
        precision: round.precision,
        input: lab.problem.describe(&trial.inputs),
        verdict: Verdict::Passed,
        judgement: None,
        memory: None,
        printed: String::new(),
    };
    let mut run = match solution.call(std::slice::from_ref(&trial.inputs), &trial.call) {
        Ok(run) => run,
        Err(failure) => {
            return Ok(Tried {
                case: CaseReport { verdict: failure.verdict, printed: failure.printed.clone(), ..blank },
                go_on: failure.verdict == Verdict::Crashed && solution.track == Track::Cpu,
                failed: Some(FailedTrial::NoAnswer(trial, failure)),
                observed: None,
                advice: Vec::new(),
            });
        }
    };
    let outputs = run.outputs.pop().unwrap_or_default();
    let judgement = trial.judge(&solution.oracle, &outputs)?;
    let observed = (!round.case.large || !judgement.passed()).then(|| Observation {
        inputs: trial.inputs.clone(),
        outputs: outputs.clone(),
        passed: judgement.passed(),
        junk: solution.junk(),
    });
    let advice =
        run.trace.iter().flat_map(|trace| advice::from_trace(&**lab.problem, &trial.inputs, trace)).collect();
    let failed = match run.trace.and_then(|trace| broken_rule(lab, &trial, &outputs, &judgement, trace)) {
        Some(failure) => Some(FailedTrial::NoAnswer(trial, failure)),
        None => (!judgement.passed()).then(|| FailedTrial::Wrong(trial, outputs, judgement.clone())),
    };
    let case = CaseReport {
        verdict: failed.as_ref().map_or(Verdict::Passed, FailedTrial::verdict),
        judgement: Some(judgement),
        memory: run.ranks.and_then(|ranks| ranks.memory),
        printed: run.printed,
        ..blank
    };
    Ok(Tried { case, failed, observed, advice, go_on: true })
}

/// What a device's record holds against a solution, whether or not its numbers are right.
fn broken_rule(
    lab: &Lab,
    trial: &Trial,
    outputs: &Values,
    judgement: &Judgement,
    trace: Trace,
) -> Option<Box<Failure>> {
    if let Some(found) = trace.findings.first().map(Failure::found) {
        return Some(Box::new(Failure { findings: trace.findings, ..*found }));
    }
    if !judgement.passed() {
        return None;
    }
    let has_many_values = judgement.checked > HOST_VALUES;
    if (has_many_values || trial.inputs.size_bytes() > HOST_BYTES)
        && trace.total(OperationKind::Launch).count == 0
    {
        return Some(Failure::new(
            Verdict::Wrong,
            Diagnosis::NoKernel,
            "the numbers are right, but no kernel was launched",
        ));
    }
    done_on_host(outputs, &trace).filter(|_| has_many_values && lab.manifest.is_host_to_host())
}

/// The clock of a lab that is timed from host to host would reward doing the work on the host, beside a kernel that is launched for show.
fn done_on_host(outputs: &Values, trace: &Trace) -> Option<Box<Failure>> {
    let needed = outputs.size_bytes() as u64;
    let copied = trace.total(OperationKind::Download).bytes;
    let message = format!(
        "the numbers are right, but only {} of their {} bytes came from the device",
        grouped(copied),
        grouped(needed)
    );
    (2 * copied < needed).then(|| Failure::new(Verdict::Wrong, Diagnosis::NoKernel, message))
}
