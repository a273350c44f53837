//! A verdict, with all that explains it.

use parlab_base::format;
use parlab_cuda::Finding;
use parlab_lab::Lab;
use parlab_reference::figure::Figure;
use parlab_report::{Cause, CompilerMessage, Diagnosis, Verdict};
use parlab_runner::Failure;

use super::causes;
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

    /// With `diagnoses`, likeliest first, in the words of `lab`.
    pub(crate) fn diagnosed(self, lab: &Lab, diagnoses: &[Diagnosis]) -> Self {
        let causes = diagnoses.iter().filter_map(|diagnosis| causes::cause(lab, diagnosis)).collect();
        Self { diagnosis: diagnoses.first().cloned(), causes, ..self }
    }
}

impl From<Failure> for Conclusion {
    fn from(failure: Failure) -> Self {
        let Failure { verdict, diagnosis, message, errors, findings, .. } = failure;
        Self { diagnosis, errors, findings, ..Self::new(verdict, format::sentence(&message)) }
    }
}
