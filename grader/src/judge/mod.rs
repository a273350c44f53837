//! Runs a lab's cases, smallest first, and gives a track its verdict.

mod causes;
mod explain;

pub use causes::{cause, diagnosis};
pub use explain::{Miss, Trial, UNKNOWN};
use parlab_cuda::{Mode, OperationKind, Trace};
use parlab_reference::{Judgement, Observation, Precision, Values};

use crate::course::manifest::Case;
use crate::course::{Assignment, Track};
use crate::error::{Error, Result};
use crate::report::{Advice, CaseReport, TrackReport, Verdict};
use crate::run::{Call, Failure, Run, Runner};
use crate::timing::{advice, pipeline};
use crate::{files, terminal, words};

/// The threads of a case's rounds. They do not depend on the machine, so that verdicts do not either;
/// the odd ones leave a remainder when work is split by hand.
pub const THREADS: [usize; 3] = [4, 3, 7];
/// A problem with no more outputs and no more bytes of input than these may fairly be done on the host.
const HOST_VALUES: usize = 100;
const HOST_BYTES: usize = 4096;

/// Which cases to run.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub seed: u64,
    pub case: Option<String>,
    pub precision: Option<Precision>,
    /// Leave out the cases that are read from files, which no seed changes.
    pub generated_only: bool,
}

impl Selection {
    /// Refuses a case that the lab does not have, or does not have in this precision.
    pub fn validate(&self, assignment: &Assignment) -> Result<()> {
        let case = self.case.as_deref().map(|name| assignment.case(name)).transpose()?;
        let of_lab = if let [only] = assignment.precisions()[..] { only } else { None };
        let (what, only) = match case.and_then(|case| case.precision) {
            Some(only) => ("this case", Some(only)),
            None => (assignment.name.as_str(), of_lab),
        };
        match (only, self.precision) {
            (Some(only), Some(asked)) if only != asked => {
                Err(Error::usage(format!("{what} runs only in {only}; leave --precision out")))
            }
            _ => Ok(()),
        }
    }
}

/// What one device made of the cases.
#[derive(Default)]
struct Pass {
    cases: Vec<CaseReport>,
    observed: Vec<Observation>,
    /// The failure that decides the verdict, with the flags that select its case.
    first: Option<(Miss, String)>,
    advice: Vec<Advice>,
}

/// Judges one built solution, and returns what it gave in the cases that may explain a failure.
pub fn check(
    runner: &mut Runner,
    selection: &Selection,
    report: &mut TrackReport,
) -> Result<Vec<Observation>> {
    let mut on_simulator = Vec::new();
    if runner.device_name().is_some() && !runner.is_simulated() {
        // The simulator goes first: it finds what the card hides, and keeps a wild kernel off the card.
        let mut simulated = runner.with_device(|device| device.simulate(Mode::Check));
        let pass = run_cases(&mut simulated, selection)?;
        match pass.first.as_ref().and_then(|(miss, _)| miss.failure()) {
            Some(failure) if !failure.findings.is_empty() || failure.verdict == Verdict::BuildFailed => {
                return Ok(conclude(&mut simulated, pass, selection, report));
            }
            Some(failure) if !failure.verdict.is_judged() => report
                .notes
                .push(format!("The simulator's checks were left out: {}", words::sentence(&failure.message))),
            _ => {}
        }
        on_simulator = pass.cases.into_iter().filter(|case| case.verdict == Verdict::Passed).collect();
    }
    let pass = run_cases(runner, selection)?;
    report.simulator_cases = on_simulator;
    Ok(conclude(runner, pass, selection, report))
}

fn conclude(
    runner: &mut Runner,
    pass: Pass,
    selection: &Selection,
    report: &mut TrackReport,
) -> Vec<Observation> {
    (report.device, report.simulated) = (runner.device_name().map(str::to_owned), runner.is_simulated());
    (report.cases, report.advice) = (pass.cases, pass.advice);
    report.warnings = runner.warnings.clone();
    match pass.first {
        None if report.cases.is_empty() => {
            (report.verdict, report.message) =
                (Verdict::Skipped, "The case is too large for the simulator; run it on a card.".to_owned());
        }
        None => report.verdict = Verdict::Passed,
        Some((miss, flags)) => {
            report.reproduce = Some(command("check", runner, selection.seed) + &flags);
            miss.explain(runner, &pass.observed, report);
        }
    }
    pass.observed
}

/// The command that repeats this run of `runner`.
pub fn command(verb: &str, runner: &Runner, seed: u64) -> String {
    let device = if runner.is_simulated() { " --device sim" } else { "" };
    let (lab, solution) = (words::shell_word(&runner.assignment.argument), runner.submission.flags());
    format!("parlab {verb} {lab}{solution} --track {}{device} --seed {seed}", runner.track)
}

/// Runs the cases on `runner`'s own device, and explains nothing. Returns them, and the first failure in words.
pub fn try_cases(runner: &mut Runner, selection: &Selection) -> Result<(Vec<CaseReport>, Option<String>)> {
    let pass = run_cases(runner, selection)?;
    Ok((pass.cases, pass.first.map(|(miss, _)| miss.describe(runner.assignment))))
}

fn run_cases(runner: &mut Runner, selection: &Selection) -> Result<Pass> {
    let (assignment, mut pass) = (runner.assignment, Pass::default());
    let chosen = selection.case.as_deref().map(|name| assignment.case(name)).transpose()?;
    for case in chosen.map_or_else(|| assignment.manifest.cases.iter().collect(), |case| vec![case]) {
        if selection.generated_only && case.file.is_some() {
            continue;
        }
        let wanted = |precision: &Option<Precision>| {
            [case.precision, selection.precision]
                .iter()
                .all(|only| only.is_none() || precision.is_none() || only == precision)
        };
        for precision in assignment.precisions().into_iter().filter(wanted) {
            for round in 0..case.rounds {
                // After a failure, the small cases still run: together they tell one mistake from another.
                if case.large && (runner.is_simulated() || pass.first.is_some()) {
                    continue;
                }
                if !pass.run(runner, case, precision, selection.seed, round)? {
                    return Ok(pass);
                }
            }
        }
    }
    Ok(pass)
}

impl Pass {
    /// Runs one round of a case, and says whether more can be learned by going on.
    fn run(
        &mut self,
        runner: &mut Runner,
        case: &Case,
        precision: Option<Precision>,
        seed: u64,
        round: usize,
    ) -> Result<bool> {
        let (assignment, name) = (runner.assignment, case.name());
        terminal::progress(&format!("{} {}: case {name}", assignment.name, runner.track));
        let trial = Trial {
            name: format!("case {name}"),
            inputs: assignment.inputs(case, precision, seed, round)?,
            call: Call { threads: THREADS[round % THREADS.len()], ..Call::within(runner.case_limit()) },
            seed: files::derive_seed(seed, &format!("judge {name}/{round}")),
        };
        let input = assignment.lab.describe(&trial.inputs);
        let mut record = CaseReport {
            name: name.to_owned(),
            precision,
            input,
            verdict: Verdict::Passed,
            judgement: None,
            memory: None,
            printed: String::new(),
        };
        let mut go_on = true;
        let miss = match runner.call(std::slice::from_ref(&trial.inputs), &trial.call) {
            Err(failure) => {
                record.printed.clone_from(&failure.printed);
                go_on = failure.verdict == Verdict::Crashed && runner.track == Track::Cpu;
                Some(Miss::Failed(trial, failure))
            }
            Ok(run) => self.judge(runner, case, trial, run, &mut record),
        };
        if let Some(miss) = miss {
            record.verdict = miss.failure().map_or(Verdict::Wrong, |failure| failure.verdict);
            let flags = format!(" --case {name}")
                + &precision.map(|precision| format!(" --precision {precision}")).unwrap_or_default();
            self.first.get_or_insert((miss, flags));
        }
        self.cases.push(record);
        Ok(go_on)
    }

    fn judge(
        &mut self,
        runner: &Runner,
        case: &Case,
        trial: Trial,
        mut run: Run,
        record: &mut CaseReport,
    ) -> Option<Miss> {
        let outputs = run.outputs.pop().unwrap_or_default();
        let judgement = trial.judge(runner.assignment, &outputs);
        (record.printed, record.judgement) = (run.printed, Some(judgement.clone()));
        record.memory = run.ranks.and_then(|ranks| ranks.memory);
        if !case.large || !judgement.passed() {
            let (inputs, outputs) = (trial.inputs.clone(), outputs.clone());
            self.observed.push(Observation {
                inputs,
                outputs,
                passed: judgement.passed(),
                junk: runner.junk(),
            });
        }
        if let Some(trace) = run.trace {
            for advice in advice::from_trace(&*runner.assignment.lab, &trial.inputs, &trace) {
                if !self.advice.iter().any(|known| known.id == advice.id) {
                    self.advice.push(advice);
                }
            }
            if let Some(failure) = broken_rule(runner.assignment, &trial, &outputs, &judgement, trace) {
                return Some(Miss::Failed(trial, failure));
            }
        }
        (!judgement.passed()).then_some(Miss::Wrong(trial, outputs, judgement))
    }
}

/// What a device's record holds against a solution, whether or not its numbers are right.
fn broken_rule(
    assignment: &Assignment,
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
            "no-kernel",
            "the numbers are right, but no kernel was launched",
        ));
    }
    pipeline::done_on_host(outputs, &trace)
        .filter(|_| has_many_values && assignment.manifest.is_host_to_host())
}
