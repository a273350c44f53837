//! The cautions of a track's cases. They fail nothing, but they are the first suspects when an answer is wrong.

use parlab_cuda::Finding;
use parlab_lab::Lab;
use parlab_report::{CaseReport, Diagnosis, Verdict};

use super::conclusion::Conclusion;

#[derive(Default)]
pub(super) struct Cautions {
    /// One for each kind and line.
    pub raised: Vec<Finding>,
    /// The first that a wrong case raised.
    suspect: Option<Diagnosis>,
    /// Whether some case was wrong with no caution, so that there must be another cause.
    wrong_without: bool,
}

impl Cautions {
    pub fn add(&mut self, cautions: Vec<Finding>, case: &CaseReport) {
        if case.verdict == Verdict::Wrong {
            self.wrong_without |= cautions.is_empty();
            self.suspect = self.suspect.take().or(cautions.first().map(|caution| caution.kind.into()));
        }
        for caution in cautions {
            if !self.raised.iter().any(|known| (known.kind, known.line) == (caution.kind, caution.line)) {
                self.raised.push(caution);
            }
        }
    }

    /// Names a caution as the likeliest cause of a wrong answer, unless a finding or the other cases rule it out.
    pub fn suspect(&self, lab: &Lab, conclusion: Conclusion) -> Conclusion {
        let is_open = conclusion.verdict == Verdict::Wrong && conclusion.findings.is_empty();
        let Some(suspect) = self.suspect.clone().filter(|_| is_open && !self.wrong_without) else {
            return conclusion;
        };
        conclusion.with_cause(lab, suspect, |_| false)
    }
}
