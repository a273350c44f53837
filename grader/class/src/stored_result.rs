//! The stored result of one piece of work on one track, with all that is needed to repeat it and to score it.

use parlab_base::layer::Layer;
use parlab_lab::manifest::Points;
use parlab_report::{Diagnosis, Machine, Score, TrackReport, Verdict, scoring};
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredResult {
    pub format: u32,
    pub parlab: String,
    /// The compilers' versions.
    pub compilers: Vec<String>,
    pub lab: String,
    pub seed: u64,
    pub machine: Machine,
    /// The layers of confinement that were in force.
    pub confinement: Vec<Layer>,
    /// Seconds since 1970.
    pub graded_at: u64,
    /// Whether it was run once more, with nothing else of the class beside it.
    pub checked_alone: bool,
    /// The most work a second that the machine which timed it could have done.
    #[serde(rename = "ceiling")]
    pub peak_work_rate: Option<f64>,
    /// On the lab's own cases, with source hashes and raw samples.
    pub report: TrackReport,
    /// On the course's hidden cases, which run only if the others passed.
    pub hidden: Option<TrackReport>,
}

impl StoredResult {
    /// The report that decides the verdict. It may tell of hidden cases.
    pub fn deciding_report(&self) -> &TrackReport {
        self.hidden.as_ref().filter(|hidden| hidden.verdict != Verdict::Passed).unwrap_or(&self.report)
    }

    pub(crate) fn deciding_report_mut(&mut self) -> &mut TrackReport {
        self.hidden.as_mut().filter(|hidden| hidden.verdict != Verdict::Passed).unwrap_or(&mut self.report)
    }

    /// Its points by `rubric`, with the hidden cases counted.
    pub fn score(&self, rubric: &Points) -> Score {
        scoring::score(self.deciding_report(), rubric)
    }

    /// Whether a busy machine gives verdicts like this one.
    pub fn may_be_due_to_load(&self) -> bool {
        let report = self.deciding_report();
        match report.verdict {
            Verdict::TimedOut => report.findings.is_empty(),
            Verdict::Crashed => report.diagnosis == Some(Diagnosis::Killed),
            Verdict::BuildFailed => report.errors.iter().all(|error| error.line.is_none()),
            _ => false,
        }
    }

    /// Whether it must be checked again before it counts.
    pub fn needs_recheck(&self) -> bool {
        self.deciding_report().verdict == Verdict::MachineFault
            || (self.may_be_due_to_load() && !self.checked_alone)
    }

    /// Whether a tool failed in a way that points at no line of the work.
    pub fn may_be_due_to_full_disk(&self) -> bool {
        let report = self.deciding_report();
        match report.verdict {
            Verdict::BuildFailed => report.errors.iter().all(|error| error.line.is_none()),
            verdict => verdict == Verdict::MachineFault || report.diagnosis == Some(Diagnosis::BrokeTheTools),
        }
    }

    /// What the student may see. Of a hidden case that is only its verdict, and the lab's own words for the
    /// diagnosis: a message, a print or a picture could carry its input.
    pub fn into_public(mut self) -> TrackReport {
        self.report.credit = self.deciding_report_mut().credit.take();
        self.report.credit.iter_mut().for_each(|cases| cases.retain(|case| !case.hidden));
        let Some(hidden) = self.hidden.filter(|hidden| hidden.verdict != Verdict::Passed) else {
            return self.report;
        };
        let message = match hidden.verdict.is_judged() {
            true => {
                "Every case of the lab passed, but one of the course's hidden cases did not. Try sizes that the lab's own cases leave out."
            }
            false => {
                "Every case of the lab passed, but the course's hidden cases could not be run on this machine."
            }
        };
        TrackReport {
            verdict: hidden.verdict,
            diagnosis: hidden.diagnosis,
            causes: hidden.causes,
            message: message.to_owned(),
            counters: None,
            sharing: None,
            estimate: None,
            ..self.report
        }
    }
}
