//! One walk of a solution through the selected cases, on one device.

use parlab_base::error::Result;
use parlab_base::terminal;
use parlab_cuda::Finding;
use parlab_lab::Track;
use parlab_reference::Observation;
use parlab_report::{Advice, CaseReport, Verdict};
use parlab_runner::Failure;

use super::cautions::Cautions;
use super::controls::{Controls, Standing};
use super::diagnose::is_another_fault;
use super::large::LeftOut;
use super::on_host;
use crate::advice;
use crate::cases::{Round, Selection};
use crate::solution::Solution;
use crate::trial::FailedTrial;

/// What one device made of the cases.
#[derive(Default)]
pub(super) struct Pass<'a> {
    pub cases: Vec<CaseReport>,
    /// The cases that gave an answer and had no finding, without the large ones that passed.
    pub observed: Vec<Observation>,
    /// It decides the verdict.
    pub first_failure: Option<(FailedTrial, Round<'a>)>,
    pub cautions: Cautions,
    pub left_out: LeftOut,
    pub advice: Vec<Advice>,
    /// On inputs that the lab's own solutions fail too.
    pub notes: Vec<String>,
    /// Whether one of those leaves it open if the solution is right.
    pub is_undecided: bool,
}

/// What came of one round.
struct Tried {
    case: CaseReport,
    failed: Option<FailedTrial>,
    observed: Option<Observation>,
    cautions: Vec<Finding>,
    advice: Vec<Advice>,
    /// Whether more can be learned from further rounds.
    go_on: bool,
}

impl<'a> Pass<'a> {
    pub fn run(
        solution: &mut Solution<'a>,
        controls: &mut Controls<'a>,
        selection: &Selection,
        with_large: bool,
    ) -> Result<Self> {
        let mut pass = Self::default();
        for round in selection.rounds(solution.lab)? {
            // After a failure, the small cases still run: together they tell one mistake from another.
            if round.case.large && (!with_large || pass.first_failure.is_some()) {
                continue;
            }
            if round.case.large && pass.left_out.out_of_time {
                pass.left_out.add(round.case.name());
                continue;
            }
            let tried = try_round(solution, round, selection.seed)?;
            if let Some(failed) = &tried.failed
                && let Some(verdict) = pass.excuse(solution, controls, round, failed)?
            {
                pass.cases.push(CaseReport { verdict, ..tried.case });
                continue;
            }
            pass.cautions.add(tried.cautions, &tried.case);
            pass.cases.push(tried.case);
            pass.observed.extend(tried.observed);
            if let Some(failed) = tried.failed {
                pass.add_failure(failed, round);
            }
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

    /// A later case adds to the findings of the first, if it shows another fault.
    fn add_failure(&mut self, failed: FailedTrial, round: Round<'a>) {
        match (&mut self.first_failure, failed) {
            (None, failed) => self.first_failure = Some((failed, round)),
            (Some((FailedTrial::NoAnswer(_, first), _)), FailedTrial::NoAnswer(_, later))
                if !first.findings.is_empty() =>
            {
                for finding in later.findings {
                    if is_another_fault(&finding, &first.findings) {
                        first.findings.push(finding);
                    }
                }
            }
            _ => {}
        }
    }

    /// The verdict of a case whose failure is down to the simulator's limits or to the lab.
    fn excuse(
        &mut self,
        solution: &Solution<'a>,
        controls: &mut Controls<'a>,
        round: Round,
        failed: &FailedTrial,
    ) -> Result<Option<Verdict>> {
        if let Some(failure) = failed.failure() {
            let is_left_out = round.case.large
                && solution.is_simulated()
                && self.left_out.excuses(round.case.name(), failure);
            return Ok(is_left_out.then_some(Verdict::Skipped));
        }
        if self.first_failure.is_some() {
            return Ok(None);
        }
        let (verdict, note) = match controls.standing(solution, failed)? {
            Standing::Convicted => return Ok(None),
            Standing::Excused(note) => (Verdict::Passed, note),
            Standing::Undecided(note) => (Verdict::Skipped, note),
        };
        self.is_undecided |= verdict == Verdict::Skipped;
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
        Ok(Some(verdict))
    }

    /// Takes in a failure that came only after every case had passed. That round's case then counts as failed.
    pub fn fail(&mut self, failed: FailedTrial, round: Round<'a>, junk: [u8; 4]) {
        let is_its_case =
            |case: &&mut CaseReport| case.name == round.case.name() && case.precision == round.precision;
        if let Some(case) = self.cases.iter_mut().find(is_its_case) {
            case.verdict = failed.verdict();
            if let FailedTrial::Wrong(_, _, judgement) = &failed {
                case.judgement = Some(judgement.clone());
            }
        }
        if let FailedTrial::Wrong(trial, outputs, _) = &failed {
            self.observed.push(Observation {
                inputs: trial.inputs.clone(),
                outputs: outputs.clone(),
                passed: false,
                junk,
            });
        }
        self.first_failure = Some((failed, round));
    }
}

fn try_round(solution: &mut Solution, round: Round, seed: u64) -> Result<Tried> {
    let lab = solution.lab;
    let name = round.case.name();
    terminal::progress(&format!("{} {}: case {name}", lab.name, solution.track));
    let trial = round.trial(lab, seed, solution.case_limit())?;
    let blank = CaseReport {
        name: name.to_owned(),
        precision: round.precision,
        input: lab.problem.describe(&trial.inputs),
        verdict: Verdict::Passed,
        judgement: None,
        memory: None,
        coverage: None,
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
                cautions: Vec::new(),
                advice: Vec::new(),
            });
        }
    };
    let outputs = run.outputs.pop().unwrap_or_default();
    let judgement = trial.judge(&solution.oracle, &outputs)?;
    let findings = run.trace.as_mut().map(|trace| std::mem::take(&mut trace.findings)).unwrap_or_default();
    // The wrong numbers that follow from a finding say nothing more.
    let observed = (findings.is_empty() && (!round.case.large || !judgement.passed())).then(|| Observation {
        inputs: trial.inputs.clone(),
        outputs: outputs.clone(),
        passed: judgement.passed(),
        junk: solution.junk(),
    });
    let advice =
        run.trace.iter().flat_map(|trace| advice::from_trace(&**lab.problem, &trial.inputs, trace)).collect();
    let cautions = run.trace.as_ref().map(|trace| trace.cautions.clone()).unwrap_or_default();
    let coverage = run.trace.as_ref().filter(|_| solution.is_simulated()).map(|trace| trace.coverage);
    let broken_rule = match findings.first().map(Failure::found) {
        Some(found) => Some(Box::new(Failure { findings, ..*found })),
        None if judgement.passed() => {
            run.trace.and_then(|trace| on_host::by_trace(lab, &trial, &outputs, &judgement, &trace))
        }
        None => None,
    };
    let failed = match broken_rule {
        Some(failure) => Some(FailedTrial::NoAnswer(trial, failure)),
        None => (!judgement.passed()).then(|| FailedTrial::Wrong(trial, outputs, judgement.clone())),
    };
    let case = CaseReport {
        verdict: failed.as_ref().map_or(Verdict::Passed, FailedTrial::verdict),
        judgement: Some(judgement),
        memory: run.ranks.and_then(|ranks| ranks.memory),
        coverage,
        printed: run.printed,
        ..blank
    };
    Ok(Tried { case, failed, observed, cautions, advice, go_on: true })
}
