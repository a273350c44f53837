//! The result of `cuda run`, gathered from its launches, and how it reads in a terminal.

use parlab_cuda::{Counters, DeviceError, Diagnostic, Fault, Finding, Kernel, Mode, OperationKind};
use serde::Serialize;

use super::worker::{Answer, BufferAfter, Job};
use crate::error::{Error, Result};
use crate::profile::Profile;
use crate::report::Verdict;
use crate::report::terminal::style;
use crate::run::Failure;
use crate::terminal::{BAD, BOLD, DIM, PLAIN, Text};
use crate::words;

const FORMAT: u32 = 1;

/// The JSON document of `cuda run`.
#[derive(Serialize)]
pub struct Outcome {
    format: u32,
    pub verdict: Verdict,
    /// Why the verdict is not `passed`.
    message: Option<String>,
    /// Where the buffers and prints come from: a card's name, or `simulator`.
    device: String,
    compiler: String,
    kernel: Option<Kernel>,
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
    /// Whether the simulator looked for faults, so that no findings means that there are none.
    checked: bool,
    pub findings: Vec<Finding>,
    /// `null` unless the simulator ran the kernel to its end.
    totals: Option<Counters>,
    pub profile: Option<Profile>,
    /// The one launch on a card, by the card's clock. It includes the driver's work on a first launch.
    kernel_seconds: Option<f64>,
    pub buffers: Vec<BufferAfter>,
    printed: String,
    /// What was left out, and why.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub stopped: bool,
}

impl Outcome {
    pub fn new(job: &Job) -> Self {
        Self {
            format: FORMAT,
            verdict: Verdict::Passed,
            message: None,
            device: String::new(),
            compiler: job.toolchain.to_string(),
            kernel: None,
            errors: Vec::new(),
            warnings: Vec::new(),
            checked: false,
            findings: Vec::new(),
            totals: None,
            profile: None,
            kernel_seconds: None,
            buffers: Vec::new(),
            printed: String::new(),
            notes: Vec::new(),
            stopped: false,
        }
    }

    /// Takes in one launch. Its buffers and prints replace those of the launch before.
    pub fn absorb(&mut self, job: &Job, device: &str, answer: Result<Answer, Box<Failure>>) -> Result<()> {
        device.clone_into(&mut self.device);
        let Answer { warnings, kernel, buffers, trace, error } = match answer {
            Ok(answer) => answer,
            Err(failure) => {
                self.stop(&failure);
                return Ok(());
            }
        };
        (self.warnings, self.kernel, self.buffers) = (warnings, kernel, buffers);
        self.printed =
            trace.printed.clone() + if trace.printed_truncated { "\n[the rest is cut off]\n" } else { "" };
        self.add_findings(&trace.findings);
        self.checked |= job.simulator == Some(Mode::Check) && (error.is_none() || !trace.findings.is_empty());
        match (error, job.simulator) {
            (Some(error), _) => return self.fail(error),
            (None, None) => {
                self.kernel_seconds = Some(trace.total(OperationKind::Launch).duration.as_secs_f64())
            }
            (None, Some(Mode::Profile)) => {
                let profile =
                    Profile::new(&job.source.file_name, &job.source.text, &self.compiler, trace.profiles);
                (self.totals, self.profile) = (Some(profile.totals), Some(profile));
            }
            (None, Some(_)) => {}
        }
        Ok(())
    }

    /// The first launch with findings has the best ones: it is the unoptimised build.
    pub fn add_findings(&mut self, findings: &[Finding]) {
        if let Some(first) = findings.first().filter(|_| self.findings.is_empty()) {
            self.findings = findings.to_vec();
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
                self.errors.clone_from(&failure.errors);
                self.judge(Verdict::BuildFailed, failure.errors.first().map_or("", |first| &first.message));
            }
            _ => {}
        }
        self.stop(&Failure::on_device(error, None, &[]));
        Ok(())
    }

    fn stop(&mut self, failure: &Failure) {
        self.stopped = true;
        self.judge(failure.verdict, &failure.message);
    }

    fn judge(&mut self, verdict: Verdict, message: &str) {
        if self.verdict == Verdict::Passed {
            (self.verdict, self.message) = (verdict, Some(message.to_owned()));
        }
    }

    /// Turns the simulator's failure to finish into a note, when a card can run the kernel instead.
    pub fn excuse_simulator(&mut self) {
        let reason = self.message.take().unwrap_or_default();
        self.notes.push(format!("the simulator did not finish: {reason}"));
        (self.verdict, self.stopped) = (Verdict::Passed, false);
    }

    pub fn render(&self, job: &Job) -> Text {
        let mut text = Text::default();
        for diagnostic in self.errors.iter().chain(&self.warnings) {
            text.quote("", &diagnostic.rendered).blank();
        }
        if !self.printed.is_empty() {
            text.line(BOLD, "The kernel printed").quote("  | ", &self.printed).blank();
        }
        if let Some(profile) = self.profile.as_ref().filter(|_| self.findings.is_empty()) {
            profile.write_listing(&mut text);
            text.blank();
        }
        self.write_buffers(&mut text);
        for finding in &self.findings {
            write_finding(&mut text, finding, job);
        }
        for note in &self.notes {
            text.line(DIM, &words::sentence(note));
        }
        self.write_verdict(&mut text);
        text
    }

    fn write_buffers(&self, text: &mut Text) {
        let row = |buffer: &BufferAfter| {
            let more = if buffer.count > buffer.first.len() { ", ..." } else { "" };
            let size = format!("{}[{}]", buffer.element, buffer.count);
            vec![(PLAIN, buffer.name.clone()), (PLAIN, size), (PLAIN, buffer.first.join(", ") + more)]
        };
        if !self.buffers.is_empty() && self.verdict == Verdict::Passed {
            text.table(&["buffer", "type", "afterwards"], &self.buffers.iter().map(row).collect::<Vec<_>>())
                .blank();
        }
    }

    fn write_verdict(&self, text: &mut Text) {
        let mut parts = Vec::new();
        match (self.findings.len(), &self.message) {
            _ if !self.errors.is_empty() => parts.push(words::counted(self.errors.len(), "error", "errors")),
            (0, Some(message)) => parts.push(message.clone()),
            (0, None) if self.checked => parts.push("no findings on the simulator".to_owned()),
            (0, None) => {}
            (count, _) => {
                parts.push(format!("{} on the simulator", words::counted(count, "finding", "findings")))
            }
        }
        parts.extend(self.kernel_seconds.map(|seconds| {
            format!("{} on the {}, for a first launch", words::duration(seconds), self.device)
        }));
        text.push(style(self.verdict), self.verdict.words()).line(PLAIN, &format!(": {}", parts.join("; ")));
    }
}

/// A finding under its place, with the lines that it speaks of.
fn write_finding(text: &mut Text, finding: &Finding, job: &Job) {
    let place = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
    text.push(BOLD, &format!("{}{place}: ", job.source.file_name))
        .line(BAD, &finding.kind.name().replace('_', " "));
    let lines = std::collections::BTreeSet::from_iter(finding.line.into_iter().chain(finding.other_line));
    for line in lines {
        if let Some(code) = job.source.text.lines().nth((line as usize).wrapping_sub(1)) {
            text.push(DIM, &format!("{line:>6} | ")).line(PLAIN, &code.chars().take(200).collect::<String>());
        }
    }
    text.paragraph("", &words::sentence(&finding.message)).blank();
}
