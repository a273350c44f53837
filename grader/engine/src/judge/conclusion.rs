//! A verdict, with all that explains it.

use parlab_base::format;
use parlab_cuda::Finding;
use parlab_lab::Lab;
use parlab_reference::figure::Figure;
use parlab_report::{Cause, CompilerMessage, Diagnosis, Verdict};
use parlab_runner::Failure;

use super::causes::{self, Suspect};
use crate::trial::Trial;

#[derive(Debug, Clone)]
pub struct Conclusion {
    pub verdict: Verdict,
    /// What happened, in a sentence or two; empty for a pass.
    pub message: String,
    /// The likeliest cause.
    pub diagnosis: Option<Diagnosis>,
    /// Every diagnosis that applies, in words.
    pub causes: Vec<Cause>,
    /// A command that shows the failure again.
    pub reproduce: Option<String>,
    pub errors: Vec<CompilerMessage>,
    pub findings: Vec<Finding>,
    pub figures: Vec<Figure>,
    /// The trial that failed, for a second build to try.
    pub trial: Option<Box<Trial>>,
}

impl Conclusion {
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Self {
        Self {
            verdict,
            message: message.into(),
            diagnosis: None,
            causes: Vec::new(),
            reproduce: None,
            errors: Vec::new(),
            findings: Vec::new(),
            figures: Vec::new(),
            trial: None,
        }
    }

    pub fn passed() -> Self {
        Self::new(Verdict::Passed, "")
    }

    /// With `suspects`, likeliest first, in the words of `lab`.
    pub(super) fn diagnosed(self, lab: &Lab, suspects: &[Suspect]) -> Self {
        let causes = suspects.iter().filter_map(|suspect| suspect.in_words(lab)).collect();
        Self { diagnosis: suspects.first().map(|suspect| suspect.diagnosis.clone()), causes, ..self }
    }

    /// With `diagnosis` in place of all its causes.
    pub(crate) fn put_down_to(self, lab: &Lab, diagnosis: Diagnosis) -> Self {
        self.diagnosed(lab, &[diagnosis.into()])
    }

    /// With one more cause, after those of its first causes for which `is_likelier` holds.
    pub(crate) fn with_cause(
        mut self,
        lab: &Lab,
        diagnosis: Diagnosis,
        is_likelier: fn(&Diagnosis) -> bool,
    ) -> Self {
        self.causes.retain(|cause| cause.diagnosis != Diagnosis::Unknown && cause.diagnosis != diagnosis);
        let at = self.causes.iter().take_while(|cause| is_likelier(&cause.diagnosis)).count();
        self.causes.splice(at..at, causes::cause(lab, &diagnosis));
        Self { diagnosis: self.causes.first().map(|cause| cause.diagnosis.clone()), ..self }
    }
}

impl From<Failure> for Conclusion {
    fn from(failure: Failure) -> Self {
        let Failure { verdict, diagnosis, message, errors, findings, .. } = failure;
        Self { diagnosis, errors, findings, ..Self::new(verdict, format::sentence(&message)) }
    }
}
