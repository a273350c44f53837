//! A built solution of a lab, ready to be called and judged.

use std::time::Duration;

use parlab_base::error::{Error, Exit, Result};
use parlab_base::format;
use parlab_base::parallel::in_parallel;
use parlab_compile::{Built, Unit};
use parlab_lab::{Lab, Submission, Track};
use parlab_reference::{Element, Precision, Values};
use parlab_report::{Build, CompilerMessage, Verdict};
use parlab_runner::device::lease::Lease;
use parlab_runner::device::spec::Target;
use parlab_runner::{
    ByPrecision, Call, Executor, Failure, Launcher, MpiExecutor, Outcome, ProcessExecutor, Program, Run,
};

use crate::context::Context;
use crate::oracle::Oracle;

pub struct Solution<'a> {
    pub lab: &'a Lab,
    pub submission: Submission,
    pub track: Track,
    pub(crate) oracle: Oracle<'a>,
    pub(crate) executor: Box<dyn Executor>,
    /// Whatever runs beside this solution must share it.
    pub(crate) lease: Lease,
    pub(crate) build_warnings: Vec<CompilerMessage>,
}

impl<'a> Solution<'a> {
    /// Builds `submission`. The outer error ends the command; the inner one is this track's verdict.
    pub fn prepare(
        context: &Context,
        lab: &'a Lab,
        submission: &Submission,
        track: Track,
        lease: &Lease,
    ) -> Result<Outcome<Self>> {
        Self::prepare_as(context, lab, submission, track, lease, Build::Usual)
    }

    /// As [`Solution::prepare`], for any build.
    pub fn prepare_as(
        context: &Context,
        lab: &'a Lab,
        submission: &Submission,
        track: Track,
        lease: &Lease,
        build: Build,
    ) -> Result<Outcome<Self>> {
        let missing: Vec<_> =
            submission.missing(lab, track).into_iter().map(|file| submission.path(&file)).collect();
        if !missing.is_empty() {
            return Ok(Err(Failure::new(
                Verdict::Missing,
                None,
                format!("there is no {}", missing.join(" and no ")),
            )));
        }
        let launcher = match (track == Track::Mpi).then(|| mpi_launcher(context)).transpose() {
            Ok(launcher) => launcher,
            Err(lacking) => return Ok(Err(Failure::new(Verdict::Skipped, None, lacking.message))),
        };
        let hosts = launcher.map(|_| context.hosts()).transpose()?.flatten();
        let unit = Unit::new(lab, submission, track).built_as(build);
        let parts = unit.parts();
        let make = || {
            Ok((
                context.oracle(lab)?,
                in_parallel(&parts, |part| context.builder.build(part))
                    .into_iter()
                    .collect::<Result<Vec<_>>>()?,
            ))
        };
        let (oracle, built) = match make() {
            Err(error @ Error { exit: Exit::Machine, .. }) => return Ok(Err(Failure::machine(error))),
            made => made?,
        };
        let mut build_warnings: Vec<CompilerMessage> = Vec::new();
        let mut programs = Vec::new();
        for built in built {
            let in_submission = |message: &CompilerMessage| message.in_submission(submission);
            let (path, warnings) = match built {
                Built::Program { path, warnings } => (path, warnings),
                Built::Errors(errors) => {
                    return Ok(Err(Failure::build(errors.iter().map(in_submission).collect())));
                }
            };
            for warning in warnings.iter().map(in_submission) {
                let is_new = build_warnings.iter().all(|known| known.place() != warning.place());
                build_warnings.extend(is_new.then_some(warning));
            }
            programs.push(Program {
                path,
                signature: lab.problem.signature(),
                track,
                submission: submission.clone(),
                limits: lab.manifest.limits,
                confinement: context.confinement.clone(),
                is_sanitized: unit.sanitizers().contains(&build),
            });
        }
        Ok(context.device_for(track, lease).map(|device| {
            let start = |program| -> Box<dyn Executor> {
                match launcher {
                    Some(launcher) => {
                        Box::new(MpiExecutor::new(program, lab, launcher, hosts.clone(), oracle.detached()))
                    }
                    None => Box::new(ProcessExecutor::new(
                        program,
                        device.clone().map(|device| device.for_lab(&lab.manifest)),
                    )),
                }
            };
            let executor = match &parts[..] {
                [whole] if whole.precisions() == unit.precisions() => start(programs.swap_remove(0)),
                _ => {
                    let precisions =
                        parts.iter().map(|part| part.precisions().first().copied().unwrap_or(Precision::F64));
                    Box::new(ByPrecision::new(precisions.zip(programs.into_iter().map(start)).collect()))
                }
            };
            Self {
                lab,
                submission: submission.clone(),
                track,
                oracle,
                executor,
                lease: lease.clone(),
                build_warnings,
            }
        }))
    }

    /// As [`Solution::prepare`], for a command that cannot go on without the solution.
    pub fn require(
        context: &Context,
        lab: &'a Lab,
        submission: &Submission,
        track: Track,
        lease: &Lease,
    ) -> Result<Self> {
        let subject = format!("{} {track} ({})", lab.name, submission.label());
        Self::prepare(context, lab, submission, track, lease)?.map_err(|failure| failure.into_error(&subject))
    }

    /// The same program in new processes, with its device changed by `change`.
    pub fn with_device(&self, change: impl FnOnce(&mut Target)) -> Self {
        let target = self.executor.target().cloned().map(|mut target| {
            change(&mut target);
            target
        });
        Self {
            submission: self.submission.clone(),
            oracle: self.oracle.clone(),
            executor: self.executor.duplicate(target),
            lease: self.lease.clone(),
            build_warnings: self.build_warnings.clone(),
            ..*self
        }
    }

    /// Calls it on each of `inputs` in turn, under one clock.
    pub fn call(&mut self, inputs: &[Values], call: &Call) -> Outcome<Run> {
        self.executor.call(inputs, call)
    }

    /// One call, for its outputs alone.
    pub fn outputs(&mut self, inputs: &Values, call: &Call) -> Outcome<Values> {
        Ok(self.call(std::slice::from_ref(inputs), call)?.outputs.pop().unwrap_or_default())
    }

    /// How fast messages go between the hosts of its ranks, and within one.
    pub fn measure_network(&mut self) -> Outcome<Vec<parlab_report::NetworkLink>> {
        self.executor.measure_network()
    }

    /// Ends its processes, so that the next call starts afresh.
    pub fn stop(&mut self) {
        self.executor.stop();
    }

    /// From now on, leaves out the checks that would slow a call down.
    pub fn prefer_speed(&mut self) {
        self.executor.prefer_speed();
    }

    pub fn is_simulated(&self) -> bool {
        self.executor.target().is_some_and(|target| target.simulator.is_some())
    }

    /// The card's name, or "simulator".
    pub fn device_name(&self) -> Option<&str> {
        self.executor.target().map(|target| target.name.as_str())
    }

    /// The time that `lab.toml` allows a case on this device.
    pub fn case_limit(&self) -> Duration {
        self.lab.manifest.limits.case(self.is_simulated())
    }

    /// The bytes, repeating, of an integer output that was never written.
    pub(crate) fn junk(&self) -> [u8; 4] {
        self.executor.target().map_or([Element::U8.junk(); 4], Target::junk)
    }

    /// The command that repeats this run.
    pub(crate) fn command(&self, verb: &str, seed: u64) -> String {
        let lab = format::shell_word(&self.lab.argument);
        let device = if self.is_simulated() { " --device sim" } else { "" };
        format!("parlab {verb} {lab}{} --track {}{device} --seed {seed}", self.submission.flags(), self.track)
    }
}

/// The error says what has yet to be installed.
fn mpi_launcher(context: &Context) -> Result<&'static Launcher> {
    let launcher = Launcher::find(context.confinement.as_ref())?;
    context
        .builder
        .compilers()
        .ok()
        .and_then(|compilers| compilers.rustc.lacks_mpi())
        .map_or(Ok(launcher), Err)
}
