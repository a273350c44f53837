//! From the runtime's log to a report.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parlab_base::{files, terminal};
use parlab_cuda::{Counters, FindingKind};
use parlab_cudart::Log;
use parlab_report::Verdict;
use parlab_report::profile::Profile;
use parlab_report::program::ProgramReport;
use parlab_runner::Failure;

/// How often a running program is looked at.
pub(super) const TICK: Duration = Duration::from_millis(5);
const PATIENCE: Duration = Duration::from_secs(15);

/// Says once why a program is taking so long.
pub(super) struct Impatience(Option<Instant>);

impl Impatience {
    pub fn new() -> Self {
        Self(Some(Instant::now() + PATIENCE))
    }

    pub fn look_at(&mut self, log: &Log) {
        if let Some(kernel) = log
            .running
            .as_ref()
            .filter(|_| self.0.take_if(|due| log.running.is_some() && Instant::now() > *due).is_some())
        {
            terminal::note(&format!(
                "The simulator is still at work, now on the kernel `{kernel}`. It is thousands of times slower than a \
                 card, so a smaller input may be wise; Ctrl-C stops it."
            ));
        }
    }
}

/// Adds what the runtime has seen. A verdict that the report has already stays, unless there are findings.
pub(super) fn absorb(report: &mut ProgramReport, log: Log) {
    if report.compiler.is_empty() {
        report.compiler = log.compiler;
    }
    if let Some(message) = report.message.as_mut().filter(|_| report.exit_code.is_none()) {
        message.extend(log.running.map(|kernel| format!(" in the kernel `{kernel}`")));
    }
    if report.verdict == Verdict::TimedOut && !log.findings.is_empty() {
        report.notes.extend(report.message.clone());
    }
    if log.stopped {
        report.exit_code = None;
    }
    if let Some(lacking) = log.lacking {
        if !log.findings.is_empty() {
            report.notes.push(lacking.clone());
        }
        report.conclude(Verdict::Skipped, lacking);
    }
    if let Some(first) = log.findings.first().filter(|_| report.interrupted_by.is_none()) {
        let has_crashed = log
            .findings
            .iter()
            .any(|finding| matches!(finding.kind, FindingKind::HostCrash | FindingKind::DeviceMemoryOnHost));
        report.conclude(
            if has_crashed { Verdict::Crashed } else { Failure::found(first).verdict },
            &first.message,
        );
    }
    if log.findings.is_empty() {
        report.estimate = log.estimate;
        report.notes.extend(log.no_estimate);
    }
    let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, kernel) in log.profiles {
        *report.totals.get_or_insert_with(Counters::default) += &kernel.totals;
        by_file.entry(file).or_default().push(kernel);
    }
    for (file, kernels) in by_file {
        let source = files::read_text(file.as_ref()).unwrap_or_default();
        let name = if file.is_empty() { "the libraries' kernels" } else { &file };
        let profile = Profile::new(name, &source, &report.compiler, kernels);
        report
            .profiles
            .push(report.estimate.iter().fold(profile, |profile, time| profile.with_estimate(time, None)));
    }
    (report.coverage, report.findings, report.cautions) = (Some(log.coverage), log.findings, log.cautions);
    report.notes.extend(log.notes);
}
