//! `parlab cuda run`: one kernel on the simulator, on a card, or on both.

use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::terminal;
use parlab_cuda::{DeviceError, Fault, Finding, OperationKind, Simulated, SimulatorMode, Source};
use parlab_report::Verdict;
use parlab_report::launch::LaunchReport;
use parlab_report::profile::Profile;
use parlab_runner::device::arguments::ArgumentSpec;
use parlab_runner::device::gpus::{DeviceHandle, Gpus};
use parlab_runner::device::launch::{Launch, LaunchResult};
use parlab_runner::device::lease::{Lease, OnHealthyCard, on_a_healthy_card};
use parlab_runner::device::queries;
use parlab_runner::device::spec::DeviceChoice;
use parlab_runner::{Failure, Outcome};

/// Beside a card, the simulator leaves out a launch of more threads than this.
const SMALL_THREADS: u64 = 1 << 20;

/// The same for the bytes of its buffers.
const SMALL_BYTES: usize = 64 << 20;

/// Launches `launch` wherever `choice` says. Each launch, with its compilation, gets `time_limit`.
pub fn run(gpus: &Gpus, choice: DeviceChoice, launch: &Launch, time_limit: Duration) -> Result<LaunchReport> {
    let attempt = |lease: &Lease| {
        let report = LaunchReport::new(launch.toolchain.to_string());
        Launches { report, time_limit, device: gpus.best(lease) }.everywhere(launch, gpus, choice)
    };
    let OnHealthyCard { mut outcome, notes, .. } =
        on_a_healthy_card(attempt, |report| report.verdict != Verdict::Passed)?;
    outcome.notes.extend(notes);
    Ok(outcome)
}

fn is_small(launch: &Launch) -> bool {
    let bytes =
        |spec: &ArgumentSpec| if let ArgumentSpec::Buffer(buffer) = spec { buffer.bytes() } else { 0 };
    launch.shape.blocks().saturating_mul(launch.shape.threads_per_block()) <= SMALL_THREADS
        && launch.args.iter().map(bytes).sum::<usize>() <= SMALL_BYTES
}

/// The launches so far.
struct Launches {
    report: LaunchReport,
    time_limit: Duration,
    device: DeviceHandle,
}

impl Launches {
    /// The simulator goes first, so that a kernel known to be wild or endless never reaches the card.
    fn everywhere(mut self, launch: &Launch, gpus: &Gpus, choice: DeviceChoice) -> Result<LaunchReport> {
        self.report
            .notes
            .extend(gpus.trouble.iter().map(|trouble| format!("the card was not used: {trouble}")));
        if self.device.spec.target.simulator.is_some() {
            self.simulate(launch)?;
            return Ok(self.report);
        }
        match choice {
            DeviceChoice::Auto if is_small(launch) || launch.check_all => self.simulate(launch)?,
            DeviceChoice::Auto => self
                .report
                .notes
                .push("a launch this large is not checked unless you add `--device sim`".into()),
            _ => {}
        }
        if self.report.verdict == Verdict::Skipped {
            self.excuse_simulator();
        }
        if self.report.verdict == Verdict::Passed {
            let (acquired, card) = (self.device.acquire(), self.device.spec.clone());
            match acquired {
                Ok(()) => {
                    self.launch(&Launch { ordinal: card.ordinal, ..launch.clone() }, &card.target.name)?
                }
                Err(failure) => self.absorb(launch, &card.target.name, Err(failure))?,
            }
        }
        if self.report.verdict == Verdict::Crashed && self.report.findings.is_empty() && is_small(launch) {
            // The card says only that the kernel crashed; the simulator says where.
            let checking = Launch { simulator: Some(SimulatorMode::Check), dump: None, ..launch.clone() };
            if let Ok(answer) = self.ask(&checking) {
                self.add_findings(&answer.trace.findings);
            }
        }
        Ok(self.report)
    }

    /// Looks for faults in the debug build, then counts the optimised one, whose results are a card's.
    fn simulate(&mut self, launch: &Launch) -> Result<()> {
        let simulator = Some(SimulatorMode::CheckAndProfile);
        self.launch(&Launch { simulator, ..launch.clone() }, &Simulated::info().name)
    }

    fn launch(&mut self, launch: &Launch, device: &str) -> Result<()> {
        terminal::progress(&format!("running {} on the {device}", launch.kernel));
        self.absorb(launch, device, self.ask(launch))
    }

    /// A file that the device's own compiler refuses for its host code is launched again, compiled by the second.
    fn ask(&self, launch: &Launch) -> Outcome<LaunchResult> {
        let answer = queries::launch(launch, self.time_limit)?;
        let Some(DeviceError::Build(first)) = answer.error.clone() else { return Ok(answer) };
        let mut device = self.device.clone();
        device.spec.target.simulator = launch.simulator;
        match device.compile_again(&launch.source, first) {
            Ok(compiled) => {
                let source = Source { compiled: Some(Box::new(compiled)), ..launch.source.clone() };
                queries::launch(&Launch { source, ..launch.clone() }, self.time_limit)
            }
            Err(error) => Ok(LaunchResult { error: Some(error), ..answer }),
        }
    }

    /// Takes in one launch. Its buffers and prints replace those of the launch before.
    fn absorb(&mut self, launch: &Launch, device: &str, answer: Outcome<LaunchResult>) -> Result<()> {
        device.clone_into(&mut self.report.device);
        let LaunchResult { warnings, kernel, buffers, trace, error } = match answer {
            Ok(answer) => answer,
            Err(failure) => {
                self.stop(&failure);
                return Ok(());
            }
        };
        self.report.warnings = warnings;
        self.report.kernel = kernel;
        self.report.buffers = if trace.is_sampled { Vec::new() } else { buffers };
        self.report.printed =
            trace.printed.clone() + if trace.printed_truncated { "\n[the rest is cut off]\n" } else { "" };
        self.add_findings(&trace.findings);
        if self.report.cautions.is_empty() {
            self.report.cautions.clone_from(&trace.cautions);
        }
        if launch.simulator.is_some() && (error.is_none() || !trace.findings.is_empty()) {
            self.report.checked = true;
            self.report.coverage = Some(trace.coverage);
        }
        match (error, launch.simulator) {
            (Some(error), _) => return self.fail(error),
            (None, None) => {
                self.report.kernel_seconds = Some(trace.total(OperationKind::Launch).duration.as_secs_f64())
            }
            (None, Some(_)) => {
                let profile = Profile::new(
                    &launch.source.file_name,
                    &launch.source.text,
                    &self.report.compiler,
                    trace.profiles,
                );
                self.report.totals = Some(profile.totals).filter(|_| !trace.is_sampled);
                self.report.profile = Some(Profile { is_of_one_block: trace.is_sampled, ..profile });
                match trace.estimate.filter(|_| trace.findings.is_empty()) {
                    Some(Ok(estimate)) => self.report.estimate = Some(estimate),
                    Some(Err(why)) => self.judge(Verdict::Skipped, &why),
                    None => {}
                }
            }
        }
        Ok(())
    }

    /// The first launch with findings has the best ones: it is the unoptimised build.
    fn add_findings(&mut self, findings: &[Finding]) {
        if let Some(first) = findings.first().filter(|_| self.report.findings.is_empty()) {
            self.report.findings = findings.to_vec();
            self.judge(Failure::found(first).verdict, &first.message);
        }
    }

    /// A kernel's name, its arguments and its shape all come from the command line, so a mismatch is a wrong call.
    fn fail(&mut self, error: DeviceError) -> Result<()> {
        match &error {
            DeviceError::Solution {
                fault: Fault::UnknownName | Fault::BadArguments | Fault::LaunchLimit,
                message,
                ..
            } => {
                return Err(Error::usage(message));
            }
            DeviceError::Build(failure) => {
                self.report.errors.clone_from(&failure.errors);
                self.judge(Verdict::BuildFailed, failure.errors.first().map_or("", |first| &first.message));
            }
            _ => {}
        }
        self.stop(&Failure::on_device(error, None, &[]));
        Ok(())
    }

    fn stop(&mut self, failure: &Failure) {
        self.judge(failure.verdict, &failure.message);
    }

    fn judge(&mut self, verdict: Verdict, message: &str) {
        if self.report.verdict == Verdict::Passed {
            self.report.verdict = verdict;
            self.report.message = Some(message.to_owned());
        }
    }

    /// Turns the simulator's failure to finish into a note, when a card can run the kernel instead.
    fn excuse_simulator(&mut self) {
        let reason = self.report.message.take().unwrap_or_default();
        self.report.notes.push(format!("the simulator did not finish: {reason}"));
        self.report.verdict = Verdict::Passed;
    }
}
