//! Picks a case to look into, and readies it for a debugger or follows one thread through it.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_compile::{Built, Unit};
use parlab_cuda::{Finding, Follow, SimulatorMode, ThreadPath};
use parlab_lab::{Lab, Submission, Track};
use parlab_report::{Build, CaseReport, TrackReport, Verdict};
use parlab_runner::device::lease::Lease;
use parlab_runner::{Call, replay};

use crate::cases::{Round, Selection};
use crate::context::Context;
use crate::solution::Solution;

/// One round of one case, for one solution.
pub struct Session<'a> {
    context: &'a Context,
    pub lab: &'a Lab,
    pub submission: &'a Submission,
    pub track: Track,
    round: Round<'a>,
    seed: u64,
}

impl<'a> Session<'a> {
    /// For the round that failed first when `selection` was `checked`, or else for the first that it selects.
    pub fn new(
        context: &'a Context,
        (lab, submission): (&'a Lab, &'a Submission),
        selection: &Selection,
        checked: &TrackReport,
    ) -> Result<Self> {
        let rounds = selection.rounds(lab)?;
        let is_of = |round: &Round, case: &CaseReport| {
            (round.case.name(), round.precision) == (&case.name, case.precision)
        };
        let failed = [&checked.cases, &checked.simulator_cases].into_iter().find_map(|cases| {
            let at =
                cases.iter().position(|case| case.verdict.is_judged() && case.verdict != Verdict::Passed)?;
            let round = rounds.iter().find(|round| is_of(round, &cases[at]))?;
            let number = cases[..at].iter().filter(|earlier| is_of(round, earlier)).count();
            rounds.iter().find(|round| is_of(round, &cases[at]) && round.number == number)
        });
        // A sanitizer's finding leaves every case passed.
        let reproduces = |round: &&Round| {
            checked
                .reproduce
                .as_ref()
                .is_some_and(|command| format!("{command} ").contains(&format!("{} ", round.flags())))
        };
        let round = failed.or_else(|| rounds.iter().find(reproduces)).or(rounds.first());
        let round =
            *round.ok_or_else(|| Error::usage("no case runs in this precision; leave --precision out"))?;
        Ok(Self { context, lab, submission, track: checked.track, round, seed: selection.seed })
    }

    /// Such as "case primes (37 x 23 pixels)".
    pub fn describe(&self) -> Result<String> {
        Ok(self.round.trial(self.lab, self.seed, Default::default())?.describe(self.lab))
    }

    /// The threads that the grader gives the solution in this round.
    pub fn threads(&self) -> usize {
        self.round.call(Default::default()).threads
    }

    /// Saves the call into `folder`, and returns the program that makes it. C gets its sanitizers if the machine has
    /// them, since a bad index does not stop it by itself.
    pub fn save(&self, folder: &Path, threads: usize) -> Result<PathBuf> {
        let unit = Unit::new(self.lab, self.submission, self.track).in_precision(self.round.precision);
        let build = |build| self.context.builder.build(&unit.built_as(build));
        let sanitized =
            unit.sanitizers().contains(&Build::Checked).then(|| build(Build::Checked).ok()).flatten();
        let path = match sanitized.map_or_else(|| build(Build::Debug), Ok)? {
            Built::Program { path, .. } => path,
            Built::Errors(errors) => {
                let said: String = errors.iter().map(|error| error.rendered.as_str()).collect();
                return Err(Error::usage(format!("it does not build without optimisation:\n{said}")));
            }
        };
        let call = Call { threads, ..self.round.call(Default::default()) };
        let inputs = self.round.inputs(self.lab, self.seed)?;
        replay::save(folder, &self.lab.problem.signature(), &inputs, &call)
            .or_machine("write to the temporary folder")?;
        Ok(path)
    }

    /// The path of one thread on the simulator, with the findings of that run.
    pub fn follow(&self, follow: Follow) -> Result<(ThreadPath, Vec<Finding>)> {
        let solution =
            Solution::require(self.context, self.lab, self.submission, self.track, &Lease::default())?;
        let mut solution = solution.with_device(|target| target.simulate(SimulatorMode::Follow(follow)));
        let call = Call { sampled: false, ..self.round.call(solution.case_limit()) };
        let (path, findings) = match solution.call(&[self.round.inputs(self.lab, self.seed)?], &call) {
            Ok(run) => run.trace.map(|trace| (trace.path, trace.findings)).unwrap_or_default(),
            Err(failure) if failure.verdict == Verdict::TimedOut || !failure.verdict.is_judged() => {
                return Err(Error::usage(format!(
                    "no thread could be followed, since {}; name a smaller case with --case",
                    failure.message
                )));
            }
            Err(failure) => (failure.path, failure.findings),
        };
        let none = || {
            Error::usage(
                "no kernel ran in this case; `--host` opens the code that should launch one in a debugger",
            )
        };
        Ok((path.ok_or_else(none)?, findings))
    }
}
